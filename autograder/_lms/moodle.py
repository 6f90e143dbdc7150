"""Moodle: its download, its grading worksheet, and the names by which it takes feedback back.

A team's folder looks like a person's, with the group's id in place of a participant's number. In a
translated worksheet, the columns are known by their places.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from .._errors import UserError
from .._model.assignment import Assignment
from .._model.records import Standing, Student
from .._sheets import Sheet, fold, to_number
from .._submissions.attempts import Attempt, Author
from .._submissions.files import SubmittedFile, entry_time
from .._times import read_typed_time
from .moodle_api import Moodle
from .system import TEAM_ID, Columns, Found, GradeSheet, Lms, WhichColumn

PREFIX = re.compile(r"(([^/]*?)(?:_([0-9]+))?)_assignsubmission_[a-z]+_?/?")


def _read_download(files: list[SubmittedFile]) -> Found:
    attempts: dict[str, Attempt] = {}
    rest = []
    for file in files:
        if match := PREFIX.match(file.name):
            label, name, number = match.groups("")
            # Only the default group, of those who are in no group, has no number.
            author = Author(
                "moodle", number or name, "", name, {"moodle": number} if number else {}
            )
            attempt = attempts.setdefault(author.id, Attempt(label, [author]))
            attempt.files.append(replace(file, name=file.name[match.end() :]))
            # Moodle dates each entry of its zip by when the student uploaded the file.
            attempt.uploaded = max(attempt.uploaded, entry_time(file))
        else:
            rest.append(file)
    return list(attempts.values()), rest


def _team_key(name: str) -> str:
    """Moodle escapes a group's name for HTML, and then drops what a file's name cannot hold."""
    return fold(re.sub(r"""amp;|lt;|gt;|[&<>"`|':\\/*?]""", "", name.replace("_", " ")))


def _feedback_name(student: Student) -> str:
    standing = student.get("lms", {})
    name, number = student["name"], student["aliases"].get("moodle")
    if "team" in standing:
        name, number = standing["team"], student["aliases"].get(TEAM_ID)
    # Moodle splits the name at underscores, and goes by the number alone.
    name = " ".join(re.sub(r'[_/\\:*?"<>|.]', " ", name[:50]).split()) or "Participant"
    return f"{name}_{number}_assignsubmission_file_feedback.html" if number else ""


_PARTICIPANT = re.compile(r"\D{3,}(\d+)")
_WORD = re.compile(r"[^\W\d]+")
_SECONDS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}
_SPAN = re.compile(rf"(\d+) ({'|'.join(_SECONDS)})")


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


def _grade_column(sheet: Sheet, _: Assignment, named: str | None) -> tuple[int, float | None]:
    maximum = _maximum_column(sheet)
    if sheet.column("scale") is not None:
        raise UserError(f"{sheet.path} is graded on a scale. Set the assignment to use points.")
    column = sheet.column(named or "grade")
    if column is None and named is None and maximum and sheet.column("identifier") is None:
        column = maximum - 1  # The worksheet is translated.
    if column is None:
        raise WhichColumn(f"{sheet.path} has no column {named or 'Grade'!r}.", sheet.header)
    # Each row repeats the maximum. Without it, scores would go up unscaled.
    maxima = (to_number(sheet.cell(row, maximum)) for row in sheet.body)
    return column, next((it for it in maxima if it is not None), None)


def _why_closed(sheet: Sheet, row: int, _: int) -> str:
    is_locked = fold(sheet.cell(row, sheet.column("grade can be changed"))) == "no"
    return "Locked in Moodle" if is_locked else ""


def _standings(sheet: Sheet, names: Sequence[str]) -> dict[int, Standing]:
    team = _team_column(sheet, names)
    _refuse_strangers(sheet, team, names)
    status, time, due = map(sheet.column, ("status", "last modified (submission)", "due date"))
    standings: dict[int, Standing] = {}

    def read(row: int) -> None:
        cells = (sheet.cell(row, at) for at in (status, time, due))
        try:
            standings[row] = {} if time is None else _standing(*cells)
        except UserError as error:
            raise sheet.error(row, f"{error} Give the worksheet as it was downloaded.") from None
        if team is not None:
            standings[row]["team"] = sheet.cell(row, team)

    sheet.each_row(read)
    return standings


