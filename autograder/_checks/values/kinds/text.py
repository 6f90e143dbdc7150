"""Strings."""

from typing import Any

from ..table import Convert, Kind


class Text(Kind):
    noun = "text"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, str)

    def copy(self, value: Any, other: Convert) -> str:
        return str.__str__(value)

    def literal(self, value: Any, imports: set[str]) -> str:
        return str.__repr__(value)
