"""The class: those of earlier runs, those of this one, and those whom only a roster knows."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from .._errors import UserError
from .._model.students import Standing, Student
from .._sheets import fold
from .._submissions.attempts import Author, safe_id
from .._submissions.files import printable, some
from .people import Identifiers, identifiers, pair_up, read_people
from .pulled import Pulled
from .systems import OWN_IDS, SHEETS

_NOBODIES = {name for sheet in SHEETS.values() for name in sheet.nobodies}


class Roster(NamedTuple):
    name: str
    students: list[Student]
    is_current: bool = False
    """Whether it was pulled. A sheet may be older than what is known."""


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
    absent, _ = _absorb(absent, present)

    notes = []
    for roster in deepcopy(rosters):
        unknown, strangers = _absorb(roster.students, present, roster.is_current)
        unknown, _ = _absorb(unknown, absent)
        absent += [s for s in unknown if fold(s["name"]) not in _NOBODIES]
        if strangers:
            ids = sorted(student["id"] for student in strangers)
            notes.append(f"Handed in, but not found in {roster.name}: {some(ids, 30)}.")
        # The roster may be what shows that they have.
        absent, _ = _absorb(absent, present)

    for student in present:
        if "time" in (standing := student.get("lms", {})):
            student["submitted_at"] = standing["time"]
            student["late_flag"] = bool(standing.get("seconds_late"))
    for student in absent:
        if (other := by_id.get(fold(student["id"]))) and other["handed_in"]:
            student["id"] = safe_id(student["id"], "roster")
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
    student["name"] = earlier["name"] or student["name"]
    student["aliases"] = earlier["aliases"] | student["aliases"]
    _take_standing(earlier, student)


def _take_standing(source: Student, student: Student, is_current: bool = False) -> None:
    """An older sheet never replaces what a newer one said of the same work."""
    if "lms" not in source:
        return
    new, old = source["lms"], student.get("lms", {})
    is_newer = (is_current and "time" in new) or new.get("time", "") >= old.get("time", "")
    if is_newer or new.get("team") != old.get("team"):
        student["lms"] = new


def _identifiers(students: list[Student]) -> list[Identifiers]:
    return [identifiers(student["aliases"], student["id"]) for student in students]


def _absorb(
    listed: list[Student], students: list[Student], is_current: bool = False
) -> tuple[list[Student], list[Student]]:
    """Give students what the list knows of them. Returns who is left on each side."""
    pairs = pair_up(_identifiers(listed), _identifiers(students))
    for i, j in pairs.items():
        entry, student = listed[i], students[j]
        student["name"] = entry["name"] or student["name"]
        student["aliases"] = entry["aliases"] | student["aliases"]
        _take_standing(entry, student, is_current)
    found = set(pairs.values())
    return (
        [entry for i, entry in enumerate(listed) if i not in pairs],
        [student for j, student in enumerate(students) if j not in found],
    )


def pulled_roster(pulled: Pulled) -> Roster:
    listed = (
        _listed(it["id"], it["name"], it["aliases"], it["standing"]) for it in pulled["students"]
    )
    return Roster("the class that was pulled", list(listed), is_current=True)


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
        student = _listed(own, person.name, person.aliases, standings.get(row))
        # Somebody in two sections is listed twice.
        if students.setdefault(fold(student["id"]), student) != student:
            raise sheet.error(row, f"an earlier row gives the id {own} to somebody else.")

    sheet.each_row(read)
    if not students:
        raise UserError(f"{path} lists no students.")
    return Roster(path.name, list(students.values()))


def _listed(id: str, name: str, aliases: dict[str, str], standing: Standing | None) -> Student:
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
