"""Which names a statement surely changes in place."""

import ast
from collections.abc import Iterator

from .names import dotted
from .statements import Statement

# Not every method, or a deleted `costs.min()` would count as a difference.
_CHANGING_METHODS = {
    *("add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"),
    *("reverse", "setdefault", "sort", "update", "fill", "put", "resize", "fit", "partial_fit"),
}
_CHANGING_FUNCTIONS = {"shuffle", "fill_diagonal", "copyto", "setattr"}


def changed_in_place(statement: Statement) -> Iterator[str]:
    for node in () if statement.is_definition else ast.walk(statement.node or ast.Pass()):
        match node:
            case ast.Subscript(target, ctx=ast.Store() | ast.Del()):
                pass
            case ast.Attribute(target, method, ctx) if (
                type(ctx) is ast.Store or method in _CHANGING_METHODS
            ):
                pass
            case ast.Call(function, [target, *_]) if (
                dotted(function).split(".")[-1] in _CHANGING_FUNCTIONS
            ):
                pass
            case ast.Call(ast.Attribute(target), _, keywords) if any(
                k.arg == "inplace" for k in keywords
            ):
                pass
            case _:
                continue
        while isinstance(target, ast.Subscript | ast.Attribute):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id
