"""Renders Jupyter's Markdown, maths and HTML, so that it is safe to show and works offline.

Rendered text holds no image, so it is whole on any page. An insert stands for each picture, and
for what cannot be shown. A page that has the files puts them in.
"""

import base64
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache, partial
from html import escape, unescape
from itertools import groupby
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, tostring

_PLACE = re.compile(r'<span data-figure="([\w.]+)">\[([^<>]*)\]</span>')

MAX_CHARACTERS = 20_000
# A table's tags take several times the room of its text.
_MAX_HTML_CHARACTERS = 100_000

# Private characters hold the places of formulas and inserts while the text is parsed.
_SLOT, _INSERT = "\ue000", "\ue001"
_SLOTS = re.compile(rf"{_SLOT}(\d+){_SLOT}")
_INSERTS = re.compile(rf"{_INSERT}(\d*){_INSERT}?")
CODE_OR_FORMULA = re.compile(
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


def embedded_picture(name: str, data: bytes, label: str) -> str:
    """An image that needs no file beside the page. `label` is escaped already."""
    suffix = name.rpartition(".")[2]
    kind = {"jpg": "jpeg", "svg": "svg+xml", "ico": "x-icon"}.get(suffix, suffix)
    return f'<img src="data:image/{kind};base64,{base64.b64encode(data).decode()}" alt="{label}">'


def with_pictures(html: str, image: Callable[[str, str], str]) -> str:
    """`image` gives a picture's HTML from its name and its label, which is escaped already."""
    return _PLACE.sub(lambda place: image(place[1], place[2].replace('"', "&quot;")), html)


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
    places = {place[1]: place[0] for it in inserts for place in _PLACE.finditer(it.html)}

    def filled(html: str) -> str:
        by_index = {f"{_INSERT}{index}{_INSERT}": it.html for index, it in enumerate(inserts)}
        return _INSERTS.sub(lambda slot: by_index.get(slot[0], ""), html)

    try:
        html = _sanitised(filled(convert(text[:most])), places)
    except Exception:  # Whatever a parser makes of it, staff must still see the answer.
        html = f"<pre>{filled(escape(text[:most]))}</pre>"
    if len(text) > most:
        html += f"<p><em>Cut after {most:,} characters.</em></p>"
    # A picture may have stood after the cut, or inside a tag.
    shown = {place[1] for place in _PLACE.finditer(html)}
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
    html = _parser().render(CODE_OR_FORMULA.sub(lift, text), env)
    html = re.sub(r'<(t[hd]) style="text-align:', r'<\1 align="', html)
    return _SLOTS.sub(lambda slot: escape(_formula(slot, env)[0]), html)  # in indented code


def _formula(slot: re.Match[str], env: Any) -> Any:
    return env["formulas"][int(slot[1])]


def _with_formulas(html: str, env: Any) -> str:
    def formula(slot: re.Match[str]) -> str:
        match = _formula(slot, env)
        mathml = _to_mathml(match[match.lastgroup], match.lastgroup in _DISPLAYED)
        return mathml or f"<code>{escape(match[0])}</code>"

    return _SLOTS.sub(formula, html)


def _render_text(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    return _with_formulas(escape(tokens[index].content), env)


def _render_tags(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    def tag(match: re.Match[str]) -> str:
        name = (match[1] or "").lower()
        # In `a<b>c`, nothing is bold.
        is_meant = len(name) > 1 or name in env["closed"]
        return match[0] if is_meant and name in _TAGS else escape(match[0])

    return _with_formulas(_TAG_OR_BRACKET.sub(tag, tokens[index].content), env)


def _whole_table(state: Any, start: int, end: int, silent: bool) -> bool:
    """Markdown drops the cells that have no heading. Here a row's last cell takes them in."""
    from markdown_it.rules_block.table import escapedSplit, getLine, table

    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    contents = (token for token in state.tokens[first:] if token.type == "inline")
    for line, row in groupby(contents, key=lambda token: token.map[0]):
        *others, last = row
        rest = escapedSplit(getLine(state, line).strip().removeprefix("|"))[len(others) :]
        if "".join(rest[1:]).strip():
            last.content = "|".join(rest if rest[-1] else rest[:-1]).strip()
    return True


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    parser: Any = MarkdownIt("js-default", {"html": True}).disable(["image", "reference"])
    parser.validateLink = _LINK.match  # So `f[i](x)` is not a link that hides its x.
    parser.block.ruler.at("table", _whole_table, {"alt": ["paragraph"]})  # It may end a paragraph.
    parser.add_render_rule("text", _render_text)
    parser.add_render_rule("html_inline", _render_tags)
    parser.add_render_rule("html_block", _render_tags)
    return parser


MATH_CSS = """
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "Noto Sans Math",
  "DejaVu Math TeX Gyre", math; }
math[display="block"] { margin: .6em 0; padding: .25em 0; overflow: auto hidden; }
"""
"""For a page that shows the result: brackets stretch only in a maths font."""

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\(begin|end)\{(equation|displaymath)\*?\}|\\label\{[^}]*\}|\\no(number|tag)\b", ""),
        (r"\\(begin|end)\{(align|aligned|flalign|eqnarray)\*?\}", r"\\\1{align*}"),
        (r"\\(begin|end)\{(gather|gathered|multline)\*?\}", r"\\\1{matrix}"),
        (r"\\(begin|end)\{dcases\}", r"\\\1{cases}"),
        (r"\\begin\{[pbBvV]matrix\}", r"{\g<0>"),  # Brackets stretch to all that their group holds.
        (r"\\end\{[pbBvV]matrix\}", r"\g<0>}"),
        (r"\\\\\[[\d.]+[a-z]{2}\]", r"\\\\"),
        (r"\\arg\s*\\(min|max)(?![a-z])", r"\\operatorname*{arg\1}"),
        (r"\\tag\b", r"\\qquad\\tag"),
        (r"\\bm(?![a-z])", r"\\boldsymbol"),
    ]
]
# A line of these can expand to gigabytes.
_EXPANDING = re.compile(r"\\(def|newcommand|newenvironment|sideset)(?![a-zA-Z])")
_MAX_DEPTH = 60
_ARITY = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2)
_ARITY |= {"msubsup": 3, "munderover": 3}
_SCRIPTS = _ARITY.keys() - {"mfrac", "mroot"}
_CELL_STYLES = {
    "left": "text-align:left;text-align:-webkit-left;padding:.2em 1em .2em 0",
    "right": "text-align:right;text-align:-webkit-right;padding:.2em 0",
}
_BOX_STYLE = "border:1px solid;padding:.2em"
_ORDINARY = {"\N{DOWN TACK}", "\N{NABLA}", "\N{PARTIAL DIFFERENTIAL}", "\N{INFINITY}"}
_BARS = {"|", "\N{DOUBLE VERTICAL LINE}"}
_UNSPACED = {"/", ".", "\N{HORIZONTAL ELLIPSIS}", *_BARS}
_TAKE_LIMITS = {"min", "max", "argmin", "argmax", "lim", "sup", "inf", "∑", "∏"}
_CLOSING = {")", "]", "}", "!", *_BARS}


