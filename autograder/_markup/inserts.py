"""What stands in rendered text for a picture, or for something that cannot be shown.

Rendered text holds no image, so it is whole on any page. One that has the files puts them in.
"""

import re
from collections.abc import Callable
from html import escape
from typing import NamedTuple

PLACE = re.compile(r'<span data-figure="([\w.]+)">\[([^<>]*)\]</span>')


class Insert(NamedTuple):
    """HTML that replaces a stretch of the text."""

    start: int
    end: int
    html: str


def picture(name: str, label: str = "") -> str:
    words = f"Picture: {label[:200]}" if label else "Picture"
    return f'<span data-figure="{name}">[{escape(words)}]</span>'


def not_shown(what: str) -> str:
    return f'<span data-unshown="">[Not shown: {escape(what)}.]</span>'


def with_pictures(html: str, image: Callable[[str, str], str]) -> str:
    """`image` gives a picture's HTML from its name and its label, which is escaped already."""
    return PLACE.sub(lambda place: image(place[1], place[2].replace('"', "&quot;")), html)
