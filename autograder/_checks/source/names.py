"""Which names a notebook's statements bind and use."""

import ast
import re
from collections.abc import Callable, Iterable

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom


def parse_cell(source: str) -> list[ast.stmt]:
    """A cell's statements, with each magic or shell line read as `pass`."""
    try:
        return ast.parse(source).body
    except SyntaxError:
        return ast.parse(re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", source)).body


def first_line(node: ast.stmt) -> int:
    """A definition's own `lineno` leaves out its decorators."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def bound_names(node: ast.AST) -> set[str]:
    """The names that a statement binds in the scope where it stands."""
    if isinstance(node, Definition):
        return {node.name}
    if isinstance(node, Import):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, ast.Lambda | ast.comprehension):
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


def used_names(node: ast.AST) -> set[str]:
    """The names that a statement reads from outside itself, at once or when it is called."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        body = node.body if isinstance(node.body, list) else [node.body]
        local = set(parameters(node)).union(*map(bound_names, body))
        defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        outside = [*defaults, *getattr(node, "decorator_list", [])]
        return (_used_by(body) - local) | _used_by(outside)
    used = _used_by(ast.iter_child_nodes(node))
    for loop in getattr(node, "generators", []):
        used -= bound_names(loop.target)
    return used


def _used_by(nodes: Iterable[ast.AST]) -> set[str]:
    return {name for node in nodes for name in used_names(node)}


def parameters(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[str]:
    given = function.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [parameter.arg for parameter in every if parameter]


def reach(name: str, uses: Callable[[str], Iterable[str]], stop: Iterable[str] = ()) -> set[str]:
    """All the names that `name` uses, directly or not, but none from behind those in `stop`."""
    found: set[str] = set()
    closed, pending = {name, *stop}, list(uses(name))
    while pending:
        found.add(current := pending.pop())
        if current not in closed:
            closed.add(current)
            pending.extend(uses(current))
    return found - {name}


def is_stub(node: ast.AST) -> bool:
    """Whether a definition does nothing yet."""
    if isinstance(node, ast.ClassDef):
        # A class stub may come with its constructor written.
        methods = [m for m in node.body if isinstance(m, Definition) and m.name != "__init__"]
        return all(map(is_stub, methods)) if methods else all(map(_is_filler, node.body))
    if isinstance(node, Definition):
        return all(map(_is_filler, node.body))
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return isinstance(node.value, ast.Constant) and node.value.value in (None, ...)
    return False


def _is_filler(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise):
        return "NotImplementedError" in used_names(statement)
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, ast.Pass)
