"""Leaves only HTML that runs nothing, loads nothing and cannot restyle the page."""

import re
from collections.abc import Collection
from functools import partial

from .maths import ARITY, BOX_STYLE, CELL_STYLES

HTML_TAGS = {
    *("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "code", "a"),
    *("b", "i", "u", "s", "em", "strong", "sub", "sup", "ul", "ol", "li", "dl", "dt", "dd"),
    *("table", "caption", "colgroup", "col", "thead", "tbody", "tfoot", "tr", "th", "td"),
    *("div", "span", "center", "font", "section", "figure", "figcaption", "details", "summary"),
    *("big", "small", "mark", "del", "ins", "strike", "tt", "kbd", "samp", "var", "q", "cite"),
    "abbr",
}
MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "msqrt", "mstyle", "mphantom"),
    *("mtable", "mtr", "mtd", *ARITY),
}
LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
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
_STYLES = {"mtd": {"style": set(CELL_STYLES.values())}, "mrow": {"style": {BOX_STYLE}}}
_SMALL_LENGTH = re.compile(r"\d?(\.\d+)?(em|ex|pt|px)?")


def sanitised(html: str, figures: Collection[str]) -> str:
    """`figures` are the only names that a picture's place may have."""
    import nh3

    def checked(_tag: str, attribute: str, value: str) -> str | None:
        if attribute in ("width", "linethickness", "minsize", "maxsize"):
            return value if _SMALL_LENGTH.fullmatch(value) else None
        if attribute == "href":
            return value if LINK.match(value) else None
        return value if attribute != "data-figure" or value in figures else None

    clean = partial(
        nh3.clean,
        tags=HTML_TAGS | MATH_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=checked,
        tag_attribute_values=_STYLES,
        set_tag_attribute_values={"details": {"open": ""}},
        url_schemes={"http", "https", "mailto"},
    )
    html = clean(html)
    # With some tags gone the rest can nest differently, and an end tag could close one of ours.
    return clean(html) if re.search("</(div|section|details)>", html) else html
