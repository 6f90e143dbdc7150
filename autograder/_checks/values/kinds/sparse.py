"""SciPy's sparse matrices. They are compared entry by entry, in any format, without filling in."""

import math
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

import numpy as np

from ...findings import Mismatch
from ..table import (
    Array,
    Convert,
    Kind,
    Remarks,
    Tolerance,
    Writer,
    as_numbers,
    digest,
    identical,
    kind_of,
    literal,
    show,
    wrong_type,
)
from .numeric import NOT_FINITE, WRONG_SHAPE, WRONG_VALUES

# Each other format can take far more memory than its bytes, so it is copied as CSR.
_CLASSES = [f"{form}_{kind}" for form in ("csr", "csc", "coo") for kind in ("matrix", "array")]
_LONGEST_SIDE = 2**25
_MOST_SHOWN = 100


class SparseMatrices(Kind):
    """SciPy's sparse matrices and arrays."""

    tag = "sparse"
    noun = "a sparse matrix"

    def claims(self, cls: type) -> bool:
        return hasattr(cls, "tocoo") and any(
            str(each.__module__).startswith("scipy.sparse") for each in cls.__mro__
        )

    def copy(self, value: Any, other: Convert) -> Any:
        if value.ndim != 2:
            return value.toarray()
        form = value.format if f"{value.format}_array" in _CLASSES else "csr"
        kind = "matrix" if isinstance(value, _scipy().spmatrix) else "array"
        return getattr(_scipy(), f"{form}_{kind}")(value, copy=True)

    def parts(self, value: Any) -> Iterable[Any]:
        return [value.data]

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return [type(value).__name__, *map(int, value.shape), *map(writer.pack, _arrays(value))]

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        name, rows, columns, *arrays = content
        if not (
            name in _CLASSES
            and all(type(side) is int and 0 <= side <= _LONGEST_SIDE for side in (rows, columns))
            and all(type(each) is np.ndarray and each.ndim == 1 for each in arrays)
        ):
            raise ValueError("not a sparse matrix")
        data, first, second = arrays
        if not first.dtype.kind == second.dtype.kind == "i" or data.dtype.char == "e":
            raise ValueError("not a sparse matrix")
        made = getattr(_scipy(), name)
        if name.startswith("coo"):
            return made((data, (first, second)), shape=(rows, columns))
        # SciPy's compiled code trusts these, and its own check lets some through.
        side = columns if name.startswith("csr") else rows
        if (second[1:] < second[:-1]).any() or ((first < 0) | (first >= side)).any():
            raise ValueError("an index is out of range")
        return made((data, first, second), shape=(rows, columns))

    def dense(self, value: Any, most: int) -> Any:
        return value.toarray() if math.prod(value.shape) <= most else value

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        given = got if kind_of(got) is self else as_numbers(got)
        if given is None or given.dtype.kind == "c":
            raise wrong_type(got, expected)
        if given.shape != expected.shape:
            raise Mismatch(WRONG_SHAPE, f"expected shape {expected.shape}, got {given.shape}")
        if not np.isfinite(_entries(matrix := type(expected)(given))[1]).all():
            raise Mismatch(NOT_FINITE)
        return matrix

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        both = _entries(got), _entries(expected)
        places = np.union1d(both[0][0], both[1][0])
        one, two = np.zeros((2, len(places)))
        for filled, (own, values) in zip((one, two), both, strict=True):
            filled[np.searchsorted(places, own)] = values
        if expected.dtype.kind in "iu":
            tolerance = tolerance.for_whole_numbers()
        with np.errstate(all="ignore"):
            excess = np.where(one == two, 0.0, np.abs(one - two) / tolerance.around(two))
        if (worst := float(excess.max(initial=0.0))) <= 1:
            return worst
        at = np.argmax(excess)
        entry = list(divmod(int(places[at]), expected.shape[1]))
        detail = f"worst entry {entry}: expected {show(two[at])}, got {show(one[at])}"
        raise Mismatch(WRONG_VALUES, detail, worst)

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return self.would_pass(first, second, tolerance)

    def identical(self, first: Any, second: Any) -> bool:
        return first.shape == second.shape and identical(_entries(first), _entries(second))

    def show(self, value: Any) -> str:
        if max(*value.shape, math.prod(value.shape)) <= _MOST_SHOWN:
            return f"{type(value).__name__}({show(value.toarray())})"
        return f"a {type(value).__name__} of shape {value.shape}"

    def digest(self, value: Any) -> bytes:
        return digest((value.shape, *_entries(value)))

    def literal(self, value: Any, imports: set[str]) -> str:
        imports.add("import scipy.sparse")
        value = self.copy(value, str)
        entries = value.tocoo()
        made = literal((entries.data, (entries.row.tolist(), entries.col.tolist())), imports)
        return f"scipy.sparse.{type(value).__name__}({made}, shape={value.shape})"


def _scipy() -> Any:
    return import_module("scipy.sparse")


def _arrays(matrix: Any) -> tuple[Array, Array, Array]:
    if matrix.format == "coo":
        return matrix.data, matrix.row, matrix.col
    return matrix.data, matrix.indices, matrix.indptr


def _entries(matrix: Any) -> tuple[Array, Array]:
    """The flat places that are not zero, in order, and the values there."""
    entries = matrix.tocoo()
    flat = entries.row.astype(np.int64) * matrix.shape[1] + entries.col
    places, positions = np.unique(flat, return_inverse=True)
    values = np.bincount(positions, entries.data.real, len(places))
    return places[values != 0], values[values != 0]