@lru_cache(maxsize=2048)
def _to_mathml(latex: str, display: bool) -> str | None:
    """Convert LaTeX to MathML, or return None if it can't be shown faithfully.

    latex2mathml writes MathML 3 and leaves spacing to the browser; browsers know MathML Core.
    """
    from latex2mathml.converter import convert_to_element

    for pattern, replacement in _REWRITES:
        latex = pattern.sub(replacement, latex)
    if _EXPANDING.search(latex):
        return None
    if "\\\\" in latex and "\\begin" not in latex and "\\substack" not in latex:
        latex = rf"\begin{{matrix}}{latex}\end{{matrix}}"
    try:
        math = convert_to_element(latex, display="block" if display else "inline")
        _mend(math)
        return tostring(math, encoding="unicode", short_empty_elements=False)
    except Exception:  # Its errors share no base class.
        return None


def _mend(element: Element, depth: int = 0, in_script: bool = False) -> None:
    text = unescape(element.text or "")
    is_unknown = element.tag == "mi" and (text == "&" or (text[:1] == "\\" and len(text) > 1))
    if is_unknown or depth > _MAX_DEPTH or len(element) != _ARITY.get(element.tag, len(element)):
        raise ValueError(text)
    for index, child in enumerate(element):
        _mend(child, depth + 1, in_script or (element.tag in _SCRIPTS and index > 0))
    if element.tag not in _ARITY:
        _space(element)
    if element.tag == "mtext":
        text = re.sub(r"\\([_%&#$])", r"\1", text)
    if (variant := element.get("mathvariant", "normal")) != "normal":
        text = "".join(_styled(character, variant) for character in text)
    element.text = text
    if element.tag == "mtd" and (style := _CELL_STYLES.get(element.get("columnalign", ""))):
        element.set("style", style)
    elif element.tag == "menclose" and element.get("notation") == "box":
        element.tag, element.attrib = "mrow", {"style": _BOX_STYLE}
    elif text in _ORDINARY:
        element.tag, element.attrib = "mi", {"mathvariant": "normal"}
    elif element.tag == "mi" and text in (":", ";"):
        element.tag = "mo"
    elif element.tag == "mo" and text == "^":
        element.text = "\N{MODIFIER LETTER CIRCUMFLEX ACCENT}"
    elif element.tag == "mo" and (in_script or text in _UNSPACED or _is_word(element)):
        element.attrib |= {"lspace": "0", "rspace": "0"}
        if text in _BARS:
            element.set("stretchy", element.get("stretchy", "false"))
    elif element.tag == "msub" and element[0].text in _TAKE_LIMITS:
        element.tag = "munder"
        element[0].set("movablelimits", "true")
    elif element.tag == "msup" and element[1].text == "\N{PRIME}":
        element.tag = "mrow"  # The font has raised it already.


