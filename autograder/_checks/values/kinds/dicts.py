"""Dicts. They are compared key by key, in any order. A Series is as good as one."""

from collections.abc import Callable, Iterable
from typing import Any

from ...findings import Finding, Mismatch
from ..table import (
    Convert,
    Kind,
    Remarks,
    Writer,
    alike,
    compare,
    conform,
    copied,
    digest,
    identical,
    is_table,
    literal,
    plain,
    show,
)
from ..tolerance import Tolerance

_WRONG_KEYS = Finding("wrong_keys", "The dict has the wrong keys.")
_NONE_UNDER_KEY = Finding("none_under_key", "A part of the result is None.")


class Dicts(Kind):
    tag = "dict"
    noun = "a dict"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, dict)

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
        items = list(value.items())[:30]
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
    """Raises the first Mismatch, with the name of every key that has one."""
    results, faults = {}, {}
    for key in expected:
        try:
            results[key] = test(key)
        except Mismatch as wrong:
            faults[key] = wrong
    for key, first in faults.items():
        first.detail = f"under the key {show(key)}\n{first.detail}".strip()
        if len(faults) > 1:
            first.places, first.numbers = [], None
        raise first.at("key", list(faults))
    return results
