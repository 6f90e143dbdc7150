"""The stored record of an answer that staff mark."""

from typing import TypedDict


class WrittenAnswer(TypedDict):
    text: str
    """Empty where nothing was written, or the answer was not found."""
    html: str
    """The text, rendered and sanitised. It holds no image."""
    figures: list[str]
    """File names in the folder's `figures/`."""
    digest: str
    """Changes when the text or a figure does."""
