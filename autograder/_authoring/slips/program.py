"""The reference's source, with its helpers, in one spelling and ready to be edited.

Syntax is matched and rewritten by example. In a pattern or a template, `A`, `B` and `C` stand for
any expression, and `*R` for the rest of a call's arguments.
"""

import ast
import copy
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import repeat
from typing import Any, NamedTuple, TypeGuard

from ..._checks.source.slicer import closure
from ..excerpt import Excerpt

Edit = Mapping[int, Callable[[Any], ast.AST]]
"""Gives new nodes for the reference's syntax tree, by the old ones' positions."""

# So that one pattern finds each idea, however the instructor spells it.
_SPELLINGS = [
    *((f"A.{name}(*R)", f"np.{name}(A, *R)") for name in ("sum", "mean", "std", "var", "dot")),
    *((f"A.{name}(*R)", f"np.{name}(A, *R)") for name in ("max", "min", "argmax", "argmin")),
    ("np.dot(A, B)", "A @ B"),
    ("np.matmul(A, B)", "A @ B"),
    ("np.square(A)", "A ** 2"),
    ("np.power(A, 2)", "A ** 2"),
    ("A * A", "A ** 2"),
    ("abs(A)", "np.abs(A)"),
    ("np.absolute(A)", "np.abs(A)"),
    ("np.not_equal(A, B)", "np.asarray(A) != B"),
    ("np.concatenate([[A], B])", "np.r_[A, B]"),
    ("np.concatenate(([A], B))", "np.r_[A, B]"),
    ("np.append(A, B)", "np.r_[A, B]"),
    ("np.insert(A, 0, B)", "np.r_[B, A]"),
    ("float(A)", "A"),
]


class Site(NamedTuple):
    """A node of the program."""

    position: int
    node: ast.AST
    ancestors: tuple[ast.AST, ...]
    """From the function down to the node's parent."""
    function: ast.FunctionDef
    is_in_helper: bool


class Program:
    """The reference as a syntax tree, with the sites at which a slip can edit it."""

    def __init__(self, reference: Callable[..., Any], name: str) -> None:
        self._excerpt = Excerpt(reference, name)
        tree = ast.parse("import numpy as np\n" + self._excerpt.source())
        imports = (n for n in ast.walk(tree) if isinstance(n, ast.Import))
        modules = {alias.asname or alias.name for node in imports for alias in node.names}
        tree = _BottomUp(partial(_respelled, modules)).visit(tree)
        self._name, self._text = name, ast.unparse(tree)
        self._tree = ast.parse(self._text)
        self.sites = list(self._sites())
        self.may_run_on = any(isinstance(site.node, ast.While) for site in self.sites)
        self.passes_left = math.inf
        """For the `while` loops of its edited copies. Many a slip keeps one from ending."""

    def edited(self, edits: Sequence[Edit]) -> Callable[..., Any]:
        tree = ast.parse(self._text)
        nodes = list(ast.walk(tree))
        changes = {nodes[at]: change for edit in edits for at, change in edit.items()}
        tree = _BottomUp(lambda node: changes[node](node) if node in changes else node).visit(tree)
        for loop in [node for node in ast.walk(tree) if isinstance(node, ast.While)]:
            loop.body.insert(0, ast.parse("_count_a_pass()").body[0])
        namespace: dict[str, Any] = {"__name__": "slip", "_count_a_pass": self._count_a_pass}
        namespace |= self._excerpt.values()
        exec(compile(ast.fix_missing_locations(tree), "slip", "exec"), namespace)
        return namespace[self._name]

    def _count_a_pass(self) -> None:
        self.passes_left -= 1
        if self.passes_left < 0:
            raise RuntimeError("The loop does not end.")

    def _sites(self) -> Iterator[Site]:
        positions = {id(node): index for index, node in enumerate(ast.walk(self._tree))}
        # The answer's own code comes first, since the first explanation that fits is given.
        for top in reversed(self._tree.body):
            for function in top.body if isinstance(top, ast.ClassDef) else [top]:
                if isinstance(function, ast.FunctionDef):
                    is_helper = getattr(top, "name", "") != self._name
                    for node, ancestors in _descendants(function):
                        if isinstance(node, ast.expr | ast.stmt):
                            yield Site(positions[id(node)], node, ancestors, function, is_helper)


def _descendants(*path: ast.AST) -> Iterator[tuple[ast.AST, tuple[ast.AST, ...]]]:
    for node in ast.iter_child_nodes(path[-1]):
        yield node, path
        yield from _descendants(*path, node)


def updates(root: ast.AST) -> Iterator[ast.Assign]:
    """The statements in loops that add to, or take from, their own target."""
    for loop in ast.walk(root):
        for node in ast.walk(loop) if isinstance(loop, ast.For | ast.While) else []:
            match node:
                case ast.Assign(targets=[target], value=ast.BinOp(op=ast.Add() | ast.Sub()) as sum):
                    if ast.unparse(target) == ast.unparse(sum.left):
                        yield node


