"""Finds answers that pass their tests and yet may be wrong, so that a person can look.

Their results differ from the solution's, or their code has the tests' values typed into it.
"""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._checks.source.names import unused_parameters
from ..._checks.source.slicer import slice_of
from ..._checks.values import numbers_in, walk
from .explainer import Explainer
from .further_calls import call_each
from .observations import Compared
from .program import Function, Program, is_typed, statements_in
from .solution import Expected, Solved

_COMMON = {0, 1, 2, 0.5, ""}


def differing(solved: Solved, program: Program, seen: Sequence[Compared]) -> list[Compared]:
    """The results that differ from the solution's.

    There are none if the student chose another setting, such as a learning rate.
    """
    found = [each for each in seen if each.differs]
    own = statements_in(program.timeline(solved.name)) if found else []
    for step in filter(is_typed, solved.steps):  # such as a learning rate
        latest = [each for each in own if each.binds & step.binds][-1:]
        if any(is_typed(each) and each.fingerprint != step.fingerprint for each in latest):
            return []
    return found


class Scrutiny:
    """Detects answers that have the tests' values typed into them. One serves a whole class."""

    def __init__(self, explainer: Explainer) -> None:
        self._explainer = explainer

    def typed_in(
        self, solved: Solved, program: Program, seen: Sequence[Compared]
    ) -> list[Compared]:
        """The results which show that the code has the tests' values typed into it."""
        copied = [each for each in seen if _is_copied_in(each, solved, program)]
        return copied or self._on_other_arguments(solved, program)

    def _on_other_arguments(self, solved: Solved, program: Program) -> list[Compared]:
        """Call a function that looks hard-coded on other arguments, and return the wrong results.

        They count only if most are wrong, as the new arguments may make no sense.
        """
        called = {it.function.key: it.function for it in solved.expected if it.call and it.function}
        own = program.functions(solved.name) if called else {}
        for key, theirs in called.items():
            calls = [
                each for each in solved.expected if each.function is theirs and each.is_binding
            ]
            if key in own and key in solved.own and _looks_typed_in(own[key], theirs, calls):
                rehearsal = self._explainer.rehearsal(solved)
                varied = rehearsal.varied(theirs) if rehearsal.is_usable else []
                results = call_each(varied, solved, program, rehearsal.is_whole)
                wrong = [each for each in results if each.differs]
                if 2 * len(wrong) > len(results):
                    return wrong
        return []


def _is_copied_in(seen: Compared, solved: Solved, program: Program) -> bool:
    """Whether a variable that the solution computes is typed in, as a test's own number."""
    expected = seen.expected
    if expected.function or not expected.is_binding:
        return False
    numbers = np.abs(numbers_in(seen.observation.outcome.value))
    telling = {it for it in numbers[:50].tolist() if it > 20 or it != round(it, 1)}
    if not (telling and telling <= solved.shown_numbers):
        return False
    making = slice_of(statements_in(program.timeline(solved.name)), [expected.key]).statements
    return bool(making) and is_typed(making[0])


def _constants_in(tree: ast.AST) -> set[Any]:
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {node.value for node in nodes if type(node.value) in (int, float, str)}


def _looks_typed_in(own: Function, theirs: Function, calls: Sequence[Expected]) -> bool:
    """Whether it ignores an argument, or holds a value of the tests that the solution does not."""
    if own.text == theirs.text or not calls:
        return False
    if len(unused_parameters(own.node)) > len(unused_parameters(theirs.node)):
        return True
    foreign = _constants_in(own.node) - _constants_in(theirs.node) - _COMMON
    values = [[each.case.arguments, each.case.expected] for each in calls] if foreign else []
    if foreign.intersection(part for part in walk(values) if isinstance(part, str)):
        return True
    numbers = np.abs(numbers_in(values))
    return any(np.isclose(numbers, it, 0.01).any() for it in foreign if not isinstance(it, str))
