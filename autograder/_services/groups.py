"""Reads the sheet that says which students share their attempts."""

import shlex
from copy import deepcopy
from pathlib import Path

from .._errors import UserError
from .._gradebook.term import Term
from .._lms.identities import identifiers, pair_up
from .._lms.nbgrader_roster import is_gradebook, read_gradebook
from .._lms.roster import Person, read_people, read_roster
from .._sheets import fold
from .._submissions.files import printable
from .enrolment import Enrolling

_COLUMNS = ("group", "team", "group name", "team name")


def read_groups(path: Path, term: Term) -> dict[str, str]:
    """Read each student's group, by the term's id. An empty cell is somebody who works alone."""
    sheet, _, people = read_people(path)
    if (column := sheet.column(*_COLUMNS)) is None:
        raise UserError(f"{path} needs a column called group or team, beside the students' ids.")
    by_row, groups, spellings = {it.row: it for it in people}, dict[str, str](), dict[str, str]()

    def read(row: int) -> None:
        if row not in by_row or not (typed := printable(" ".join(sheet.cell(row, column).split()))):
            return
        if (student := _student(by_row[row], term)) is None:
            id = next(iter(by_row[row].aliases.values()), "without an id")
            raise sheet.error(row, f"the roster has no student {id}.")
        group = spellings.setdefault(fold(typed), typed)
        if groups.setdefault(student, group) != group:
            raise sheet.error(row, f"an earlier row puts {student} in {groups[student]}.")

    sheet.each_row(read)
    return groups


def _student(person: Person, term: Term) -> str | None:
    if found := next(filter(None, map(term.student_called, person.aliases.values())), None):
        return found.id
    # A spreadsheet may have dropped an id's leading zeros.
    students = list(term.enrolment.students.values())
    pairs = pair_up([identifiers(person.aliases)], [it.all_identifiers for it in students])
    return students[pairs[0]].id if pairs else None


def check_groups(path: Path, term: Term, roster: Path | None, assignment: str) -> None:
    """Raise for any fault in the sheet, as it will read once the term has taken this roster."""
    enrolment = deepcopy(term.enrolment)
    if roster:
        is_sheet = not is_gradebook(roster)
        listed = read_roster(roster) if is_sheet else read_gradebook(roster, assignment, [])
        Enrolling(enrolment, []).take_roster(listed, ())
    read_groups(path, Term(term.policy, enrolment, {}))


def hint_at_groups(roster: Path) -> list[str]:
    """A hint at --groups, if the roster has a column of groups.

    A roster's groups are often those of tutorials, so they never share attempts unasked.
    """
    if is_gradebook(roster) or read_people(roster)[0].column(*_COLUMNS) is None:
        return []
    return [
        f"{roster.name} has a column of groups, but everybody hands in alone. If those groups "
        f"should share their attempts, add --groups {shlex.quote(str(roster))}."
    ]
