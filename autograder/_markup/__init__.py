"""Renders Jupyter's Markdown, maths and HTML, so that it is safe to show and works offline."""

from .markdown import (
    MAX_CHARACTERS,
    Insert,
    not_shown,
    picture,
    render_html,
    render_markdown,
    with_pictures,
)
from .maths import MATH_CSS
