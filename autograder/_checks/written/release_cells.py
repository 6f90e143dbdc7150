"""Knows the cells that a release adds, whichever release a notebook came from."""

import re

from ..cells import Cell

_PROSE = re.compile(
    r"\s*(?:(?P<points>\| Question \| Points \|)|(?P<ending>## Hand in[ \t]*$))", re.M
)
_CALL = re.compile(r"(?:await )?(hand_in)\(grader\b.*\)|grader\.(check\(.*\))")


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
