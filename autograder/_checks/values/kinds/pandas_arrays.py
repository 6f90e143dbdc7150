"""An index or an array of pandas', as from `.columns` or `.unique()`. It counts as its values."""

from typing import Any

from ..table import Convert, Kind, is_from, literal, plain


class PandasArrays(Kind):
    """Its copy is of another kind, so it is never sent or compared as itself."""

    def claims(self, cls: type) -> bool:
        return is_from(cls, "pandas", "Index", "ExtensionArray")

    def copy(self, value: Any, other: Convert) -> Any:
        return plain(value.to_numpy(), other)

    def literal(self, value: Any, imports: set[str]) -> str:
        return literal(self.copy(value, lambda item: item), imports)
