"""Copies that differ from a plain one, and what a plain copy loses."""

from copy import deepcopy
from typing import Any

import numpy as np

from .table import Convert, copied, is_table, plain, walk


def snapshot(value: Any) -> Any:
    """A copy of its objects too, as far as they allow it. Only their owner's process may ask."""

    def copy(item: Any) -> Any:
        try:
            return deepcopy(item)
        except Exception:
            return item

    return plain(value, copy)


def mapped(value: Any, change: Convert) -> Any:
    """A plain value, with a change made to all that its tuples, lists and dicts hold."""
    if isinstance(value, dict):
        return {key: mapped(item, change) for key, item in value.items()}
    if isinstance(value, tuple | list):
        items = [mapped(item, change) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return change(value)


def without_labels(value: Any) -> Any:
    """With each table as an array, which is how a course that has no tables gets one."""
    return mapped(value, lambda part: copied(part.to_numpy()) if is_table(part) else part)


def was_converted(value: Any, copy: Any) -> bool:
    """Whether copying changed a type at any depth. NumPy's scalars behave as Python's do."""
    if type(value) is type(copy) and not isinstance(copy, tuple | list | dict):
        return False
    return any(
        type(before) is not type(after) and not isinstance(before, np.generic)
        for before, after in zip(walk(value), walk(copy), strict=False)
    )