def carried(loop: ast.For) -> Iterator[str]:
    """What a loop moves by an amount that depends on its current value, as descent does."""
    for update in updates(loop):
        name = ast.unparse(update.targets[0])
        uses = (each for statement in loop.body for each in ast.walk(statement))
        if sum(isinstance(each, ast.expr) and ast.unparse(each) == name for each in uses) > 2:
            yield name


def is_size(node: ast.AST, function: ast.FunctionDef) -> bool:
    """Whether it is a length or part of a shape, or a name for one."""
    if isinstance(node, ast.Name):
        assignments = (each for each in ast.walk(function) if isinstance(each, ast.Assign))
        values = [each.value for each in assignments if node.id in _reads(each.targets[0])]
        return (
            len(values) == 1
            and not isinstance(values[0], ast.Name)
            and is_size(values[0], function)
        )
    return any(match(each, node) for each in ("len(A)", "A.shape", "A.shape[B]", "A.size"))


def arguments_used(node: ast.AST, function: ast.FunctionDef, names: Collection[str]) -> set[str]:
    """The `names` whose values flow into a node. Taking a size, as in `len(y)`, does not count."""
    sources = _sources(function)
    return closure(_reads(node), lambda name: sources.get(name, ())).intersection(names)


@cache
def _sources(function: ast.FunctionDef) -> dict[str, set[str]]:
    """For each local name, the names that it is computed from."""
    sources: dict[str, set[str]] = {}
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[target], value=value) | ast.For(target=target, iter=value):
                for name in _reads(target.value if isinstance(target, ast.Subscript) else target):
                    sources.setdefault(name, set()).update(_reads(value))
    return sources


def _reads(node: ast.AST) -> set[str]:
    match node:
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
            return {name}
        case ast.Attribute(attr="shape" | "size") | ast.Call(func=ast.Name(id="len")):
            return set()
    return set().union(*map(_reads, ast.iter_child_nodes(node)))


def _respelled(modules: set[str], node: Any) -> Any:
    if isinstance(node, ast.AugAssign):
        value = ast.BinOp(copy.deepcopy(node.target), node.op, node.value)
        return ast.copy_location(ast.Assign([node.target], value), node)
    if isinstance(node, ast.Call | ast.BinOp):
        for pattern, template in _SPELLINGS:
            bound = match(pattern, node)
            if bound and ast.unparse(bound["A"]) not in modules:
                node = rewritten(pattern, template, node)
    return node


class _BottomUp(ast.NodeTransformer):
    """Passes each node through `change`, after the nodes inside it."""

    def __init__(self, change: Callable[[Any], ast.AST]) -> None:
        self._change = change

    def visit(self, node: Any) -> Any:
        return self._change(self.generic_visit(node))


Bound = dict[str, Any]
_WILDCARDS = ("A", "B", "C")


@cache
def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def match(pattern: str, node: ast.AST) -> Bound | None:
    """What the wildcards stand for, or None if the node has another form."""
    bound: Bound = {}
    return bound if _matches(_parsed(pattern), node, bound) else None


def rewritten(pattern: str, template: str, node: ast.AST) -> ast.AST:
    """Rewrite a node that matches `pattern` by `template`.

    Raises a LookupError if another edit has changed the node's form.
    """
    if (bound := match(pattern, node)) is None:
        raise LookupError(pattern)
    return _filled(_parsed(template), bound)


def _matches(pattern: Any, node: Any, bound: Bound) -> bool:
    if isinstance(pattern, ast.Name) and pattern.id in _WILDCARDS:
        earlier: Any = bound.setdefault(pattern.id, node)
        is_same = earlier is node or ast.dump(earlier) == ast.dump(node)
        return isinstance(node, ast.expr) and is_same
    if isinstance(pattern, list):
        return len(pattern) == len(node) and all(map(_matches, pattern, node, repeat(bound)))
    if not isinstance(pattern, ast.AST):
        return bool(pattern == node)
    if _has_rest(pattern) and isinstance(node, ast.Call):
        given = pattern.args[:-1]
        bound["R"] = node.args[len(given) :], node.keywords
        return _matches([pattern.func, *given], [node.func, *node.args[: len(given)]], bound)
    return type(pattern) is type(node) and all(
        _matches(value, getattr(node, key), bound) for key, value in ast.iter_fields(pattern)
    )


def _filled(template: Any, bound: Bound) -> Any:
    if isinstance(template, ast.Name) and template.id in _WILDCARDS:
        return bound[template.id]
    if isinstance(template, list):
        return [_filled(item, bound) for item in template]
    if not isinstance(template, ast.AST):
        return template
    node: Any = type(template)(**{k: _filled(v, bound) for k, v in ast.iter_fields(template)})
    if _has_rest(template):
        node.args, node.keywords = node.args[:-1] + bound["R"][0], bound["R"][1] + node.keywords
    return node


def _has_rest(node: Any) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and any(isinstance(a, ast.Starred) for a in node.args[-1:])
