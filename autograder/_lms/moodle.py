"""Moodle: its download, its grading worksheet, and the names of its feedback files."""

import re
from dataclasses import replace

from .._errors import UserError
from .._sheets import Sheet, fold, to_number
from .._store.records import ClassRecord, Student
from .._submissions.attempts import Attempt, Author
from .._submissions.submission import SubmittedFile
from .system import Columns, Found, GradeSheet, Lms

_MOODLE = re.compile(r"(([^/]*?)_([0-9]+))_assignsubmission_[a-z]+_?/?(.*)")
_PARTICIPANT = re.compile(r"\D{3,}(\d+)")


def _read_download(files: list[SubmittedFile]) -> Found:
    attempts: dict[str, Attempt] = {}
    rest = []
    for file in files:
        if match := _MOODLE.fullmatch(file.name):
            label, name, number, inner = match.groups()
            author = Author("moodle", number, "", name, {"moodle": number})
            attempt = attempts.setdefault(number, Attempt(label, [author]))
            attempt.files.append(replace(file, name=inner))
        else:
            rest.append(file)
    return list(attempts.values()), rest


def _is_worksheet(sheet: Sheet) -> bool:
    at = sheet.column("identifier")
    numbered = [_PARTICIPANT.fullmatch(sheet.cell(row, at or 0)) for row in sheet.body]
    if at is not None:
        return any(numbered) and sheet.column("grade", "status", "full name") is not None
    return all(numbered) and len(sheet.header) >= 7 and _maximum_column(sheet) is not None


def _maximum_column(sheet: Sheet) -> int | None:
    """The column of the maximum grade. In translation, it is the last that repeats one number."""
    if (named := sheet.column("maximum grade")) is not None:
        return named
    for column in reversed(range(2, len(sheet.header))):
        cells = {sheet.cell(row, column) for row in sheet.body}
        if len(cells) == 1 and re.fullmatch(r"\d+[.,]\d+", cells.pop()):
            return column
    return None


def _columns(sheet: Sheet) -> Columns:
    if (identifier := sheet.column("identifier")) is not None:
        return {"moodle": identifier, "id": None}
    # The worksheet is translated. Anonymous marking leaves out the name, and then the address too.
    email = next((i for i, cell in enumerate(sheet.rows[sheet.body[0]]) if "@" in cell), None)
    return {"moodle": 0, "id": None, "email": email, "name": 1 if email else None}


def _grade_column(sheet: Sheet, _: ClassRecord, named: str | None) -> tuple[int, float | None]:
    maximum = _maximum_column(sheet)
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


def _why_closed(sheet: Sheet, row: int, _: int) -> str:
    is_locked = fold(sheet.cell(row, sheet.column("grade can be changed"))) == "no"
    return "Locked in Moodle" if is_locked else ""


def _feedback_name(student: Student) -> str:
    # Moodle splits the name at underscores, and goes by the number alone.
    name = " ".join(re.sub(r'[_/\\:*?"<>|.]', " ", student["name"][:50]).split()) or "Participant"
    return f"{name}_{student['aliases']['moodle']}_assignsubmission_file_feedback.html"


_SHEET = GradeSheet(
    title="Moodle's grading worksheet",
    recognizes=_is_worksheet,
    columns=_columns,
    grade_column=_grade_column,
    why_closed=_why_closed,
    own_id=lambda cell: re.sub(r"^\D+", "", cell),
)
LMS = Lms("moodle", _read_download, has_own_ids=True, sheet=_SHEET, feedback_name=_feedback_name)