def _refuse_strangers(sheet: Sheet, team: int | None, names: Sequence[str]) -> None:
    """A team's id could pass for a participant's number, so the names must agree too."""
    own, columns = set(map(_team_key, names)) - {""}, _columns(sheet)
    at = team or sheet.column("full name") or columns.get("name")
    listed = {_team_key(sheet.cell(row, at)) for row in sheet.body} - {""}
    if listed and team is None:
        # Names may be in another order, or be the anonymous "Participant".
        listed.add(fold(sheet.cell(sheet.body[0], columns["moodle"])))
        own, listed = (set(_WORD.findall(" ".join(it))) for it in (own, listed))
    if own and listed and own.isdisjoint(listed):
        raise UserError(
            f"{sheet.path} has none of the download's names, such as {min(filter(None, names))}. "
            "Give this assignment's worksheet, with all of its columns."
        )


def _team_column(sheet: Sheet, names: Sequence[str]) -> int | None:
    if sheet.column("identifier") is not None:
        return sheet.column("group")
    # In translation, it is the one just before the grade or the marker that names a folder.
    keys, grade = set(map(_team_key, names)) - {""}, (_maximum_column(sheet) or 0) - 1
    for column in range(max(grade - 2, 2), grade):
        if any(_team_key(sheet.cell(row, column)) in keys for row in sheet.body):
            return column
    return None


def _standing(status: str, time: str, due: str) -> Standing:
    """A status is like "Submitted for grading - 1 day 2 hours late - Graded"."""
    parts = [fold(part) for part in status.split(" - ")]
    standing: Standing = {"is_draft": parts[0].startswith(("draft", "reopened"))}
    if time.strip("-") and not parts[0].startswith("no submission"):
        late = next((part for part in parts if part.endswith(" late")), "")
        standing["time"] = _iso(time)
        standing["seconds_late"] = sum(int(n) * _SECONDS[unit] for n, unit in _SPAN.findall(late))
    extension = re.search(r"extension granted until:(.*?)(?: - |[ -]*$)", status, re.I)
    if own := (extension[1].strip() if extension else due.strip("-")):
        standing["due"] = _iso(own)
    return standing


@lru_cache(maxsize=64)
def _iso(text: str) -> str:
    return read_typed_time(text).isoformat()


def _upload(sheet: Sheet, *_: object) -> list[list[str]]:
    """Moodle would write the sheet's plain copy of each comment over the comment itself."""
    comments = sheet.column("feedback comments")
    rows = sheet.rows[sheet.header_index :]
    return [[cell for at, cell in enumerate(row) if at != comments] for row in rows]


def _next_steps(students: Sequence[Student]) -> list[str]:
    steps = [
        "Moodle skips every row that changed after the worksheet was downloaded, and a feedback "
        "file is such a change. So keep to this order:",
        "  1. Export with a worksheet that you have just downloaded.",
        '  2. "Upload grading worksheet". Do not tick the box that overwrites newer records.',
        '  3. "Upload feedback files in a zip", with feedback.zip.',
    ]
    if any("team" in student.get("lms", {}) for student in students):
        steps.append(
            "Moodle takes one page for each team. It ignores the pages that feedback.zip names by "
            "a student's id: those of the default group, and of teams whose members' pages differ."
        )
    return steps


_SHEET = GradeSheet(
    title="Moodle's grading worksheet",
    recognizes=_is_worksheet,
    columns=_columns,
    grade_column=_grade_column,
    why_closed=_why_closed,
    upload=_upload,
    next_steps=_next_steps,
    own_id=lambda cell: re.sub(r"^\D+", "", cell),
    standings=_standings,
)


LMS = Lms(
    "moodle",
    _read_download,
    PREFIX,
    has_own_ids=True,
    sheet=_SHEET,
    feedback_name=_feedback_name,
    team_key=_team_key,
    without_time="Only Moodle's grading worksheet tells of teams, drafts and lateness. Download a "
    "fresh one in English (add &lang=en to the page's address), and grade with it as --roster.",
    service=Moodle,
)
