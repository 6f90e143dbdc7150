"""Compares a value with the expected one: missing, type, shape, finiteness, then values."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .values import Array, as_numbers, describe, plain, show

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-5
    atol: float = 1e-8

    def around(self, expected: Array) -> Array:
        return self.atol + self.rtol * np.abs(expected)


class Mismatch(AssertionError):
    """`summary` tells nothing of the input or of the values, so a hidden check may show it."""

    def __init__(self, summary: str, detail: str = "", excess: float = np.inf) -> None:
        super().__init__(f"{summary}\n{detail}".strip())
        self.summary = summary
        self.detail = detail
        self.excess = excess
        """The error, as a multiple of the tolerance."""


def assert_close(got: Any, expected: Any, *, rtol: float = 1e-5, atol: float = 1e-8) -> None:
    """Raise AssertionError unless each entry is within `atol + rtol * abs(expected)`.

    Lists and pandas objects count as arrays, and axes of length 1 are ignored. NaN, and a shape
    that matches only by broadcasting, never pass.
    """
    __tracebackhide__ = True
    got, expected = (plain(value, lambda _: object()) for value in (got, expected))
    compare(conform(got, expected), expected, Tolerance(rtol, atol))


def conform(got: Any, expected: Any, remarks: set[str] | None = None) -> Any:
    """`got` in the type and shape of `expected`, or a Mismatch that says why it cannot be."""
    if got is None and expected is not None:
        raise Mismatch("It returned None.")
    wanted = None if isinstance(expected, tuple) else as_numbers(expected)
    if wanted is not None:
        return _conform_numbers(got, wanted, remarks)
    if isinstance(expected, tuple | list):
        if not _is_sequence(got):
            raise _wrong_type(got, expected)
        if len(got) != len(expected):
            raise Mismatch(f"It should return {len(expected)} values.", f"got: {show(got)}")
        return tuple(conform(*pair, remarks) for pair in zip(got, expected, strict=True))
    if type(got) is not type(expected):
        raise _wrong_type(got, expected)
    if isinstance(expected, dict):
        if got.keys() != expected.keys():
            raise Mismatch("The dict has the wrong keys.", f"expected: {show(list(expected))}")
        return {key: conform(got[key], item, remarks) for key, item in expected.items()}
    return got


def _is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _wrong_type(got: Any, expected: Any) -> Mismatch:
    return Mismatch(f"It returned {describe(got)}, not {describe(expected)}.", f"got: {show(got)}")


def _conform_numbers(got: Any, expected: Array, remarks: set[str] | None) -> Any:
    array = as_numbers(got)
    if array is None:
        raise _wrong_type(got, expected)
    if array.shape != expected.shape:
        if array.squeeze().shape != expected.squeeze().shape:
            kinds = describe(array), describe(expected)
            summary = "It returned {}, not {}.".format(*kinds)
            raise Mismatch(
                summary if kinds[0] != kinds[1] else "The result has the wrong shape.",
                f"expected shape {expected.shape}, got {array.shape}",
            )
        if remarks is not None:
            remarks.add(
                "The result differs from the stated shape by an axis of length 1. That costs "
                "nothing here, but it can broadcast by surprise."
            )
        array = array.reshape(expected.shape)
    finite = np.isfinite(array)
    if (
        np.count_nonzero(finite) < array.size
        and (not_finite := ~finite & (array != expected)).any()
    ):
        worst = _index(not_finite)
        raise Mismatch("The result holds NaN or infinity.", _entry(worst, array, expected))
    return array if array.ndim else float(array)


def compare(got: Any, expected: Any, tolerance: Tolerance) -> float:
    """The worst error of a conformed value, as a multiple of the tolerance. Above 1, a Mismatch."""
    if isinstance(got, dict):
        return max((compare(got[key], expected[key], tolerance) for key in got), default=0.0)
    if isinstance(got, tuple):
        return max((_compare_part(got, expected, i, tolerance) for i in range(len(got))), default=0)
    if not isinstance(got, float | np.ndarray):
        if got != expected:
            raise Mismatch("The value is wrong.", f"expected {show(expected)}, got {show(got)}")
        return 0.0
    got, wanted = np.asarray(got), np.asarray(expected, dtype=float)
    allowed = tolerance.around(wanted)
    with np.errstate(all="ignore"):
        excess = np.abs(got - wanted) / allowed
    worst = float(excess.max(initial=0.0))
    if math.isnan(worst):  # as with two equal infinities, or no error and no tolerance
        excess = np.where(got == wanted, 0.0, excess)
        worst = float(excess.max())
    if worst <= 1:
        return worst
    index = _index(excess)
    detail = f"{_entry(index, got, wanted)} (tolerance {allowed[index]:.2g})"
    if got.ndim:
        detail = f"expected: {show(wanted)}\ngot:      {show(got)}\nworst {detail}"
    raise Mismatch("The values are wrong." if got.ndim else "The value is wrong.", detail, worst)


def _compare_part(got: Any, expected: Any, index: int, tolerance: Tolerance) -> float:
    try:
        return compare(got[index], expected[index], tolerance)
    except Mismatch as wrong:
        which = ORDINALS[index] if index < len(ORDINALS) else f"{index + 1}th"
        raise Mismatch(
            f"The {which} returned value is wrong.", wrong.detail, wrong.excess
        ) from None


def _index(scores: Array) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(np.argmax(scores), scores.shape))


def _entry(index: tuple[int, ...], got: Array, expected: Array) -> str:
    place = f"entry {list(index)}: " if index else ""
    return f"{place}expected {expected[index]:.8g}, got {got[index]:.8g}"


def alike(first: Any, second: Any, tolerance: Tolerance) -> bool:
    """Whether two outputs are the same, even in how they are wrong: NaN equals NaN here."""
    if isinstance(second, tuple):
        return (
            _is_sequence(first)
            and len(first) == len(second)
            and all(alike(*pair, tolerance) for pair in zip(first, second, strict=True))
        )
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(
            alike(first[key], second[key], tolerance) for key in second
        )
    one, two = as_numbers(first), as_numbers(second)
    if one is None or two is None:
        return isinstance(first, str) and isinstance(second, str) and first == second
    one, two = one.squeeze(), two.squeeze()
    if one.shape != two.shape:
        return False
    with np.errstate(all="ignore"):
        near = np.abs(one - two) <= tolerance.around(two)
    return bool(np.where(np.isfinite(two), near, ~np.isfinite(one)).all())
