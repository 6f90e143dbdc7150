"""Rules for results whose parts have names: tables, dicts and sets."""

from dataclasses import replace
from typing import Any

from ..findings import Finding, Mismatch, joined, quoted
from ..values import compare, conform, is_table, mapped
from ..values.frames import columns, rows
from ..values.kinds.sets import EXTRA_MEMBERS, LACKS_MEMBERS
from .evidence import Evidence, Pair
from .relations import factors_of, relation

_LOOK_AT = Finding("look_at", "{fault} Look at {where}.")
_ONLY_IN = Finding("only_in", "It is wrong only in {where}.")
_THERE = Finding("there", "The result there {how}.")

# The values are all there, so each of these is a slip.
_OF_FORM = [rows.NOT_RESET, rows.OTHER_SORT, columns.OLD_INDEX_KEPT, columns.COLUMN_IN_INDEX]
_OF_FORM += [rows.WAS_RESET, columns.INDEX_IN_COLUMN]
_PLAIN = [rows.MISLABELLED, rows.TEXT_CELLS, rows.OTHER_RANKS, columns.MISSING_COLUMN]
_PLAIN += [columns.EXTRA_COLUMN, columns.OTHER_COLUMNS, columns.JOINED_TWICE, rows.LABEL_TYPE]
# A changed argument or line of the reference may explain these better.
_OF_ROWS = [rows.ROWS_DROPPED, rows.ROWS_DOUBLED, rows.EXTRA_ROWS, rows.OTHER_ROWS]
_OF_ROWS += [rows.CELLS_MISSING, rows.CELLS_FILLED, rows.OTHER_TIE, LACKS_MEMBERS, EXTRA_MEMBERS]


def wrong_form(evidence: Evidence) -> Finding | None:
    return _shared_fault(evidence, [*_OF_FORM, *_PLAIN])


def wrong_rows(evidence: Evidence) -> Finding | None:
    return _shared_fault(evidence, _OF_ROWS)


def whole_slip(evidence: Evidence) -> Finding | None:
    """The fault, where it is all that is wrong: the index, the order, or one column's scale."""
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
    """All the errors lie under the same keys, or in the same columns."""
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
    """One for each failure, or none at all."""
    return [fault for each in evidence.seen if (fault := each.fault)] * evidence.always_returns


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
