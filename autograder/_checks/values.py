"""Plain values: the only things that a check ever looks at."""

import numbers
from collections.abc import Callable
from decimal import Decimal
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def plain(value: Any, other: Callable[[Any], Any]) -> Any:
    """A copy made of numbers, strings, arrays, lists, tuples and dicts.

    Subclasses lose their methods, so none can claim to be equal. `other` converts all the rest.
    """
    kind = type(value)
    if value is None or kind in (float, int, bool, str):
        return value
    if kind is np.ndarray and value.dtype.char in "dl":
        return value.copy("K")
    if kind is tuple:
        return tuple([plain(item, other) for item in value])
    if isinstance(value, np.ndarray | np.generic):
        return _plain_array(value, other)
    if isinstance(value, list | range):
        return [plain(item, other) for item in value]
    if isinstance(value, tuple):
        return plain(tuple(value), other)
    if isinstance(value, dict):
        return {plain(key, other): plain(item, other) for key, item in value.items()}
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if isinstance(value, complex):
        return np.array(complex(value))
    if str(kind.__module__).startswith("pandas") and hasattr(kind, "to_numpy"):
        return _plain_array(value.to_numpy(), other)
    return other(value)


def _plain_array(value: Any, other: Callable[[Any], Any]) -> Any:
    array = np.array(value)
    if array.dtype.kind in "OU":
        return plain(array.tolist(), other)
    if array.dtype.kind not in "biufc":
        return other(value)
    if getattr(value, "mask", None) is not None and np.any(value.mask):
        array = np.where(value.mask, np.nan, array)
    if array.dtype.kind == "f" and array.itemsize > 8:
        array = array.astype(float)
    return array.item() if isinstance(value, np.generic) and array.dtype.kind != "c" else array


def copied(value: Any) -> Any:
    return plain(value, lambda other: other)


def as_numbers(value: Any) -> Array | None:
    """A plain value as an array of floats, or None if it is anything but real numbers."""
    if isinstance(value, np.ndarray):
        return np.asarray(value, dtype=float) if value.dtype.kind in "biuf" else None
    if isinstance(value, list | tuple):
        if all(type(item) is float for item in value):
            return np.array(value)
        items = [as_numbers(item) for item in value]
        # Loops over column vectors mix numbers with one-element arrays.
        parts = [item.squeeze() for item in items if item is not None]
        if len(parts) < len(items) or len({part.shape for part in parts}) > 1:
            return None
        try:
            same_shape = len({np.shape(item) for item in items}) == 1  # type: ignore[arg-type]
            return np.array(items if same_shape else parts)
        except ValueError:  # more axes than NumPy has
            return None
    if isinstance(value, int | float):
        try:
            return np.array(float(value))
        except OverflowError:
            return np.array(np.inf)
    return None


def identical(first: Any, second: Any) -> bool:
    """Whether an argument still holds what its copy holds."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return first.shape == second.shape and first.tobytes() == second.tobytes()
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(identical, first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        return identical(list(first.items()), list(second.items()))
    return first is second or (type(first) is type(second) and bool(first == second))


def show(value: Any) -> str:
    """A value as a student would type it, cut short where it is long."""
    if isinstance(value, np.ndarray):
        text = np.array2string(value, separator=", ", precision=6, threshold=60, max_line_width=76)
    elif isinstance(value, list | tuple):
        items = ", ".join(show(item) for item in value[:30])
        text = f"[{items}]" if isinstance(value, list) else f"({items})"
    elif isinstance(value, float):
        text = f"{value:.8g}"
    elif isinstance(value, FunctionType):
        text = "a function"
    else:
        text = repr(value)
    return text if len(text) <= 800 else text[:800] + " ..."


def describe(value: Any) -> str:
    """What kind of thing a value is, in words that tell nothing of its size or contents."""
    array = None if isinstance(value, tuple) else as_numbers(value)
    if array is not None:
        axes = array.squeeze().ndim
        return ("a single number", "a vector", "a matrix", "an array of many axes")[min(axes, 3)]
    if isinstance(value, np.ndarray):
        return "complex numbers"
    kinds: dict[type, str] = {
        type(None): "None",
        str: "text",
        dict: "a dict",
        tuple: "a tuple",
        list: "a list that is ragged or holds more than numbers",
    }
    return kinds.get(type(value), "an object that is neither a number nor an array")
