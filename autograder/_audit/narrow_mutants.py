"""Mutants that are right on small inputs of unit scale: caps, thresholds and early exits.

One that survives shows that the cases are too alike in size, length or scale.
"""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._authoring.slips.patterns import match, rewritten
from .._checks.checks import Case
from .._checks.diagnosis.rules import rule_set_for
from .._checks.values import numbers_in
from .mutants import Mutant, mutant_of, reporting

_MOST_ROWS = 100
_THRESHOLDS = [
    ("A == 0", "abs(A) < 0.001"),
    ("A != 0", "abs(A) > 0.001"),
    ("A >= 0", "A >= -0.001"),
    ("A > 0", "A > 0.001"),
]
_EXITS = {
    "np.max(np.abs({new} - before)) < 0.0001": "Add a case whose steps are tiny.",
    "abs(np.ravel({new} - before)[0]) < 1e-09": (
        "Add a case in which a step leaves the first entry as it is, and moves the others."
    ),
}


def narrow_mutants(source: str, name: str, cases: Sequence[Case]) -> Iterator[Mutant]:
    source = f"import numpy as np\n{source}"
    original = ast.unparse(ast.parse(source))
    numbers = [numbers_in(case.arguments) for case in cases]
    has_fractions = any((each != np.round(each)).any() for each in numbers)
    skipped = reporting(whole := ast.parse(original))
    for position, node in enumerate(ast.walk(whole)):
        if node in skipped:
            continue
        changes = [*_caps_and_exits(node), *(_thresholds(node) if has_fractions else [])]
        if isinstance(node, ast.FunctionDef) and node.name == name:
            changes += _fewer_rows(node, cases)
        for new, advice in changes:
            tree = ast.parse(original)
            old: Any = list(ast.walk(tree))[position]
            old.__class__, old.__dict__ = type(new), vars(new)
            text = ast.unparse(ast.fix_missing_locations(tree))
            yield mutant_of(original, text, advice)


def _thresholds(node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    for pattern, template in _THRESHOLDS:
        if (bound := match(pattern, node)) and not match("len(A)", bound["A"]):
            yield rewritten(pattern, template, node), "Add a case with tiny values that are not 0."


def _caps_and_exits(loop: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """For a loop that only repeats, and makes no use of its counter."""
    if not (isinstance(loop, ast.For) and match("range(A)", loop.iter)):
        return
    used = [ast.unparse(node) for statement in loop.body for node in ast.walk(statement)]
    if ast.unparse(loop.target) in used:
        return
    for cap in (100, 1000):
        capped: Any = rewritten("range(A)", f"range(min(A, {cap}))", loop.iter)
        yield ast.For(loop.target, capped, loop.body, []), f"Add a case with over {cap} steps."
    targets = (
        getattr(each, "target", None) or getattr(each, "targets", [None])[0] for each in loop.body
    )
    moved = (ast.unparse(each) for each in targets if isinstance(each, ast.Name | ast.Attribute))
    if name := next((each for each in moved if used.count(each) > 2), None):
        for test, advice in _EXITS.items():
            start = ast.parse(f"before = np.copy({name})").body
            stop = ast.parse(f"if {test.format(new=name)}: break").body
            yield ast.For(loop.target, loop.iter, [*start, *loop.body, *stop], []), advice


def _fewer_rows(function: ast.FunctionDef, cases: Sequence[Case]) -> list[tuple[ast.AST, str]]:
    sizes = rule_set_for(cases).sizes

    def has_rows(case: Case, name: str) -> bool:
        value = case.arguments.get(name)
        if isinstance(value, np.ndarray):
            return value.shape[:1] == sizes(case)[:1]
        return isinstance(value, list | tuple) and not sizes(case)[0]

    parameters = (each.arg for each in function.args.args)
    names = [name for name in parameters if cases and all(has_rows(c, name) for c in cases)]
    if not names:
        return []
    changed: Any = ast.parse(ast.unparse(function)).body[0]
    start = ast.get_docstring(function) is not None
    changed.body[start:start] = [ast.parse(f"{n} = {n}[:{_MOST_ROWS}]").body[0] for n in names]
    return [(changed, f"Add a case with over {_MOST_ROWS} rows or items.")]
