"""The table of kinds of value, and the functions that copy, compare and show any value by it."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..findings import Finding, Mismatch

_DEFAULT_RTOL, _DEFAULT_ATOL = 1e-5, 1e-8
_WHOLE_NUMBER_MARGIN = 1e-3
_FLOAT32_RTOL, _FLOAT32_NOISE, _FLOAT32_ATOL = 1e-4, 1e-5, 1e-6

Ordered = bool | str | list[str]
"""Whether the order of a table's rows counts, or the columns whose order alone does."""
UpTo = list[str] | tuple[Any, ...] | dict[Any, Any] | None
"""The ways in which a result may differ, such as ["sign"], or such a setting for each part."""


@dataclass(frozen=True)
class Tolerance:
    """How far a result may be from the expected one."""

    rtol: float | None = None
    """None where the course gave none, which leaves the choice to the expected value."""
    atol: float | None = None
    is_for_whole_numbers: bool = False
    is_for_float32: bool = False
    ordered: Ordered = False
    up_to: UpTo = None
    """The kinds know nothing of it: `alignment.py` applies it once, to the whole value."""

    @property
    def relative(self) -> float:
        if self.rtol is not None:
            return self.rtol
        return _FLOAT32_RTOL if self.is_for_float32 else _DEFAULT_RTOL

    @property
    def absolute(self) -> float:
        if self.atol is not None:
            return self.atol
        return _FLOAT32_ATOL if self.is_for_float32 else _DEFAULT_ATOL

    def for_whole_numbers(self) -> "Tolerance":
        """Narrow it so that a large count cannot be off by one, unless the course gave `rtol`."""
        return replace(self, is_for_whole_numbers=True) if self.rtol is None else self

    def for_float32(self) -> "Tolerance":
        return replace(self, is_for_float32=True)

    def around(self, expected: Any) -> Any:
        """How far each entry may be from the expected one."""
        size = np.abs(expected)
        allowed = self.relative * size
        if self.is_for_whole_numbers:
            # A float cannot come nearer to a huge number than its own spacing.
            allowed = np.minimum(allowed, np.maximum(_WHOLE_NUMBER_MARGIN, 4 * np.spacing(size)))
        elif self.is_for_float32 and self.atol is None:
            # An entry in which large terms cancel keeps their rounding errors.
            allowed = allowed + _FLOAT32_NOISE * np.max(size, initial=0, where=np.isfinite(size))
        return self.absolute + allowed


Array = NDArray[Any]
Convert = Callable[[Any], Any]
Remarks = set[Finding]

WRONG_VALUE = Finding("wrong_value", "The value is wrong.")
WRONG_TYPE = Finding("wrong_type", "It returned {got}, not {expected}.")
_RETURNED_NONE = Finding("returned_none", "It returned None.")
_LONGEST_SHOWN = 800

KINDS: list["Kind"] = []


class Writer(Protocol):
    """What a kind uses to send a value: JSON for its structure, and raw bytes for bulk."""

    def pack(self, value: Any) -> Any: ...

    def append(self, data: bytes) -> None: ...


class Kind:
    """How one kind of value, such as arrays or dicts, is copied, sent, compared and shown.

    Defining a subclass registers it. The defaults suit a simple value that `==` compares and `repr`
    writes. A subclass gives `claims` and `copy`, and a `tag` with `pack` and `unpack` unless JSON
    holds it as it is.
    """

    tag = ""
    """Marks it on the wire."""
    noun = ""
    """Describes it, and tells nothing of its size or contents."""

    def __init_subclass__(cls) -> None:
        if "claims" in vars(cls):
            KINDS.append(cls())

    def claims(self, cls: type) -> bool:
        """Whether values of this class are of this kind. No two kinds claim one class."""
        raise NotImplementedError

    # Copied

    def copy(self, value: Any, other: Convert) -> Any:
        """A copy that shares nothing with `value`, and has none of a subclass's methods."""
        return value

    def parts(self, value: Any) -> Iterable[Any]:
        """The values that it holds."""
        return ()

    # Sent

    def pack(self, value: Any, writer: Writer) -> Any:
        """JSON for a copy. With a tag, it must be a list."""
        return value

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        """Undo `pack`, with `take` giving the next raw bytes. The content may be hostile."""
        raise NotImplementedError

    # Compared

    def numbers(self, value: Any) -> Array | None:
        """The value as an array of floats, or None if it is anything but real numbers."""
        return None

    def loose_numbers(self, value: Any) -> Array:
        """The numbers that it holds beside its parts, where it is no array as a whole."""
        return np.empty(0)

    def dense(self, value: Any, most: int) -> Any:
        """A sparse value filled in, if it then has at most so many entries."""
        return value

    def items(self, value: Any) -> list[Any] | None:
        """A value's items in order, or None if it is no sequence."""
        return None

    def suited(self, tolerance: Tolerance, expected: Any) -> Tolerance:
        """The tolerance that applies where this value is expected."""
        return tolerance

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        """`got` in the type and shape of `expected`. Raises a Mismatch where it has neither."""
        if type(got) is not type(expected):
            raise wrong_type(got, expected)
        return got

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        """A conformed value's error as a multiple of the tolerance. Raises a Mismatch above 1."""
        if got != expected:
            raise Mismatch(WRONG_VALUE, f"expected {show(expected)}, got {show(got)}")
        return 0.0

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        """Whether two outputs, right or wrong, match within tolerance. `second` is of this kind."""
        return identical(first, second)

    def would_pass(self, got: Any, expected: Any, tolerance: Tolerance) -> bool:
        try:
            self.compare(self.conform(got, expected, set()), expected, tolerance)
        except Mismatch:
            return False
        return True

    def identical(self, first: Any, second: Any) -> bool:
        """Whether two values of one type are exactly the same."""
        return bool(first == second)

    # Shown, digested and written

    def show(self, value: Any) -> str:
        """The value as a student would type it."""
        return repr(value)

    def describe(self, value: Any) -> str:
        return self.noun

    def digest(self, value: Any) -> bytes:
        """Bytes that alike values share. A kind with no order of its own must sort."""
        return ascii(value).encode()

    def literal(self, value: Any, imports: set[str]) -> str:
        """Exact source for a public test. The import lines that it needs go into `imports`."""
        return repr(value)


