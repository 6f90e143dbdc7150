"""What a search box finds. `tables.js` matches in the same way, within a page."""

import unicodedata
from collections.abc import Iterable

from .._model.records import Student

# Unicode does not take these apart into a letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ð": "d",
        "ħ": "h",
        "\N{LATIN SMALL LETTER DOTLESS I}": "i",
        "æ": "ae",
        "œ": "oe",
        "þ": "th",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)


def matches(query: str, texts: Iterable[str]) -> bool:
    """Whether each word of the query is in one of the texts, whatever its accents and case.

    >>> matches("zoe SYN", ["Synthetic Zoë", "4217"])
    True
    """
    words = _folded(query).split()
    if not words:
        return True
    whole = _folded(" ".join(texts))
    return all(word in whole for word in words)


def names_of(student: Student) -> list[str]:
    """All that a student can be looked up by. Leave it out of a search while names are hidden."""
    return [student["id"], student["name"], *student["aliases"].values()]


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    for accent in filter(unicodedata.combining, set(letters)):
        letters = letters.replace(accent, "")
    return letters.translate(_PLAIN_LETTERS)
