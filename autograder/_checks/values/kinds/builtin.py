"""Python's own values, other than numbers: tuples, lists, dicts, sets, slices, text and None.

- An expected tuple is several values, and a list of numbers is one array.
- Dicts are compared key by key, in any order. A Series is as good as one.
- A list or an array that repeats no item is as good as a set.
- A check needs a slice to take part of an object, and a layer may keep one in its cache.
"""

from collections.abc import Callable, Iterable, MappingView
from typing import Any

import numpy as np

from ...findings import Finding, Mismatch, ordinal
from ..table import (
    Array,
    Convert,
    Kind,
    Remarks,
    Tolerance,
    Writer,
    alike,
    as_numbers,
    compare,
    conform,
    copied,
    digest,
    identical,
    is_from,
    is_table,
    items_of,
    kind_of,
    literal,
    plain,
    show,
    walk,
    wrong_type,
)
from .numeric import LARGEST_EXACT_FLOAT, Numeric

_WRONG_COUNT = Finding("wrong_count", "It should return {count} values.")
WRONG_PART = Finding("wrong_part", "The {which} returned value is wrong.")
_MOST_SHOWN = 30


class Tuples(Kind):
    """Tuples, which are compared item by item, as several returned values."""

    tag = "tuple"
    noun = "a tuple"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, tuple)

    def copy(self, value: Any, other: Convert) -> Any:
        return tuple([plain(item, other) for item in value])

    def parts(self, value: Any) -> Iterable[Any]:
        return value

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return list(map(writer.pack, value))

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        return tuple(content)

    def numbers(self, value: Any) -> Array | None:
        if all(type(item) is float for item in value):
            return np.array(value)
        items = [array for array in map(as_numbers, value) if array is not None]
        # Loops over column vectors mix numbers with one-element arrays.
        squeezed = [item.squeeze() for item in items]
        if len(items) < len(value) or len({item.shape for item in squeezed}) > 1:
            return None
        try:
            return np.array(items if len({item.shape for item in items}) == 1 else squeezed)
        except ValueError:  # more axes than NumPy has
            return None

    def items(self, value: Any) -> list[Any]:
        return list(value)

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        if (items := _sequence(got)) is None:
            raise wrong_type(got, expected)
        if len(items) != len(expected):
            raise Mismatch(_WRONG_COUNT.having(count=len(expected)), f"got: {show(got)}")
        return tuple(conform(*pair, remarks) for pair in zip(items, expected, strict=True))

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        worst = 0.0
        for index, (part, wanted) in enumerate(zip(got, expected, strict=True)):
            try:
                worst = max(worst, compare(part, wanted, tolerance))
            except Mismatch as wrong:
                wrong.finding, wrong.numbers = WRONG_PART.having(which=ordinal(index)), None
                raise
        return worst

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return (
            (items := _sequence(first)) is not None
            and len(items) == len(second)
            and all(alike(one, two, tolerance) for one, two in zip(items, second, strict=True))
        )

    def identical(self, first: Any, second: Any) -> bool:
        return len(first) == len(second) and all(map(identical, first, second))

    def show(self, value: Any) -> str:
        return self._written([show(item) for item in value[:_MOST_SHOWN]])

    def digest(self, value: Any) -> bytes:
        return b"(" + b",".join(map(digest, value)) + b")"

    def literal(self, value: Any, imports: set[str]) -> str:
        return self._written([literal(item, imports) for item in value])

    def _written(self, items: list[str]) -> str:
        return f"({', '.join(items)}{',' * (len(items) == 1)})"


