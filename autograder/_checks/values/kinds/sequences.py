"""Tuples and lists. An expected tuple is several values; a list of numbers is one array."""

from collections.abc import Callable, Iterable, MappingView
from typing import Any

import numpy as np

from ...findings import Finding, Mismatch, ordinal
from ..numeric import LARGEST_EXACT_FLOAT, Numeric
from ..table import (
    Array,
    Convert,
    Kind,
    Remarks,
    Writer,
    alike,
    as_numbers,
    compare,
    conform,
    digest,
    identical,
    items_of,
    kind_of,
    literal,
    plain,
    show,
    walk,
    wrong_type,
)
from ..tolerance import Tolerance

_WRONG_COUNT = Finding("wrong_count", "It should return {count} values.")
WRONG_PART = Finding("wrong_part", "The {which} returned value is wrong.")
_MOST_SHOWN = 30


class Tuples(Kind):
    tag = "tuple"
    noun = "a tuple"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, tuple)

    def copy(self, value: Any, other: Convert) -> Any:
        return tuple([plain(item, other) for item in value])

    def parts(self, value: Any) -> Iterable[Any]:
        return value

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return list(map(writer.pack, value))

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        return tuple(content)

    def numbers(self, value: Any) -> Array | None:
        if all(type(item) is float for item in value):
            return np.array(value)
        items = [array for array in map(as_numbers, value) if array is not None]
        # Loops over column vectors mix numbers with one-element arrays.
        squeezed = [item.squeeze() for item in items]
        if len(items) < len(value) or len({item.shape for item in squeezed}) > 1:
            return None
        try:
            return np.array(items if len({item.shape for item in items}) == 1 else squeezed)
        except ValueError:  # more axes than NumPy has
            return None

    def items(self, value: Any) -> list[Any]:
        return list(value)

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        if (items := _sequence(got)) is None:
            raise wrong_type(got, expected)
        if len(items) != len(expected):
            raise Mismatch(_WRONG_COUNT.having(count=len(expected)), f"got: {show(got)}")
        return tuple(conform(*pair, remarks) for pair in zip(items, expected, strict=True))

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        worst = 0.0
        for index, (part, wanted) in enumerate(zip(got, expected, strict=True)):
            try:
                worst = max(worst, compare(part, wanted, tolerance))
            except Mismatch as wrong:
                wrong.finding, wrong.numbers = WRONG_PART.having(which=ordinal(index)), None
                raise
        return worst

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return (
            (items := _sequence(first)) is not None
            and len(items) == len(second)
            and all(alike(one, two, tolerance) for one, two in zip(items, second, strict=True))
        )

    def identical(self, first: Any, second: Any) -> bool:
        return len(first) == len(second) and all(map(identical, first, second))

    def show(self, value: Any) -> str:
        return self._written([show(item) for item in value[:_MOST_SHOWN]])

    def digest(self, value: Any) -> bytes:
        return b"(" + b",".join(map(digest, value)) + b")"

    def literal(self, value: Any, imports: set[str]) -> str:
        return self._written([literal(item, imports) for item in value])

    def _written(self, items: list[str]) -> str:
        return f"({', '.join(items)}{',' * (len(items) == 1)})"


class Lists(Tuples, Numeric):
    """It is compared as an array where it holds numbers alone, and else item by item."""

    tag = ""
    noun = "a list that is ragged or holds more than numbers"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, list | range | MappingView)

    def copy(self, value: Any, other: Convert) -> Any:
        return [plain(item, other) for item in value]

    def is_whole(self, value: Any) -> bool:
        return all(map(_is_whole, value))

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        return self._compared_as(expected).conform(self, got, expected, remarks)

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        compared_as = self._compared_as(expected)
        worst = compared_as.compare(self, got, expected, tolerance)
        if compared_as is Numeric and not self.is_whole(expected):
            # An integer among fractions is held to its own tolerance.
            for part, wanted in zip(got, expected, strict=True):
                if isinstance(wanted, list) or _is_whole(wanted):
                    worst = max(worst, compare(conform(part, wanted), wanted, tolerance))
        return worst

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return self._compared_as(second).alike(self, first, second, tolerance)

    def digest(self, value: Any) -> bytes:
        return self._compared_as(value).digest(self, value)

    def describe(self, value: Any) -> str:
        if value and all(type(item) is str for item in value):
            return "a list of strings"
        return self.noun if self.numbers(value) is None else "a list of numbers"

    def _compared_as(self, value: Any) -> Any:
        # Among fractions, a huge integer would be rounded.
        is_huge = (type(part) is int and abs(part) >= LARGEST_EXACT_FLOAT for part in walk(value))
        if self.numbers(value) is None or (not self.is_whole(value) and any(is_huge)):
            return Tuples
        return Numeric

    def _written(self, items: list[str]) -> str:
        return f"[{', '.join(items)}]"


def _sequence(value: Any) -> Any:
    return value if isinstance(value, np.ndarray) and value.ndim > 0 else items_of(value)


def _is_whole(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_whole, value))
    return isinstance(kind := kind_of(value), Numeric) and kind.is_whole(value)
