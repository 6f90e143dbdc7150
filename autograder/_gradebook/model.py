"""A class's grades: results joined with staff marks and late penalties."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._model.students import Student
from .._store.records import DOES_NOT_COUNT, ClassRecord, QuestionResult, Result, total
from .rubric import RubricItem
from .standing import decided_scores

TOTAL = "(total)"
"""In place of a question in marks.csv: its points are the whole submission's raw score."""
Status = Literal["graded", "needs_review", "missing", "excused"]
"""A student who is excused and has handed in all the same is `graded`."""
MARKS_SHEET, EXTENSIONS_SHEET = "marks.csv", "extensions.csv"


@dataclass(frozen=True)
class Mark:
    """What staff gave one answer. It may hold a comment alone."""

    points: float | None
    comment: str
    answer_changed: bool
    outdated: str = ""
    """Why staff must confirm it, if the maximum or the score beneath it has moved."""
    basis: dict[str, Any] = field(default_factory=dict)
    """What staff had in front of them, as marked.json holds it."""
    by: str = MARKS_SHEET
    rank: int = 0
    """Its place among all decisions: a later one has a higher rank."""
    chosen: tuple[str, ...] = ()
    """The ids that the marker chose, `FULL` and `NONE` among them."""
    items: tuple[RubricItem, ...] = ()
    adjustment: float | None = None
    unbounded: float | None = None
    """The rubric's sum, before it is kept between 0 and the maximum."""
    replaced: str = ""
    """The mark from the app that this row of marks.csv was written over, such as "Ana's 3"."""


class Ruling(NamedTuple):
    """What staff decided about a whole question."""

    is_dropped: bool
    """Otherwise, it is given to everyone who handed in."""
    reason: str
    by_course: bool = False
    """Whether `points=0` dropped it, which the app cannot take back."""

    @property
    def sentence(self) -> str:
        if self.by_course:
            return DOES_NOT_COUNT
        done = "dropped this question" if self.is_dropped else "gave everyone full marks here"
        return f"Staff {done}."


@dataclass(frozen=True)
class Grade:
    student: Student
    result: Result | None
    """With its scores at staff's prices."""
    status: Status
    marks: dict[str, Mark]
    """By question, or `TOTAL`. Points on an autograded question override its score."""
    points: dict[str, float | None]
    """What counts for each question. None is unmarked, or not known: never zero."""
    unmarked: list[str]
    """The staff-marked questions that still wait for a mark."""
    raw_score: float | None
    """The sum of the points so far. None for work that is missing or needs review, until staff
    have given it points."""
    days_late: int
    penalty: float
    final_score: float | None
    lateness: str
    """A sentence for people, such as '2 days late: 20% off.' Empty for work on time."""
    notes: list[str] = field(default_factory=list)
    """For staff: overrides, and marks whose answer has changed."""
    is_stale: bool = False
    """Whether the work has no result for this attempt and this version of the assignment."""
    is_lateness_open: bool = False
    """Whether the LMS calls the work late, and nobody has decided what that costs."""
    late_dispute: str = ""
    """Why staff should hold the late policy's verdict against the LMS."""
    is_draft_open: bool = False
    """Whether the work was never submitted, and staff have not said that it counts."""
    files: str = ""
    """The path in the results folder of the zip that holds what was handed in, if it is kept."""
    price_comments: dict[str, list[str]] = field(default_factory=dict)
    """By question, what staff wrote to everyone with the same fault."""
    extension: str = ""
    """The student's own due time, as people read it."""

    @property
    def has_feedback(self) -> bool:
        """A student who handed in nothing has a page too, once staff have something to say."""
        return bool(self.result or (self.marks and not self.student["handed_in"]))

    @property
    def decided_answers(self) -> dict[str, QuestionResult]:
        """The autograded answers whose results are current, and in no doubt."""
        if self.result is None or self.is_stale:
            return {}
        return {name: self.result["questions"][name] for name in decided_scores(self.result)}


@dataclass(frozen=True)
class Gradebook:
    record: ClassRecord
    """A dropped question has no points here."""
    grades: list[Grade]
    typed_marks: dict[str, dict[str, Mark]] = field(default_factory=dict)
    """As marks.csv has them, by student and question, before a group's members share theirs."""
    changes: list[str] = field(default_factory=list)
    """What has changed in the course or the downloads, and has not been graded."""
    rulings: dict[str, Ruling] = field(default_factory=dict)
    strayed: list[tuple[str, str]] = field(default_factory=list)
    """Each student and question that a regrade has put beyond the reach of staff's price."""
    priced_unseen: list[tuple[str, str, str]] = field(default_factory=list)
    """Each student, question and reason where a price reaches code that it was not set on."""
    noted: frozenset[str] = frozenset()
    """The notices that staff have put away, by `Matter.key`."""

    @property
    def dropped(self) -> list[str]:
        """The questions that count for nobody, whether the course or the app dropped them."""
        return [name for name, ruling in self.rulings.items() if ruling.is_dropped]

    @property
    def max_score(self) -> float:
        return total(self.record)
