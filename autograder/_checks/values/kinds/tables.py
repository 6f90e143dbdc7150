"""Series and DataFrames. They are compared by label, as `frames.py` describes.

A table is sent as plain values, and built again from parts that may be hostile.
"""

import re
from collections.abc import Callable, Iterable
from textwrap import indent
from typing import Any

import numpy as np

from ...findings import Mismatch
from ..frames import (
    RowComparison,
    columns_of,
    has_no_labels,
    holds_numbers,
    key_of,
    pandas,
    with_expected_columns,
)
from ..table import (
    Array,
    Convert,
    Kind,
    Remarks,
    Tolerance,
    Writer,
    copied,
    digest,
    identical,
    is_from,
    literal,
    plain,
    show,
)

_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN, _LONGEST_CELL = 8, 7, 20


class Tables(Kind):
    """Pandas' Series and DataFrames."""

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
        try:
            table = self.conform(first, second, set())
        except Mismatch:
            return False
        return RowComparison(table, second, tolerance).passes()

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
    """A column as codes and its distinct values, since a long category may stand in every row."""
    distinct: dict[Any, int] = {}
    codes = [
        -1 if key is None else distinct.setdefault(key, len(distinct))
        for key in map(key_of, column.tolist())
    ]
    return np.array(codes, dtype=int), *distinct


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


_MOST_COLUMNS, _MOST_LEVELS = 20_000, 16
# A time zone that starts with "dateutil/" names any file.
_TIMES = re.compile(r"(datetime64|timedelta64)\[([mun]?s)(?:, (?!dateutil)([A-Za-z][\w/+:-]*))?\]")
_OF_CELLS = re.compile(
    r"object|str|string|boolean|U?Int(8|16|32|64)|Float(32|64)|period\[[\w-]{1,12}\]"
    r"|interval\[(int|float)64, (left|right|both|neither)\]"
)


def dtypes_of(table: Any) -> list[Any]:
    return [table.dtype] if table.ndim == 1 else table.dtypes.to_numpy().tolist()


def taken_apart(table: Any, other: Convert) -> list[Any]:
    """A table as plain values that can be sent. `built` undoes this."""
    heading = [plain(table.name, other)] if table.ndim == 1 else _levels(table.columns, other)
    columns = [_column(column, other) for column in columns_of(table)]
    return [table.ndim, _levels(table.index, other), heading, columns]


def built(axes: int, rows: Any, heading: Any, columns: Any) -> Any:
    """Build a table from what `taken_apart` gave. The parts may be hostile, and are checked."""
    if type(columns) is not list or len(columns) > _MOST_COLUMNS:
        raise ValueError("too many columns")
    pd, index, values = pandas(), _index(*rows), [_values(*column) for column in columns]
    if axes == 1:
        (only,), (name,) = values, heading
        return pd.Series(only, index, only.dtype, name)
    # Given as they are, strings in a column of objects would get another dtype.
    data = (
        pd.Series(each, dtype=object) if each.dtype.name == "object" else each for each in values
    )
    if any(len(each) != len(index) for each in values):
        raise ValueError("the columns differ in length")
    table = pd.DataFrame(dict(enumerate(data)), pd.RangeIndex(len(index)), copy=False)
    table.index, table.columns = index, _index(*heading)
    return table


def _levels(index: Any, other: Convert) -> list[Any]:
    levels = [_column(index.get_level_values(level), other) for level in range(index.nlevels)]
    # Without its frequency, a series of dates cannot be shifted.
    step = index.freqstr if index.dtype.kind == "M" else None
    return [plain(list(index.names), other), levels, step]


def _index(names: Any, levels: Any, step: Any) -> Any:
    pd = pandas()
    if not (type(names) is type(levels) is list and len(names) == len(levels) <= _MOST_LEVELS):
        raise ValueError("not an index")
    arrays = [_values(*level) for level in levels]
    if len(arrays) == 1 and _counts_from_zero(arrays[0]):
        return pd.RangeIndex(len(arrays[0]), name=names[0])
    indexes = [pd.Index(each, dtype=each.dtype, tupleize_cols=False) for each in arrays]
    # Every label is hashed when tables are compared.
    if any(
        each.dtype.name == "object" and not pd.api.types.is_hashable(tuple(each)) for each in arrays
    ):
        raise ValueError("a label cannot be hashed")
    if len(indexes) > 1:
        return pd.MultiIndex.from_arrays(indexes, names=names)
    (index,) = indexes
    if type(step) is str and re.fullmatch(r"\d{0,4}[A-Za-z-]{1,8}", step) and step[0] != "C":
        index = pd.DatetimeIndex(index, freq=step)
    index.name = names[0]
    return index


