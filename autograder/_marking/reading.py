"""Lays a student's stored HTML out for a marker, without changing what is stored.

Figures come first, long outputs fold, and code is coloured and numbered. The HTML was sanitised
when it was stored, and each step here swaps whole elements for whole elements.
"""

import re
from html import unescape

from .._model.results import WrittenAnswer
from .._report.html import source_html

_MOST_LINES, _MOST_CHARACTERS, _LAST_LINES = 12, 1500, 3
_MOST_ROWS = 25
_MOST_COLOURED = 50_000
"""Characters of code in one piece of HTML. Colouring more would keep the page waiting."""

# Any other tag is matched whole too, so that text in a link's address is never taken for a tag.
_PART = re.compile(
    r"""
      <pre><code>(?P<code>[^<]*)</code></pre>
    | (?P<start><pre[ ]class="output[^"]*">)(?P<output>[^<]*)</pre>
    | <(?:[^>"]|"[^"]*")*>
    | [^<]+ | <
    """,
    re.VERBOSE,
)
_FIGURE = re.compile(r'<p>\s*(<span data-figure="[\w.]+">[^<>]*</span>)\s*</p>\s*')


def laid_out(answer: WrittenAnswer | None) -> WrittenAnswer | None:
    """A copy of a written answer, for `answer.html` to show."""
    if answer is None:
        return None
    shown = answer.copy()
    shown["html"] = _figures_first(readable(answer["html"]))
    if "unclaimed" in answer:
        shown["unclaimed"] = readable(answer["unclaimed"])
    return shown


def readable(html: str) -> str:
    """The HTML with its code coloured, and its long outputs and tables folded."""
    pieces: list[str] = []
    tables: list[int] = []
    room = _MOST_COLOURED
    for part in _PART.finditer(html):
        if part["code"] is not None and len(part["code"]) <= room:
            room -= len(part["code"])
            code = source_html(unescape(part["code"]).rstrip("\n"))
            pieces.append(f'<div class="numbered">{code}</div>')
        elif part["output"] is not None:
            pieces.append(_output(part["start"], part["output"]))
        else:
            pieces.append(part[0])
        if part[0] == "<table>":
            tables.append(len(pieces) - 1)
        elif part[0] == "</table>" and tables:
            start = tables.pop()
            if (rows := pieces[start:].count("<tr>")) > _MOST_ROWS:
                pieces[start:] = [_folded(f"A table of {rows:,} rows", "".join(pieces[start:]))]
    return "".join(pieces)


def _output(start: str, text: str) -> str:
    """Fold a long output. Its end stays in view, since a result often follows a log."""
    lines = text.split("\n")
    if len(lines) <= _MOST_LINES and len(text) <= _MOST_CHARACTERS:
        return f"{start}{text}</pre>"
    earlier, last = "\n".join(lines[:-_LAST_LINES]), "\n".join(lines[-_LAST_LINES:])
    if len(lines) <= _MOST_LINES or len(last) > _MOST_CHARACTERS:
        return _folded(f"An output of {len(unescape(text)):,} characters", f"{start}{text}</pre>")
    summary = f"The first {len(lines) - _LAST_LINES:,} lines of this output"
    return _folded(summary, f"{start}{earlier}</pre>") + f"{start}{last}</pre>"


def _folded(summary: str, html: str) -> str:
    return f'<details class="folded"><summary>{summary}</summary>{html}</details>'


def _figures_first(html: str) -> str:
    """Move an answer's figures to its top, leaving their numbers behind.

    Each leaves its number behind. A picture within a line of text stays there.
    """
    figures: list[str] = []
    is_in_place = True

    def lift(found: re.Match[str]) -> str:
        nonlocal is_in_place
        is_in_place = is_in_place and not _FIGURE.sub("", html[: found.start()]).strip()
        number = len(figures) + 1
        caption = "" if is_in_place else f"<figcaption>Figure {number}</figcaption>"
        figures.append(f"<figure>{found[1]}{caption}</figure>")
        return "" if is_in_place else f'<p class="muted small">[Figure {number}, shown above]</p>'

    rest = _FIGURE.sub(lift, html)
    return f'<div class="figures">{"".join(figures)}</div>{rest}' if figures else html
