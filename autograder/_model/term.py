"""A term as plain data: its policy, its students, and what it needs to know of each assignment."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypedDict

from .._settings import LatePolicy

Identifiers = list[tuple[str, str]]
"""One person's identifiers, each as its kind and its value."""


@dataclass(frozen=True)
class AssignmentPolicy:
    """What term.toml says of one assignment, with what it says of all of them filled in."""

    weight: float = 1
    """Its share of the term's percent, whatever its points. 0 leaves it out."""
    droppable: bool = True
    """Whether it can be dropped as a lowest score."""
    max_slip_days: int | None = None
    """The most slip days that one assignment takes, if there is a limit."""
    late: dict[str, Any] = field(default_factory=dict)
    """The fields of a `LatePolicy` that it sets. With `due`, it has `zone` too."""
    scored_attempts: int = 0
    """For how many attempts in 24 hours the server shows a student the scores."""
    regrade_days: float = 7
    """For how long after publication a student may ask for a regrade."""

    def late_policy(self, own: LatePolicy | None) -> LatePolicy | None:
        """The late policy that results when these settings override the assignment's `own`."""
        if own:
            return replace(own, **self.late)
        return LatePolicy(**self.late) if "due" in self.late else None


@dataclass(frozen=True)
class Accommodation:
    """Extra time that one student has throughout the term."""

    days: float = 0
    """How much later each of the student's due times is."""
    slip_days: int = 0
    """On top of everybody's."""


@dataclass(frozen=True)
class Policy:
    """The term's grading policy, as read from term.toml."""

    slip_days: int = 0
    """Late days that cost a student nothing, for the whole term."""
    drop_lowest: int = 0
    """How many of each student's lowest scores are left out."""
    zone: str = ""
    usual: AssignmentPolicy = field(default_factory=AssignmentPolicy)
    """For an assignment that has no table of its own."""
    assignments: dict[str, AssignmentPolicy] = field(default_factory=dict)
    """By name, in lower case."""
    accommodations: dict[str, Accommodation] = field(default_factory=dict)
    """By any of the student's ids, as it was typed."""

    def of(self, assignment: str) -> AssignmentPolicy:
        return self.assignments.get(assignment.lower(), self.usual)


@dataclass
class TermStudent:
    """One person, whatever id each download has for them."""

    id: str
    """It never changes."""
    name: str
    identifiers: Identifiers
    """The ids that last from one assignment to the next."""
    is_listed: bool = False
    """Whether a roster has ever had them."""
    is_withdrawn: bool = False
    sections: list[str] = field(default_factory=list)
    known_as: dict[str, str] = field(default_factory=dict)
    """By assignment, their id there."""
    unproven: dict[str, Identifiers] = field(default_factory=dict)
    """By assignment, the identifiers of work that is theirs only by its name, or as staff said."""
    lti_user: str = ""
    """Who they are to the LMS that launches the server, once that is known."""

    @property
    def is_in_class(self) -> bool:
        """Whether the present roster has them."""
        return self.is_listed and not self.is_withdrawn

    @property
    def all_identifiers(self) -> Identifiers:
        return [*self.identifiers, *(pair for own in self.unproven.values() for pair in own)]


@dataclass
class Enrolment:
    """The term's students, by id."""

    students: dict[str, TermStudent] = field(default_factory=dict)
    roster_saved: float = 0
    """When the roster that counts was saved, so that an older one cannot take its place."""

    @property
    def has_roster(self) -> bool:
        return any(student.is_listed for student in self.students.values())


class Entry(TypedDict):
    """One student's grade in one assignment, reduced to what the term needs."""

    score: float | None
    """The final score."""
    status: Literal["graded", "missing", "excused", "waiting"]
    """`waiting` has no score yet, and may not be taken for a zero."""
    note: str
    """Why it is not final, or why it is excused."""
    lateness: str
    slip_days: int


class RecurringMistake(TypedDict):
    """A mistake that was found in an assignment, and the students who made it."""

    key: str
    label: str
    students: list[str]


class Summary(TypedDict):
    """An assignment's grades in brief. It is stored, so that a term opens without its results."""

    maximum: float
    entries: dict[str, Entry]
    """By the student's id in this assignment."""
    costly_days: dict[str, int]
    """For those who are late, the days that slip days can cover."""
    to_mark: int
    to_do: int
    """How many other items of the to-do list keep a grade back."""
    sent: str
    """A sentence on what the LMS has."""
    mistakes: list[RecurringMistake]
