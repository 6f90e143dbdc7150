"""Numbers, arrays and tensors. They are compared as arrays of floats."""

import math
import re
import struct
import sys
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from ...findings import Finding, Mismatch
from ..table import (
    WRONG_TYPE,
    WRONG_VALUE,
    Array,
    Convert,
    Kind,
    NoLiteral,
    Remarks,
    Tolerance,
    Writer,
    as_numbers,
    identical,
    is_from,
    is_tensor,
    kind_of,
    literal,
    plain,
    show,
    wrong_type,
)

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
_LARGEST_QUICKLY_DIGESTED = 10**7
"""Below it, a number times 1e8 is rounded to a whole one without loss."""


class Numeric(Kind):
    """What numbers, arrays and lists of numbers share."""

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

        def detail() -> str:
            index = _worst(excess)
            margin = np.broadcast_to(allowed, wanted.shape)[index]
            entry = f"{_entry(index, got, wanted)} (tolerance {margin:.2g})"
            if not got.ndim:
                return entry
            return f"expected: {show(wanted)}\ngot:      {show(got)}\nworst {entry}"

        wrong = Mismatch(WRONG_VALUES if got.ndim else WRONG_VALUE, detail, worst)
        wrong.numbers = (got, wanted) if got.dtype.kind != "O" else None
        raise wrong

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        """Whether two values match within tolerance, with NaN and infinity counted as alike."""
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
            array = array.squeeze().round(8)
            mantissa, exponent = np.frexp(array)
            rounded = np.ldexp(np.rint(mantissa * 4096), exponent - 12)
            rounded = np.where(array == np.rint(array), array, rounded) + 0.0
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


class Number(Numeric):
    """Single real numbers and booleans, Python's or NumPy's."""

    def claims(self, cls: type) -> bool:
        return cls is not np.timedelta64 and issubclass(cls, Real | Decimal | np.bool_)

    def copy(self, value: Any, other: Convert) -> Any:
        if type(value) in (float, int, bool):
            return value
        if isinstance(value, np.bool_):
            return bool(value)
        return int(value) if isinstance(value, np.integer) else float(value)

    def numbers(self, value: Any) -> Array:
        try:
            return np.array(float(value))
        except OverflowError:
            return np.array(sys.float_info.max * (1 if value > 0 else -1))

    def is_whole(self, value: Any) -> bool:
        return type(value) is int

    def digest(self, value: Any) -> bytes:
        """The same bytes as an array of this one number gives, in a tenth of the time."""
        if type(value) not in (float, int, bool) or not abs(value) < _LARGEST_QUICKLY_DIGESTED:
            return super().digest(value)
        number = round(value * 1e8) / 1e8
        if not number.is_integer():
            mantissa, exponent = math.frexp(number)
            number = math.ldexp(round(mantissa * 4096), exponent - 12)
        return b"()" + struct.pack("d", number)

    def show(self, value: Any) -> str:
        if not isinstance(value := self.copy(value, float), float):
            return repr(value)
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e16 else f"{value:.8g}"

    def literal(self, value: Any, imports: set[str]) -> str:
        if not isinstance(value, int | float | np.generic):
            raise NoLiteral(type(value).__name__)
        value = self.copy(value, float)
        return repr(value) if type(value) is int or math.isfinite(value) else f"float('{value}')"


_DTYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248]|c8|c16)")
_MOST_AXES = 8
_MOST_ENTRIES = 2**25


class Arrays(Numeric):
    """NumPy's arrays of numbers. A complex number counts as one, and matches no real value."""

    tag = "array"
    noun = "complex numbers"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, np.ndarray | complex | np.complexfloating)

    def copy(self, value: Any, other: Convert) -> Any:
        if type(value) is np.ndarray and value.dtype.char in "dl":
            return value.copy("K")
        array = np.array(value)
        if array.dtype.kind in "OU":
            return plain(array.tolist(), other)
        if array.dtype.kind in "Mm":
            return array.astype(f"{array.dtype.char}8[us]").tolist()
        if array.dtype.kind not in "biufc":
            return other(value)
        if getattr(value, "mask", None) is not None and np.any(value.mask):
            array = np.where(value.mask, np.nan, array)
        return array.astype(float) if array.dtype.kind == "f" and array.itemsize > 8 else array

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        writer.append(value.tobytes())
        return [value.dtype.str, *value.shape]

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Array:
        shape, dtype, size = _layout(*content[: _MOST_AXES + 2])
        return np.ndarray(shape, dtype, take(size)).copy()

    def numbers(self, value: Any) -> Array | None:
        array = np.asarray(value)
        return np.asarray(array, dtype=float) if array.dtype.kind in "biuf" else None

    def items(self, value: Any) -> list[Any] | None:
        return value.tolist() if np.ndim(value) == 1 else None

    def is_whole(self, value: Any) -> bool:
        return value.dtype.kind in "iu"

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        if expected.dtype.kind == "c" and type(got) is np.ndarray and got.shape == expected.shape:
            return got
        return super().conform(got, expected, remarks)

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        if expected.dtype.kind != "c":
            return super().compare(got, expected, tolerance)
        if not (np.abs(got - expected) <= tolerance.around(expected)).all():
            raise Mismatch(WRONG_VALUE, f"expected: {self.show(expected)}\ngot: {self.show(got)}")
        return 0.0

    def identical(self, first: Any, second: Any) -> bool:
        return first.shape == second.shape and first.tobytes() == second.tobytes()

    def digest(self, value: Any) -> bytes:
        is_exact = type(value) is np.ndarray and value.dtype.kind == "i" and value.size
        if is_exact and max(int(value.max()), -int(value.min())) < _LARGEST_QUICKLY_DIGESTED:
            array = value.squeeze()  # Rounding would change none of these.
            return f"{array.shape}".encode() + array.astype(float).tobytes()
        return super().digest(value)

    def show(self, value: Any) -> str:
        return np.array2string(value, separator=", ", precision=6, threshold=60, max_line_width=76)

    def literal(self, value: Any, imports: set[str]) -> str:
        if not isinstance(value, np.ndarray):
            return repr(complex(value))
        imports.add("import numpy as np")
        if not value.size:
            return f"np.empty({value.shape}, dtype='{value.dtype}')"
        is_default = value.dtype in (np.float64, np.int64, np.bool_)
        dtype = "" if is_default else f", {value.dtype.name!r}"
        return f"np.array({literal(value.tolist(), imports)}{dtype})"


