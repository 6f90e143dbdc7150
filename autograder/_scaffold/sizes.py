"""Makes a call's arguments smaller or larger, so that their sizes still fit each other."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

Case = tuple[Any, ...]
_SHORT_LIST = 8
"""A list no longer than this may be a record, such as the sizes of layers."""


def sizes_in(case: Case) -> list[int]:
    """The lengths that can change, largest first."""
    found = {size for shape, free in _shapes(case) for size in shape[:free] if size > 1}
    return sorted(found, reverse=True)


def count_of(case: Case) -> int:
    return sum(math.prod(shape) for shape, _ in _shapes(case))


def resized(case: Case, sizes: Mapping[int, int], rng: Any) -> Case:
    """Axes of one length get the same picks, so that rows keep their labels."""
    picks = {old: np.sort(rng.choice(old, new, replace=new > old)) for old, new in sizes.items()}

    def pick(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            for axis, size in enumerate(value.shape):
                value = value.take(picks[size], axis) if size in picks else value
        elif hasattr(value, "iloc") and len(value) in picks:
            rows = value.iloc[picks[len(value)]]
            return rows if rows.index.is_unique else rows.reset_index(drop=True)
        elif _is_long_list(value) and len(value) in picks:
            return [value[index] for index in picks[len(value)]]
        elif type(value) in (list, tuple):
            return type(value)(map(pick, value))
        elif type(value) is dict:
            return {key: pick(item) for key, item in value.items()}
        return value

    return tuple(map(pick, case))


def _is_long_list(value: Any) -> bool:
    return type(value) is list and len(value) > _SHORT_LIST


def _shapes(value: Any) -> Iterator[tuple[tuple[int, ...], int]]:
    """Each shape, with the number of its axes that can change. A table keeps its columns."""
    if isinstance(value, np.ndarray):
        yield value.shape, value.ndim
    elif hasattr(value, "iloc"):
        yield value.shape, 1
    elif _is_long_list(value):
        yield (len(value),), 1
    elif type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _shapes(item)
