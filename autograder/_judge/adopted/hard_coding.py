"""Finds answers that pass their tests and yet may be wrong, so that a person can look.

Their results differ from the solution's, or their code has the tests' values typed into it.
"""

from collections.abc import Sequence

import numpy as np

from ..._checks.source.names import unused_parameters
from ..._checks.source.slicer import slice_of
from ..._checks.values import numbers_in, walk
from .explainer import Explainer
from .further_calls import call_each
from .observations import Compared
from .program import Function, Program, constants_in, is_typed, statements_in
from .solution import Expected, Solved

_COMMON = {0, 1, 2, 0.5, ""}


class Scrutiny:
    """One for a class."""

    def __init__(self, explainer: Explainer) -> None:
        self._explainer = explainer

    def suspect(self, solved: Solved, program: Program, seen: Sequence[Compared]) -> list[Compared]:
        """The results that speak against an answer which has passed."""
        if not self._has_other_choices(solved, program, seen):
            if differing := [each for each in seen if each.differs]:
                return differing
        typed = [each for each in seen if _is_copied_in(each, solved, program)]
        return typed or self._on_other_arguments(solved, program)

    def _has_other_choices(
        self, solved: Solved, program: Program, seen: Sequence[Compared]
    ) -> bool:
        """Whether the student has chosen another value for a setting, such as a learning rate."""
        if not any(each.differs for each in seen):
            return False
        own = statements_in(program.timeline(solved.name))
        for step in filter(is_typed, solved.steps):
            latest = [each for each in own if each.binds & step.binds][-1:]
            if any(is_typed(each) and each.fingerprint != step.fingerprint for each in latest):
                return True
        return False

    def _on_other_arguments(self, solved: Solved, program: Program) -> list[Compared]:
        """Only a function that looks hard-coded is tried, as the arguments may make no sense."""
        called = {it.function.key: it.function for it in solved.expected if it.call and it.function}
        own = program.functions(solved.name) if called else {}
        for key, theirs in called.items():
            calls = [
                each for each in solved.expected if each.function is theirs and each.is_binding
            ]
            if key in own and _looks_typed_in(own[key], theirs, calls):
                rehearsal = self._explainer.rehearsal(solved)
                varied = rehearsal.varied(theirs) if rehearsal.is_usable else []
                results = call_each(varied, solved, program, rehearsal.is_whole)
                if 2 * len(wrong := [each for each in results if each.differs]) > len(results):
                    return wrong
        return []


def _is_copied_in(seen: Compared, solved: Solved, program: Program) -> bool:
    """Whether a variable that the solution computes is typed in, as a test's own number."""
    expected = seen.expected
    if expected.function or not expected.is_binding:
        return False
    numbers = np.abs(numbers_in(seen.observation.outcome.value))
    telling = {it for it in numbers[:50].tolist() if it > 20 or it != round(it, 1)}
    if not (telling and telling <= solved.constants):
        return False
    making = slice_of(statements_in(program.timeline(solved.name)), [expected.key]).statements
    return bool(making) and is_typed(making[0])


def _looks_typed_in(own: Function, theirs: Function, calls: Sequence[Expected]) -> bool:
    """Whether it ignores an argument, or holds a value of the tests that the solution does not."""
    if own.text == theirs.text or not calls:
        return False
    if len(unused_parameters(own.node)) > len(unused_parameters(theirs.node)):
        return True
    foreign = constants_in([own.node]) - constants_in([theirs.node]) - _COMMON
    values = [[each.case.arguments, each.case.expected] for each in calls] if foreign else []
    if foreign.intersection(part for part in walk(values) if isinstance(part, str)):
        return True
    numbers = np.abs(numbers_in(values))
    return any(np.isclose(numbers, it, 0.01).any() for it in foreign if not isinstance(it, str))
