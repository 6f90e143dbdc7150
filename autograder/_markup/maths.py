"""LaTeX as MathML.

latex2mathml writes MathML 3 and leaves spacing to the browser; browsers know MathML Core.
"""

import re
import unicodedata
from functools import lru_cache
from html import unescape
from xml.etree.ElementTree import Element, tostring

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
ARITY = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2)
ARITY |= {"msubsup": 3, "munderover": 3}
_SCRIPTS = ARITY.keys() - {"mfrac", "mroot"}
CELL_STYLES = {
    "left": "text-align:left;text-align:-webkit-left;padding:.2em 1em .2em 0",
    "right": "text-align:right;text-align:-webkit-right;padding:.2em 0",
}
BOX_STYLE = "border:1px solid;padding:.2em"
_ORDINARY = {"\N{DOWN TACK}", "\N{NABLA}", "\N{PARTIAL DIFFERENTIAL}", "\N{INFINITY}"}
_BARS = {"|", "\N{DOUBLE VERTICAL LINE}"}
_UNSPACED = {"/", ".", "\N{HORIZONTAL ELLIPSIS}", *_BARS}
_TAKE_LIMITS = {"min", "max", "argmin", "argmax", "lim", "sup", "inf", "∑", "∏"}
_CLOSING = {")", "]", "}", "!", *_BARS}


@lru_cache(maxsize=2048)
def to_mathml(latex: str, display: bool) -> str | None:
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
    if is_unknown or depth > _MAX_DEPTH or len(element) != ARITY.get(element.tag, len(element)):
        raise ValueError(text)
    for index, child in enumerate(element):
        _mend(child, depth + 1, in_script or (element.tag in _SCRIPTS and index > 0))
    if element.tag not in ARITY:
        _space(element)
    if element.tag == "mtext":
        text = re.sub(r"\\([_%&#$])", r"\1", text)
    if (variant := element.get("mathvariant", "normal")) != "normal":
        text = "".join(_styled(character, variant) for character in text)
    element.text = text
    if element.tag == "mtd" and (style := CELL_STYLES.get(element.get("columnalign", ""))):
        element.set("style", style)
    elif element.tag == "menclose" and element.get("notation") == "box":
        element.tag, element.attrib = "mrow", {"style": BOX_STYLE}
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
