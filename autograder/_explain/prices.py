"""What a fault costs, as a share of its question. Each price is a multiple of `slip_cost`."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._checks.checks import Case, Observation
from .._checks.diagnosis.known import share_of_work, working_parts
from .._checks.findings import Finding
from .._checks.values import alike, as_numbers, digest, numbers_in
from .faults import FAULTS
from .findings import Change

_TRIFLE, _FURTHER, _ALL_MISSING = 0.6, 0.5, 4.0
_BY_CHANCE = 0.2

_NEARLY = Finding("nearly_right", "Every result is within 1% of the right one.")
MOSTLY_RIGHT = Finding("mostly_right", "It is right on many inputs, and wrong on others.")
_MOST_ENTRIES = Finding(
    "most_entries_right", "Most entries of the result are right, and some are not."
)
_PARTLY = Finding(
    "partly_right", "Some of the values that it returns are right, and others are not."
)


class Terms(NamedTuple):
    """The settings of a question that the prices depend on."""

    slip_cost: float
    public_cases: Collection[Case] = ()


def of_repair(changes: Sequence[Change], seen: Sequence[Observation], terms: Terms) -> list[float]:
    """The share that each edit costs. The gravest counts in full, and the others by half."""
    costs = [_TRIFLE if FAULTS[change.fault].is_trifle else 1.0 for change in changes]
    if is_nearly_right(seen):
        costs = [_TRIFLE] * len(changes)
    gravest = costs.index(max(costs))
    shares = []
    for index, (change, cost) in enumerate(zip(changes, costs, strict=True)):
        missing = 0 if cost == _TRIFLE else _ALL_MISSING * max(change.missing - 0.1, 0)
        shares.append(cost * (1 if index == gravest else _FURTHER) + missing)
    return [share * terms.slip_cost for share in shares]


def of_near_miss(seen: Sequence[Observation], terms: Terms) -> tuple[float, Finding] | None:
    """The price of an answer that no edit mends, but whose results are nearly or mostly right."""
    slip_cost = terms.slip_cost
    if is_nearly_right(seen):
        return _TRIFLE * slip_cost, _NEARLY
    for share, least, finding in [
        (_cases_right(seen, terms), 0.4, MOSTLY_RIGHT),
        (_parts_right(seen), 0.5, _PARTLY),
        (_entries_right(seen), 0.7, _MOST_ENTRIES),
    ]:
        if share >= least:
            return slip_cost * (2.1 - share), finding
    return None


def method_marks(method: float, seen: Sequence[Observation], terms: Terms) -> float:
    """The share of the points to suggest for an answer that nothing explains.

    `method` is `Searched.method`: how much of the reference's method the answer has.
    """
    # Any code has some operations in common with the reference.
    by_method = max(method - _BY_CHANCE, 0) / (1 - _BY_CHANCE)
    marks = max(by_method, _cases_right(seen, terms), _parts_right(seen), _entries_right(seen))
    most = max(1 - 1.2 * terms.slip_cost, 0)
    return min(marks * most, share_of_work(seen))


def is_nearly_right(seen: Sequence[Observation]) -> bool:
    """Whether each wrong number is within 1% of the right one, which is no whole number."""
    wrong = [each for each in seen if not (each.passed or each.case.extreme)]
    for each in wrong:
        if not each.outcome.has_returned or not (each.fault and each.fault.numbers):
            return False
        got, expected = numbers_in(each.outcome.value), numbers_in(each.case.expected)
        given = np.isin(got, numbers_in(each.case.arguments))
        if got.shape != expected.shape or (expected == np.round(expected)).all():
            return False
        is_off = np.abs(got - expected) > each.case.tolerance.around(expected)
        if (given & is_off).any() or not np.allclose(got, expected, rtol=0.01, atol=1e-6):
            return False
    return len(wrong) >= min(len(seen), 2) > 0


def _cases_right(seen: Sequence[Observation], terms: Terms) -> float:
    """The share of the hidden cases that an answer passes, beyond what a trivial answer would."""
    public = set(terms.public_cases)
    hidden = [each for each in seen if not (each.case in public or each.case.extreme)]
    if len(hidden) < 4 or not (parts := working_parts(hidden)):
        return 0.0
    results = [digest(each) for each in zip(*(expected for _, expected in parts), strict=True)]
    handed_back = sum(
        digest(expected) in map(digest, each.case.arguments.values())
        for each, expected in zip(hidden, parts[0][1], strict=True)
    )
    by_chance = max(handed_back, Counter(results).most_common(1)[0][1])
    passed = sum(each.passed for each in hidden)
    return max(passed - by_chance, 0) / max(len(hidden) - by_chance, 1)


def _parts_right(seen: Sequence[Observation]) -> float:
    """For an answer that returns several values, the share that are right on every case."""
    seen = [each for each in seen if not each.case.extreme]
    if len(seen) < 2 or len(parts := working_parts(seen)) < 2:
        return 0.0
    tolerances = [each.case.tolerance for each in seen]
    right = sum(all(map(alike, got, expected, tolerances)) for got, expected in parts)
    return right / len(parts) if right < len(parts) else 0.0


def _entries_right(seen: Sequence[Observation]) -> float:
    """The share of the returned arrays' entries that are right.

    Entries that a constant or an unchanged argument would get right do not count.
    """
    seen = [each for each in seen if not each.case.extreme]
    shares = []
    for results, expected in working_parts(seen) if len(seen) > 1 else []:
        right = by_chance = total = 0
        for each, result, value in zip(seen, results, expected, strict=True):
            got, wanted = as_numbers(result), as_numbers(value)
            if wanted is None or got is None or got.shape != wanted.shape or not wanted.size:
                return 0.0
            given: Any = map(as_numbers, each.case.arguments.values())
            same = [int(np.sum(it == wanted)) for it in given if np.shape(it) == wanted.shape]
            commonest = int(np.unique(wanted, return_counts=True)[1].max())
            by_chance += max([commonest, *same])
            right += int(np.sum(np.abs(got - wanted) <= each.case.tolerance.around(wanted)))
            total += wanted.size
        shares.append(max(right - by_chance, 0) / max(total - by_chance, 1))
    return float(np.mean(shares)) if shares and min(shares) < 1 else 0.0
