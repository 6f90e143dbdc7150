"""Mutants of pandas code: a step of a chain left out, and another kind of join."""

import ast
from collections.abc import Iterator

from .mutants import Mutant, mutant_of

_ORDER = "Give the check `ordered=`, or a case whose rows are not yet in order."
_STEPS = {
    "sort_values": _ORDER,
    "sort_index": _ORDER,
    "reset_index": "Add a case whose index has gaps.",
    "dropna": "Add a case with missing values.",
    "fillna": "Add a case with missing values.",
    "drop_duplicates": "Add a case with rows that repeat.",
}


def table_mutants(source: str) -> Iterator[Mutant]:
    original = ast.unparse(tree := ast.parse(source))
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            for changed, advice in _changes(node, node.func):
                text = ast.unparse(ast.parse(original.replace(ast.unparse(node), changed, 1)))
                yield mutant_of(original, text, advice)


def _changes(call: ast.Call, method: ast.Attribute) -> Iterator[tuple[str, str]]:
    if method.attr in _STEPS:
        yield f"({ast.unparse(method.value)})", _STEPS[method.attr]
    if method.attr == "merge":
        others = [keyword for keyword in call.keywords if keyword.arg != "how"]
        given = [ast.unparse(keyword.value) for keyword in call.keywords if keyword.arg == "how"]
        for how in ("inner", "left", "outer"):
            if repr(how) not in (given or ["'inner'"]):
                changed = ast.Call(
                    method, call.args, [*others, ast.keyword("how", ast.Constant(how))]
                )
                yield ast.unparse(changed), "Add a case with keys that only one of the tables has."
