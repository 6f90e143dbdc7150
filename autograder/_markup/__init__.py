"""Renders Jupyter's Markdown, maths and HTML, so that it is safe to show and works offline."""

from .inserts import Insert, not_shown, picture, with_pictures
from .markdown import MAX_CHARACTERS, render_html, render_markdown
from .maths import MATH_CSS
