"""nbgrader's collected work: `submitted/STUDENT/ASSIGNMENT/`, with a `timestamp.txt` in each.

A plain folder of students' folders can look much the same, so most of this tells the two apart.
"""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from .._errors import UserError
from .._submissions.attempts import Attempt, Author
from .._submissions.files import READ_ERRORS, SubmittedFile, open_file, printable, some
from .._times import in_zone, read_typed_time
from .system import UNKNOWN_TIME, Found

NBGRADER = "nbgrader"
SUBMITTED = "submitted"
GRADEBOOK = "gradebook.db"
_TIMESTAMP = "timestamp.txt"
_ADDED_BY_NBGRADER = (_TIMESTAMP, "submission_secret.txt")
_LONGEST_TIMESTAMP = 100

# Where a course sets its zone, nbgrader writes the short name. CST and IST are left out on
# purpose: each is in wide use for several zones.
_HOURS_FROM_UTC = {
    "HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5,
    "EST": -5, "EDT": -4, "AST": -4, "ADT": -3, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2,
    "EET": 2, "EEST": 3, "SAST": 2, "MSK": 3, "HKT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5,
    "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip


def is_course(folder: Path, assignment: str) -> bool:
    """Whether this is the root of an nbgrader course that has collected some work."""
    signs = (GRADEBOOK, "nbgrader_config.py", f"source/{assignment}")
    return (folder / SUBMITTED).is_dir() and any((folder / sign).exists() for sign in signs)


def read_folder(
    path: Path, files: list[SubmittedFile], assignment: str, notes: list[str]
) -> Found | None:
    """The work in `submitted`, or in one student's part of it. None if the folder is neither."""
    names = {file.name for file in files}
    # The folder that would be `submitted`, and whether this one shows that it lies so deep.
    places = [
        (path.parent.parent, path.name == assignment and _TIMESTAMP in names),
        (path.parent, f"{assignment}/{_TIMESTAMP}" in names),
        (path, True),
    ]
    for submitted, is_shown in places:
        is_named = submitted.name == SUBMITTED
        if not (is_named or is_shown):
            continue
        front = "".join(f"{printable(part)}/" for part in path.relative_to(submitted).parts)
        whole = [replace(file, name=front + file.name) for file in files]
        is_in_course = is_named and is_course(submitted.parent, assignment)
        if found := read_submitted(whole, assignment, notes, is_named, is_in_course):
            for attempt in found[0]:
                attempt.class_folder = submitted
            return found
    return None


def read_submitted(
    files: list[SubmittedFile],
    assignment: str,
    notes: list[str],
    is_named: bool,
    is_in_course: bool = False,
) -> Found | None:
    """Each student's attempt at one assignment. None if the files are not laid out as nbgrader's.

    `is_named` says that the folder which holds them is called `submitted`.
    """
    folders: dict[str, dict[str, list[SubmittedFile]]] = {}  # By student and assignment.
    rest = []
    for file in files:
        student, *inside = file.name.split("/", 2)
        if inside and not student.startswith("."):
            own = folders.setdefault(student, defaultdict(list))
            if len(inside) == 2:
                own[inside[0]].append(replace(file, name=inside[1]))
            if len(inside) == 2 or not inside[0]:
                continue
        rest.append(file)

    stamped = {
        student
        for student, own in folders.items()
        if any(file.name == _TIMESTAMP for held in own.values() for file in held)
    }
    present = [student for student, own in folders.items() if assignment in own]
    others = sorted({name for own in folders.values() for name in own} - {assignment})
    outside = {f.name.partition("/")[0] for f in rest if f.name.endswith((".ipynb", ".py", ".zip"))}
    with_work = outside | {student for student, own in folders.items() if own}
    # One student's choice of names must not change how the class is read.
    is_nbgraders = (
        2 * len(stamped) > len(with_work)
        or (is_named and present and not outside)
        or (is_in_course and (present or not outside))
    )
    if not is_nbgraders:
        return None

    absent = tuple(student for student in folders if student not in present)
    if absent and present:
        notes.append(f"No folder {assignment}, so nothing handed in: {some(absent, 30)}.")
    elif not present:
        only = f", only {some(others)}" if others else ""
        notes.append(f"No student here has a folder {assignment}{only}.")
    if strays := [file.name for file in rest if file.name.partition("/")[0] in folders]:
        notes.append(f"Not graded, as in no assignment's folder: {some(strays, 30)}.")
    attempts = [_attempt(it, assignment, folders[it][assignment], notes) for it in present]
    if untimed := [it.authors[0].id for it in attempts if not it.time and not it.notes]:
        notes.append(f"No {_TIMESTAMP}, so not counted as late: {some(untimed)}.")
    for attempt in attempts:
        attempt.absent = absent
    return attempts, [file for file in rest if file.name not in strays]


def _attempt(
    student: str, assignment: str, files: list[SubmittedFile], notes: list[str]
) -> Attempt:
    own = [file for file in files if file.name not in _ADDED_BY_NBGRADER]
    author = Author(NBGRADER, student, aliases={"login": student})
    attempt = Attempt(f"{student}/{assignment}", [author], own)
    if stamp := next((file for file in files if file.name == _TIMESTAMP), None):
        try:
            attempt.time = _read_timestamp(stamp)
        except UserError as error:
            attempt.notes.append(UNKNOWN_TIME)
            notes.append(
                f"{attempt.label}/{_TIMESTAMP}: {error} The work is not counted as late. "
                "To give it a time, write one as 2031-02-03 21:05:00 UTC, and grade again."
            )
    return attempt


def _read_timestamp(file: SubmittedFile) -> datetime:
    """The time in UTC. The message of a `UserError` names the cause alone."""
    try:
        with open_file(file) as stream:
            text = " ".join(stream.read(_LONGEST_TIMESTAMP).decode("utf-8-sig").split())
    except UnicodeDecodeError:
        raise UserError("it is not text in UTF-8.") from None
    except READ_ERRORS as error:
        raise UserError(f"it cannot be read ({error}).") from None
    if not text:
        raise UserError("it is empty.")
    if not re.search(r"\d:\d\d", text):
        raise UserError(f"{text!r} has no time of day.")
    zone: tzinfo = timezone.utc
    if named := re.fullmatch(r"(.*\d(?: [AP]M)?) (?![AP]M$)([A-Za-z][\w/+-]+)", text):
        text, zone = named[1], _zone(named[2])
    try:
        return in_zone(read_typed_time(text), zone).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        raise UserError(f"the time {text!r} is not readable.") from None


def _zone(name: str) -> tzinfo:
    if name.upper() in _HOURS_FROM_UTC:
        return timezone(timedelta(hours=_HOURS_FROM_UTC[name.upper()]))
    try:
        return ZoneInfo(name if "/" in name else name.upper())
    except (KeyError, ValueError, OSError):
        raise UserError(f"the zone {name} is unknown, or is the name of several.") from None
