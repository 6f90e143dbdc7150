"""Rules for results that are lists of items, counts and positions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..checks import Observation
from ..findings import Finding
from ..values import digest
from .evidence import Evidence
from .relations import RESULT

_ORDER = Finding("other_order", "has the right items, in another order")
_SORTED = Finding("items_sorted", "has the right items, but sorted: they should keep their order")
_LACKS_LAST = Finding("lacks_last_items", "ends too early: the last items are missing")
_LACKS_FIRST = Finding("lacks_first_items", "starts too late: the first items are missing")
_LACKS = Finding("lacks_items", "lacks some of its items")
_EXTRA_LAST = Finding("extra_last_items", "goes on too long: it has extra items at the end")
_REPEATS = Finding("repeats_items", "has the right items, but some of them too often")
_EXTRA = Finding("extra_items", "has the right items, and others that do not belong")
_REPLACED = Finding("other_items", "has the right length, but holds items that do not belong")
_OFF_BY_ONE = Finding("sometimes_off_by_one", "is too {side} by one wherever it is wrong")
_MOST_TELLING_FIRST = [
    _SORTED,
    _ORDER,
    _LACKS_LAST,
    _LACKS_FIRST,
    _LACKS,
    _REPEATS,
    _EXTRA_LAST,
    _EXTRA,
    _REPLACED,
]
OTHER_ORDER = RESULT.having(how=_ORDER)


def wrong_items(evidence: Evidence) -> Finding | None:
    """What all the wrong results have in common, as collections of items."""
    wrong = [each for each in evidence.seen if not each.passed]
    if not (evidence.always_returns and _holds_items(evidence.seen)):
        return None
    shared = set.intersection(*({*_faults(each)} for each in wrong))
    # One wrong result may be sorted, or cut short, by chance.
    if len(wrong) < 2:
        shared &= {_ORDER, _LACKS, _EXTRA}
    how = next((each for each in _MOST_TELLING_FIRST if each in shared), None)
    return how and RESULT.having(how=how)


def off_by_one(evidence: Evidence) -> Finding | None:
    wrong = [(s.outcome.value, s.case.expected) for s in evidence.seen if not s.passed]
    if len(wrong) < 2 or not all(type(value) is int for pair in wrong for value in pair):
        return None
    side = {(1,): "high", (-1,): "low"}.get(tuple({got - expected for got, expected in wrong}))
    return RESULT.having(how=_OFF_BY_ONE.having(side=side)) if side else None


def _holds_items(seen: Sequence[Observation]) -> bool:
    """A tuple of one length is several values, and an array of fractions is one."""
    results = [each.case.expected for each in seen]
    if all(isinstance(result, tuple) for result in results):
        return len(set(map(len, results))) > 1
    return all(
        isinstance(result, list) or (isinstance(result, str) and len(result) != 1)
        for result in results
    ) and any(results)


def _faults(seen: Observation) -> Iterator[Finding]:
    value: Any = seen.outcome.value
    if isinstance(value, np.ndarray) and value.ndim:
        value = value.tolist()
    if not isinstance(value, str if isinstance(seen.case.expected, str) else list | tuple):
        return
    got, expected = [*map(digest, value)], [*map(digest, seen.case.expected)]
    missing, extra = Counter(expected) - Counter(got), Counter(got) - Counter(expected)
    if missing and extra:
        # Numbers that were computed wrongly are no items that do not belong.
        given = {digest(item) for each in seen.case.arguments.values() for item in _items(each)}
        if len(got) == len(expected) and given.issuperset(expected):
            yield _REPLACED
    elif missing:
        yield _LACKS
        if got == expected[: len(got)]:
            yield _LACKS_LAST
        if got == expected[missing.total() :]:
            yield _LACKS_FIRST
    elif extra:
        yield _EXTRA
        if set(got) == set(expected):
            yield _REPEATS
        if got[: len(expected)] == expected:
            yield _EXTRA_LAST
    elif got != expected:
        yield _ORDER
        if {*map(type, value)} in ({int}, {float}, {str}) and [*value] == sorted(value):
            yield _SORTED


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple | str) else ()
