"""What a fault costs, as a share of its question. Each price is a multiple of `slip_cost`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .._authoring.model import CodeQuestion
from .._checks.checks import Observation
from .._checks.findings import Finding
from .._checks.values import digest, numbers_in
from .faults import FAULTS
from .findings import Change, Searched

_TRIFLE, _FURTHER, _ALL_MISSING = 0.6, 0.5, 4.0

_NEARLY = Finding("nearly_right", "Every result is within 1% of the right one.")
_MOSTLY = Finding("mostly_right", "It is right on most inputs, but misses a special case.")


def of_repair(
    changes: Sequence[Change], seen: Sequence[Observation], question: CodeQuestion
) -> list[float]:
    """The share that each edit costs. The gravest counts in full, and the others by half."""
    costs = [_TRIFLE if FAULTS[change.fault].is_trifle else 1.0 for change in changes]
    if is_nearly_right(seen):
        costs = [_TRIFLE] * len(changes)
    gravest = costs.index(max(costs))
    shares = []
    for index, (change, cost) in enumerate(zip(changes, costs, strict=True)):
        missing = 0 if cost == _TRIFLE else _ALL_MISSING * max(change.missing - 0.1, 0)
        shares.append(cost * (1 if index == gravest else _FURTHER) + missing)
    return [share * (question.settings.slip_cost or 1) for share in shares]


def of_near_miss(
    seen: Sequence[Observation], question: CodeQuestion
) -> tuple[float, Finding] | None:
    """The price of an answer that no edit mends, but whose results are nearly or mostly right."""
    slip_cost = question.settings.slip_cost or 1
    if is_nearly_right(seen):
        return _TRIFLE * slip_cost, _NEARLY
    if (share := share_right(seen, question)) >= 0.5:
        return slip_cost * (1 + 1.2 * (1 - share)), _MOSTLY
    return None


def method_marks(found: Searched, seen: Sequence[Observation], question: CodeQuestion) -> float:
    """The share to suggest for an answer that nothing explains."""
    method = max(found.steps_shared, share_right(seen, question))
    marks = 0.5 * method + 0.5 * found.operations_shared
    return marks * max(1 - (question.settings.slip_cost or 1), 0)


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
    return len(wrong) > 1


def share_right(seen: Sequence[Observation], question: CodeQuestion) -> float:
    """The share of the hidden cases that it passes, of those that no work at all would fail."""
    public = set(question.public_cases)
    hidden = [each for each in seen if not (each.case in public or each.case.extreme)]
    if len(hidden) < 4:
        return 0.0
    results = [digest(each.case.expected) for each in hidden]
    handed_back = sum(
        result in map(digest, each.case.arguments.values())
        for each, result in zip(hidden, results, strict=True)
    )
    by_chance = max(handed_back, Counter(results).most_common(1)[0][1])
    passed = sum(each.passed for each in hidden)
    return max(passed - by_chance, 0) / max(len(hidden) - by_chance, 1)
