"""Reads a check's `up_to`, and takes a result apart into the arrays that it leaves free."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..findings import Mismatch
from .frames import has_no_labels, pandas
from .kinds.numeric import LARGEST_EXACT_FLOAT
from .table import Array, Tolerance, UpTo, as_numbers, conform, copied, is_table, items_of, kind_of

SIGN, ORDER, RELABELLING = WAYS = ("sign", "order", "relabelling")

Path = tuple[Any, ...]
"""The positions and keys that lead to a part of a result."""


class BadUpTo(ValueError):
    """An `up_to` makes no sense, or none for the result."""


def read_up_to(given: Any) -> UpTo:
    """Check a course's `up_to`, and spell each of its settings as a list of ways."""
    if isinstance(given, tuple):
        return tuple(map(read_up_to, given))
    if isinstance(given, dict):
        return {key: read_up_to(each) for key, each in given.items()}
    if given is None:
        return None
    ways = given if isinstance(given, list) else [given]
    for way in ways:
        if not isinstance(way, str) or way not in (*WAYS, "relabeling"):
            raise BadUpTo(
                f"`up_to` holds {way!r}. Give 'sign', 'order' or 'relabelling', a list of them, "
                "or a tuple or a dict with one such setting for each part of the result."
            )
    return [RELABELLING if way == "relabeling" else way for way in ways]


@dataclass(frozen=True, eq=False)
class Part:
    """One array or list of an expected result, and the ways in which an answer's may differ."""

    path: Path
    value: Any
    ways: frozenset[str]
    tolerance: Tolerance

    @cached_property
    def expected(self) -> Array:
        """The expected value as floats, or else as a vector of objects, which may be empty."""
        numbers = as_numbers(self.value)
        if numbers is not None and (is_table(self.value) or not _has_huge_integers(numbers)):
            return numbers
        return _objects(items_of(self.value) or [])

    @property
    def is_numeric(self) -> bool:
        return self.expected.dtype != object

    @property
    def is_free(self) -> bool:
        """Whether any of its ways applies to a value such as this."""
        return (
            SIGN in self.ways
            or (ORDER in self.ways and self.expected.ndim > 0)
            or (RELABELLING in self.ways and self.holds_labels)
        )

    @cached_property
    def allowed(self) -> Array:
        return kind_of(self.value).suited(self.tolerance, self.value).around(self.expected)

    @cached_property
    def holds_labels(self) -> bool:
        if self.is_numeric:
            return self.expected.ndim > 0 and bool((self.expected == self.expected.round()).all())
        return all(isinstance(item, str | int) for item in self.expected)

    @cached_property
    def axes(self) -> list[int]:
        """The axes along which its items may be reordered.

        A table's labels hold its cells in place.
        """
        if is_table(self.value):
            return [0] if has_no_labels(self.value) else []
        # The columns of a list of pairs are no items.
        has_columns = self.expected.ndim == 2 and not isinstance(self.value, list | tuple)
        return [0, 1] if has_columns else [0][: self.expected.ndim]

    @cached_property
    def unit_axes(self) -> list[int]:
        """The axes along which it holds vectors of length 1, as eigenvectors are."""
        if not self.is_numeric or self.expected.size < 2:
            return []
        if self.expected.squeeze().ndim == 1:
            return [0] if abs(np.linalg.norm(self.expected) - 1) < 1e-3 else []
        axes = range(min(self.expected.ndim, 2))
        lengths = [np.linalg.norm(as_rows(self.expected, axis), axis=1) for axis in axes]
        return [axis for axis in axes if np.allclose(lengths[axis], 1, atol=1e-3)]

    def array_of(self, got: Any) -> Array | None:
        """An answer's value for it, in the form of `expected`. None where it has another."""
        if is_table(self.value):
            got = self._rows_as_expected(got)
        if not self.is_numeric:
            items = list(got) if isinstance(got, np.ndarray) and got.ndim else items_of(got)
            return _objects(items) if items and len(items) == len(self.expected) else None
        numbers = as_numbers(got)
        if numbers is None or numbers.squeeze().shape != self.expected.squeeze().shape:
            return None
        return numbers.reshape(self.expected.shape)

    def value_of(self, array: Array, got: Any) -> Any:
        """Undo `array_of`, for an array that has since been rearranged."""
        if is_table(self.value):
            pd, index = pandas(), self.value.index
            if self.value.ndim == 1:
                table = pd.Series(array.tolist(), index)
            else:
                table = pd.DataFrame(array, index, self.value.columns)
            return table.loc[conform(got, self.value).index] if index.is_unique else table
        return array.reshape(np.shape(as_numbers(got))) if self.is_numeric else array.tolist()  # type: ignore[arg-type]

    def _rows_as_expected(self, got: Any) -> Any:
        try:
            table, index = conform(got, self.value), self.value.index
        except Mismatch:
            return None
        if table.index.equals(index):
            return table
        is_shuffled = index.is_unique and len(table) == len(index) and index.isin(table.index).all()
        return table.loc[index] if is_shuffled else None


