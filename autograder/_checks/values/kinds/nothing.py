"""None, and the marks that pandas has for a missing value."""

from typing import Any

from ..table import Convert, Kind, is_from


class Nothing(Kind):
    noun = "None"

    def claims(self, cls: type) -> bool:
        return cls is type(None) or is_from(cls, "pandas", "NAType", "NaTType")

    def copy(self, value: Any, other: Convert) -> None:
        return None

    def literal(self, value: Any, imports: set[str]) -> str:
        return "None"
