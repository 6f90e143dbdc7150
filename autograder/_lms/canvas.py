"""Canvas: its download and its gradebook export.

A file is called `NAME[_LATE]_USER_ATTACHMENT_FILE`, where NAME and FILE may hold numbers too.
"""

import re
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from .._errors import UserError
from .._sheets import Sheet, fold, to_number
from .._store.records import ClassRecord
from .._submissions.attempts import Attempt, Author
from .._submissions.submission import SubmittedFile
from .system import Found, GradeSheet, Lms

_AFTER_NAME = re.compile(r"_(?=([0-9]+)_(?:([0-9]+)_(.+)|((?:text|link)\.html)$))")
# Otter's exports, for one, are called hw2_2031_02_03T21_05_00.zip.
_DATE = re.compile(r"_(19|20)\d\d_(0?\d|1[0-2])_[0-3]?\d(?!\d)")
_CLASH_SUFFIX = re.compile(r"(-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})+(?=\.py$)", re.I)
_ASSIGNMENT_TITLE = re.compile(r"(.*?)\s*\((\d+)\)\s*", re.S)


class _Reading(NamedTuple):
    name: str
    late: bool
    user: str
    attachment: str
    file: str


def _read_download(files: list[SubmittedFile]) -> Found:
    readings = [(file, _readings(file.name)) for file in files]
    certain = [found[0] for _, found in readings if len(found) == 1 and found[0].attachment]
    user_digits = median_low([len(reading.user) for reading in certain] or [0])
    attachment_digits = median_low([len(reading.attachment) for reading in certain] or [0])

    def oddness(reading: _Reading) -> tuple[int, ...]:
        """Numbers from one Canvas are about as long as each other, and a team's is short."""
        if not certain:
            return not reading.late, len(reading.user) < 3, 0
        attachment = abs(len(reading.attachment) - attachment_digits) if reading.attachment else 0
        return not reading.late, attachment, abs(len(reading.user) - user_digits)

    attempts: dict[tuple[str, str], Attempt] = {}
    chosen = [(min(found, key=oddness), file, found) for file, found in readings if found]
    for reading, file, found in sorted(chosen, key=lambda item: int(item[0].attachment or 0)):
        author = Author("canvas", reading.user, "", reading.name, {"canvas": reading.user})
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
        _restore_module_names(attempt.files)
    return list(attempts.values()), [file for file, found in readings if not found]


def _readings(name: str) -> list[_Reading]:
    if "/" in name:
        return []
    readings = []
    for match in _AFTER_NAME.finditer(name):
        if _DATE.match(name, match.start()):
            break
        before = name[: match.start()]
        who = "anon" if before == "LATE_anon" else before.removesuffix("_LATE")
        user, attachment, file, entry = match.groups("")
        shown = "" if who == "anon" else who
        readings.append(_Reading(shown, who != before, user, attachment, file or entry))
    return readings


def _restore_module_names(files: list[SubmittedFile]) -> None:
    """Canvas calls a second upload helpers-1.py, which `import helpers` would not find."""
    names = {file.name for file in files}
    for index, file in reversed(list(enumerate(files))):
        if (name := _CLASH_SUFFIX.sub("", file.name)) not in names:
            names.add(name)
            files[index] = replace(file, name=name)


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


def _grade_column(sheet: Sheet, record: ClassRecord, named: str | None) -> tuple[int, float | None]:
    # Any other title would make a new assignment on import, or is one of Canvas's totals.
    matches = {at: _ASSIGNMENT_TITLE.fullmatch(cell) for at, cell in enumerate(sheet.header)}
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
    row = _maximum_row(sheet)
    return found[0], None if row is None else to_number(sheet.cell(row, found[0]))


def _words(text: str) -> str:
    """Words and whole numbers between spaces, so that HW1 is in 'Homework 01' but not in HW10."""
    words = re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", fold(text).replace("homework", "hw"))
    return f" {' '.join(word.lstrip('0') or '0' for word in words)} "


_SHEET = GradeSheet(
    title="Canvas's gradebook export",
    recognizes=_is_gradebook,
    columns=lambda sheet: {"canvas": sheet.column("id"), "id": None},
    grade_column=_grade_column,
    why_closed=lambda sheet, row, at: "Excused" if fold(sheet.cell(row, at)) == "ex" else "",
)
LMS = Lms("canvas", _read_download, has_own_ids=True, sheet=_SHEET)
