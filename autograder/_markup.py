"""Renders Jupyter's Markdown, maths included, as HTML that is safe to show and works offline."""

import re
import unicodedata
from functools import cache, lru_cache
from html import escape, unescape
from typing import Any
from xml.etree.ElementTree import Element, tostring

MAX_CHARACTERS = 20_000

MATH_CSS = """
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "Noto Sans Math",
  "DejaVu Math TeX Gyre", math; }
math[display="block"] { margin: .6em 0; padding: .25em 0; overflow: auto hidden; }
"""
"""For a page that shows the result: brackets stretch only in a maths font."""


def render_markdown(text: str) -> str:
    """Sanitised HTML with MathML. HTML in the text stays visible, but for a few plain tags."""
    # Half a surrogate pair can't be written to a file, and _SLOT marks where formulas go.
    shown = text[:MAX_CHARACTERS].encode(errors="replace").decode().replace(_SLOT, "")
    try:
        html = _sanitised(_html(shown))
    except Exception:  # Whatever a parser makes of it, staff must still see the answer.
        html = f"<pre>{escape(shown)}</pre>"
    if len(text) > MAX_CHARACTERS:
        html += f"<p><em>Cut after {MAX_CHARACTERS:,} characters.</em></p>"
    return html


# Markdown

_SLOT = "\ue000"
_SLOTS = re.compile(rf"{_SLOT}(\d+){_SLOT}")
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
_PLAIN_TAG = re.compile(r"&lt;/?(b|i|u|em|strong|sub|sup|br) ?/?&gt;")
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)


def _html(text: str) -> str:
    # As in Jupyter, formulas are lifted out first, so that their _, * and | are not Markdown.
    formulas: list[re.Match[str]] = []

    def lift(match: re.Match[str]) -> str:
        if match.lastgroup in (None, "fence", "ticks"):
            return match[0]
        formulas.append(match)
        return f"{_SLOT}{len(formulas) - 1}{_SLOT}"

    env = {"formulas": formulas, "closed": {"br", *re.findall(r"</(\w+)>", text)}}
    html = _parser().render(_CODE_OR_FORMULA.sub(lift, text), env)
    html = re.sub(r'<(t[hd]) style="text-align:', r'<\1 align="', html)
    return _SLOTS.sub(lambda slot: escape(formulas[int(slot[1])][0]), html)  # in indented code


def _render_text(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    def tag(match: re.Match[str]) -> str:
        return unescape(match[0]) if match[1] in env["closed"] else match[0]

    def formula(slot: re.Match[str]) -> str:
        match = env["formulas"][int(slot[1])]
        mathml = _mathml(match[match.lastgroup], match.lastgroup in _DISPLAYED)
        return mathml or f"<code>{escape(match[0])}</code>"

    return _SLOTS.sub(formula, _PLAIN_TAG.sub(tag, escape(tokens[index].content)))


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    parser: Any = MarkdownIt("js-default").disable(["image", "reference"])
    parser.validateLink = _LINK.match  # So `f[i](x)` is not a link that hides its x.
    parser.add_render_rule("text", _render_text)
    return parser


# Maths. latex2mathml writes MathML 3 and leaves spacing to the browser; browsers know MathML Core.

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
def _mathml(latex: str, display: bool) -> str | None:
    """None for LaTeX that can't be shown faithfully."""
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


# Sanitising

_TAGS = {
    *("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "code", "a"),
    *("b", "i", "u", "s", "em", "strong", "sub", "sup", "ul", "ol", "li"),
    *("table", "thead", "tbody", "tr", "th", "td"),
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "msqrt", "mstyle", "mphantom"),
    *("mtable", "mtr", "mtd", *_ARITY),
}
_ATTRIBUTES = {
    "*": set(),
    "a": {"href"},
    "ol": {"start"},
    "th": {"align"},
    "td": {"align"},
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


def _sanitised(html: str) -> str:
    import nh3

    def bounded(_tag: str, attribute: str, value: str) -> str | None:
        is_length = attribute in ("width", "linethickness", "minsize", "maxsize")
        return None if is_length and not _SMALL_LENGTH.fullmatch(value) else value

    return nh3.clean(
        html,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=bounded,
        tag_attribute_values=_STYLES,
        url_schemes={"http", "https", "mailto"},
    )
