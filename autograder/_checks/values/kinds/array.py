"""NumPy's arrays of numbers. A complex number counts as an array, and matches no real value."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ...findings import Mismatch
from ..numeric import Numeric
from ..table import WRONG_VALUE, Array, Convert, Remarks, Writer, literal, plain
from ..tolerance import Tolerance

_DTYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248]|c8|c16)")
_MOST_AXES = 8
_MOST_ENTRIES = 2**25


class Arrays(Numeric):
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
