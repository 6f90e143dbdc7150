"""What is left of code once names, comments, wording and the order of statements are taken away."""

import ast
import builtins
import warnings
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._checks.source.statements import split, without_magics

_BUILT_IN = frozenset(vars(builtins))
# Whoever disguises a copy changes these first.
_IGNORED = {"id", "name", "arg", "asname", "names", "ctx", "annotation", "returns", "kind"}
_UNORDERED = {"body", "orelse", "keywords"}
_IDLE = (ast.Pass, ast.Import, ast.ImportFrom)


class Shape(NamedTuple):
    key: int
    """Equal for the same structure. It holds only within one process, so it is never stored."""
    size: int
    """The statements, operations and operands that are not on a line of the handout."""
    text: str


def shapes(code: str, given_lines: Collection[str] = ()) -> list[Shape]:
    """One for each top-level statement that parses."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The parser warns of "\s", and staff can do nothing.
        statements = split("", code, without_magics)
    lines, found = code.split("\n"), []
    given = {number for number, line in enumerate(lines, 1) if line.strip() in given_lines}
    for each in statements:
        if each.node and not _is_idle(each.node):
            reader = _Reader(given)
            try:
                key = reader.key(each.node)
            except RecursionError:
                continue
            found.append(Shape(key, reader.size, "\n".join(lines[each.first - 1 : each.last])))
    return found


class _Reader:
    def __init__(self, given: set[int]) -> None:
        self.given, self.size = given, 0
        self.selves: set[str] = set()

    def key(self, node: ast.AST) -> int:
        self.size += isinstance(node, (ast.stmt, ast.expr)) and node.lineno not in self.given
        if type(node) is ast.Name or not node._fields:  # Half of all nodes, so it saves time.
            return hash(type(node))
        match node:
            case ast.Constant(value):
                return hash("text" if isinstance(value, str) else ("constant", value))
            case ast.ClassDef(body=body):
                # The student chose the names of these attributes, and of `self` too.
                methods = [each.args.args for each in body if isinstance(each, ast.FunctionDef)]
                self.selves |= {arguments[0].arg for arguments in methods if arguments}
            case ast.Attribute(ast.Name(name)) if name in self.selves:
                return hash("attribute")
            case ast.AnnAssign(target, value=ast.expr() as value):
                node = ast.Assign([target], value)
        parts = list(self._parts(node))
        match node:
            case ast.BinOp(op=ast.Add() | ast.Mult()):
                parts.sort()
            case ast.Call(ast.Name(name)) if name in _BUILT_IN:
                parts.append(hash(name))
        return hash((type(node).__name__, *parts))

    def _parts(self, node: ast.AST) -> Iterator[int]:
        for field, value in ast.iter_fields(node):
            if field in _IGNORED or value is None:
                continue
            if isinstance(value, list):
                keys = [self.key(each) for each in value if not _is_idle(each)]
                yield hash(tuple(sorted(keys) if field in _UNORDERED else keys))
            else:
                yield self.key(value) if isinstance(value, ast.AST) else hash(value)


def _is_idle(node: object) -> bool:
    """Whether it can be added or removed without a thought."""
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return not isinstance(node, ast.AST) or isinstance(node, _IDLE)
