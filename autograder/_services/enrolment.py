"""Keeps a term's one list of students in step with its roster and with each assignment's class.

Each assignment keeps the ids that its download gave. The term stores whose each of those is, and
gives every assignment a row for each student who has handed in nothing.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property

from .._errors import UserError
from .._lms.identities import has_passing_id, lasting_identifiers, name_key, pair_up
from .._lms.roster import Roster, is_somebody, listed_student
from .._model.decisions import ROSTER, Action, DecisionLog, Excusal
from .._model.records import Roll, Student
from .._model.serving import SERVER
from .._model.term import Enrolment, Identifiers, TermStudent
from .._sheets import fold
from .._store.store import RecordWriter
from .._store.term_store import ENROLMENT, put_row
from .._submissions.attempts import safe_id
from .._submissions.files import some
from .carrying import add_former_id, carried_over, personal_decisions, withdrawing
from .term import OpenTerm

_JOINED_LATER = "joined the class after this was graded."


class _Class:
    """One assignment's students, while they are being changed."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection, self.name = connection, name
        self._stored = RecordWriter(connection, name)
        self.roll = self._stored.roll()
        self.actions: list[Action] = []
        self.has_changed = False

    @cached_property
    def log(self) -> DecisionLog:
        return self._stored.log()

    def has_work_of(self, student: TermStudent) -> bool:
        own = self.roll.students.get(student.known_as.get(self.name, ""))
        return own is not None and own["handed_in"]

    def has_decisions_on(self, id: str) -> bool:
        return any(it.student == id for it in personal_decisions(self.log))

    def give_way(self, absent: str, to: str) -> None:
        """Merge a student's row with no work, `absent`, into their row `to`, with its decisions."""
        if old := self.roll.students.pop(absent, None):
            new = self.roll.students[to]
            add_former_id(new, absent)
            if "lms" in old and "lms" not in new:
                new["lms"] = old["lms"]
            if not new["handed_in"]:
                new["aliases"] = old["aliases"] | new["aliases"]
        self.actions += carried_over(self.log, absent, to)
        self.has_changed = True

    def give_back(self, row: Student) -> None:
        """Undo `give_way`: withdraw the decisions that a row got from rows merged into it."""
        former = set(row.pop("former_ids", []))
        own = (it for it in personal_decisions(self.log) if it.student == row["id"])
        sources = ((it, self.log.source(it.key)) for it in own)
        self.actions += withdrawing(
            it for it, by in sources if by and former.intersection(by.students)
        )

    def store(self) -> None:
        writer = RecordWriter(self._connection, self.name)
        if self.has_changed:
            writer.put_roll(Roll(dict(sorted(self.roll.students.items())), self.roll.attempts))
        for action in self.actions:
            writer.add_action(replace(action, id=writer.next_action_id()))
        writer.finish()


