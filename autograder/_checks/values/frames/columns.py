"""Gives an answer the type and the columns of the expected table, or says what it lacks."""

from collections import Counter
from typing import Any

from ...findings import Finding, Mismatch
from ..numeric import WRONG_SHAPE
from ..table import as_numbers, is_table, items_of, show, wrong_type
from .cells import key_of
from .layout import has_no_labels, pandas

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
    own, wanted = _keys(table.columns), _keys(expected.columns)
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


def _keys(labels: Any) -> list[tuple[Any, int]]:
    """A label that is used again gets a number."""
    uses: Counter[Any] = Counter()
    keys = []
    for key in map(key_of, labels.tolist()):
        keys.append((key, uses[key]))
        uses[key] += 1
    return keys
