"""What is left of code once names, comments, wording and the order of statements are taken away."""

import ast
import builtins
import warnings
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..._checks.source.statements import split, without_magics

_BUILT_IN = frozenset(vars(builtins))
# Whoever disguises a copy changes these first.
_IGNORED = {"id", "name", "arg", "asname", "names", "ctx", "annotation", "returns", "kind"}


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
            own: list[ast.AST] = []
            try:
                key = _key(each.node, given, own)
            except RecursionError:
                continue
            found.append(Shape(key, len(own), "\n".join(lines[each.first - 1 : each.last])))
    return found


def _key(node: ast.AST, given: set[int], own: list[ast.AST]) -> int:
    if isinstance(node, ast.stmt | ast.expr) and node.lineno not in given:
        own.append(node)
    match node:
        case ast.Constant(value):
            return hash("text" if isinstance(value, str) else ("constant", value))
        case ast.Attribute(ast.Name("self")):
            return hash("attribute")
        case ast.AnnAssign(target, value=ast.expr() as value):
            node = ast.Assign([target], value)
    parts = list(_parts(node, given, own))
    match node:
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            parts.sort()
        case ast.Call(ast.Name(name)) if name in _BUILT_IN:
            parts.append(hash(name))
    return hash((type(node).__name__, *parts))


def _parts(node: ast.AST, given: set[int], own: list[ast.AST]) -> Iterator[int]:
    for field, value in ast.iter_fields(node):
        if field in _IGNORED or value is None:
            continue
        if isinstance(value, list):
            keys = [_key(each, given, own) for each in value if each and not _is_idle(each)]
            yield hash(tuple(sorted(keys) if field in ("body", "orelse", "keywords") else keys))
        else:
            yield _key(value, given, own) if isinstance(value, ast.AST) else hash(value)


def _is_idle(node: object) -> bool:
    """Whether it can be added or removed without a thought."""
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return not isinstance(node, ast.AST) or isinstance(node, ast.Pass | ast.Import | ast.ImportFrom)
