"""Series, DataFrames and the like. They count as their values, without the labels."""

from typing import Any

from ..table import Convert, Kind, NoLiteral, plain


class PandasObjects(Kind):
    """Its copy is of another kind, so it is never sent or compared as itself."""

    def claims(self, cls: type) -> bool:
        # By name, so that a course without pandas never imports it.
        return str(cls.__module__).startswith("pandas") and hasattr(cls, "to_numpy")

    def copy(self, value: Any, other: Convert) -> Any:
        return plain(value.to_numpy(), other)

    def literal(self, value: Any, imports: set[str]) -> str:
        raise NoLiteral(type(value).__name__)
