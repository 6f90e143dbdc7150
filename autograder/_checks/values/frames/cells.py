"""Compares two columns, cell by cell or in any order."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ..kinds.dates import comparable
from ..numeric import LARGEST_EXACT_FLOAT
from ..table import Array, alike, copied, digest
from ..tolerance import Tolerance
from .layout import holds_numbers


def key_of(cell: Any) -> Any:
    """What equal labels or cells share. All the marks for a missing value give None."""
    if type(cell) in (str, int, bool):
        return cell
    cell = copied(cell)
    if isinstance(cell, float):
        return None if cell != cell else cell if cell.is_integer() else float(f"{cell:.12g}")
    if isinstance(cell, tuple | list):
        return tuple(map(key_of, cell))
    return digest(cell) if cell.__hash__ is None else comparable(cell)


def codes_of(got: Iterable[Any], expected: Iterable[Any]) -> tuple[Array, Array]:
    """Numbers that are equal where the cells are."""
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
