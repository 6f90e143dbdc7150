"""Compares an answer with an expected Series or DataFrame, and says how they differ.

`with_expected_columns` gives the answer the right type and columns, `RowComparison` pairs the rows,
and a `ColumnPair` compares the cells. Pandas is loaded only when a table is met.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from ..findings import Finding, Mismatch
from .kinds.dates import comparable
from .kinds.numeric import LARGEST_EXACT_FLOAT, WRONG_SHAPE
from .table import (
    Array,
    Tolerance,
    alike,
    as_numbers,
    copied,
    digest,
    is_table,
    items_of,
    show,
    wrong_type,
)


def pandas() -> Any:
    return import_module("pandas")


def columns_of(table: Any) -> list[Any]:
    """A table's columns, each as a Series."""
    return [table] if table.ndim == 1 else [column for _, column in table.items()]


def holds_numbers(column: Any) -> bool:
    return column.dtype.kind in "biuf"


def has_no_labels(table: Any) -> bool:
    """Whether its index only counts the rows, as after `reset_index`."""
    index = table.index
    is_unnamed = index.names == [None] and (index.dtype.kind == "i" or not len(index))
    return is_unnamed and np.array_equal(index, np.arange(len(index)))


def key_of(cell: Any) -> Any:
    """A hashable key that equal labels or cells share. Every kind of missing value gives None."""
    if type(cell) in (str, int, bool):
        return cell
    cell = copied(cell)
    if isinstance(cell, float):
        return None if cell != cell else cell if cell.is_integer() else float(f"{cell:.12g}")
    if isinstance(cell, tuple | list):
        return tuple(map(key_of, cell))
    return digest(cell) if cell.__hash__ is None else comparable(cell)


def codes_of(got: Iterable[Any], expected: Iterable[Any]) -> tuple[Array, Array]:
    """Number the cells of two columns, so that equal cells get equal numbers."""
    known: dict[Any, int] = {}
    one, two = (
        np.array([known.setdefault(key_of(cell), len(known)) for cell in cells], dtype=int)
        for cells in (got, expected)
    )
    return one, two


class ColumnPair:
    """A column of an answer, beside the expected one. Their dtypes need not agree."""

    def __init__(self, label: Any, got: Any, expected: Any, tolerance: Tolerance) -> None:
        self.label, self.got, self.expected = label, got, expected
        is_whole = expected.dtype.kind in "iu"
        self._tolerance = tolerance.for_whole_numbers() if is_whole else tolerance
        self.numbers: tuple[Array, Array] | None = None
        if holds_numbers(got) and holds_numbers(expected):
            one, two = (each.to_numpy(float, na_value=np.nan) for each in (got, expected))
            # As floats, two large ids could not be told apart.
            if not (is_whole and (np.abs(two) >= LARGEST_EXACT_FLOAT).any()):
                self.numbers = one, two

    def excess(self, rows: Array) -> Array:
        """For each expected cell, the error of the answer's cell in that one of `rows`."""
        if self.numbers:
            got, expected = self.numbers[0][rows], self.numbers[1]
            with np.errstate(all="ignore"):
                excess = np.abs(got - expected) / self._tolerance.around(expected)
            is_same = (got == expected) | (np.isnan(got) & np.isnan(expected))
            return np.where(is_same, 0.0, np.where(np.isnan(excess), np.inf, excess))
        excess = np.where(self.codes[0][rows] == self.codes[1], 0.0, np.inf)
        # A column of objects may hold fractions, or lists of them.
        for at in np.flatnonzero(excess) if object in (self.got.dtype, self.expected.dtype) else ():
            cell, wanted = copied((self.got.iloc[rows[at]], self.expected.iloc[at]))
            if key_of(wanted) is None or not alike(cell, wanted, self._tolerance):
                break
            excess[at] = 0.0
        return excess

    @cached_property
    def codes(self) -> tuple[Array, Array]:
        """Numbers that cells share if they are equal, or within the tolerance of each other."""
        if not self.numbers:
            return codes_of(self.got.tolist(), self.expected.tolist())
        values, positions = np.unique(np.concatenate(self.numbers), return_inverse=True)
        with np.errstate(all="ignore"):
            gaps = np.diff(values)
            is_near = np.isfinite(gaps) & (gaps <= self._tolerance.around(values[1:]))
        codes = np.concatenate([[0], np.cumsum(~is_near)])[positions]
        return codes[: len(self.got)], codes[len(self.got) :]

    @property
    def descends(self) -> bool:
        """Whether the expected numbers run from the largest down, as in a ranking."""
        steps = np.diff(self.codes[1]) if self.numbers else np.zeros(0)
        return bool(steps.any() and (steps <= 0).all())

    @property
    def ranks_otherwise(self) -> bool:
        """Whether both hold ordered categories, and the order of those is another."""
        dtypes = self.got.dtype, self.expected.dtype
        if not all(getattr(dtype, "ordered", False) for dtype in dtypes):
            return False
        one, two = codes_of(*(dtype.categories.tolist() for dtype in dtypes))
        return not np.array_equal(one[np.isin(one, two)], two[np.isin(two, one)])


