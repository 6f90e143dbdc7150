"""Series and DataFrames. They are compared by label."""

from collections.abc import Callable, Iterable
from textwrap import indent
from typing import Any

import numpy as np

from ..frames.cells import key_of
from ..frames.columns import with_expected_columns
from ..frames.layout import (
    built,
    columns_of,
    dtypes_of,
    holds_numbers,
    pandas,
    source_of,
    taken_apart,
)
from ..frames.rows import RowComparison
from ..table import (
    Array,
    Convert,
    Kind,
    Remarks,
    Writer,
    copied,
    digest,
    identical,
    is_from,
    literal,
    plain,
    show,
)
from ..tolerance import Tolerance

_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN, _LONGEST_CELL = 8, 7, 20


class Tables(Kind):
    tag = "table"

    def claims(self, cls: type) -> bool:
        return is_from(cls, "pandas", "Series", "DataFrame")

    def copy(self, value: Any, other: Convert) -> Any:
        pd = pandas()
        if type(value) in (pd.Series, pd.DataFrame) and not any(_object_cells(value)):
            copy = value.copy()
            copy.attrs = {}
            return copy
        return built(*taken_apart(value, other))

    def parts(self, value: Any) -> Iterable[Any]:
        return list(_object_cells(value))

    def loose_numbers(self, value: Any) -> Array:
        numbers = np.concatenate([(), *(_floats(c) for c in columns_of(value) if holds_numbers(c))])
        return numbers[~np.isnan(numbers)]

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return writer.pack(taken_apart(value, _unchanged))

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        return built(*content)

    def numbers(self, value: Any) -> Array | None:
        return _floats(value) if all(dtype.kind in "biuf" for dtype in dtypes_of(value)) else None

    def items(self, value: Any) -> list[Any] | None:
        return copied(value.tolist()) if value.ndim == 1 else None

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        return with_expected_columns(got, expected)

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        return RowComparison(got, expected, tolerance).excess()

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return self.would_pass(first, second, tolerance)

    def identical(self, first: Any, second: Any) -> bool:
        if any(_object_cells(first)):
            return identical(taken_apart(first, _unchanged), taken_apart(second, _unchanged))
        return first.index.names == second.index.names and first.equals(second)

    def show(self, value: Any) -> str:
        corner = (slice(_MOST_ROWS_SHOWN), slice(_MOST_COLUMNS_SHOWN))[: value.ndim]
        part = value.iloc[corner]
        rows = [] if value.ndim == 1 else [["", *part.columns.tolist()]]
        rows += zip(*(each.tolist() for each in [part.index, *columns_of(part)]), strict=True)  # type: ignore[arg-type]
        texts = [[_cell_text(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in texts]
        if part.shape != value.shape or not len(value):
            lines.append(f"(a {type(value).__name__} of shape {value.shape})")
        return "\n" + indent("\n".join(lines), "  ")

    def describe(self, value: Any) -> str:
        return "a Series" if value.ndim == 1 else "a DataFrame"

    def digest(self, value: Any) -> bytes:
        labels = [None] if value.ndim == 1 else value.columns.tolist()
        cells = (_floats(c) if holds_numbers(c) else _keys(c) for c in columns_of(value))
        columns = sorted(map(digest, zip(map(key_of, labels), cells, strict=True)))
        return b",".join([digest(_keys(value.index)), *columns])

    def literal(self, value: Any, imports: set[str]) -> str:
        return source_of(value, imports)


def _unchanged(value: Any) -> Any:
    return value


def _floats(table: Any) -> Array:
    return table.to_numpy(float, na_value=np.nan)


def _keys(column: Any) -> tuple[Any, ...]:
    """A category may be long and stand in every row, so the cells are not spelled out."""
    labels = pandas().Series(list(map(key_of, column.tolist())), dtype=object)
    codes, distinct = labels.factorize()
    return codes, *distinct


def _object_cells(table: Any) -> Iterable[tuple[Any, ...]]:
    """Of each column and axis of objects, the cells that are neither text nor numbers."""
    columns = columns_of(table) if any(map(_is_object, dtypes_of(table))) else []
    for column in [*columns, *table.axes]:
        if _is_object(column.dtype) and not hasattr(column, "levels"):
            yield tuple(c for c in column.tolist() if not isinstance(c, str | int | float | None))


def _is_object(dtype: Any) -> bool:
    return type(dtype) is np.dtypes.ObjectDType


def _cell_text(cell: Any) -> str:
    text = cell if isinstance(cell, str) else "NaN" if key_of(cell) is None else show(copied(cell))
    text = " ".join(text[: 4 * _LONGEST_CELL].removesuffix(" 00:00:00").split())
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."


class PandasArrays(Kind):
    """An index or an array of pandas', as from `.columns` or `.unique()`. It counts as its values.

    Its copy is of another kind, so it is never sent or compared as itself.
    """

    def claims(self, cls: type) -> bool:
        return is_from(cls, "pandas", "Index", "ExtensionArray")

    def copy(self, value: Any, other: Convert) -> Any:
        return plain(value.to_numpy(), other)

    def literal(self, value: Any, imports: set[str]) -> str:
        return literal(self.copy(value, lambda item: item), imports)
