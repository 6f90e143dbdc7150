"""Compares the rows of two tables that have the same columns, and says how they differ."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...findings import Finding, Mismatch
from ..table import Array, copied, show
from ..tolerance import Tolerance
from .cells import ColumnPair, codes_of
from .layout import columns_of, has_no_labels

NOT_RESET = Finding("index_not_reset", "The rows are right, but the index is not reset.")
WAS_RESET = Finding("index_was_reset", "The values are right, but their row labels are lost.")
OTHER_SORT = Finding("other_sort", "The rows are right, but sorted in another order.")
MISLABELLED = Finding("mislabelled", "The right values stand under the wrong row labels.")
LABEL_TYPE = Finding(
    "label_type", "The values are right, but the row labels have another type, such as text."
)
OTHER_TIE = Finding(
    "other_tie", "Only the lowest-ranked rows differ, as when a tie for the last place is broken."
)
ROWS_DROPPED = Finding(
    "rows_dropped",
    "Rows are missing, as after an inner join, dropping missing values or too strict a filter.",
)
ROWS_DOUBLED = Finding("rows_doubled", "Rows are doubled, as by a join on a key that repeats.")
EXTRA_ROWS = Finding(
    "extra_rows", "It has rows that are not wanted, as after an outer join or too loose a filter."
)
OTHER_ROWS = Finding("other_rows", "It does not have the expected rows.")
WRONG_CELLS = Finding("wrong_cells", "Some values are wrong.")
CELLS_MISSING = Finding("cells_missing", "Some values are missing (NaN) that should not be.")
CELLS_FILLED = Finding("cells_filled", "Some values should be missing (NaN), and are not.")
TEXT_CELLS = Finding("text_cells", "It holds text where numbers or dates are wanted.")
OTHER_RANKS = Finding("other_ranks", "The categories are ranked in another order.")
_MOST_SHOWN = 5

_Codes = tuple[Array, Array]


class RowComparison:
    def __init__(self, got: Any, expected: Any, tolerance: Tolerance) -> None:
        names = list(expected.index.names)
        if len(names) == len(set(names)) > 1 and Counter(got.index.names) == Counter(names):
            got = got.reorder_levels(names)
        self._got, self._expected = got, expected
        self._tolerance, self._ordered = tolerance, tolerance.ordered
        labels = [None] if expected.ndim == 1 else expected.columns.tolist()
        both = zip(labels, columns_of(got), columns_of(expected), strict=True)
        self._columns = [ColumnPair(*each, tolerance) for each in both]
        self._in_place = np.arange(len(expected))

    def excess(self) -> float:
        """The worst error as a multiple of the tolerance. Raises a Mismatch above 1."""
        try:
            return self._excess()
        except Mismatch as wrong:
            has_other_rows = wrong.finding in (OTHER_ROWS, WRONG_CELLS, MISLABELLED)
            if has_other_rows and self._differs_only_in_last_place():
                raise self._mismatch(OTHER_TIE) from None
            raise

    def _excess(self) -> float:
        if len(self._got) != len(self._expected):
            raise self._other_rows()
        if ranked := [column.label for column in self._columns if column.ranks_otherwise]:
            raise Mismatch(OTHER_RANKS).at("column", ranked)
        if np.array_equal(*self._labels) and (worst := self._worst(self._in_place)) <= 1:
            return worst
        contents = [column.codes for column in self._columns]
        by_label = self._paired([self._labels], contents)
        by_content = self._paired(contents, [])
        # Rows of several columns tell themselves apart, so their mere numbers are no labels.
        are_numbered = has_no_labels(self._got) and has_no_labels(self._expected)
        is_free = are_numbered and (len(self._columns) > 1 or self._ordered)
        rows = by_content if is_free else by_label
        if rows is not None and (worst := self._worst(rows)) <= 1:
            if not self._is_sorted(rows):
                raise self._mismatch(OTHER_SORT)
            return worst
        if by_content is not None and self._worst(by_content) <= 1:
            raise self._mismatch(self._fault_of_labels(by_content))
        if has_no_labels(self._expected) and (is_free or by_label is None):
            right = [each for each in contents if self._paired([each], []) is not None]
            by_label = self._paired(right, []) if right else None
            raise self._wrong_cells(self._in_place if by_label is None else by_label)
        raise self._other_rows() if by_label is None else self._wrong_cells(by_label)

    @cached_property
    def _labels(self) -> _Codes:
        return codes_of(self._got.index.tolist(), self._expected.index.tolist())

    def _worst(self, rows: Array) -> float:
        return max((float(c.excess(rows).max(initial=0)) for c in self._columns), default=0.0)

    def _paired(self, equal: Sequence[_Codes], ties: Sequence[_Codes]) -> Array | None:
        """For each expected row, the answer's row that is equal in these codes, if all have one."""
        one, two = (
            np.lexsort([self._in_place, *(codes[side] for codes in [*ties, *equal])])
            for side in range(2)
        )
        if not all(np.array_equal(got[one], expected[two]) for got, expected in equal):
            return None
        return one[np.argsort(two)]

    def _is_sorted(self, rows: Array) -> bool:
        if not self._sort_keys:  # Those that are named may be in another table of the result.
            return not self._ordered or np.array_equal(rows, self._in_place)
        return self._agree_in_place(self._sort_keys)

    @cached_property
    def _sort_keys(self) -> list[ColumnPair]:
        if isinstance(self._ordered, bool):
            return []
        names = [self._ordered] if isinstance(self._ordered, str) else self._ordered
        return [c for c in self._columns if c.label in names or self._expected.ndim == 1]

    def _agree_in_place(self, columns: Sequence[ColumnPair]) -> bool:
        return all(column.excess(self._in_place).max(initial=0) <= 1 for column in columns)

    def _differs_only_in_last_place(self) -> bool:
        """Whether it may be a top-N that kept other rows of a tie. The result cannot show a tie."""
        keys = self._sort_keys or [column for column in self._columns if column.descends][:1]
        if not (keys and len(self._got) == len(self._expected) and self._agree_in_place(keys)):
            return False
        is_above = np.any([key.codes[1] != key.codes[1][-1] for key in keys], axis=0)
        got, expected = self._got.iloc[is_above], self._expected.iloc[is_above]
        try:
            RowComparison(got, expected, self._tolerance)._excess()
        except Mismatch:
            return False
        return True

    def _fault_of_labels(self, rows: Array) -> Finding:
        if has_no_labels(self._got):
            return MISLABELLED if has_no_labels(self._expected) else WAS_RESET
        if has_no_labels(self._expected):
            return NOT_RESET if self._is_sorted(rows) else OTHER_SORT
        are_text = {type(table.index[0]) is str for table in (self._got, self._expected)}
        return LABEL_TYPE if len(are_text) > 1 else MISLABELLED

    def _other_rows(self) -> Mismatch:
        is_labelled = not (has_no_labels(self._got) or has_no_labels(self._expected))
        codes = [self._labels] if is_labelled else [column.codes for column in self._columns]
        got, expected = ([*zip(*(c[side].tolist() for c in codes), strict=True)] for side in (0, 1))
        lacking, extra = Counter(expected) - Counter(got), Counter(got) - Counter(expected)
        if lacking:
            finding = OTHER_ROWS if extra else ROWS_DROPPED
        else:
            finding = ROWS_DOUBLED if extra and extra.keys() <= set(expected) else EXTRA_ROWS
        rows = [at for at, row in enumerate(expected) if row in (lacking or extra)]
        said = f"expected {len(self._expected)} rows, got {len(self._got)}\n"
        return self._mismatch(finding, said).at("row", self._row_labels(rows))

    def _wrong_cells(self, rows: Array) -> Mismatch:
        excesses = [(column, column.excess(rows)) for column in self._columns]
        wrong = [(column, excess) for column, excess in excesses if (excess > 1).any()]
        if not wrong:
            return self._mismatch(MISLABELLED)
        (column, excess), *_ = wrong
        places = np.flatnonzero(excess > 1)
        got, expected = column.got.iloc[rows[places]], column.expected.iloc[places]
        finding = WRONG_CELLS
        if len(wrong) == 1 or all(self._only_gaps_differ(c, rows, e) for c, e in wrong):
            if got.isna().all() or expected.isna().all():
                finding = CELLS_MISSING if got.isna().all() else CELLS_FILLED
            elif expected.dtype.kind in "iufMm" and type(got.iloc[0]) is str:
                finding = TEXT_CELLS
        cells = zip(self._row_labels(places), expected.tolist(), got.tolist(), strict=False)
        where = "" if self._expected.ndim == 1 else f"column {show(column.label)}, "
        lines = [
            f"{where}row {show(label)}: expected {show(copied(wanted))}, got {show(copied(cell))}"
            for label, wanted, cell in cells
        ]
        mismatch = Mismatch(finding, "\n".join(lines), max(float(e.max()) for _, e in wrong))
        if column.numbers and len(wrong) == 1:
            mismatch.numbers = column.numbers[0][rows], column.numbers[1]
        labels = [] if self._expected.ndim == 1 else [column.label for column, _ in wrong]
        return mismatch.at("row", self._row_labels(places)).at("column", labels)

    def _only_gaps_differ(self, column: ColumnPair, rows: Array, excess: Array) -> bool:
        gaps = column.got.isna().to_numpy()[rows] | column.expected.isna().to_numpy()
        return bool(gaps[excess > 1].all())

    def _row_labels(self, rows: Any) -> list[Any]:
        return copied(self._expected.index[list(rows[:_MOST_SHOWN])].tolist())

    def _mismatch(self, finding: Finding, said: str = "") -> Mismatch:
        return Mismatch(finding, f"{said}expected:{show(self._expected)}\ngot:{show(self._got)}")
