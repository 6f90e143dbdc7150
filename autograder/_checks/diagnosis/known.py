"""Rules that match an answer's outputs with those of a known wrong answer.

That is a declared mistake, the reference with slips, or an answer that does none of the work.
"""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from ..checks import Case, Observation
from ..findings import Finding
from ..values import alike, as_numbers, digest, numbers_in
from .evidence import Evidence, WrongAnswer
from .failures import has_finite_part
from .relations import CONSTANT, RESULT, UNCHANGED

PROOF_NEEDED = (3, 10, 16, 24)
"""For one slip, two, and so on. With less, one of the many candidates would fit by chance."""


def declared_mistake(evidence: Evidence) -> Finding | None:
    returned = [each.value for each in evidence.failures if each.has_returned]
    # Exceptions and NaN look the same whatever caused them, so they alone match no mistake.
    if not any(map(has_finite_part, returned)):
        if not (returned and any(each.passed for each in evidence.seen)):
            return None
    findings = {each.finding for each in evidence.known.mistakes if each.explains(evidence.seen)}
    return findings.pop() if len(findings) == 1 else None


def reference_with_slips(evidence: Evidence) -> Finding | None:
    return evidence.known.slips(evidence.seen)


def first_that_explains(
    known: Sequence[WrongAnswer], seen: Sequence[Observation]
) -> Finding | None:
    """The first known wrong answer that has these outputs.

    A notebook finds slips this way, among those whose outputs came with its checks.
    """
    if weight_of_proof(seen) < PROOF_NEEDED[0]:
        return None
    return next((each.finding for each in known if each.explains(seen)), None)


def weight_of_proof(seen: Sequence[Observation], fractions_only: bool = False) -> int:
    """How strong the evidence is, if some code reproduces these wrong outputs.

    Each wrong number counts once where results take only a few values, as labels do, and else
    twice. A fraction that is no argument counts twice more. One number alone shows nothing.
    """
    items = fractions = 0
    for each in seen:
        if not each.passed and each.outcome.has_returned and each.outcome.value is not None:
            numbers = numbers_in(each.outcome.value)[:100]
            items += int(np.isfinite(numbers).sum()) if numbers.size else 1
            fractions += computed_fractions(numbers, each.case)
    if items < 2:
        return 0
    values = np.unique(np.concatenate([numbers_in(each.case.expected)[:100] for each in seen]))
    return int(fractions if fractions_only else items * (1 + (values.size > 4)) + 2 * fractions)


def computed_fractions(value: object, case: Case) -> int:
    """How many of a value's numbers are neither whole, nor picked from the arguments."""
    numbers = numbers_in(value)
    fractions = numbers[np.isfinite(numbers) & (numbers != np.round(numbers))]
    if not fractions.size:
        return 0
    # This is `np.isin`, which takes several times as long on small arrays.
    given = np.sort(numbers_in(case.arguments))
    return int((given.searchsorted(fractions) == given.searchsorted(fractions, "right")).sum())


_ZERO = RESULT.having(how=Finding("zero", "is always zero"))
_CONSTANT = RESULT.having(how=CONSTANT)
_EMPTY = RESULT.having(how=Finding("always_empty", "is always empty"))
_IDLE = Finding("arguments_unchanged", "holds only constants, or its arguments unchanged")
_MOST_PARTS = 8
_PICKED = Finding("always_picks", "is always the {which} item of `{argument}`")
_PICKS: dict[str, Callable[[Any], Any]] = {
    "first": itemgetter(0),
    "last": itemgetter(-1),
    "smallest": min,
    "largest": max,
}