def _counts_from_zero(labels: Any) -> bool:
    return labels.dtype.name == "int64" and np.array_equal(labels, np.arange(len(labels)))


def _column(column: Any, other: Convert) -> list[Any]:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return ["numbers", plain(column.to_numpy(), other)]
    if dtype.name == "category":
        codes = np.array(column.array.codes)
        return ["categories", codes, _column(dtype.categories, other), bool(dtype.ordered)]
    if hasattr(column.array, "as_unit"):
        zoned = f"datetime64[{column.array.unit}, UTC]"
        name = str(dtype) if _TIMES.fullmatch(str(dtype)) else zoned
        return ["times", np.array(column.array.asi8), name]
    name = str(dtype) if _OF_CELLS.fullmatch(str(dtype)) else "object"
    return ["cells", [c if type(c) is str else plain(c, other) for c in column.tolist()], name]


def _values(form: str, content: Any, *rest: Any) -> Any:
    pd = pandas()
    if form == "cells" and type(content) is list and _OF_CELLS.fullmatch(*rest):
        cells = np.fromiter(content, object, len(content))
        if rest[0] == "object":
            return cells
        # Anything else would be turned into text, which for nested lists may be vast.
        if any(isinstance(cell, list | tuple | dict | np.ndarray) for cell in content):
            raise ValueError("a cell does not suit its column")
        return pd.array(cells, pd.api.types.pandas_dtype(rest[0]))
    if type(content) is not np.ndarray or content.ndim != 1 or not content.dtype.isnative:
        raise ValueError("not a column")
    if form == "numbers":
        return content
    if form == "categories" and rest[0][0] != "categories":
        categories = _index([None], [rest[0]], None)
        return pd.Categorical.from_codes(content, categories, rest[1] is True)
    if form == "times" and content.dtype == np.int64 and (parts := _TIMES.fullmatch(*rest)):
        times = pd.Index(content.view(f"{parts[1]}[{parts[2]}]"))
        return (times.tz_localize("UTC").tz_convert(parts[3]) if parts[3] else times).array
    raise ValueError("not a column")


def source_of(table: Any, imports: set[str]) -> str:
    imports.add("import pandas as pd")
    index = _index_source(table.index, imports)
    columns = [f"pd.Series({_cells_source(each, imports)})" for each in columns_of(table)]
    if table.ndim == 1:
        named = "" if table.name is None else f", name={literal(table.name, imports)}"
        made = f"pd.Series({_cells_source(table, imports)}{named})"
    elif not columns:
        return f"pd.DataFrame(index={index})"
    elif table.columns.is_unique and table.columns.names == [None] and _is_text(table.columns):
        pairs = (f"{name!r}: {each}" for name, each in zip(table, columns, strict=True))
        made = f"pd.DataFrame({{{', '.join(pairs)}}})"
    else:
        heading = _index_source(table.columns, imports)
        made = f"pd.concat([{', '.join(columns)}], axis=1).set_axis({heading}, axis=1)"
    return made if has_no_labels(table) else f"{made}.set_axis({index})"


def _is_text(labels: Any) -> bool:
    return labels.dtype != "category" and all(type(label) is str for label in labels)


def _index_source(index: Any, imports: set[str]) -> str:
    levels = []
    for position, name in enumerate(index.names):
        level = index.get_level_values(position)
        cells = _cells_source(level, imports)
        if level.dtype.kind == "M" and level.freq:
            cells = f"pd.DatetimeIndex({cells}, freq={level.freqstr!r})"
        more = ", tupleize_cols=False" * (level.dtype == object)
        levels.append(f"pd.Index({cells}, name={literal(name, imports)}{more})")
    listed = ", ".join(levels)
    return f"pd.MultiIndex.from_arrays([{listed}])" if index.nlevels > 1 else listed


def _cells_source(column: Any, imports: set[str]) -> str:
    cells, dtype = literal(column.tolist(), imports), column.dtype
    if dtype == "category":
        categories = f"pd.Index({_cells_source(dtype.categories, imports)})"
        return f"{cells}, dtype=pd.CategoricalDtype({categories}, {bool(dtype.ordered)})"
    # Before pandas 3, the dtype "str" would spell out each missing value.
    return cells if dtype == "str" and column.notna().any() else f"{cells}, dtype={str(dtype)!r}"
