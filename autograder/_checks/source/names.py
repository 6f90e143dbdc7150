"""Which names a piece of code binds, reads, calls and imports."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeGuard, get_args

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_IMPORTERS = ("__import__", "import_module")


@dataclass(eq=False)
class _Scope:
    outer: "_Scope | None" = None
    is_class: bool = False
    binds: set[str] = field(default_factory=set)
    imports: dict[str, list[str]] = field(default_factory=dict)
    globals: set[str] = field(default_factory=set)
    is_comprehension: bool = False

    def inner(self, is_class: bool = False) -> "_Scope":
        # A method does not see the names in its class's body.
        return _Scope(self.outer if self.is_class else self, is_class)

    def owner(self, name: str) -> "_Scope":
        scope = self
        while scope.outer and (name not in scope.binds or name in scope.globals):
            scope = scope.outer
        return scope


class Names:
    """Finds the names that one statement or expression binds, reads, calls and imports.

    Annotations do not count, as they need not run.
    """

    def __init__(self, node: ast.AST) -> None:
        self._top = _Scope()
        self._loads: list[tuple[_Scope, str, bool]] = []
        self.binds = self._top.binds
        """What it binds in the scope where it stands."""
        self.imports = self._top.imports
        """The dotted paths behind those that it binds by importing. A star import binds "*"."""
        self.paths: set[str] = set()
        """What it reads from outside itself, at once or when called, such as `np.linalg.solve`."""
        self.calls: set[str] = set()
        """The paths that it calls."""
        self.inner_imports: set[str] = set()
        """The dotted paths that it reaches through imports inside a function."""
        # With a stack, since a long sum nests deeper than Python's recursion limit.
        pending = [(node, self._top)]
        while pending:
            pending += self._visit(*pending.pop())
        for scope, path, is_called in self._loads:
            root, dot, rest = path.partition(".")
            if (owner := scope.owner(root)) is not self._top:
                self.inner_imports.update(each + dot + rest for each in owner.imports.get(root, ()))
                continue
            self.paths.add(path)
            if is_called:
                self.calls.add(path)
        self.reads = {path.partition(".")[0] for path in self.paths}

    def _visit(self, node: Any, scope: _Scope) -> Iterable[tuple[Any, _Scope]]:
        """Note what one node binds or reads. Returns its children, each with its scope."""
        kind = type(node)
        if kind is ast.Constant or not node._fields:
            return ()
        if kind is ast.Name and type(node.ctx) is not ast.Load:
            scope.binds.add(node.id)
            return ()
        if kind in (ast.Name, ast.Attribute) and (path := dotted(node)):
            self._loads.append((scope, path, False))
            return ()
        children: Iterable[ast.AST] = ast.iter_child_nodes(node)
        if kind is ast.Call and (path := dotted(node.func)):
            self._loads.append((scope, path, True))
            children = [*node.args, *node.keywords]
            if path.endswith(_IMPORTERS) and node.args and hasattr(node.args[0], "value"):
                self.inner_imports.add(str(node.args[0].value))
        elif kind in _SCOPES:
            return self._enter(node, scope)
        elif kind in (ast.Import, ast.ImportFrom):
            for name, imported in _imported(node):
                scope.binds.add(name)
                scope.imports.setdefault(name, []).append(imported)
        elif kind is ast.AugAssign and type(node.target) is ast.Name:
            self._loads.append((scope, node.target.id, False))
        elif kind is ast.NamedExpr:
            home = scope
            while home.is_comprehension and home.outer:
                home = home.outer
            return [(node.target, home), (node.value, scope)]
        elif kind is ast.AnnAssign:
            children = filter(None, [node.target, node.value])
        elif kind is ast.Global:
            scope.globals.update(node.names)
        elif kind in (ast.ExceptHandler, ast.MatchAs, ast.MatchStar) and node.name:
            scope.binds.add(node.name)
        return [(child, scope) for child in children]

    def _enter(self, node: Any, scope: _Scope) -> list[tuple[Any, _Scope]]:
        inner = scope.inner(isinstance(node, ast.ClassDef))
        inside: list[Any]
        outside = list(getattr(node, "decorator_list", []))
        if isinstance(node, Definition):
            scope.binds.add(node.name)
        if isinstance(node, ast.ClassDef):
            outside, inside = [*outside, *node.bases, *node.keywords], node.body
        elif isinstance(node, _Function):
            inner.binds.update(parameters(node))
            outside += [*node.args.defaults, *filter(None, node.args.kw_defaults)]
            inside = node.body if isinstance(node.body, list) else [node.body]
        else:
            inner.is_comprehension = True
            first, *later = node.generators
            results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            outside, inside = [first.iter], [first.target, *first.ifs, *later, *results]
        return [(each, scope) for each in outside] + [(each, inner) for each in inside]


_SCOPES = {*get_args(Definition), ast.Lambda}
_SCOPES |= {ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp}


def dotted(node: ast.AST) -> str:
    """The text of a name and its attributes, or "" for any other expression."""
    path = ""
    while type(node) is ast.Attribute:
        path, node = f".{node.attr}{path}", node.value
    return node.id + path if type(node) is ast.Name else ""


def _imported(node: Import) -> Iterator[tuple[str, str]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            path = [node.module, alias.name.strip("*")]
            yield alias.asname or alias.name, ".".join(filter(None, path))
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top


def first_line(node: ast.stmt) -> int:
    """A statement's first line, decorators included."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def parameters(function: _Function) -> list[str]:
    given = function.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [parameter.arg for parameter in every if parameter]


def unused_parameters(function: ast.FunctionDef) -> list[str]:
    """A function's parameters that are never read, or are overwritten before they are."""
    body = [(statement, Names(statement)) for statement in function.body]

    def is_read(parameter: str) -> bool:
        for statement, names in body:
            if isinstance(statement, ast.For) and parameter in Names(statement.target).binds:
                return parameter in Names(statement.iter).reads
            if parameter in names.reads or parameter in names.binds:
                return parameter in names.reads or not isinstance(statement, ast.Assign)
        return False

    return [name for name in parameters(function) if not is_read(name)]


def is_stub(node: ast.AST | None) -> bool:
    """Whether a definition does nothing yet."""
    if isinstance(node, ast.ClassDef):
        # A class stub may come with its constructor written.
        methods = [m for m in node.body if isinstance(m, Definition) and m.name != "__init__"]
        if methods:
            return all(map(is_stub, methods))
        inherits = any(dotted(base) != "object" for base in node.bases)
        return not inherits and all(map(_is_filler, node.body))
    if isinstance(node, Definition):
        return all(map(_is_filler, node.body))
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return isinstance(node.value, ast.Constant) and node.value.value in (None, ...)
    return False


def has_blank(node: ast.AST | None) -> bool:
    """Whether code is a stub, or has a gap to fill: `...`, or `raise NotImplementedError`."""
    if node:
        for part in ast.walk(node):
            match part:
                case ast.Expr(value) | ast.Assign(_, value) | ast.Return(value):
                    if isinstance(value, ast.Constant) and value.value is ...:
                        return True
                case ast.Raise() if _is_filler(part):
                    return True
    return is_stub(node)


def is_unfinished(node: ast.stmt) -> TypeGuard[Definition]:
    """Whether a method ends as a stub does. One that only says `pass` may be meant so."""
    last = node.body[-1] if isinstance(node, Definition) else None
    if isinstance(last, ast.Expr) and isinstance(last.value, ast.Constant):
        return last.value.value is ...
    return isinstance(last, ast.Raise) and _is_filler(last)


def _is_filler(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise):
        return "NotImplementedError" in Names(statement).reads
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, ast.Pass)