def no_work(evidence: Evidence) -> Finding | None:
    """The rule for an answer that does none of the work.

    It returns zeros, a constant, an argument unchanged, or a bare call of an earlier question.
    """
    seen = evidence.seen
    if len(seen) < 2 or not all(
        s.outcome.has_returned and s.outcome.value is not None for s in seen
    ):
        return None
    values = [each.outcome.value for each in seen]
    if all(map(_is_numbers, values)):
        numbers = np.concatenate([numbers_in(value) for value in values])
        if numbers.size and (numbers == numbers[0]).all():
            return _CONSTANT if numbers[0] or type(values[0]) is bool else _ZERO
    if all(np.isfinite(numbers_in(value)).all() for value in values):
        if all(alike(each.outcome.value, values[0], each.case.tolerance) for each in seen):
            return (
                _EMPTY if _is_numbers(values[0]) and not numbers_in(values[0]).size else _CONSTANT
            )
    for name in seen[0].case.arguments:
        if all(_is_argument(each, each.outcome.value, name) for each in seen):
            return RESULT.having(how=UNCHANGED.having(argument=name))
        for which, pick in _PICKS.items():
            if all(_is_picked(each, each.case.arguments.get(name), pick) for each in seen):
                return RESULT.having(how=_PICKED.having(argument=name, which=which))
    if share_of_work(seen) == 0:
        return RESULT.having(how=_IDLE)
    return next((each.finding for each in evidence.known.bare_calls if each.explains(seen)), None)


def working_parts(seen: Sequence[Observation]) -> list[tuple[list[Any], list[Any]]]:
    """For each returned value that takes work, what came and what was expected, on every case.

    A value takes none if it is one constant, or an argument handed back.
    """
    parts = _split([each.outcome.value for each in seen], [each.case.expected for each in seen])
    return [(got, expected) for got, expected in parts if not _is_idle(expected, seen)]


def share_of_work(seen: Sequence[Observation]) -> float:
    """The share of `working_parts` that the answer fills with no mere constant or argument."""
    seen = [each for each in seen if each.outcome.has_returned]
    parts = working_parts(seen) if len(seen) > 1 else []
    return sum(not _is_idle(got, seen) for got, _ in parts) / len(parts) if parts else 1.0


def _split(got: list[Any], expected: list[Any]) -> Iterator[tuple[list[Any], list[Any]]]:
    """Take results apart into their tuples' or dicts' items, if all have the same few places."""
    places = set(map(_places, [*got, *expected]))
    if len(places) > 1 or not 0 < len(shared := places.pop()) <= _MOST_PARTS:
        yield got, expected
        return
    for place in sorted(shared, key=repr):
        yield from _split([it[place] for it in got], [it[place] for it in expected])


def _places(value: Any) -> frozenset[Any]:
    if isinstance(value, tuple):
        return frozenset(range(len(value)))
    return frozenset(value if isinstance(value, dict) else ())


def _is_idle(values: list[Any], seen: Sequence[Observation]) -> bool:
    # Each test ends at the first value that speaks against it, since a later one may be huge.
    first = digest(values[0])
    if all(digest(value) == first for value in values[1:]):
        return True
    if all(map(_is_numbers, values)) and _hold_one_number(values):
        return True
    return all(digest(it) in _given(each.case) for it, each in zip(values, seen, strict=True))


def _hold_one_number(values: list[Any]) -> bool:
    """Whether no two of the numbers in these values differ."""
    known = np.empty(0)
    for value in values:
        numbers = np.concatenate([known, numbers_in(value)])
        known = numbers[:1]
        if (numbers[1:] != known).any():
            return False
    return True


def _given(case: Case) -> set[bytes]:
    """The digests of a case's arguments, and of the entries of those that are dicts."""
    dicts = (each for each in case.arguments.values() if isinstance(each, dict))
    entries = (entry for each in dicts if len(each) <= _MOST_PARTS for entry in each.values())
    return {*map(digest, [*case.arguments.values(), *entries])}


def _is_numbers(value: object) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_numbers, value))
    return isinstance(value, int | float | np.ndarray)


def _is_argument(seen: Observation, value: object, name: str) -> bool:
    arguments = seen.case.arguments
    return name in arguments and alike(value, arguments[name], seen.case.tolerance)


def _is_picked(seen: Observation, items: Any, pick: Callable[[Any], Any]) -> bool:
    numbers = as_numbers(items)
    if numbers is None or numbers.ndim != 1 or not numbers.size:
        return False
    return alike(seen.outcome.value, float(pick(numbers)), seen.case.tolerance)
