"""Renders a Markdown cell, or an HTML output.

Rendered text holds no image, so it is whole on any page. An insert stands for each picture, and
for what cannot be shown. A page that has the files puts them in.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from typing import Any, NamedTuple

from .maths import to_mathml
from .sanitiser import HTML_TAGS, LINK, MATH_TAGS, sanitised

PLACE = re.compile(r'<span data-figure="([\w.]+)">\[([^<>]*)\]</span>')

MAX_CHARACTERS = 20_000
# A table's tags take several times the room of its text.
_MAX_HTML_CHARACTERS = 100_000

# Private characters hold the places of formulas and inserts while the text is parsed.
_SLOT, _INSERT = "\ue000", "\ue001"
_SLOTS = re.compile(rf"{_SLOT}(\d+){_SLOT}")
_INSERTS = re.compile(rf"{_INSERT}(\d*){_INSERT}?")
_CODE_OR_FORMULA = re.compile(
    r"""
      ^[ ]*(?P<fence>`{3,}(?!.*`)|~{3,}(?!~))(?s:.*?)(?:\n[ ]*(?P=fence)|\Z)
    | (?<!`)(?P<ticks>`{1,3})(?!`)(?:.|\n(?!\n))+?(?P=ticks)
    | \\\$
    | \$\$(?P<display>(?s:.{1,4000}?))\$\$
    | \\\\?\[(?P<bracketed>(?s:.{1,4000}?))\\\\?\]
    | (?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}(?s:.{1,4000}?)\\end\{(?P=name)\})
    | \\\\?\((?P<parenthesised>.{1,1000}?)\\\\?\)
    | \$(?P<inline>(?:[^$\\\n]|\\[\s\S]|\n(?![ ]*\n)){1,2000})(?!(?<=\s)\$\d)\$  # not "$5 or $6"
    """,
    re.VERBOSE | re.MULTILINE,
)
_DISPLAYED = ("display", "bracketed", "environment")
_TAG_OR_BRACKET = re.compile(
    r"""</?(\w+)(?:\s+(?:[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)|open|nowrap))*\s*/?>|<"""
)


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


def render_markdown(text: str, inserts: Sequence[Insert] = ()) -> str:
    """Sanitised HTML with MathML. Tags that are not ordinary ones stay visible, as text."""
    return _rendered(text, inserts, _html, MAX_CHARACTERS)


def render_html(html: str, inserts: Sequence[Insert] = ()) -> str:
    """Sanitised HTML. Tags that are not ordinary ones are dropped, and so are scripts."""
    return _rendered(html, inserts, str, _MAX_HTML_CHARACTERS)


def _rendered(
    text: str, inserts: Sequence[Insert], convert: Callable[[str], str], most: int
) -> str:
    pieces, done = [], 0
    for index, insert in enumerate(inserts):
        pieces += [_plain(text[done : insert.start]), f"{_INSERT}{index}{_INSERT}"]
        done = insert.end
    text = "".join([*pieces, _plain(text[done:])])
    places = {place[1]: place[0] for it in inserts for place in PLACE.finditer(it.html)}

    def filled(html: str) -> str:
        by_index = {f"{_INSERT}{index}{_INSERT}": it.html for index, it in enumerate(inserts)}
        return _INSERTS.sub(lambda slot: by_index.get(slot[0], ""), html)

    try:
        html = sanitised(filled(convert(text[:most])), places)
    except Exception:  # Whatever a parser makes of it, staff must still see the answer.
        html = f"<pre>{filled(escape(text[:most]))}</pre>"
    if len(text) > most:
        html += f"<p><em>Cut after {most:,} characters.</em></p>"
    # A picture may have stood after the cut, or inside a tag.
    shown = {place[1] for place in PLACE.finditer(html)}
    return html + "".join(f"<p>{place}</p>" for name, place in places.items() if name not in shown)


def _plain(text: str) -> str:
    # Half a surrogate pair can't be written to a file.
    return text.encode(errors="replace").decode().replace(_SLOT, "").replace(_INSERT, "")


def _html(text: str) -> str:
    # As in Jupyter, formulas are lifted out first, so that their _, * and | are not Markdown.
    formulas: list[re.Match[str]] = []

    def lift(match: re.Match[str]) -> str:
        if match.lastgroup in (None, "fence", "ticks") or _INSERT in match[0]:
            return match[0]
        formulas.append(match)
        return f"{_SLOT}{len(formulas) - 1}{_SLOT}"

    env = {"formulas": formulas, "closed": {"p", *re.findall(r"</(\w)>", text.lower())}}
    html = _parser().render(_CODE_OR_FORMULA.sub(lift, text), env)
    html = re.sub(r'<(t[hd]) style="text-align:', r'<\1 align="', html)
    return _SLOTS.sub(lambda slot: escape(_formula(slot, env)[0]), html)  # in indented code


def _formula(slot: re.Match[str], env: Any) -> Any:
    return env["formulas"][int(slot[1])]


def _with_formulas(html: str, env: Any) -> str:
    def formula(slot: re.Match[str]) -> str:
        match = _formula(slot, env)
        mathml = to_mathml(match[match.lastgroup], match.lastgroup in _DISPLAYED)
        return mathml or f"<code>{escape(match[0])}</code>"

    return _SLOTS.sub(formula, html)


def _render_text(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    return _with_formulas(escape(tokens[index].content), env)


def _render_tags(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    def tag(match: re.Match[str]) -> str:
        name = (match[1] or "").lower()
        # In `a<b>c`, nothing is bold.
        is_meant = len(name) > 1 or name in env["closed"]
        return (
            match[0] if is_meant and (name in HTML_TAGS or name in MATH_TAGS) else escape(match[0])
        )

    return _with_formulas(_TAG_OR_BRACKET.sub(tag, tokens[index].content), env)


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    parser: Any = MarkdownIt("js-default", {"html": True}).disable(["image", "reference"])
    parser.validateLink = LINK.match  # So `f[i](x)` is not a link that hides its x.
    parser.add_render_rule("text", _render_text)
    parser.add_render_rule("html_inline", _render_tags)
    parser.add_render_rule("html_block", _render_tags)
    return parser