class Enrolling:
    """One change to the term's students, such as a new roster. `enrolling` makes and stores it."""

    def __init__(self, enrolment: Enrolment, classes: Sequence[_Class]) -> None:
        self.enrolment, self.students, self._classes = enrolment, enrolment.students, classes
        self.said: list[str] = []
        """What staff should hear of it."""
        self._joiners: dict[str, Collection[str]] = {}

    def take_roster(self, roster: Roster, graded_before: Collection[str]) -> None:
        """Bring the term's students in line with a roster.

        Those who are new on it are excused from the assignments that were `graded_before`.
        """
        is_older = 0 < roster.saved < self.enrolment.roster_saved
        # Only one list of the whole class after another shows that somebody has joined.
        shows_joiners = bool(
            roster.saved and self.enrolment.roster_saved and self.enrolment.has_roster
        )
        rows = self._students_on(roster, adds=not is_older)
        if is_older:
            if rows.keys() != {it.id for it in self.students.values() if it.is_in_class}:
                self.said.append(
                    f"{roster.name} is older than the term's roster, so nobody joined or withdrew. "
                    "To have it count, upload it on the app's Roster page."
                )
            return
        joined = [id for id in rows if shows_joiners and not self.students[id].is_listed]
        for id, row in rows.items():
            student = self.students[id]
            student.name, student.is_listed = row["name"] or student.name, True
            student.sections = row.get("sections", student.sections)
        self._joiners |= dict.fromkeys(joined, graded_before)
        excused = " They are excused from earlier work that they have not handed in."
        self._tell("New on the roster", joined, excused if graded_before else "")
        if roster.saved:
            self.enrolment.roster_saved = roster.saved
            back = [id for id in rows if self.students[id].is_withdrawn]
            gone = [id for id, it in self.students.items() if it.is_in_class and id not in rows]
            for id in (*back, *gone):
                self.students[id].is_withdrawn = id in gone
            self._tell("Back on the roster", back)
            self._tell(
                f"Withdrawn, as {roster.name} no longer lists them", gone, " Their grades are kept."
            )

    def join(self, row: Student, graded_before: Collection[str]) -> TermStudent:
        """Add somebody who is known to be none of the term's students."""
        student = self._add(row)
        self._joiners[student.id] = graded_before
        return student

    def _tell(self, heading: str, students: list[str], more: str = "") -> None:
        if students:
            self.said.append(f"{heading}: {some(students, 30)}.{more}")

    def _students_on(self, roster: Roster, *, adds: bool) -> dict[str, Student]:
        """Match a roster's rows with the term's students, and return them by the term's id.

        The students gain the rows' other ids. With `adds`, a row that matches nobody is added.
        """
        rows, known = list(filter(is_somebody, roster.students)), list(self.students.values())
        pairs, found = _match(rows, known), {}
        for index, row in enumerate(rows):
            if index in pairs or adds:
                student = known[pairs[index]] if index in pairs else self._add(row)
                student.identifiers = _union(lasting_identifiers(row), student.identifiers)
                found[student.id] = row
        while self._join_duplicates(found):
            pass
        return found

    def _join_duplicates(self, ids: Collection[str]) -> bool:
        """Merge students whom the roster shows to be one person. Returns whether there were any."""
        listed = [self.students[id] for id in ids]
        others = [it for id, it in self.students.items() if id not in ids]
        pairs = pair_up([it.all_identifiers for it in others], [it.identifiers for it in listed])
        same = [(others[i], listed[j]) for i, j in pairs.items()]
        same = [pair for pair in same if not self._both_handed_in(*pair)]
        for duplicate, student in same:
            student.identifiers = _union(student.identifiers, duplicate.identifiers)
            student.is_listed |= duplicate.is_listed
            self._merge(duplicate, student, duplicate.unproven)
        return bool(same)

    def _both_handed_in(self, one: TermStudent, other: TermStudent) -> list[str]:
        return [it.name for it in self._classes if it.has_work_of(one) and it.has_work_of(other)]

    def merge(self, duplicate: TermStudent, student: TermStudent) -> None:
        """Merge two of the term's students, whom staff say are one person."""
        if duplicate.is_in_class:
            raise UserError("This student is on the roster. Do this on the other one's page.")
        if both := self._both_handed_in(duplicate, student):
            raise UserError(
                f"Both have handed in {', '.join(both)}, and only one piece of work can count. "
                f"Rename the file that should count to {student.known_as[both[0]]}, and grade it."
            )
        theirs = [it.name for it in self._classes if it.has_work_of(duplicate)]
        self._merge(duplicate, student, dict.fromkeys(theirs, duplicate.all_identifiers))

    def _merge(
        self, duplicate: TermStudent, student: TermStudent, unproven: dict[str, Identifiers]
    ) -> None:
        del self.students[duplicate.id]
        student.unproven |= unproven
        student.lti_user = student.lti_user or duplicate.lti_user
        for each in self._classes:
            if (id := duplicate.known_as.get(each.name, "")) in each.roll.students:
                self._link(each, id, student)

    def separate(self, student: TermStudent, assignment: str) -> TermStudent:
        """Take an assignment's work from a student it was wrongly matched with.

        Returns its new owner.
        """
        each = next(it for it in self._classes if it.name == assignment)
        counting = each.roll.attempts.get(student.known_as[assignment])
        if counting and counting["lms"] == SERVER:
            raise UserError("They have since handed in with their own link, so the work is theirs.")
        row, own = (
            each.roll.students[student.known_as.pop(assignment)],
            student.unproven.pop(assignment),
        )
        lent = set(student.identifiers) - set(own)
        row["aliases"] = {kind: id for kind, id in row["aliases"].items() if (kind, id) not in lent}
        row.pop("sections", None)
        each.give_back(row)
        each.has_changed = True
        other = self._add(row)
        other.known_as[assignment] = row["id"]
        return other

    def finish(self) -> None:
        for each in self._classes:
            self._find_owners(each)
        for each in self._classes:
            self._complete(each)
            each.store()
        for student in list(self.students.values()):
            if not (student.is_listed or student.known_as):  # As one whom only an old roster has.
                del self.students[student.id]

    def _find_owners(self, each: _Class) -> None:
        """Give every row of the class to one student of the term."""
        name, rows, gone = each.name, each.roll.students, {}
        for student in list(self.students.values()):
            if (id := student.known_as.get(name)) is None:
                continue
            if id not in rows or not _is_still_theirs(rows[id], student, name):
                gone[student.id] = student.known_as.pop(name)
                student.unproven.pop(name, None)
        owned = {student.known_as.get(name) for student in self.students.values()}
        # Those with work go first, so that an empty row cannot take their place.
        for has_work in (True, False):
            new = [it for id, it in rows.items() if id not in owned and it["handed_in"] == has_work]
            known = [it for it in self.students.values() if not (has_work and each.has_work_of(it))]
            pairs = _match(new, known) if new else {}
            for index, row in enumerate(new):
                student = known[pairs[index]] if index in pairs else self._add(row)
                self._link(each, row["id"], student)
                if index in pairs and not lasting_identifiers(row):
                    student.unproven[name] = []
                elif index in pairs:
                    student.identifiers = _union(student.identifiers, lasting_identifiers(row))
        for id in gone:  # Such as a team that has given way to its members.
            if not self.students[id].is_listed:
                if not any(it.has_work_of(self.students[id]) for it in self._classes):
                    self._remove(self.students[id])

    def _remove(self, student: TermStudent) -> None:
        del self.students[student.id]
        for each in self._classes:
            if each.roll.students.pop(student.known_as.get(each.name, ""), None):
                each.has_changed = True

    def _link(self, each: _Class, id: str, student: TermStudent) -> None:
        """Make a row the student's. If they have one already, the row with work stays."""
        other = student.known_as.get(each.name, "")
        if other in each.roll.students and not each.roll.students[id]["handed_in"]:
            each.give_way(id, other)
            return
        if other in each.roll.students:
            each.give_way(other, id)
        student.known_as[each.name] = id

    def _add(self, row: Student) -> TermStudent:
        identifiers = lasting_identifiers(row)
        ids = [id for _, id in identifiers]
        id = row["id"] if row["id"] in ids or not ids else safe_id(ids[0])
        if id in self.students:
            # One student's second piece of work must not compete for their later ones.
            identifiers = [it for it in identifiers if it not in self.students[id].identifiers]
        while id in self.students:
            id = safe_id(id, "another")
        self.students[id] = TermStudent(
            id, row["name"], identifiers, sections=row.get("sections", [])
        )
        return self.students[id]

    def _complete(self, each: _Class) -> None:
        """Give the class a row for each student whom it should have, with what the term knows."""
        rows, has_roster = each.roll.students, self.enrolment.has_roster
        taken, is_numbered = set(map(fold, rows)), any(map(has_passing_id, rows.values()))
        for student in self.students.values():
            is_expected = (student.is_listed or not has_roster) and not student.is_withdrawn
            if (id := student.known_as.get(each.name)) is None:
                if not is_expected or not (student.name or student.all_identifiers):
                    continue
                # Later work must not be taken for theirs because it has the same number.
                is_own = any(id == student.id for _, id in student.all_identifiers)
                may_clash = student.id.isdigit() and (is_numbered or not is_own)
                id = safe_id(student.id, "term" if may_clash or fold(student.id) in taken else "")
                student.known_as[each.name] = id
                rows[id] = listed_student(id, student.name, {}, None)
                each.has_changed = True
            elif not (is_expected or rows[id]["handed_in"] or each.has_decisions_on(id)):
                del rows[student.known_as.pop(each.name)]
                each.has_changed = True
                continue
            if (row := _described(rows[id], student, each.name)) != rows[id]:
                rows[id], each.has_changed = row, True
            if each.name in self._joiners.get(student.id, ()) and not row["handed_in"]:
                excusal = Excusal(student=id, reason=_JOINED_LATER, until_scored=True)
                each.actions.append(Action(ROSTER, f"Excused: {_JOINED_LATER}", [excusal]))


