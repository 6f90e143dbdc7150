"""Slices, which a check needs to take part of an object, and a layer may keep in its cache."""

from collections.abc import Callable, Iterable
from typing import Any

from ..table import Convert, Kind, Writer, identical, literal, plain, show


class Slices(Kind):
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