class Lists(Tuples, Numeric):
    """Lists. One of numbers alone is compared as an array, and any other item by item."""

    tag = ""
    noun = "a list that is ragged or holds more than numbers"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, list | range | MappingView)

    def copy(self, value: Any, other: Convert) -> Any:
        return [plain(item, other) for item in value]

    def is_whole(self, value: Any) -> bool:
        return all(map(_is_whole, value))

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        return self._compared_as(expected).conform(self, got, expected, remarks)

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        compared_as = self._compared_as(expected)
        worst = compared_as.compare(self, got, expected, tolerance)
        if compared_as is Numeric and not self.is_whole(expected):
            # An integer among fractions is held to its own tolerance.
            for part, wanted in zip(got, expected, strict=True):
                if isinstance(wanted, list) or _is_whole(wanted):
                    worst = max(worst, compare(conform(part, wanted), wanted, tolerance))
        return worst

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return self._compared_as(second).alike(self, first, second, tolerance)

    def digest(self, value: Any) -> bytes:
        return self._compared_as(value).digest(self, value)

    def describe(self, value: Any) -> str:
        if value and all(type(item) is str for item in value):
            return "a list of strings"
        return self.noun if self.numbers(value) is None else "a list of numbers"

    def _compared_as(self, value: Any) -> Any:
        # Among fractions, a huge integer would be rounded.
        is_huge = (type(part) is int and abs(part) >= LARGEST_EXACT_FLOAT for part in walk(value))
        if self.numbers(value) is None or (not self.is_whole(value) and any(is_huge)):
            return Tuples
        return Numeric

    def _written(self, items: list[str]) -> str:
        return f"[{', '.join(items)}]"


def _sequence(value: Any) -> Any:
    return value if isinstance(value, np.ndarray) and value.ndim > 0 else items_of(value)


def _is_whole(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_whole, value))
    return isinstance(kind := kind_of(value), Numeric) and kind.is_whole(value)


_WRONG_KEYS = Finding("wrong_keys", "The dict has the wrong keys.")
_NONE_UNDER_KEY = Finding("none_under_key", "A part of the result is None.")


class Dicts(Kind):
    """Dicts, which are compared key by key, in any order."""

    tag = "dict"
    noun = "a dict"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, dict) and not hasattr(cls, "tocoo")  # SciPy's dok_matrix is a dict.

    def copy(self, value: Any, other: Convert) -> Any:
        return {plain(key, other): plain(item, other) for key, item in value.items()}

    def parts(self, value: Any) -> Iterable[Any]:
        return value.items()

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return [[writer.pack(key), writer.pack(item)] for key, item in value.items()]

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        return dict(content)

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        if (got := super().conform(_as_dict(got), expected, remarks)).keys() != expected.keys():
            said = f"expected the keys {show(list(expected))}\ngot the keys {show(list(got))}"
            raise Mismatch(_WRONG_KEYS, said).at("key", [key for key in expected if key not in got])
        if empty := [
            key for key, item in expected.items() if got[key] is None and item is not None
        ]:
            raise Mismatch(_NONE_UNDER_KEY, f"under the key {show(empty[0])}").at("key", empty)
        return _for_each_key(expected, lambda key: conform(got[key], expected[key], remarks))

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        excesses = _for_each_key(expected, lambda key: compare(got[key], expected[key], tolerance))
        return max(excesses.values(), default=0.0)

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return (
            isinstance(first := _as_dict(first), dict)
            and first.keys() == second.keys()
            and all(alike(first[key], second[key], tolerance) for key in second)
        )

    def identical(self, first: Any, second: Any) -> bool:
        return identical(list(first.items()), list(second.items()))

    def show(self, value: Any) -> str:
        items = list(value.items())[:_MOST_SHOWN]
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in items) + "}"

    def digest(self, value: Any) -> bytes:
        return b"{" + b",".join(sorted(map(digest, value.items()))) + b"}"

    def literal(self, value: Any, imports: set[str]) -> str:
        items = (
            f"{literal(key, imports)}: {literal(item, imports)}" for key, item in value.items()
        )
        return "{" + ", ".join(items) + "}"


def _as_dict(value: Any) -> Any:
    if is_table(value) and value.ndim == 1 and value.index.is_unique:
        return copied(value.to_dict())
    return value


def _for_each_key(expected: dict[Any, Any], test: Callable[[Any], Any]) -> dict[Any, Any]:
    """Run a test on each key. Raises the first Mismatch, naming every key that has one."""
    results, faults = {}, {}
    for key in expected:
        try:
            results[key] = test(key)
        except Mismatch as wrong:
            faults[key] = wrong
    for key, first in faults.items():
        first.within(f"under the key {show(key)}")
        if len(faults) > 1:
            first.places, first.numbers = [], None
        raise first.at("key", list(faults))
    return results


