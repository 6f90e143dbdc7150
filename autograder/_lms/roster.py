"""The class list: the students of earlier runs, of this one, and of a roster.

It reads who a sheet's rows are about, and merges those lists into one.
"""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._errors import UserError
from .._model.records import Roll, Standing, Student
from .._sheets import Sheet, fold, heading, read_sheet
from .._submissions.attempts import Author, safe_id
from .._submissions.files import printable, some
from .downloads import Pulled
from .identities import PASSING_IDS, identifiers, is_coincidence, pair_up
from .systems import OWN_IDS, SHEETS


@dataclass(frozen=True)
class Person:
    """Whom one row of a sheet is about."""

    row: int
    name: str
    aliases: dict[str, str]
    sections: list[str] | None = None
    """None where the sheet has no column for them."""


_COLUMNS = {
    "id": ("id", "student id", "sid", "student number", "user id", "identifier", "student"),
    "sis": ("sis user id", "sis id", "sis", "id number", "org defined id"),
    "login": ("sis login id", "username", "login", "login id", "net id"),
    "email": ("email", "email address"),
}


def read_people(path: Path) -> tuple[Sheet, str, list[Person]]:
    """A list of students, with the name of the LMS whose sheet it is, or else "id"."""
    known = {heading(name) for names in _COLUMNS.values() for name in names}
    # Moodle's headings may be in any language, but it always has many.
    sheet = read_sheet(
        path,
        lambda row: bool(row & known) or len(row) >= 7,
        "a column called student, id, username or email",
    )
    columns = {kind: sheet.column(*names) for kind, names in _COLUMNS.items()}
    columns["name"] = sheet.column("name", "full name", "student name", "student")
    first = sheet.column("first name", "given name")
    last = sheet.column("last name", "surname", "family name")
    kind = next((name for name, known in SHEETS.items() if known.recognizes(sheet)), "id")
    if kind in SHEETS:
        columns |= SHEETS[kind].columns(sheet)
    full = columns.pop("name")
    section = sheet.column("section", "sections", "section name")
    people = []
    for row in sheet.body:
        aliases = {key: cell for key, at in columns.items() if (cell := sheet.cell(row, at))}
        if kind in SHEETS:
            aliases[kind] = SHEETS[kind].own_id(aliases.get(kind, ""))
        name = "" if full == columns["id"] else sheet.cell(row, full)
        name = name or f"{sheet.cell(row, first)} {sheet.cell(row, last)}"
        if kind == "id" or aliases.get(kind):
            sections = None if section is None else sections_in(sheet.cell(row, section), kind)
            people.append(Person(row, " ".join(name.split()), aliases, sections))
    return sheet, kind, people


def sections_in(cell: str, kind: str = "") -> list[str]:
    """An LMS lists several as "Lecture, Lab A and Lab B"."""
    between = r"[;,]|\band\b" if kind in SHEETS else "[;,]"
    names = (printable(" ".join(name.split())) for name in re.split(between, cell))
    return [name for name in names if name]


_NOBODIES = {name for sheet in SHEETS.values() for name in sheet.nobodies}


def is_somebody(student: Student) -> bool:
    """An LMS's sheet has rows such as its test student's."""
    return fold(student["name"]) not in _NOBODIES


class Roster(NamedTuple):
    """A list of students from one source, such as a sheet or a pull."""

    name: str
    students: list[Student]
    is_current: bool = False
    """Whether it comes from the system itself. A sheet may be older than what is known."""
    is_whole: bool = True
    """Whether it should list everybody, so that staff hear of those whom it does not."""
    others: Standing | None = None
    """What holds for those whom it does not list."""
    saved: float = 0
    """When its file was saved, if it lists a whole course. Only such a one withdraws anybody."""


