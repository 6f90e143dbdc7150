"""Rules for a function that returns several values."""

from operator import itemgetter

from ..findings import Finding, joined, ordinal
from ..values import alike
from .evidence import Evidence
from .regions import region_of_errors
from .relations import imprecision, relation

PARTS_REVERSED = Finding("parts_reversed", "The returned values are right, but in the wrong order.")
_PART = Finding("part", "The {which} returned value {how}.")
_PART_REGION = Finding("part_region", "In the {which} returned value, {region}.")
_RIGHT, _WRONG = Finding("right", "is right"), Finding("wrong", "is wrong")
_MOST_PARTS = 6


def each_part_explained(evidence: Evidence) -> Finding | None:
    if not _count(evidence):
        return None
    if all(alike(s.outcome.value[::-1], s.case.expected, s.case.tolerance) for s in evidence.seen):
        return PARTS_REVERSED
    found = _of_each_part(evidence)
    return joined("parts", list(filter(None, found)), " ") if found and all(found) else None


def wrong_part_located(evidence: Evidence) -> Finding | None:
    """Where only some of the values can be diagnosed, call the others simply wrong."""
    if not any(found := _of_each_part(evidence)):
        return None
    said = [it or _PART.having(which=ordinal(index), how=_WRONG) for index, it in enumerate(found)]
    return joined("parts", said, " ")


def _count(evidence: Evidence) -> int:
    """How many values every case expects and gets, or 0 where that varies."""
    if not (evidence.expects_tuples and evidence.always_returns):
        return 0
    values = [value for each in evidence.seen for value in (each.case.expected, each.outcome.value)]
    lengths = {len(value) if isinstance(value, tuple | list) else 0 for value in values}
    return lengths.pop() if len(lengths) == 1 else 0


def _of_each_part(evidence: Evidence) -> list[Finding | None]:
    found: list[Finding | None] = []
    for index in range(min(_count(evidence), _MOST_PARTS)):
        if not (pairs := evidence.pairs_of(itemgetter(index))):
            return []
        is_right = all(pair.is_right for pair in pairs)
        if how := _RIGHT if is_right else relation(pairs) or imprecision(pairs):
            found.append(_PART.having(which=ordinal(index), how=how))
        else:
            region = region_of_errors(pairs)
            found.append(region and _PART_REGION.having(which=ordinal(index), region=region))
    return found
