"""Rules for a result that is made of parts.

It may be several returned values, more of them than are wanted (a loss with its gradient), a list
of items or a count of them, or parts with names: a table, a dict or a set.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from operator import itemgetter
from typing import Any

import numpy as np

from ..checks import Observation
from ..findings import Finding, Mismatch, joined, ordinal, quoted
from ..values import alike, as_numbers, compare, conform, digest, frames, is_table, mapped
from ..values.kinds.builtin import EXTRA_MEMBERS, LACKS_MEMBERS
from .evidence import Evidence, Pair
from .regions import region_of_errors
from .relations import HISTORY, RESULT, factors_of, imprecision, relation

PARTS_REVERSED = Finding("parts_reversed", "The returned values are right, but in the wrong order.")
_PART = Finding("part", "The {which} returned value {how}.")
_PART_REGION = Finding("part_region", "In the {which} returned value, {region}.")
_RIGHT, _WRONG = Finding("right", "is right"), Finding("wrong", "is wrong")
_MOST_PARTS = 6


def each_part_explained(evidence: Evidence) -> Finding | None:
    if not _count_of_parts(evidence):
        return None
    if all(alike(s.outcome.value[::-1], s.case.expected, s.case.tolerance) for s in evidence.seen):
        return PARTS_REVERSED
    found = _of_each_part(evidence)
    return joined("parts", list(filter(None, found)), " ") if found and all(found) else None


def wrong_part_located(evidence: Evidence) -> Finding | None:
    """The rule for a tuple of which only some values can be diagnosed. The rest are "wrong"."""
    if not any(found := _of_each_part(evidence)):
        return None
    said = [it or _PART.having(which=ordinal(index), how=_WRONG) for index, it in enumerate(found)]
    return joined("parts", said, " ")


def _count_of_parts(evidence: Evidence) -> int:
    """How many values every case expects and gets, or 0 where that varies."""
    if not (evidence.expects_tuples and evidence.always_returns):
        return 0
    values = [value for each in evidence.seen for value in (each.case.expected, each.outcome.value)]
    lengths = {len(value) if isinstance(value, tuple | list) else 0 for value in values}
    return lengths.pop() if len(lengths) == 1 else 0


def _of_each_part(evidence: Evidence) -> list[Finding | None]:
    found: list[Finding | None] = []
    for index in range(min(_count_of_parts(evidence), _MOST_PARTS)):
        if not (pairs := evidence.pairs_of(itemgetter(index))):
            return []
        is_right = all(pair.is_right for pair in pairs)
        if how := _RIGHT if is_right else relation(pairs) or imprecision(pairs):
            found.append(_PART.having(which=ordinal(index), how=how))
        else:
            region = region_of_errors(pairs)
            found.append(region and _PART_REGION.having(which=ordinal(index), region=region))
    return found


_EXTRA_VALUES = Finding(
    "extra_values", "It returns more values than are wanted. Keep only the {which}."
)
_MOST_VALUES = 4
"""With more, an answer could hand in every guess at once."""


@dataclass(frozen=True)
class WantedPart:
    """The wanted part of a result that holds more, such as the last step of a history."""

    finding: Finding
    take: Callable[[Observation], Any]

    def of(self, seen: Observation) -> Observation:
        """What would have been seen, had the answer returned this part alone."""
        try:
            value = self.take(seen)
        except (LookupError, TypeError):
            return seen
        passed = alike(value, seen.case.expected, seen.case.tolerance)
        return Observation(seen.case, replace(seen.outcome, value=value), passed)


def wanted_part(evidence: Evidence) -> WantedPart | None:
    """Find the part of the results that always has the right shape, and is most often right."""
    seen = evidence.seen
    fitting = [
        p for p in _candidate_parts(evidence) if all(_has_right_shape(p.of(each)) for each in seen)
    ]
    return max(fitting, key=lambda part: sum(part.of(each).passed for each in seen), default=None)


def _candidate_parts(evidence: Evidence) -> Iterator[WantedPart]:
    seen = evidence.seen
    if all(map(_has_right_shape, seen)):
        return
    if all(map(_has_an_item_for_each_step, seen)) and evidence.known.iterates():
        yield WantedPart(RESULT.having(how=HISTORY), _last_step)
    count = _common_count([each.outcome.value for each in seen])
    wanted = _common_count([each.case.expected for each in seen]) if evidence.expects_tuples else 1
    if 0 < wanted < count <= _MOST_VALUES:
        for kept in combinations(range(count), wanted):
            which = joined("and", list(map(ordinal, kept)), " and ")
            yield WantedPart(_EXTRA_VALUES.having(which=which), partial(_kept_values, kept))


def _last_step(seen: Observation) -> Any:
    """The last item of a history.

    A history that leaves out the start is empty after no steps, which is no further fault.
    """
    return seen.outcome.value[-1] if len(seen.outcome.value) else seen.case.expected


def _kept_values(kept: Sequence[int], seen: Observation) -> Any:
    value = seen.outcome.value
    return itemgetter(*kept)(list(value.values()) if isinstance(value, dict) else value)


def _common_count(results: Sequence[Any]) -> int:
    """How many values each result holds, or 0. A list that could be one array is one value."""
    counts = {
        len(each)
        if isinstance(each, tuple | dict) or (isinstance(each, list) and as_numbers(each) is None)
        else 0
        for each in results
    }
    return counts.pop() if len(counts) == 1 else 0


def _has_an_item_for_each_step(seen: Observation) -> bool:
    value = seen.outcome.value
    counts = [each for each in seen.case.arguments.values() if type(each) is int]
    is_table = isinstance(value, np.ndarray) and (value.ndim > 1 or not value.size)
    is_sequence = is_table or isinstance(value, list)
    return is_sequence and any(len(value) - count in (0, 1) for count in counts)


def _has_right_shape(seen: Observation) -> bool:
    try:
        conform(seen.outcome.value, seen.case.expected)
    except Mismatch:
        return False
    return True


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
    """The rule for lists and strings whose items are all wrong in one way, such as their order."""
    wrong = [each for each in evidence.seen if not each.passed]
    if not (evidence.always_returns and _holds_items(evidence.seen)):
        return None
    shared = set.intersection(*({*_faults_of_items(each)} for each in wrong))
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
    """Whether the expected results are collections of items, such as lists or strings.

    A tuple of one length is several values, and an array of fractions is one.
    """
    results = [each.case.expected for each in seen]
    if all(isinstance(result, tuple) for result in results):
        return len(set(map(len, results))) > 1
    return all(
        isinstance(result, list) or (isinstance(result, str) and len(result) != 1)
        for result in results
    ) and any(results)


def _faults_of_items(seen: Observation) -> Iterator[Finding]:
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


_LOOK_AT = Finding("look_at", "{fault} Look at {where}.")
_ONLY_IN = Finding("only_in", "It is wrong only in {where}.")
_THERE = Finding("there", "The result there {how}.")

# The values are all there, so each of these is a slip.
_OF_FORM = [frames.NOT_RESET, frames.OTHER_SORT, frames.OLD_INDEX_KEPT, frames.COLUMN_IN_INDEX]
_OF_FORM += [frames.WAS_RESET, frames.INDEX_IN_COLUMN]
_PLAIN = [frames.MISLABELLED, frames.TEXT_CELLS, frames.OTHER_RANKS, frames.MISSING_COLUMN]
_PLAIN += [frames.EXTRA_COLUMN, frames.OTHER_COLUMNS, frames.JOINED_TWICE, frames.LABEL_TYPE]
# A changed argument or line of the reference may explain these better.
_OF_ROWS = [frames.ROWS_DROPPED, frames.ROWS_DOUBLED, frames.EXTRA_ROWS, frames.OTHER_ROWS]
_OF_ROWS += [
    frames.CELLS_MISSING,
    frames.CELLS_FILLED,
    frames.OTHER_TIE,
    LACKS_MEMBERS,
    EXTRA_MEMBERS,
]


def wrong_form(evidence: Evidence) -> Finding | None:
    return _shared_fault(evidence, [*_OF_FORM, *_PLAIN])


def wrong_rows(evidence: Evidence) -> Finding | None:
    return _shared_fault(evidence, _OF_ROWS)


def whole_slip(evidence: Evidence) -> Finding | None:
    """A table's fault, if it is the only one: the index, the order, or a column's scale."""
    pairs = _pairs(evidence, faults := _faults(evidence))
    if pairs and relation(pairs) in factors_of(pairs):
        return wrong_place(evidence)
    # Of a tuple, only the first wrong value is known.
    is_whole = all(fault.finding == fault.innermost for fault in faults)
    if not (is_whole and (found := _shared_fault(evidence, _OF_FORM))):
        return None
    for each in evidence.seen:
        got, expected = (mapped(it, _flat) for it in (each.outcome.value, each.case.expected))
        if is_table(got) and is_table(expected) and got.ndim == expected.ndim == 2:
            # Either may hold the index as further columns.
            fewer, more = sorted((got, expected), key=lambda table: table.shape[1])
            got, expected = more.loc[:, more.columns.isin(fewer.columns)], fewer
        try:
            compare(conform(got, expected), expected, replace(each.case.tolerance, ordered=False))
        except Mismatch as wrong:
            if wrong.innermost not in _OF_FORM:
                return None
    return found


def wrong_place(evidence: Evidence) -> Finding | None:
    """The rule for errors that all lie under the same keys, or in the same columns."""
    faults = _faults(evidence)
    if not (where := _shared_place(evidence, faults)):
        return None
    if any(fault.numbers is None or fault.finding != fault.innermost for fault in faults):
        return _LOOK_AT.having(fault=faults[0].finding, where=where)
    found = _ONLY_IN.having(where=where)
    how = relation(pairs) if (pairs := _pairs(evidence, faults)) else None
    return joined("and_how", [found, _THERE.having(how=how)], " ") if how else found


def _pairs(evidence: Evidence, faults: list[Mismatch]) -> list[Pair]:
    """Where every case is wrong in just one column, or under one key, the numbers there."""
    pairs = [
        Pair(each.case, *fault.numbers, each.case.tolerance, evidence.rule_set)
        for each, fault in zip(evidence.seen, faults, strict=False)
        if fault.numbers and fault.places
    ]
    return pairs if len(pairs) == len(evidence.seen) else []


def _flat(value: Any) -> Any:
    """A table with its named index as columns."""
    if is_table(value) and None not in (names := value.index.names):
        if not set(names) & set(value.columns if value.ndim == 2 else [value.name]):
            return value.reset_index()
    return value


def _faults(evidence: Evidence) -> list[Mismatch]:
    """The Mismatch of each failed case, or none at all unless the answer always returned."""
    if not evidence.always_returns:
        return []
    return [each.fault for each in evidence.seen if each.fault]


def _shared_fault(evidence: Evidence, among: list[Finding]) -> Finding | None:
    faults = _faults(evidence)
    findings = {(fault.finding, fault.innermost) for fault in faults}
    if len(faults) < len(evidence.failures) or len(findings) != 1:
        return None
    outer, found = findings.pop()
    if found not in among:
        return None
    found = found if outer == found else joined("in_part", [outer, found], " ")
    where = _shared_place(evidence, faults)
    return _LOOK_AT.having(fault=found, where=where) if where else found


def _shared_place(evidence: Evidence, faults: list[Mismatch]) -> Finding | None:
    places = {(f.finding, f.where(evidence.known.may_name, but="row")) for f in faults}
    if len(faults) < len(evidence.failures) or len(places) != 1:
        return None
    _, where = places.pop()
    return quoted("place", where, where.replace("`", "")) if where else None
