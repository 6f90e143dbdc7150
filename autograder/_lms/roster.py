"""The class: those of earlier runs, those of this one, and those whom only the roster knows."""

from copy import deepcopy
from pathlib import Path

from .._errors import UserError
from .._sheets import fold
from .._store.records import Student
from .._submissions.attempts import safe_id
from .._submissions.listing import printable, some
from .people import Identifiers, identifiers, pair_up, read_people
from .systems import OWN_IDS

_CANVAS_TEST_STUDENT = ("student, test", "test student")


def merge_class(
    known: list[Student], collected: list[Student], roster: Path | None
) -> tuple[list[Student], list[str]]:
    """The whole class, sorted by id, and notes on the roster. The arguments are not changed."""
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
    if roster is not None:
        listed = _read_roster(roster)
        unknown, strangers = _absorb(listed, present)
        unknown, _ = _absorb(unknown, absent)
        absent += [s for s in unknown if fold(s["name"]) not in _CANVAS_TEST_STUDENT]
        if strangers:
            ids = sorted(student["id"] for student in strangers)
            notes.append(f"Handed in, but not found in {roster.name}: {some(ids, 30)}.")
        # The roster may be what shows that they have.
        absent, _ = _absorb(absent, present)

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


def _identifiers(students: list[Student]) -> list[Identifiers]:
    return [identifiers(student["aliases"], student["id"]) for student in students]


def _absorb(listed: list[Student], students: list[Student]) -> tuple[list[Student], list[Student]]:
    """Give students their names and aliases from the list. Returns who is left on each side."""
    pairs = pair_up(_identifiers(listed), _identifiers(students))
    for i, j in pairs.items():
        entry, student = listed[i], students[j]
        student["name"] = entry["name"] or student["name"]
        student["aliases"] = entry["aliases"] | student["aliases"]
    found = set(pairs.values())
    return (
        [entry for i, entry in enumerate(listed) if i not in pairs],
        [student for j, student in enumerate(students) if j not in found],
    )


def _read_roster(path: Path) -> list[Student]:
    sheet, kind, people = read_people(path)
    students: dict[str, Student] = {}
    by_row = {person.row: person for person in people}

    def read(row: int) -> None:
        if (person := by_row.get(row)) is None:
            return
        if not person.aliases:
            raise sheet.error(row, "it has no id, username or email. Add one, or delete it.")
        own = person.aliases.get(kind) or next(iter(person.aliases.values()))
        student = Student(
            id=safe_id(own),
            name=printable(person.name),
            aliases=person.aliases,
            handed_in=False,
            submitted_at=None,
            late_flag=False,
            notes=[],
        )
        # Somebody in two sections is listed twice.
        if students.setdefault(fold(student["id"]), student) != student:
            raise sheet.error(row, f"an earlier row gives the id {own} to somebody else.")

    sheet.each_row(read)
    if not students:
        raise UserError(f"{path} lists no students.")
    return list(students.values())