def _is_still_theirs(row: Student, student: TermStudent, assignment: str) -> bool:
    """Whether a row still belongs to this student.

    A worksheet may since have told whose a numbered row is, or other work has its number.
    """
    if not has_passing_id(row):
        return True
    if own := lasting_identifiers(row):
        return bool(pair_up([own], [student.all_identifiers]))
    return assignment in student.unproven or name_key(row["name"]) == name_key(student.name)


def _described(row: Student, student: TermStudent, assignment: str) -> Student:
    """A row, with the name, ids and sections that the term knows of its student.

    A match by name alone lends no ids, since a grade goes to the LMS by those.
    """
    lent = {} if student.unproven.get(assignment) == [] else dict(reversed(student.identifiers))
    if lent.get("id") == row["id"]:
        del lent["id"]
    # Work that may yet be taken away from them keeps its own name.
    name = "" if assignment in student.unproven else student.name
    described = row | {
        "name": name or row["name"] or student.name,
        "aliases": dict(sorted((lent | row["aliases"]).items())),
    }
    if student.sections or "sections" in row:
        described["sections"] = student.sections
    return described


def _union(first: Identifiers, second: Identifiers) -> Identifiers:
    return list(dict.fromkeys([*first, *second]))


def _match(rows: Sequence[Student], students: Sequence[TermStudent]) -> dict[int, int]:
    """Map each row's index to its student's.

    A unique name decides only where one side has no id.
    """
    theirs = [lasting_identifiers(row) for row in rows]
    pairs = pair_up(theirs, [student.all_identifiers for student in students])
    names = Counter(name_key(it["name"]) for it in rows)
    namesakes = Counter(name_key(it.name) for it in students)
    taken = set(pairs.values())
    free = {name_key(it.name): j for j, it in enumerate(students) if j not in taken}
    for i, row in enumerate(rows):
        name = name_key(row["name"])
        if name and i not in pairs and name in free and names[name] == namesakes[name] == 1:
            if not (theirs[i] and students[free[name]].all_identifiers):
                pairs[i] = free[name]
    return pairs


@contextmanager
def enrolling(term: OpenTerm) -> Iterator[Enrolling]:
    """Change the term's students in one transaction, after which every class agrees with them."""
    with term.store.writing() as connection, enrolling_within(connection, term) as change:
        yield change
    term.refresh()


@contextmanager
def enrolling_within(connection: sqlite3.Connection, term: OpenTerm) -> Iterator[Enrolling]:
    """Change the term's students as `enrolling` does, within a transaction that has begun."""
    term.store.read_from(connection)
    enrolment = deepcopy(term.store.rows.get(ENROLMENT) or Enrolment())
    change = Enrolling(enrolment, [_Class(connection, name) for name in term.store.heads])
    yield change
    change.finish()
    put_row(connection, ENROLMENT, enrolment)
