"""Knows the cells that a release adds, whichever release a notebook came from."""

import re
from collections.abc import Iterable

from ..cells import Cell

_PROSE = re.compile(
    r"\s*(?:(?P<points>\| Question \| Points \|)|(?P<ending>## Hand in[ \t]*$))", re.M
)
_CALL = re.compile(r"(?:await )?(hand_in)\(grader\b.*\)|grader\.(check\(.*\))")

# Notebooks from version 1's releases hold these sentences.
EARLIER_ENDING = """\
## Hand in

Save the notebook, then run the cell below. It warns of anything that would cost you points, and
makes the zip to hand in. On Colab, hand in the notebook itself:
*File > Download > Download .ipynb*."""
_EARLIER_WORDING = f"""{EARLIER_ENDING}
An answer that uses any of these modules gets no points.
Set-up: run this cell first. On Colab it asks for the zip that this notebook came in.
Public checks only. Hidden ones decide the points."""
_WORD = re.compile(r"`[^`\n]*`|[\w-]+[ =]{1,2}\d[\d.]*|([a-z]{4,})")


def role_of(cell: Cell) -> str:
    """A name that every release's version of this cell shares. It is empty for other cells."""
    if not cell.is_code:
        opening = _PROSE.match(cell.source)
        return (opening and opening.lastgroup) or ""
    if "grader" not in cell.source:
        return ""
    if "hwcheck" in cell.source and "otter.Notebook(" in cell.source:
        return "set-up"
    code = [line for line in map(str.strip, cell.source.split("\n")) if line[:1] not in ("", "#")]
    call = _CALL.fullmatch(code[0]) if len(code) == 1 else None
    return (call[1] or call[2]) if call else ""


def release_words(handout: Iterable[Cell]) -> set[str]:
    """The words of the prose that releases add."""
    prose = (cell.source for cell in handout if role_of(cell) and not cell.is_code)
    return set(_words("\n".join([_EARLIER_WORDING, *prose])))


def typed_into(cell: Cell, known: set[str]) -> str:
    """The paragraphs that a student added to a release's prose."""
    # A heading's first paragraph is the release's, in whatever words.
    paragraphs = re.split(r"\n\s*\n", cell.source.strip())[1 + (role_of(cell) == "ending") :]
    return "\n\n".join(each for each in paragraphs if not is_worded_from(each, known))


def is_worded_from(text: str, known: set[str]) -> bool:
    words = _words(text)
    return 2 * sum(word in known for word in words) > len(words)


def _words(text: str) -> list[str]:
    """Less the names and versions, which differ between releases."""
    return [word for word in _WORD.findall(text[:20_000].lower()) if word]
