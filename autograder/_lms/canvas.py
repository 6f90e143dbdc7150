"""Canvas: its download and its gradebook export. `canvas_api.py` has its web service.

A file of the download is called `NAME[_LATE]_USER_ATTACHMENT_FILE`, and a student chooses FILE.
Canvas takes `_12_` out of NAME, so USER is the first number, or the second after a name such as
`team_1`.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from .._errors import UserError
from .._model.assignment import Assignment
from .._sheets import Sheet, fold, to_number
from .._submissions.attempts import ANONYMOUS, Attempt, Author
from .._submissions.files import SubmittedFile
from .canvas_api import Canvas, with_module_names
from .system import Found, GradeSheet, Lms, WhichColumn

PREFIX = re.compile(
    r"(LATE_)?(anon_[0-9A-Za-z]{5}|[^/ A-Z]*?(_LATE)?_[1-9][0-9]{2,})_[1-9][0-9]{2,}_(?=[^/]+$)"
)
_AFTER_NAME = re.compile(r"_(?=([0-9]+)_(?:([0-9]+)_(.+)|((?:text|link)\.html)$))")
# Otter's exports, for one, are called hw2_2031_02_03T21_05_00.zip.
_DATE = re.compile(r"_(19|20)\d\d_(0?\d|1[0-2])_[0-3]?\d(?!\d)")
_ANONYMOUS = re.compile(r"(LATE_)?anon_([0-9A-Za-z]{5})_(?:([0-9]+)_([^/]+)|((?:text|link)\.html))")
_QUIZ = re.compile(r"([^/]*?)([0-9]+)_question_[0-9]+_([0-9]+)_([^/]+)")


class _Reading(NamedTuple):
    name: str
    late: bool
    user: str
    attachment: str
    file: str


class _Numbers(NamedTuple):
    user: int
    attachment: int


def _read_download(files: list[SubmittedFile]) -> Found:
    # Older versions put the user's id where the anonymous one is now.
    hidden = (_ANONYMOUS.fullmatch(file.name) for file in files)
    is_anonymous = any(match and not match[2].isdigit() for match in hidden)
    read = _anonymous_readings if is_anonymous else _readings
    readings = [(file, read(file.name)) for file in files]
    certain = [found[0] for _, found in readings if len(found) == 1 and found[0].attachment]
    usual = None
    if certain and not is_anonymous:
        usual = _Numbers(
            user=median_low(int(it.user) for it in certain),
            attachment=median_low(int(it.attachment) for it in certain),
        )

    attempts: dict[tuple[str, str], Attempt] = {}
    chosen = [(_choose(found, usual), file, found) for file, found in readings if found]
    for reading, file, found in sorted(chosen, key=lambda item: int(item[0].attachment or 0)):
        kind = ANONYMOUS if is_anonymous else "canvas"
        author = Author(kind, reading.user, "", reading.name, {kind: reading.user})
        attempt = attempts.setdefault((reading.user, reading.name), Attempt(file.name, [author]))
        attempt.files.append(replace(file, name=reading.file))
        attempt.serial = int(reading.attachment or 0)
        attempt.late_flag |= reading.late
        if len(found) > 1:
            attempt.notes.append(
                f"Of the numbers in {file.name}, {reading.user} is taken as the id."
            )
    if len({user for user, _ in attempts}) < len(attempts):
        # Canvas gives one user one name. These are files such as ida_101_2_hw and bo_101_2_hw.
        return [], files
    for attempt in attempts.values():
        names = with_module_names([file.name for file in attempt.files])
        attempt.files = [replace(f, name=n) for f, n in zip(attempt.files, names, strict=True)]
    return list(attempts.values()), [file for file, found in readings if not found]


def _choose(readings: list[_Reading], usual: _Numbers | None) -> _Reading:
    """Goes by the first two numbers alone, since a student may have chosen any that follow."""
    first, last = readings[0], readings[-1]
    if first is last:
        return first
    if usual is None:
        return last if len(first.user) < 3 else first

    def distance(number: int) -> float:
        """Of the second number from this one, in orders of magnitude."""
        return abs(math.log10(int(last.user) + 1) - math.log10(number + 1))

    is_short = len(first.user) < len(str(usual.user))
    return last if is_short and distance(usual.user) < distance(usual.attachment) else first


def _readings(name: str) -> list[_Reading]:
    """One reading, and a second where the first number may be the end of the name."""
    if "/" in name:
        return []
    # An assignment's file may have "question" in its own name, but only after both numbers.
    if (quiz := _QUIZ.fullmatch(name)) and not _AFTER_NAME.search(f"{quiz[1]}{quiz[2]}_question"):
        return [_Reading(quiz[1].rstrip("_"), False, quiz[2], quiz[3], quiz[4])]
    first = _AFTER_NAME.search(name)
    if not first or _DATE.match(name, first.start()):
        return []
    if len(first[1]) < 3 and _DATE.match(name, first.end(1)):
        return []  # As in hw_2_2031_02_03.
    readings = [_reading(first)]
    second = _AFTER_NAME.match(name, first.end(1))
    if second and not readings[0].late:
        readings.append(_reading(second))
    return readings


def _reading(match: re.Match[str]) -> _Reading:
    before = match.string[: match.start()]
    who = "anon" if before == "LATE_anon" else before.removesuffix("_LATE")
    user, attachment, file, entry = match.groups("")
    return _Reading("" if who == "anon" else who, who != before, user, attachment, file or entry)


def _anonymous_readings(name: str) -> list[_Reading]:
    if not (match := _ANONYMOUS.fullmatch(name)):
        return []
    late, user, attachment, file, entry = match.groups("")
    return [_Reading("", bool(late), user, attachment, file or entry)]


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
        count = "several columns" if found else "no column"
        problem = f"{sheet.path} has {count} for {named or assignment.name!r}."
        if not titles:
            raise UserError(f"{problem} Make the assignment in Canvas.")
        raise WhichColumn(problem, [sheet.header[at] for at in found or titles])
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


_CLOSED = {
    "ex": "Excused",
    "n/a": "Not assigned to them, or still anonymous (N/A), so Canvas would drop the score",
}

_SHEET = GradeSheet(
    title="Canvas's gradebook export",
    recognizes=_is_gradebook,
    columns=lambda sheet: {"canvas": sheet.column("id"), "id": None},
    grade_column=_grade_column,
    why_closed=lambda sheet, row, at: _CLOSED.get(fold(sheet.cell(row, at)), ""),
    upload=_upload,
    next_steps=lambda students: [
        "Upload it under Grades, Import. It holds only this assignment and these students.",
        # The sheet shows such a column as points, like any other.
        'Before you do, see that "Display Grade as" is not Complete/Incomplete in the '
        "assignment's settings. That turns any score above 0 into full points.",
        "Canvas ignores feedback.zip. To return the pages, use `autograder pull` and `push`.",
    ],
    nobodies=("student, test", "test student"),
)


LMS = Lms(
    "canvas",
    _read_download,
    PREFIX,
    hides_groups=True,
    has_own_ids=True,
    sheet=_SHEET,
    service=Canvas,
)