def merge_class(
    known: list[Student], collected: list[Student], rosters: Sequence[Roster]
) -> tuple[list[Student], list[str]]:
    """The whole class, sorted by id, and notes on the rosters. The arguments are not changed."""
    known, collected = deepcopy(known), deepcopy(collected)
    by_id = {fold(student["id"]): student for student in known if student["handed_in"]}
    for student in collected:
        if earlier := by_id.get(fold(student["id"])):
            _carry_over(earlier, student)
        by_id[fold(student["id"])] = student
    present = list(by_id.values())
    absent = [student for student in known if not student["handed_in"]]

    # Somebody who was missing may have handed in since, and under another of their ids.
    had_work = {student["id"] for student in known if student["handed_in"]}
    absent, _ = _absorb(absent, [it for it in present if it["id"] not in had_work])

    notes = []
    for roster in deepcopy(rosters):
        unknown, strangers = _absorb(roster.students, present, roster.is_current)
        unknown, unlisted = _absorb(unknown, absent)
        if roster.others is not None:
            for student in strangers:
                _take_standing(roster.others, student, roster.is_current)
        if strangers and roster.is_whole:
            ids = sorted(student["id"] for student in strangers)
            notes.append(f"Handed in, but not found in {roster.name}: {some(ids, 30)}.")
        # The roster may be what shows that they have, unless it gives them a row of their own.
        untold = {it["id"] for it in strangers}
        still_absent, _ = _absorb(unlisted, [it for it in present if it["id"] not in untold])
        found = {it["id"] for it in unlisted} - {it["id"] for it in still_absent}
        absent = [it for it in absent if it["id"] not in found]
        absent += filter(is_somebody, unknown)

    for student in present:
        if "time" in (standing := student.get("lms", {})):
            student["submitted_at"] = standing["time"]
            student["late_flag"] = bool(standing.get("seconds_late"))
    for student in absent:
        if (other := by_id.get(fold(student["id"]))) and other["handed_in"]:
            student["id"] = _set_aside(student["id"])
        by_id[fold(student["id"])] = student
    for student in by_id.values():
        student["aliases"] = dict(sorted(student["aliases"].items()))
    return sorted(by_id.values(), key=lambda student: student["id"]), notes


def _carry_over(earlier: Student, student: Student) -> None:
    systems = [{kind for kind in OWN_IDS if kind in s["aliases"]} for s in (earlier, student)]
    if earlier["id"] != student["id"] or (all(systems) and not systems[0] & systems[1]):
        raise UserError(
            f"The output folder already holds a student {earlier['id']}, who may not be this "
            f"run's {student['id']}. If they are one person, call the file {earlier['id']} and "
            "give it alone. If not, rename it or use another --out."
        )
    if not student["aliases"]:
        # A bare file that stands in for the LMS's copy does not change when that came in.
        student["submitted_at"] = earlier["submitted_at"]
        student["late_flag"] = earlier["late_flag"]
    earlier["aliases"].pop("group", None)
    _mend_quiz_ids([earlier], [student])
    student["name"] = earlier["name"] or student["name"]
    student["aliases"] = earlier["aliases"] | student["aliases"]
    if "sections" in earlier:
        student["sections"] = earlier["sections"]
    if "former_ids" in earlier:
        student["former_ids"] = earlier["former_ids"]
    _take_standing(earlier.get("lms"), student)


def _take_standing(new: Standing | None, student: Student, is_current: bool = False) -> None:
    """An older sheet never replaces what a newer one said of the same work."""
    if new is None:
        return
    old = student.get("lms", {})
    # A sheet that has not seen the work leaves it the due time of the system that has.
    is_from_elsewhere = student["submitted_at"] and "time" not in old and "time" not in new
    if is_from_elsewhere and "due" in old and not is_current:
        new = new | {"due": old["due"]}
    is_newer = (is_current and "time" in new) or new.get("time", "") >= old.get("time", "")
    if is_newer or new.get("team") != old.get("team"):
        student["lms"] = new


def renamed(before: Roll, after: Roll) -> dict[str, str]:
    """The new id of each student who was missing, and is now known by another."""
    gone = []
    for id, student in before.students.items():
        now = after.students.get(id)
        if not student["handed_in"] and (now is None or is_coincidence(student, now)):
            gone.append(student)
    present = list(after.students.values())
    pairs = _same_students(gone, present) if gone else {}
    found = {gone[i]["id"]: present[j]["id"] for i, j in pairs.items()}
    # Somebody else's work has taken their id.
    return {it["id"]: _set_aside(it["id"]) for it in gone if it["id"] in after.students} | found