MISSING_COLUMN = Finding("missing_column", "A column is missing.")
EXTRA_COLUMN = Finding("extra_column", "It has a column that is not wanted.")
OTHER_COLUMNS = Finding("other_columns", "A column is missing, or has another name.")
COLUMN_IN_INDEX = Finding(
    "column_in_index", "The index is not reset: a column that is wanted is still in the index."
)
INDEX_IN_COLUMN = Finding("index_in_column", "What should be the index is a column.")
OLD_INDEX_KEPT = Finding(
    "old_index_kept", "The old index has become a column. Give `reset_index` `drop=True`."
)
JOINED_TWICE = Finding(
    "joined_twice", "A column has the endings _x and _y: both sides of a join had it."
)


def with_expected_columns(got: Any, expected: Any) -> Any:
    table = _as_table(got, expected)
    if expected.ndim == 1:
        return table
    own, wanted = _numbered_keys(table.columns), _numbered_keys(expected.columns)
    if own == wanted:
        return table
    positions = {key: position for position, key in enumerate(own)}
    if positions.keys() == set(wanted):
        return table.iloc[:, [positions[key] for key in wanted]]
    missing = [key[0] for key in wanted if key not in positions]
    extra = [key[0] for key in own if key not in set(wanted)] if len(own) < 1000 else [None]
    if missing and set(missing) <= set(table.index.names):
        finding = COLUMN_IN_INDEX
    elif any(f"{label}_x" in extra for label in missing):
        finding = JOINED_TWICE
    elif missing:
        finding = OTHER_COLUMNS if extra else MISSING_COLUMN
    elif set(extra) <= set(expected.index.names) - {None}:
        finding = INDEX_IN_COLUMN
    else:
        finding = OLD_INDEX_KEPT if set(extra) <= {"index", "level_0"} else EXTRA_COLUMN
    lists = f"expected the columns {show(list(expected))}\ngot the columns {show(list(table))}"
    raise Mismatch(finding, lists).at("column", missing)


