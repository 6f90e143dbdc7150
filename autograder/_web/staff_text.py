"""Renders what staff type for students: comments, reasons and rubric items.

Staff often type code with no backticks, and Markdown would take `x**2 + y**2` for bold text. So
the characters that code and Markdown share stand for themselves, except where they are clearly
Markdown.
"""

import re
from html import escape

from .._markup import CODE_OR_FORMULA, Insert, render_markdown

_BEFORE_EMPHASIS = r"(?<![\w)\]*])"
_AFTER_EMPHASIS = r"""(?=[.,;:!?)\]"']*(?:\s|$)|\N{EM DASH}|-[^\W\d]{2})"""
_BOLD = re.compile(
    rf"{_BEFORE_EMPHASIS}(\*\*\*?)(?![\s*])(?:(?!\s\*\*\w).){{1,500}}?(?<![\s*])(\1){_AFTER_EMPHASIS}"
)
_MARKDOWN = re.compile(
    rf"""
      {_BEFORE_EMPHASIS}\*\w(?:[\w' -]{{0,200}}\w)?[.!?]?\*{_AFTER_EMPHASIS}  # words in italics
    | ^[ ]*(?:\*|>(?![ ]+[-\d]))(?=[ ])                 # a bullet, or a quotation but not "> 0"
    | \]\((?:https?://|mailto:)[^\s)]*\)                # a link's address
    | <https?://[^\s<>]*>
    | \\[*_`]                                           # an escape
    """,
    re.VERBOSE | re.MULTILINE,
)
_SHARED = re.compile(r"[*_<>&~\\#+]+")


def render_staff_text(text: str) -> str:
    """Sanitised HTML, with bold, italics, backticks, maths, lists and links, but no tags.

    >>> render_staff_text("**Square** it: x**2 + y**2")
    '<p><strong>Square</strong> it: x**2 + y**2</p>\\n'
    """
    # Each step blots out what the renderer is to read, and keeps all positions.
    rest = _MARKDOWN.sub(_blot, CODE_OR_FORMULA.sub(_blot, text))
    rest = _BOLD.sub(_blot_stars, rest)
    literal = [Insert(*found.span(), escape(found[0])) for found in _SHARED.finditer(rest)]
    return render_markdown(text, literal)


def _blot(match: re.Match[str]) -> str:
    return "x" * len(match[0])


def _blot_stars(bold: re.Match[str]) -> str:
    """What stands between the stars may hold code too."""
    count = len(bold[1])
    return "x" * count + bold[0][count:-count] + "x" * count