def _set_aside(id: str) -> str:
    return safe_id(id, "roster")


def _same_students(left: list[Student], right: list[Student]) -> dict[int, int]:
    ids = ([identifiers(it["aliases"], it["id"]) for it in side] for side in (left, right))
    pairs = pair_up(*ids).items()
    return {
        i: j
        for i, j in pairs
        if not (is_coincidence(left[i], right[j]) or is_coincidence(right[j], left[i]))
    }


def _mend_quiz_ids(listed: list[Student], students: list[Student]) -> None:
    """A Canvas quiz runs a name into its id, as in ida24217. Only a list shows that it is Ida 2."""

    def run_together(student: Student) -> str:
        return heading(student["name"] + student["aliases"]["canvas"])

    ids = {run_together(it): it["aliases"]["canvas"] for it in listed if "canvas" in it["aliases"]}
    for student in students:
        if "canvas" in student["aliases"] and (id := ids.get(run_together(student))):
            student["aliases"]["canvas"] = min(id, student["aliases"]["canvas"], key=len)


def _absorb(
    listed: list[Student], students: list[Student], is_current: bool = False
) -> tuple[list[Student], list[Student]]:
    """Give students what the list knows of them. Returns who is left on each side."""
    _mend_quiz_ids(listed, students)
    pairs = _same_students(listed, students)
    for i, j in pairs.items():
        entry, student = listed[i], students[j]
        student["name"] = entry["name"] or student["name"]
        student["aliases"] = entry["aliases"] | student["aliases"]
        if "sections" in entry:
            student["sections"] = entry["sections"]
        _take_standing(entry.get("lms"), student, is_current)
    found = set(pairs.values())
    return (
        [entry for i, entry in enumerate(listed) if i not in pairs],
        [student for j, student in enumerate(students) if j not in found],
    )


def pulled_roster(pulled: Pulled) -> Roster:
    students = []
    for it in pulled["students"]:
        students.append(listed_student(it["id"], it["name"], it["aliases"], it["standing"]))
        if it.get("sections"):  # With none, the LMS may not have told.
            students[-1]["sections"] = it["sections"]
    return Roster("the class that was pulled", students, is_current=True)


def read_roster(path: Path, authors: Sequence[Author] | None = ()) -> Roster:
    """`authors` are the download's. With None, what the sheet says of the work is left out."""
    sheet, kind, people = read_people(path)
    standings = {}
    if kind in SHEETS and authors is not None:
        standings = SHEETS[kind].standings(sheet, [it.name for it in authors if it.source == kind])
    students: dict[str, Student] = {}
    by_row = {person.row: person for person in people}

    def read(row: int) -> None:
        if (person := by_row.get(row)) is None:
            return
        if not person.aliases:
            raise sheet.error(row, "it has no id, username or email. Add one, or delete it.")
        own = person.aliases.get(kind) or next(iter(person.aliases.values()))
        student = listed_student(own, person.name, person.aliases, standings.get(row))
        # Somebody in two sections is listed twice.
        first = students.setdefault(fold(student["id"]), student)
        if first | {"sections": []} != student | {"sections": []}:
            raise sheet.error(row, f"an earlier row gives the id {own} to somebody else.")
        if person.sections is not None:
            first["sections"] = list(dict.fromkeys([*first.get("sections", []), *person.sections]))

    sheet.each_row(read)
    if not students:
        raise UserError(f"{path} lists no students.")
    # A sheet that numbers students for one assignment may list only one of its groups.
    saved = 0 if kind in PASSING_IDS else path.stat().st_mtime
    return Roster(path.name, list(students.values()), saved=saved)


def listed_student(
    id: str, name: str, aliases: dict[str, str], standing: Standing | None
) -> Student:
    """Somebody whom a roster names. They have handed in nothing until work is matched to them."""
    student = Student(
        id=safe_id(id),
        name=printable(name),
        aliases=aliases,
        handed_in=False,
        submitted_at=None,
        late_flag=False,
        notes=[],
    )
    if standing is not None:
        student["lms"] = standing
    return student
