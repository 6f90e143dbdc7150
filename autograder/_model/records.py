"""Everything that is stored about one assignment's class. Grades are computed from this alone."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypedDict

from .._settings import LatePolicy
from .assignment import Assignment, Origin, QuestionVersion
from .decisions import DecisionLog
from .results import Result
from .serving import Opening, Published


class Standing(TypedDict, total=False):
    """What the LMS says of one student's work. It has only the keys that the LMS tells."""

    time: str
    """When the work was handed in. ISO 8601, with no offset where the LMS gave no zone."""
    due: str
    """The student's own due time, with any override or extension."""
    is_override_unknown: bool
    """Whether `due` is only the assignment's, as the LMS would not tell of an override."""
    seconds_late: float
    """By the LMS's own count. It is 0 for work on time. nbgrader gives only `due`."""
    is_charged: bool
    """Whether the LMS takes off a late penalty of its own."""
    is_draft: bool
    is_excused: bool
    team: str


class Link(TypedDict):
    """The assignment that a download was pulled from, and that grades are pushed to."""

    name: str
    """The name of the LMS."""
    url: str


class _Student(TypedDict):
    """The keys of `Student` that are always present."""

    id: str
    """Unique in the class, even with letter case ignored, and safe as a file name."""
    name: str
    """Empty where nobody told us."""
    aliases: dict[str, str]
    """Other identifiers, by kind, such as `canvas`, `moodle`, `email` or `sis`."""
    handed_in: bool
    submitted_at: str | None
    """ISO 8601. It has no offset where the download gave no zone."""
    late_flag: bool
    notes: list[str]
    """What collecting had to say, such as which attempt counts."""


class Student(_Student, total=False):
    """One student's row in an assignment's class: who they are, and when they handed in."""

    lms: Standing
    """From a pulled download, the LMS's sheet or nbgrader's gradebook."""
    sections: list[str]
    """From a roster."""
    former_ids: list[str]
    """Their ids here while they were missing. A row of a sheet may still use one."""


class CountingAttempt(TypedDict):
    """Identifies the attempt that is graded for a student, and orders it against later ones."""

    digest: str
    earlier: list[str]
    """The digests of the student's other attempts."""
    lms: str
    order: list[float]
    """The time and the upload's number, as far as the LMS gives them."""
    saved: float
    """Where it gives neither, when its download was saved."""


class Accepted(TypedDict):
    """What staff last saw of one student's grade. If the grade differs from this, it has moved."""

    parts: dict[str, float | None]
    """The points that staff decided on, by question. For a sent grade, every part."""
    score: float | None
    """The final score that they make. None where a decision came on top of an unseen move."""
    is_sent: bool


class SheetRow(TypedDict):
    """A row of marks.csv or extensions.csv, as it was last imported."""

    cells: dict[str, Any]
    gone_after: int | None
    """The id of the last action when the row was found gone. None while it is there."""


class Shown(TypedDict):
    """The maxima and scores that pages showed before a regrade.

    Rows of marks.csv that are not yet imported were typed against these.
    """

    maxima: dict[str, float]
    answers: dict[str, dict[str, tuple[str | None, float | None]]]
    """By student and question, the answer's digest and its score."""


class Pushed(TypedDict):
    """What `push` put into the LMS for one student. Any other score there is somebody's change."""

    scores: list[float | None]
    """While a push is under way, the LMS may hold the score before it or the one after."""
    attempt: int
    unread: str
    """The LMS's stamp on feedback that it does not show, as the push left it."""


class Facts(TypedDict, total=False):
    """Stored facts about the class as a whole. Each key is absent until it is known."""

    link: Link
    """The LMS's assignment, for a class that was pulled."""
    notes: list[str]
    """About the last download, such as a file that belongs to nobody."""
    warnings: list[str]
    """What the assignment asks for and does not get."""
    migrated: list[str]
    """What the migration from an earlier format has to tell staff."""
    solution_warning: str
    """What went wrong when the solution was graded."""
    origin: Origin
    question_versions: dict[str, dict[str, QuestionVersion]]
    """By a digest of the assignment's `versions`, for each one that a stored result may be from."""
    downloads: dict[str, list[str]]
    """The keys of the attempts that each path held. None are listed until it has been read."""
    rows: dict[str, dict[str, dict[str, SheetRow]]]
    """By sheet, student and question. In extensions.csv the question is ""."""
    declared: dict[str, dict[str, float]]
    """Each question's rubric, as it was last imported from the course."""
    shown: Shown | None
    pushed: dict[str, Pushed]
    """By the LMS's id."""
    last_push: dict[str, Any]
    """When grades last left for the LMS, and how that ended."""
    left_out: list[str]
    """The students whom the last export held back. feedback.zip must not bring them a page."""
    similar: dict[str, Any]
    """The `pairs` with similar work, and a digest of their `inputs`."""
    opening: Opening
    fetched: dict[str, str]
    """By student, the digest of the handout that they last fetched from the server."""
    published: dict[str, Published]
    """By student."""


@dataclass
class Roll:
    """The class list: the students, sorted by id, and which attempt of each is graded."""

    students: dict[str, Student]
    attempts: dict[str, CountingAttempt]

    def group_of(self, student: str) -> list[str]:
        """The student, and all who handed in with them."""
        return self._groups.get(self.students[student]["aliases"].get("group", ""), [student])

    def submission_of(self, student: str) -> tuple[str, str]:
        """A key for a submission, equal for all who handed in the same files together."""
        attempt = self.attempts.get(student)
        owner = self.students[student]["aliases"].get("group") or student
        return owner, attempt["digest"] if attempt else ""

    def upload_of(self, student: str) -> tuple[float, ...]:
        """The LMS's time and number for the attempt that counts. A stand-in changes neither."""
        return tuple(self.attempts[student]["order"]) if student in self.attempts else ()

    @cached_property
    def _groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for id, student in self.students.items():
            if group := student["aliases"].get("group"):
                groups.setdefault(group, []).append(id)
        return groups


@dataclass(frozen=True)
class TermRules:
    """What a term's policy and its earlier assignments mean for one assignment."""

    late: LatePolicy | None
    """It takes the place of the assignment's own."""
    extra_days: dict[str, float]
    """By student, how much later each of their due times is."""
    slip_days: int
    """What a student has to spend here, unless `own_slip_days` names them."""
    own_slip_days: dict[str, int]
    max_slip_days: int | None
    """The most that this assignment takes."""
    warnings: tuple[str, ...]
    """Warnings of settings that fit nothing, and so may be mistyped."""

    def slip_days_of(self, student: str) -> int:
        return self.own_slip_days.get(student, self.slip_days)


@dataclass
class Records:
    """All that is stored about one assignment's class, and so the whole input of `grade_of`."""

    assignment: Assignment
    roll: Roll
    results: dict[str, Result] = field(default_factory=dict)
    log: DecisionLog = field(default_factory=DecisionLog)
    accepted: dict[str, Accepted] = field(default_factory=dict)
    facts: Facts = field(default_factory=Facts)
    kept_files: dict[str, str] = field(default_factory=dict)
    """By student, the path in the results folder of the zip that holds their counting attempt."""
    term: TermRules | None = None
    """It is worked out from the term's records, and is not stored."""

    @property
    def late(self) -> LatePolicy | None:
        """The late policy that counts."""
        return self.term.late if self.term else self.assignment.late

    def graded_from(self, student: str) -> dict[str, str]:
        """The digests that a student's result must have been graded from to be up to date."""
        attempt = self.roll.attempts.get(student)
        return self.assignment.versions | ({"submission": attempt["digest"]} if attempt else {})
