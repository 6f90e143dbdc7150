"""Dicts. They are compared key by key, in any order."""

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
    digest,
    identical,
    literal,
    plain,
    show,
)
from ..tolerance import Tolerance

_WRONG_KEYS = Finding("wrong_keys", "The dict has the wrong keys.")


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
        if super().conform(got, expected, remarks).keys() != expected.keys():
            raise Mismatch(_WRONG_KEYS, f"expected: {show(list(expected))}")
        return {key: conform(got[key], item, remarks) for key, item in expected.items()}

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        return max((compare(got[key], expected[key], tolerance) for key in got), default=0.0)

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return (
            isinstance(first, dict)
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
