"""A term's grades: the slip days that each assignment leaves, and each student's percent."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from .._model.records import TermRules
from .._model.term import Accommodation, Enrolment, Entry, Policy, Summary, TermStudent
from .._model.words import natural_key
from .._settings import LatePolicy
from .late import slip_days_spent

_Value = TypeVar("_Value")
_NOT_THERE = Entry(score=None, status="missing", note="", lateness="", slip_days=0)


@dataclass(frozen=True)
class TermGrade:
    """One student's standing in the term: each assignment's entry, slip days and the percent."""

    student: TermStudent
    entries: dict[str, Entry]
    """By assignment, in the order of their due times."""
    dropped: list[str]
    """The assignments that are left out as their lowest."""
    not_due: list[str]
    """The assignments that are left out because they are neither handed in nor due yet."""
    slip_days: int
    """All that they have for the term."""
    slip_days_left: int
    percent: float | None
    is_final: bool
    notes: list[str]


class Term:
    """Applies the term's policy to its students and assignments.

    `rules_for` gives what one assignment needs of the term, and `grade_of` a student's term grade.
    """

    def __init__(
        self, policy: Policy, enrolment: Enrolment, own_policies: Mapping[str, LatePolicy | None]
    ) -> None:
        """`own_policies` has each assignment, with the late policy that its source gave it."""
        self.policy, self.enrolment = policy, enrolment
        self.late = {name: policy.of(name).late_policy(it) for name, it in own_policies.items()}
        self.assignments = sorted(own_policies, key=self._place)
        """In the order of their due times. Those that have none come last, by name."""

    def _place(self, name: str) -> tuple[float, str]:
        late = self.late[name]
        return late._due_at.timestamp() if late else math.inf, natural_key(name)

    @cached_property
    def owners(self) -> dict[str, dict[str, str]]:
        """For each assignment, a map from its own student ids to the term's."""
        owners: dict[str, dict[str, str]] = {name: {} for name in self.assignments}
        for student in self.enrolment.students.values():
            for name, id in student.known_as.items():
                owners.setdefault(name, {})[id] = student.id
        return owners

    def student_called(self, typed: str) -> TermStudent | None:
        """The one student who has this id, or else this email, login or other id."""
        students, wanted = self.enrolment.students.values(), typed.strip().casefold()
        found = [it for it in students if it.id.casefold() == wanted] or [
            it for it in students if wanted in (id.casefold() for _, id in it.all_identifiers)
        ]
        return found[0] if len(found) == 1 else None

    @cached_property
    def accommodations(self) -> dict[str, Accommodation]:
        """Each student's accommodation, by the term's id.

        Of two entries, the more generous counts.
        """
        found: dict[str, Accommodation] = {}
        for typed, new in self.policy.accommodations.items():
            if student := self.student_called(typed):
                old = found.get(student.id, new)
                found[student.id] = Accommodation(
                    max(old.days, new.days), max(old.slip_days, new.slip_days)
                )
        return found

    def slip_days_of(self, student: str) -> int:
        """How many slip days a student has for the whole term."""
        return self.policy.slip_days + self.accommodations.get(student, Accommodation()).slip_days

    def extra_days(self, name: str) -> dict[str, float]:
        """The accommodations that move a due time, by the student's id in this assignment."""
        return self._by_own_id(
            name, {id: it.days for id, it in self.accommodations.items() if it.days}
        )

    def rules_for(self, name: str, costly_days: Callable[[str], Mapping[str, int]]) -> TermRules:
        """Work out one assignment's late policy, extra days and remaining slip days.

        `costly_days(name)` returns each student's chargeable late days in an assignment. It is
        called only for earlier ones.
        """
        left = {id: self.slip_days_of(id) for id in self.accommodations}
        if self.policy.slip_days or any(left.values()):
            for earlier in self.assignments[: self.assignments.index(name)]:
                most = self.policy.of(earlier).max_slip_days
                for own_id, days in costly_days(earlier).items():
                    if (id := self.owners[earlier].get(own_id)) is not None:
                        had = left.get(id, self.policy.slip_days)
                        left[id] = had - slip_days_spent(days, had, most)
        return TermRules(
            self.late[name],
            self.extra_days(name),
            self.policy.slip_days,
            self._by_own_id(name, left),
            self.policy.of(name).max_slip_days,
            self._warnings(name),
        )

    def _by_own_id(self, name: str, values: Mapping[str, _Value]) -> dict[str, _Value]:
        own_ids = {id: self.enrolment.students[id].known_as.get(name) for id in values}
        return {own: values[id] for id, own in own_ids.items() if own is not None}

    def grade_of(
        self, student: TermStudent, summaries: Mapping[str, Summary], not_due: Collection[str] = ()
    ) -> TermGrade:
        """Work out a student's term grade from each assignment's summary.

        The percent is the weighted mean of each assignment's share of its maximum.

        Excused work and the lowest scores are left out, and missing work counts as zero unless it
        is `not_due`. There is no percent while a score waits, or for a student who has withdrawn.
        """
        entries, shares, waits = {}, {}, dict[str, list[str]]()
        is_withdrawn, to_come = student.is_withdrawn, []
        is_known = not is_withdrawn
        for name in self.assignments:
            summary = summaries[name]
            entry = entries[name] = summary["entries"].get(
                student.known_as.get(name, ""), _NOT_THERE
            )
            if entry["status"] == "excused" or not (
                self.policy.of(name).weight and summary["maximum"]
            ):
                continue
            if entry["status"] == "waiting":
                is_known = False
            elif entry["status"] == "missing" and name in not_due:
                to_come.append(name)
            else:
                shares[name] = (entry["score"] or 0) / summary["maximum"]
            if entry["note"]:
                waits.setdefault(entry["note"], []).append(name)
        dropped = self._lowest(shares) if is_known else []
        notes = [f"Not final: in {', '.join(names)}, {why}" for why, names in waits.items()]
        missing = [it for it in shares if entries[it]["status"] == "missing" and it not in dropped]
        if missing and not is_withdrawn:
            notes.append(f"Not final: missing work counts as zero so far ({', '.join(missing)}).")
        if to_come and not is_withdrawn:
            notes.append(f"Not final: work that is not due yet is left out ({', '.join(to_come)}).")
        kept = {name: share for name, share in shares.items() if name not in dropped}
        percent = round(self._percent(kept), 2) if is_known and kept else None
        is_final = not notes
        if dropped:
            notes.append(f"Dropped as the lowest: {', '.join(dropped)}.")
        if is_withdrawn:
            notes.insert(0, "Withdrawn.")
        elif not student.is_listed and self._has_roster:
            notes.insert(0, "Not on the roster.")
        slip_days = self.slip_days_of(student.id)
        left = slip_days - sum(entry["slip_days"] for entry in entries.values())
        return TermGrade(
            student, entries, dropped, to_come, slip_days, left, percent, is_final, notes
        )

    @cached_property
    def _has_roster(self) -> bool:
        return self.enrolment.has_roster

    def _percent(self, shares: Mapping[str, float]) -> float:
        weights = {name: self.policy.of(name).weight for name in shares}
        return 100 * sum(shares[name] * it for name, it in weights.items()) / sum(weights.values())

    def _lowest(self, shares: Mapping[str, float]) -> list[str]:
        """The assignments to drop as the student's lowest.

        Of two equal scores, the one with more weight is dropped. None is dropped unless that raises
        the percent.
        """
        droppable = [name for name in shares if self.policy.of(name).droppable]
        droppable.sort(key=lambda name: (shares[name], -self.policy.of(name).weight))
        kept = dict(shares)
        for name in droppable[: self.policy.drop_lowest]:
            if 100 * shares[name] < self._percent(kept) - 1e-9:
                del kept[name]
        return [name for name in shares if name not in kept]

    def _warnings(self, name: str) -> tuple[str, ...]:
        """Warnings of entries in term.toml that match nothing, and so may cost points here.

        Markers read them, so they name no student.
        """
        said = []
        if self._unmatched_accommodations:
            said.append(
                "An accommodation in term.toml fits no one student. The term's overview has it."
            )
        if self._unmatched_tables and name.lower() not in self.policy.assignments:
            said.append(
                f"term.toml has no table for {name}, but has: {', '.join(self._unmatched_tables)}."
            )
        return tuple(said)

    @cached_property
    def _unmatched_accommodations(self) -> list[str]:
        return [id for id in self.policy.accommodations if not self.student_called(id)]

    @cached_property
    def _unmatched_tables(self) -> list[str]:
        graded = {name.lower() for name in self.assignments}
        return [name for name in self.policy.assignments if name not in graded]

    def doubts(self) -> list[str]:
        """Warnings for the instructor of settings in term.toml that have no effect."""
        said = []
        if unknown := self._unmatched_tables:
            said.append(
                f"term.toml names assignments that are not graded yet: {', '.join(unknown)}."
            )
        if nobody := self._unmatched_accommodations:
            said.append(
                f"term.toml has accommodations that fit no one student: {', '.join(nobody)}."
            )
        needs_due = self.policy.slip_days or self.accommodations
        if needs_due and (undated := [name for name in self.assignments if not self.late[name]]):
            said.append(
                f"These have no due time, so lateness is not counted: {', '.join(undated)}. "
                "Give each one in term.toml."
            )
        return said