class NoLiteral(TypeError):
    """A value cannot be written as source."""


class _Objects(Kind):
    """The kind for all that no other claims.

    An object stays where it is, and equals only itself.
    """

    noun = "an object that is neither a number nor an array"

    def copy(self, value: Any, other: Convert) -> Any:
        return other(value)

    def identical(self, first: Any, second: Any) -> bool:
        return first is second

    def show(self, value: Any) -> str:
        return "a function" if callable(value) else "an object"

    def digest(self, value: Any) -> bytes:
        return b"object"

    def literal(self, value: Any, imports: set[str]) -> str:
        raise NoLiteral(type(value).__name__)


OBJECTS = _Objects()


class _KindsByClass(dict[type, Kind]):
    def __missing__(self, cls: type) -> Kind:
        self[cls] = next((kind for kind in KINDS if kind.claims(cls)), OBJECTS)
        return self[cls]


KIND_OF_CLASS = _KindsByClass()


def kind_of(value: Any) -> Kind:
    return KIND_OF_CLASS[type(value)]


def is_from(cls: type, library: str, *names: str) -> bool:
    """Whether it is, or derives from, one of a library's classes. The library is not imported."""
    return any(
        each.__name__ in names and str(each.__module__).partition(".")[0] == library
        for each in cls.__mro__
    )


def is_table(value: Any) -> bool:
    return kind_of(value).tag == "table"


def is_tensor(value: Any) -> bool:
    return kind_of(value).tag == "tensor"


def plain(value: Any, other: Convert) -> Any:
    """A copy that is made of known kinds. `other` converts each object in it."""
    return KIND_OF_CLASS[type(value)].copy(value, other)


def copied(value: Any) -> Any:
    """A plain copy that shares its objects with `value`."""
    return plain(value, lambda other: other)


def items_of(value: Any) -> list[Any] | None:
    return kind_of(value).items(value)


def walk(value: Any) -> Iterator[Any]:
    """The value, and all that it holds at any depth."""
    pending = [value]
    while pending:
        yield (current := pending.pop())
        pending.extend(kind_of(current).parts(current))


def is_plain(value: Any) -> bool:
    """Whether a value is not None, and holds only data that can cross the boundary."""
    return value is not None and all(kind_of(part) is not OBJECTS for part in walk(value))


def as_numbers(value: Any) -> Array | None:
    return kind_of(value).numbers(value)


def numbers_in(value: Any) -> Array:
    """All the numbers that a value holds at any depth, in one flat array."""
    if (numbers := as_numbers(value)) is not None:
        return numbers.ravel()
    return np.concatenate(
        [(kind := kind_of(value)).loose_numbers(value), *map(numbers_in, kind.parts(value))]
    )


def conform(got: Any, expected: Any, remarks: Remarks | None = None) -> Any:
    """Convert `got` to the type and shape of `expected`, or raise a Mismatch that says why not."""
    if got is None and expected is not None:
        raise Mismatch(_RETURNED_NONE)
    return kind_of(expected).conform(got, expected, set() if remarks is None else remarks)


def compare(got: Any, expected: Any, tolerance: Tolerance) -> float:
    return kind_of(expected).compare(got, expected, tolerance)


def alike(first: Any, second: Any, tolerance: Tolerance) -> bool:
    return kind_of(second).alike(first, second, tolerance)


def identical(first: Any, second: Any) -> bool:
    return first is second or (
        type(first) is type(second) and kind_of(first).identical(first, second)
    )


def show(value: Any) -> str:
    """A value as a student would type it, cut short where it is long."""
    text = kind_of(value).show(value)
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + " ..."


def digest(value: Any) -> bytes:
    return kind_of(value).digest(value)


def literal(value: Any, imports: set[str] | None = None) -> str:
    return kind_of(value).literal(value, set() if imports is None else imports)


def wrong_type(got: Any, expected: Any) -> Mismatch:
    nouns = {"got": kind_of(got).describe(got), "expected": kind_of(expected).describe(expected)}
    return Mismatch(WRONG_TYPE.having(**nouns), f"got: {show(got)}")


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
    """A value with each table as an array, which is how a course without pandas gets one."""
    return mapped(value, lambda part: copied(part.to_numpy()) if is_table(part) else part)


def was_converted(value: Any, copy: Any) -> bool:
    """Whether copying changed a type at any depth. NumPy's scalars behave as Python's do."""
    if type(value) is type(copy) and not isinstance(copy, tuple | list | dict):
        return False
    return any(
        type(before) is not type(after) and not isinstance(before, np.generic)
        for before, after in zip(walk(value), walk(copy), strict=False)
    )