def _styled(character: str, variant: str) -> str:
    name = re.sub(r"LATIN |GREEK |LETTER |LUNATE ", "", unicodedata.name(character, ""))
    try:
        return unicodedata.lookup(f"MATHEMATICAL {variant.replace('d-i', 'd i').upper()} {name}")
    except KeyError:
        return character


def _space(row: Element) -> None:
    """TeX's spacing: thin beside a name such as log, and none after a sign."""
    spaced: list[Element] = []
    for before, element in zip([None, *row], row, strict=False):
        if before is not None:
            left, right = _base(before), _base(element)
            after_operator = left.tag == "mo" and left.text not in _CLOSING and not _is_word(left)
            if after_operator and element.text in ("+", "\N{MINUS SIGN}"):
                element.set("form", "prefix")
            elif (_is_word(right) and not after_operator) or (_is_word(left) and right.tag != "mo"):
                spaced.append(Element("mspace", width="0.167em"))
        spaced.append(element)
    row[:] = spaced


def _base(element: Element) -> Element:
    return _base(element[0]) if element.tag in _SCRIPTS else element


def _is_word(element: Element) -> bool:
    text = element.text or ""
    return element.tag in ("mi", "mo") and len(text) > 1 and text[0].isalpha()


_HTML_TAGS = {
    *("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "code", "a"),
    *("b", "i", "u", "s", "em", "strong", "sub", "sup", "ul", "ol", "li", "dl", "dt", "dd"),
    *("table", "caption", "colgroup", "col", "thead", "tbody", "tfoot", "tr", "th", "td"),
    *("div", "span", "center", "font", "section", "figure", "figcaption", "details", "summary"),
    *("big", "small", "mark", "del", "ins", "strike", "tt", "kbd", "samp", "var", "q", "cite"),
    "abbr",
}
_MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "msqrt", "mstyle", "mphantom"),
    *("mtable", "mtr", "mtd", *_ARITY),
}
_TAGS = _HTML_TAGS | _MATH_TAGS
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_ATTRIBUTES = {
    "*": set(),
    "a": {"href"},
    "span": {"data-figure", "data-unshown"},
    "ol": {"start"},
    "th": {"align", "colspan", "rowspan"},
    "td": {"align", "colspan", "rowspan"},
    "math": {"display"},
    "mi": {"mathvariant"},
    "mo": {"stretchy", "form", "lspace", "rspace", "minsize", "maxsize", "movablelimits"},
    "mspace": {"width"},
    "mfrac": {"linethickness"},
    "mover": {"accent"},
    "mstyle": {"displaystyle", "scriptlevel"},
    "mtable": {"displaystyle"},
}
_STYLES = {"mtd": {"style": set(_CELL_STYLES.values())}, "mrow": {"style": {_BOX_STYLE}}}
_SMALL_LENGTH = re.compile(r"\d?(\.\d+)?(em|ex|pt|px)?")


def _sanitised(html: str, figures: Collection[str]) -> str:
    """Leaves only HTML that runs nothing, loads nothing and cannot restyle the page.

    `figures` are the only names that a picture's place may have.
    """
    import nh3

    def checked(_tag: str, attribute: str, value: str) -> str | None:
        if attribute in ("width", "linethickness", "minsize", "maxsize"):
            return value if _SMALL_LENGTH.fullmatch(value) else None
        if attribute == "href":
            return value if _LINK.match(value) else None
        return value if attribute != "data-figure" or value in figures else None

    clean = partial(
        nh3.clean,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=checked,
        tag_attribute_values=_STYLES,
        set_tag_attribute_values={"details": {"open": ""}},
        url_schemes={"http", "https", "mailto"},
    )
    html = clean(html)
    # With some tags gone the rest can nest differently, and an end tag could close one of ours.
    return clean(html) if re.search("</(div|section|details)>", html) else html