@lru_cache(maxsize=1024, typed=True)
def _layout(name: str, *shape: int) -> tuple[tuple[int, ...], np.dtype[Any], int]:
    if not _DTYPE.fullmatch(name):
        raise ValueError("not an array of numbers")
    if len(shape) > _MOST_AXES or not all(type(side) is int and side >= 0 for side in shape):
        raise ValueError("not a shape")
    # An empty array of shape (10**9, 0) takes no bytes, and for ever to loop over.
    if math.prod(filter(None, shape)) > _MOST_ENTRIES:
        raise ValueError("too large a shape")
    dtype = np.dtype(name)
    return shape, dtype, math.prod(shape) * dtype.itemsize


class Tensors(Numeric):
    """PyTorch's tensors. A copy has no history, but keeps `requires_grad` and a leaf's gradient."""

    tag = "tensor"
    noun = "complex numbers"

    def claims(self, cls: type) -> bool:
        return is_from(cls, "torch", "Tensor")

    def copy(self, value: Any, other: Convert) -> Any:
        return _tensor(_array(value).copy(), _gradient(value), *_flags(value))

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return [writer.pack(_array(value)), writer.pack(_gradient(value)), *_flags(value)]

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        array, gradient, *flags = content
        if type(array) is not np.ndarray or not isinstance(gradient, np.ndarray | None):
            raise ValueError("not a tensor")
        # A student's choice of library must not make the judge of a NumPy course load it.
        return _tensor(array, gradient, *flags) if "torch" in sys.modules else array

    def numbers(self, value: Any) -> Array | None:
        return None if value.is_complex() else _array(value).astype(float)

    def is_whole(self, value: Any) -> bool:
        return _array(value).dtype.kind in "iu"

    def suited(self, tolerance: Tolerance, expected: Any) -> Tolerance:
        if is_float32(expected):
            return tolerance.for_float32()
        return super().suited(tolerance, expected)

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        numbers = np.array(super().conform(got, expected, remarks), dtype=float)
        cast = numbers.astype(_array(expected).dtype)
        # A fraction must not pass for a label by being cut short.
        is_faithful = expected.is_floating_point() or (cast == numbers).all()
        return _tensor(cast if is_faithful else numbers, None, False, False)

    def identical(self, first: Any, second: Any) -> bool:
        return first.requires_grad == second.requires_grad and identical(
            (_array(first), _gradient(first)), (_array(second), _gradient(second))
        )

    def show(self, value: Any) -> str:
        return f"tensor({show(_array(value))})"

    def literal(self, value: Any, imports: set[str]) -> str:
        imports.add("import torch")
        tracked = ", requires_grad=True" if value.requires_grad else ""
        return f"torch.tensor({literal(_array(value), imports)}{tracked})"


def is_float32(value: Any) -> bool:
    """Whether it is a tensor of fractions with no more precision than float32 has."""
    return is_tensor(value) and value.is_floating_point() and value.element_size() <= 4


def _array(tensor: Any) -> Array:
    tensor = tensor.detach().to_dense()
    return (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy(force=True)


def _gradient(tensor: Any) -> Array | None:
    return _array(tensor.grad).copy() if tensor.is_leaf and tensor.grad is not None else None


def _flags(tensor: Any) -> tuple[bool, bool]:
    return tensor.requires_grad, is_from(type(tensor), "torch", "Parameter")


def _tensor(array: Array, gradient: Array | None, requires_grad: bool, is_parameter: bool) -> Any:
    torch = sys.modules["torch"]
    tensor = torch.from_numpy(array).requires_grad_(requires_grad)
    if is_parameter is True:
        tensor = torch.nn.Parameter(tensor, requires_grad)
    if gradient is not None:
        tensor.grad = torch.from_numpy(gradient)
    return tensor
