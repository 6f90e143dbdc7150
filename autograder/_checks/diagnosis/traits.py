"""A rule that finds a trait of the input which separates the right results from the wrong ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..findings import Finding
from .evidence import Evidence, RuleSet, Trait

_RIGHT_WHEN = Finding(
    "right_when", "It is right when {trait}, and wrong on the other inputs tried."
)
WRONG_WHEN = Finding("wrong_when", "It is wrong only when {trait}, on the inputs tried.")


def _trait(name: str, said: str, holds: Callable[[Any], Any], is_zero: bool = False) -> Trait:
    return Trait(Finding(name, "`{argument}` " + said), holds, is_zero)


_ZERO_TIMES = _trait("zero", "equals 0", lambda v: v == 0, is_zero=True)
_REAL_TRAITS = [_trait("zero", "is 0", lambda v: v == 0, is_zero=True)]
_WHOLE_TRAITS = [
    _ZERO_TIMES,
    _trait("at_most_1", "is at most 1", lambda v: v <= 1),
    _trait("at_most_2", "is at most 2", lambda v: v <= 2),
]
_ARRAY_TRAITS = [
    _trait("one_axis", "has one axis", lambda v: v.ndim == 1),
    _trait("one_row", "has a single row or entry", lambda v: len(v) == 1),
    _trait("wide", "has fewer rows than columns", lambda v: v.ndim == 2 and len(v) < v.shape[1]),
    _trait(
        "rising", "is in rising order", lambda v: v.ndim == 1 and len(v) > 2 and min(np.diff(v)) > 0
    ),
    _trait("starts_with_0", "has 0 as its first entry", lambda v: v.ndim == 1 and v[0] == 0),
]


def deciding_trait(evidence: Evidence) -> Finding | None:
    return _separating_trait(evidence) if evidence.always_returns else None


def trait_of_exception(evidence: Evidence) -> Finding | None:
    """The same for an answer that raises on some inputs, to be said after the exception."""
    return None if evidence.always_returns else _separating_trait(evidence)


def _separating_trait(evidence: Evidence) -> Finding | None:
    passed = [each.passed for each in evidence.seen]
    # One case that differs from the rest has too many traits of its own, unless it has a zero.
    has_enough = min(sum(passed), len(passed) - sum(passed)) >= 2
    for name in evidence.seen[0].case.arguments:
        values = [each.case.arguments.get(name) for each in evidence.seen]
        for trait in _traits_of(values, evidence.rule_set):
            has = [bool(trait.holds(value)) for value in values]
            # Nearly any loop is right when it runs no times, so that says nothing.
            if has == passed and has_enough and trait is not _ZERO_TIMES:
                return _RIGHT_WHEN.having(trait=trait.finding.having(argument=name))
            if has == [not each for each in passed] and (has_enough or trait.is_zero):
                return WRONG_WHEN.having(trait=trait.finding.having(argument=name))
    return None


def _traits_of(values: list[Any], rule_set: RuleSet) -> list[Trait]:
    if all(type(value) is int for value in values):
        return _WHOLE_TRAITS
    if all(isinstance(value, int | float) for value in values):
        return _REAL_TRAITS
    if all(isinstance(value, np.ndarray) and value.ndim and value.size for value in values):
        return [*_ARRAY_TRAITS, *rule_set.array_traits]
    return []
