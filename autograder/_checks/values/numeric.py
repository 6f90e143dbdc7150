"""What numbers, arrays and lists of numbers share: they are compared as arrays of floats."""

import math
from typing import Any

import numpy as np

from ..findings import Finding, Mismatch
from .table import (
    WRONG_TYPE,
    WRONG_VALUE,
    Array,
    Kind,
    Remarks,
    as_numbers,
    kind_of,
    show,
    wrong_type,
)
from .tolerance import Tolerance

WRONG_SHAPE = Finding("wrong_shape", "The result has the wrong shape.")
NOT_FINITE = Finding("not_finite", "The result holds NaN or infinity.")
WRONG_VALUES = Finding("wrong_values", "The values are wrong.")
_EXTRA_AXIS = Finding(
    "extra_axis",
    "The result differs from the stated shape by an axis of length 1. That costs nothing here, "
    "but it can broadcast by surprise.",
)
_NOUNS = ("a single number", "a vector", "a matrix", "an array of many axes")
LARGEST_EXACT_FLOAT = 2**53


class Numeric(Kind):
    def is_whole(self, value: Any) -> bool:
        """Whether it holds integers alone."""
        raise NotImplementedError

    def suited(self, tolerance: Tolerance, expected: Any) -> Tolerance:
        return tolerance.for_whole_numbers() if self.is_whole(expected) else tolerance

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        wanted = self.numbers(expected)
        array = as_numbers(kind_of(got).dense(got, 0 if wanted is None else wanted.size))
        if array is None or wanted is None:
            raise wrong_type(got, expected)
        if array.shape != wanted.shape:
            if array.squeeze().shape != wanted.squeeze().shape:
                nouns = WRONG_TYPE.having(got=_noun(array), expected=_noun(wanted))
                finding = WRONG_SHAPE if _axes(array) == _axes(wanted) else nouns
                raise Mismatch(finding, f"expected shape {wanted.shape}, got {array.shape}")
            remarks.add(_EXTRA_AXIS)
            array = array.reshape(wanted.shape)
        finite = np.isfinite(array)
        if np.count_nonzero(finite) < array.size and (odd := ~finite & (array != wanted)).any():
            raise Mismatch(NOT_FINITE, _entry(_worst(odd), array, wanted))
        if self.is_whole(expected) and np.abs(wanted).max(initial=0) >= LARGEST_EXACT_FLOAT:
            # As floats, two such integers could not be told apart.
            if (exact := np.array(got, dtype=object)).size == wanted.size:
                if all(type(item) is int for item in exact.flat):
                    return exact.reshape(wanted.shape)[()]
        return array if array.ndim else float(array)

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        wanted: Any = self.numbers(expected)
        with np.errstate(all="ignore"):
            if type(got) is int or (got := np.asarray(got)).dtype.kind == "O":
                # Huge integers, which `conform` has left exact.
                allowed = tolerance.absolute + (
                    tolerance.rtol * abs(wanted) if tolerance.rtol else 0
                )
                got, wanted = np.array(got, dtype=object), np.array(expected, dtype=object)
                gap: Any = as_numbers(np.array(abs(got - wanted)).tolist())
            else:
                gap, allowed = np.abs(got - wanted), self.suited(tolerance, expected).around(wanted)
            excess = gap / allowed
        worst = float(excess.max(initial=0.0))
        if math.isnan(worst):  # as with two equal infinities, or no error and no tolerance
            excess = np.where(got == wanted, 0.0, excess)
            worst = float(excess.max())
        if worst <= 1:
            return worst
        index = _worst(excess)
        margin = np.broadcast_to(allowed, wanted.shape)[index]
        detail = f"{_entry(index, got, wanted)} (tolerance {margin:.2g})"
        if got.ndim:
            detail = f"expected: {show(wanted)}\ngot:      {show(got)}\nworst {detail}"
        wrong = Mismatch(WRONG_VALUES if got.ndim else WRONG_VALUE, detail, worst)
        wrong.numbers = (got, wanted) if got.dtype.kind != "O" else None
        raise wrong

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        """NaN and infinity are alike here."""
        two = self.numbers(second)
        one = as_numbers(kind_of(first).dense(first, 0 if two is None else two.size))
        if one is None or two is None:
            return super().alike(first, second, tolerance)
        one, two = one.squeeze(), two.squeeze()
        if one.shape != two.shape:
            return False
        with np.errstate(all="ignore"):
            near = np.abs(one - two) <= self.suited(tolerance, second).around(two)
        return bool(np.where(np.isfinite(two), near, ~np.isfinite(one)).all())

    def describe(self, value: Any) -> str:
        array = self.numbers(value)
        return self.noun if array is None else _noun(array)

    def digest(self, value: Any) -> bytes:
        array = self.numbers(value)
        if array is None:
            return super().digest(value)
        # Two ways of writing one mistake round differently, so a fraction keeps 12 bits.
        with np.errstate(all="ignore"):
            array = np.round(array.squeeze(), 8)
            mantissa, exponent = np.frexp(array)
            rounded = np.ldexp(np.round(mantissa * 4096), exponent - 12)
            rounded = np.where(array == np.round(array), array, rounded) + 0.0
        return f"{array.shape}".encode() + np.where(np.isnan(array), np.nan, rounded).tobytes()


def _axes(array: Array) -> int:
    return min(array.squeeze().ndim, len(_NOUNS) - 1)


def _noun(array: Array) -> str:
    return _NOUNS[_axes(array)]


def _worst(scores: Array) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(np.argmax(scores), scores.shape))


def _entry(index: tuple[int, ...], got: Array, expected: Array) -> str:
    place = f"entry {list(index)}: " if index else ""
    return f"{place}expected {show(expected[index])}, got {show(got[index])}"
