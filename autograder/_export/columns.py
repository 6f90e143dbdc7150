"""Where in an LMS's sheet the grades go, and out of how many points."""

import re

from .._errors import UserError
from .._sheets import Sheet, canvas_maximum_row, fold, moodle_maximum, to_number
from .._store.records import ClassRecord

_CANVAS_ASSIGNMENT = re.compile(r"(.*?)\s*\((\d+)\)\s*", re.S)


def canvas_column(sheet: Sheet, record: ClassRecord, named: str | None) -> tuple[int, float | None]:
    # Any other title would make a new assignment on import, or is one of Canvas's totals.
    matches = {at: _CANVAS_ASSIGNMENT.fullmatch(cell) for at, cell in enumerate(sheet.header)}
    titles = {at: match for at, match in matches.items() if match}
    if named is not None:
        found = [at for at, m in titles.items() if fold(named) in map(fold, (m[0], m[1], m[2]))]
    else:
        name, title = _words(record["assignment"]), _words(record["title"])
        words = {at: _words(match[1]) for at, match in titles.items()}
        exact = [at for at in words if words[at] in (name, name + title[1:])]
        found = exact or [at for at in words if name in words[at] or words[at] == title]
    if len(found) != 1:
        choices = ", ".join(repr(sheet.header[at]) for at in found or titles)
        raise UserError(
            f"{sheet.path} has {'several columns' if found else 'no column'} for "
            f"{named or record['assignment']!r}. "
            + (f"Give --column one of: {choices}." if choices else "Make the assignment in Canvas.")
        )
    row = canvas_maximum_row(sheet)
    return found[0], None if row is None else to_number(sheet.cell(row, found[0]))


def _words(text: str) -> str:
    """Words and whole numbers between spaces, so that HW1 is in 'Homework 01' but not in HW10."""
    words = re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", fold(text).replace("homework", "hw"))
    return f" {' '.join(word.lstrip('0') or '0' for word in words)} "


def moodle_column(sheet: Sheet, named: str | None) -> tuple[int, float | None]:
    maximum = moodle_maximum(sheet)
    if sheet.column("scale") is not None:
        raise UserError(f"{sheet.path} is graded on a scale. Set the assignment to use points.")
    column = sheet.column(named or "grade")
    if column is None and named is None and maximum and sheet.column("identifier") is None:
        column = maximum - 1  # The worksheet is translated.
    if column is None:
        raise UserError(
            f"{sheet.path} has no column {named or 'Grade'!r}. "
            f"Give --column one of: {', '.join(map(repr, sheet.header))}."
        )
    return column, to_number(sheet.cell(sheet.body[0], maximum))