LACKS_MEMBERS = Finding("lacks_members", "The set lacks some of its items.")
EXTRA_MEMBERS = Finding("extra_members", "The set holds items that do not belong.")
_OTHER_MEMBERS = Finding("other_members", "The set lacks some items, and holds wrong ones.")
_REPEATS = Finding("repeated_members", "It repeats items, and a set is wanted.")


class Sets(Kind):
    """Sets. A list or an array that repeats no item is as good as one."""

    tag = "set"
    noun = "a set"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, set | frozenset)

    def copy(self, value: Any, other: Convert) -> Any:
        made = frozenset if isinstance(value, frozenset) else set
        return made(plain(item, other) for item in value)

    def parts(self, value: Any) -> Iterable[Any]:
        return value

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return [isinstance(value, frozenset), *map(writer.pack, _sorted(value))]

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        return (frozenset if content[0] is True else set)(content[1:])

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        if isinstance(got, set | frozenset):
            return got
        try:
            members = set(items := items_of(got))  # type: ignore[arg-type]
        except TypeError:
            raise wrong_type(got, expected) from None
        if len(members) < len(items or ()):
            raise Mismatch(_REPEATS, f"got: {show(got)}")
        return members

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        lacking, extra = _sorted(expected - got), _sorted(got - expected)
        # Computed fractions are seldom exactly equal.
        if len(lacking) == len(extra) and all(
            alike(one, two, tolerance) for one, two in zip(extra, lacking, strict=True)
        ):
            return 0.0
        finding = _OTHER_MEMBERS if lacking and extra else EXTRA_MEMBERS if extra else LACKS_MEMBERS
        said = {"missing": lacking, "not expected": extra}
        raise Mismatch(finding, "\n".join(f"{k}: {show(v)}" for k, v in said.items() if v))

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return self.would_pass(first, second, tolerance)

    def identical(self, first: Any, second: Any) -> bool:
        return identical(_sorted(first), _sorted(second))

    def show(self, value: Any) -> str:
        return "{" + ", ".join(map(show, _sorted(value)[:_MOST_SHOWN])) + "}" if value else "set()"

    def digest(self, value: Any) -> bytes:
        return b"{" + b",".join(sorted(map(digest, value))) + b"}"

    def literal(self, value: Any, imports: set[str]) -> str:
        items = ", ".join(literal(item, imports) for item in _sorted(value))
        return (
            f"{{{items}}}" if items and type(value) is set else f"{type(value).__name__}([{items}])"
        )


def _sorted(members: Iterable[Any]) -> list[Any]:
    """A set's members in an order that is the same in every process, as its own is not."""
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=digest)


class Slices(Kind):
    """Slices, which a check needs to take part of an object."""

    tag = "slice"
    noun = "a slice"

    def claims(self, cls: type) -> bool:
        return cls is slice

    def copy(self, value: Any, other: Convert) -> Any:
        return slice(*plain(self.parts(value), other))

    def parts(self, value: Any) -> Iterable[Any]:
        return value.start, value.stop, value.step

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return list(map(writer.pack, self.parts(value)))

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        return slice(*content)

    def identical(self, first: Any, second: Any) -> bool:
        return identical(self.parts(first), self.parts(second))

    def show(self, value: Any) -> str:
        return f"slice{show(self.parts(value))}"

    def digest(self, value: Any) -> bytes:
        return self.show(value).encode(errors="replace")

    def literal(self, value: Any, imports: set[str]) -> str:
        return f"slice{literal(self.parts(value), imports)}"


class Text(Kind):
    """Strings, which must match exactly."""

    noun = "text"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, str)

    def copy(self, value: Any, other: Convert) -> str:
        return str.__str__(value)

    def literal(self, value: Any, imports: set[str]) -> str:
        return str.__repr__(value)


class Nothing(Kind):
    """None, and the marks that pandas has for a missing value."""

    noun = "None"

    def claims(self, cls: type) -> bool:
        return cls is type(None) or is_from(cls, "pandas", "NAType", "NaTType")

    def copy(self, value: Any, other: Convert) -> None:
        return None

    def literal(self, value: Any, imports: set[str]) -> str:
        return "None"
