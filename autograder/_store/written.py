"""The stored record of an answer that staff mark."""

from typing import TypedDict


class _Always(TypedDict):
    text: str
    """Empty where nothing was written, or the answer was not found."""
    html: str
    """The answer, rendered and sanitised. It holds no image, but names each picture's place."""
    figures: list[str]
    """File names in the folder's `figures/`."""
    digest: str
    """Changes when the text or a figure does."""


class WrittenAnswer(_Always, total=False):
    unclaimed: str
    """The student's text and figures that no question claims, in the same form as `html`."""