def _as_table(got: Any, expected: Any) -> Any:
    pd = pandas()
    if is_table(got):
        if got.ndim == expected.ndim:
            return got
        if got.ndim == 2 and got.shape[1] == 1:
            return got.iloc[:, 0]
        if got.ndim == 1 and expected.shape[1] == 1:
            return got.to_frame().set_axis(expected.columns, axis=1)
        if got.ndim == 2 and set(expected.index.names) - {None} <= set(got.columns):
            if got.shape[1] == expected.index.nlevels + 1 and None not in expected.index.names:
                raise Mismatch(INDEX_IN_COLUMN, f"got: {show(got)}")
    elif expected.ndim == 1 and isinstance(got, dict):
        labels = pd.Index(list(got), dtype=object, tupleize_cols=False)
        return pd.Series(list(got.values()), labels, dtype=object).infer_objects()
    # Where the labels say nothing, the values alone will do.
    elif has_no_labels(expected) and (expected.ndim == 1 or has_no_labels(expected.iloc[:0].T)):
        if (numbers := as_numbers(got)) is not None:
            if numbers.squeeze().shape != tuple(side for side in expected.shape if side != 1):
                raise Mismatch(WRONG_SHAPE, f"expected shape {expected.shape}, got {numbers.shape}")
            return type(expected)(numbers.reshape(expected.shape))
        if expected.ndim == 1 and (items := items_of(got)) is not None:
            return pd.Series(items, dtype=object)
    raise wrong_type(got, expected)


def _numbered_keys(labels: Any) -> list[tuple[Any, int]]:
    """A key for each label, with a count that tells repeated labels apart."""
    uses: Counter[Any] = Counter()
    keys = []
    for key in map(key_of, labels.tolist()):
        keys.append((key, uses[key]))
        uses[key] += 1
    return keys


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
    """Compares two tables with the same columns: pairs their rows, and names how they differ."""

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
        if (worst := self._worst_if_right()) is not None:
            return worst
        wrong = self._fault()
        has_other_rows = wrong.finding in (OTHER_ROWS, WRONG_CELLS, MISLABELLED)
        if has_other_rows and self._differs_only_in_last_place():
            raise self._mismatch(OTHER_TIE)
        raise wrong

    def passes(self) -> bool:
        """Whether the table is right. That is much quicker to tell than what is wrong with it."""
        return self._worst_if_right() is not None

    def _worst_if_right(self) -> float | None:
        if len(self._got) != len(self._expected) or self._ranked_otherwise():
            return None
        if np.array_equal(*self._labels) and (worst := self._worst(self._in_place)) <= 1:
            return worst
        rows = self._by_content if self._is_free else self._by_label
        if rows is not None and (worst := self._worst(rows)) <= 1 and self._is_sorted(rows):
            return worst
        return None

    def _fault(self) -> Mismatch:
        """What is wrong with a table that does not pass."""
        if len(self._got) != len(self._expected):
            return self._other_rows()
        if ranked := self._ranked_otherwise():
            return Mismatch(OTHER_RANKS).at("column", ranked)
        by_label, by_content = self._by_label, self._by_content
        rows = by_content if self._is_free else by_label
        if rows is not None and self._worst(rows) <= 1:
            return self._mismatch(OTHER_SORT)
        if by_content is not None and self._worst(by_content) <= 1:
            return self._mismatch(self._fault_of_labels(by_content))
        if has_no_labels(self._expected) and (self._is_free or by_label is None):
            right = [it.codes for it in self._columns if self._paired([it.codes], []) is not None]
            by_label = self._paired(right, []) if right else None
            return self._wrong_cells(self._in_place if by_label is None else by_label)
        return self._other_rows() if by_label is None else self._wrong_cells(by_label)

    def _ranked_otherwise(self) -> list[Any]:
        return [column.label for column in self._columns if column.ranks_otherwise]

    @cached_property
    def _is_free(self) -> bool:
        """Rows of several columns tell themselves apart, so their mere numbers are no labels."""
        are_numbered = has_no_labels(self._got) and has_no_labels(self._expected)
        return are_numbered and bool(len(self._columns) > 1 or self._ordered)

    @cached_property
    def _by_label(self) -> Array | None:
        return self._paired([self._labels], [column.codes for column in self._columns])

    @cached_property
    def _by_content(self) -> Array | None:
        return self._paired([column.codes for column in self._columns], [])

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
        return RowComparison(got, expected, self._tolerance).passes()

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
        got, expected = self._got, self._expected
        return Mismatch(finding, lambda: f"{said}expected:{show(expected)}\ngot:{show(got)}")