def as_rows(array: Array, axis: int) -> Array:
    """A matrix with one row for each item along an axis."""
    return np.moveaxis(array, axis, 0).reshape(array.shape[axis], -1)


def _objects(items: list[Any]) -> Array:
    return np.fromiter(items, object, len(items))


def _has_huge_integers(numbers: Array) -> bool:
    """Whether a vector holds integers, such as ids, that are too large to tell apart as floats."""
    is_huge = np.isfinite(numbers) & (np.abs(numbers) >= LARGEST_EXACT_FLOAT)
    return numbers.ndim == 1 and bool(is_huge.any() and (numbers == numbers.round()).all())


def free_parts(expected: Any, tolerance: Tolerance) -> list[Part]:
    """The parts of a result that `tolerance.up_to` leaves free. Raises `BadUpTo`."""
    return list(_free_parts((), expected, tolerance.up_to, tolerance))


def _free_parts(path: Path, value: Any, up_to: UpTo, tolerance: Tolerance) -> Iterator[Part]:
    if isinstance(up_to, list):
        parts = [Part(*each, frozenset(up_to), tolerance) for each in _leaves(path, value)]
        yield from _with_fixed_signs([part for part in parts if part.expected.size])
    elif isinstance(up_to, tuple):
        if not isinstance(value, tuple) or len(value) != len(up_to):
            raise BadUpTo(
                f"`up_to` is a tuple of {len(up_to)}, and the result is not. A tuple has one "
                "setting for each returned value. Ways that hold together go in a list."
            )
        for index, setting in enumerate(up_to):
            yield from _free_parts((*path, index), value[index], setting, tolerance)
    elif up_to is not None:
        for key, setting in up_to.items():
            if not isinstance(value, dict) or key not in value:
                raise BadUpTo(f"`up_to` has the key {key!r}, and the result has not.")
            yield from _free_parts((*path, key), value[key], setting, tolerance)


def _leaves(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    """The parts of a result, with their paths.

    A tuple of single numbers or words, such as two roots, is one part.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves((*path, key), item)
    elif isinstance(value, tuple) and not all(isinstance(it, int | float | str) for it in value):
        for index, item in enumerate(value):
            yield from _leaves((*path, index), item)
    else:
        yield path, value


def _with_fixed_signs(parts: list[Part]) -> Iterator[Part]:
    """Take the free sign from parts that are no directions, such as eigenvalues.

    The directions are the matrices, or else the vectors of length 1, or else any vectors.
    """
    numeric = [part for part in parts if part.is_numeric and SIGN in part.ways]
    directions = (
        [part for part in numeric if part.expected.ndim > 1]
        or [part for part in numeric if part.unit_axes]
        or [part for part in numeric if part.expected.ndim]
        or (numeric if len(parts) == 1 else [])
    )
    for part in parts:
        is_settled = part in directions or SIGN not in part.ways
        yield part if is_settled else replace(part, ways=part.ways - {SIGN})


def part_at(value: Any, path: Path) -> Any:
    """The part of a value at this path, or None where it has none."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, tuple | list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        elif isinstance(value, np.ndarray) and value.ndim and step in range(len(value)):
            value = copied(value[step])
        else:
            return None
    return value


def with_part(value: Any, path: Path, part: Any) -> Any:
    """A value with one part replaced. The value itself stays as it is."""
    if not path:
        return part
    whole: Any = dict(value) if isinstance(value, dict) else list(value)
    whole[path[0]] = with_part(value[path[0]], path[1:], part)
    return whole if isinstance(value, dict | list) else tuple(whole)
