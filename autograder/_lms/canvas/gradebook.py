"""Canvas's gradebook export, and what goes back up of it."""

import re
from collections.abc import Sequence

from ..._errors import UserError
from ..._model.assignment import Assignment
from ..._sheets import Sheet, fold, to_number
from ..system import GradeSheet

_IDENTITY = ("id", "sis user id", "sis login id", "integration id", "root account", "section")
_ASSIGNMENT_TITLE = re.compile(r"(.*?)\s*\((\d+)\)\s*", re.S)


def _is_gradebook(sheet: Sheet) -> bool:
    if sheet.column("id") is None:
        return False
    return _maximum_row(sheet) is not None or (
        sheet.column("section") is not None
        and any(re.search(r"\(\d+\)\s*$|^\s*sis ", cell, re.I) for cell in sheet.header)
    )


def _maximum_row(sheet: Sheet) -> int | None:
    rows = (row for row in sheet.body if "points possible" in map(fold, sheet.rows[row]))
    return next(rows, None)


def _grade_column(
    sheet: Sheet, assignment: Assignment, named: str | None
) -> tuple[int, float | None]:
    # Any other title would make a new assignment on import, or is one of Canvas's totals.
    matches = {at: _ASSIGNMENT_TITLE.fullmatch(cell) for at, cell in enumerate(sheet.header)}
    titles = {at: match for at, match in matches.items() if match}
    if named is not None:
        found = [at for at, m in titles.items() if fold(named) in map(fold, (m[0], m[1], m[2]))]
    else:
        name, title = _words(assignment.name), _words(assignment.title)
        words = {at: _words(match[1]) for at, match in titles.items()}
        exact = [at for at in words if words[at] in (name, name + title[1:])]
        found = exact or [at for at in words if name in words[at] or words[at] == title]
    if len(found) != 1:
        choices = ", ".join(repr(sheet.header[at]) for at in found or titles)
        raise UserError(
            f"{sheet.path} has {'several columns' if found else 'no column'} for "
            f"{named or assignment.name!r}. "
            + (f"Give --column one of: {choices}." if choices else "Make the assignment in Canvas.")
        )
    row = _maximum_row(sheet)
    return found[0], None if row is None else to_number(sheet.cell(row, found[0]))


def _words(text: str) -> str:
    """Words and whole numbers between spaces, so that HW1 is in 'Homework 01' but not in HW10."""
    words = re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", fold(text).replace("homework", "hw"))
    return f" {' '.join(word.lstrip('0') or '0' for word in words)} "


def _upload(sheet: Sheet, at: int, filled: Sequence[int]) -> list[list[str]]:
    """Canvas posts every cell that differs, so an old one would undo a grade entered since."""
    # It finds the columns of identity by their places, so all up to the last of them stay.
    own_id = sheet.column("id") or 0
    columns = [*range(max(sheet.column(name) or 0 for name in _IDENTITY) + 1), at]
    # The rows of posting policies and of points possible have no id.
    rows = [sheet.header_index, *(row for row in sheet.body if not sheet.cell(row, own_id))]
    padded = (sheet.rows[row] + [""] * len(sheet.header) for row in [*rows, *filled])
    return [[cells[column] for column in columns] for cells in padded]


SHEET = GradeSheet(
    title="Canvas's gradebook export",
    recognizes=_is_gradebook,
    columns=lambda sheet: {"canvas": sheet.column("id"), "id": None},
    grade_column=_grade_column,
    why_closed=lambda sheet, row, at: "Excused" if fold(sheet.cell(row, at)) == "ex" else "",
    upload=_upload,
    next_steps=lambda students: [
        "Upload it under Grades, Import. It holds only this assignment and these students.",
        "Canvas ignores feedback.zip. To return the pages, use `autograder pull` and `push`.",
    ],
    nobodies=("student, test", "test student"),
)
