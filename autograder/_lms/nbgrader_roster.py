"""Who is in an nbgrader course, and when their work is due: `gradebook.db` and `submitted/`."""

import glob
import sqlite3
from collections.abc import Collection, Sequence
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

from .._errors import UserError
from .._model.records import Standing
from .._submissions.attempts import Attempt, safe_id
from .._submissions.files import some
from .nbgrader import GRADEBOOK
from .roster import Roster, listed_student

_SECONDS_TO_WAIT_FOR_A_LOCK = 2
# Every version of nbgrader's schema has these columns.
_STUDENTS = "SELECT id, first_name, last_name, email FROM student ORDER BY id"
_DUE_DATES = "SELECT name, duedate FROM assignment"
_EXTENSIONS = """
    SELECT student_id, extension FROM submitted_assignment
    JOIN assignment ON assignment.id = assignment_id
    WHERE assignment.name = ? AND extension IS NOT NULL
"""


def is_gradebook(path: Path) -> bool:
    return path.suffix.lower() in (".db", ".sqlite", ".sqlite3")


def read_gradebook(path: Path, assignment: str, notes: list[str]) -> Roster:
    """The course's students, each with their own due time. The file is never written."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    address = f"{path.resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, _SECONDS_TO_WAIT_FOR_A_LOCK, uri=True)) as database:
            people = database.execute(_STUDENTS).fetchall()
            due_dates = dict(database.execute(_DUE_DATES))
            extensions = dict(database.execute(_EXTENSIONS, [assignment]))
    except sqlite3.Error as error:
        raise UserError(f"{path} {_fault(error)}") from None
    if assignment not in due_dates:
        only = f" It has {some(sorted(map(str, due_dates)))}." if due_dates else ""
        notes.append(f"{path.name} has no assignment {assignment}, so it gives no due time.{only}")

    due, students = due_dates.get(assignment), []
    for id, first, last, email in people:
        name = " ".join(f"{first or ''} {last or ''}".split())
        aliases = {"login": str(id)} | ({"email": str(email)} if email else {})
        standing = _standing(path, due, extensions.get(id))
        students.append(listed_student(str(id), name, aliases, standing))
    # nbgrader adds a student only when it first grades them, so it may list nobody yet.
    return Roster(
        path.name, students, is_current=True, is_whole=bool(students), others=_standing(path, due)
    )


def _fault(error: sqlite3.Error) -> str:
    if "locked" in str(error):
        return "is locked by another program. Let nbgrader finish, and grade again."
    if "no such" in str(error):
        return f"is empty, or is not nbgrader's gradebook ({error})."
    return f"is damaged, or cannot be read ({error})."


def _standing(path: Path, due: str | None, extension: str | None = None) -> Standing:
    """nbgrader stores a time in UTC, and an extension as the time that long after 1970 began."""
    if not due:
        return {}
    try:
        time = datetime.fromisoformat(due)
        if extension:
            time += datetime.fromisoformat(extension) - datetime(1970, 1, 1)
    except (ValueError, TypeError, OverflowError):
        what = f"the due date {due!r}" + (f" with the extension {extension!r}" if extension else "")
        raise UserError(f"{path} is damaged: {what} is not readable.") from None
    return {"due": time.replace(tzinfo=time.tzinfo or timezone.utc).isoformat()}


def rosters_beside(
    attempts: Sequence[Attempt], assignment: str, handed_in: Collection[str], notes: list[str]
) -> list[Roster]:
    """The gradebook of each course that these attempts lie in. One that is unfit gets a note.

    `handed_in` holds the ids of all whose work has been read, in this run or an earlier one.
    """
    rosters = []
    for submitted in sorted({it.class_folder for it in attempts if it.class_folder}):
        if not (path := submitted.parent / GRADEBOOK).exists():
            continue
        try:
            roster = read_gradebook(path, assignment, notes)
        except UserError as error:
            notes.append(f"{error} This run took no names, due time or extensions from it.")
            continue
        # Somebody whose folder was not given is not missing.
        folders = submitted.glob(f"*/{glob.escape(assignment)}")
        unread = {safe_id(folder.parent.name) for folder in folders} - set(handed_in)
        students = [student for student in roster.students if student["id"] not in unread]
        rosters.append(roster._replace(students=students))
    return rosters


def absent_roster(attempts: Sequence[Attempt]) -> Roster:
    """A roster of the students who have a folder in `submitted`, but none for this assignment."""
    ids = sorted({id for absent in {attempt.absent for attempt in attempts} for id in absent})
    students = [listed_student(id, "", {"login": id}, None) for id in ids]
    return Roster("the download", students, is_whole=False)
