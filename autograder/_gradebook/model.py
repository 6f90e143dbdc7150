"""A class's grades: results joined with staff marks and late penalties."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .._store.records import ClassRecord, QuestionResult, Result, Student
from .standing import decided_scores

TOTAL = "(total)"
"""In place of a question in marks.csv: its points are the whole submission's raw score."""


@dataclass(frozen=True)
class Mark:
    """One row of marks.csv. It may hold a comment alone."""

    points: float | None
    comment: str
    answer_changed: bool
    outdated: str = ""
    """Why staff must confirm it, if the maximum or the score beneath it has moved."""
    basis: dict[str, Any] = field(default_factory=dict)
    """What staff had in front of them, as marked.json holds it."""


@dataclass(frozen=True)
class Grade:
    student: Student
    result: Result | None
    status: Literal["graded", "needs_review", "missing"]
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
    files: str = ""
    """The path in the results folder of the zip that holds what was handed in, if it is kept."""

    @property
    def decided_answers(self) -> dict[str, QuestionResult]:
        """The autograded answers whose results are current, and in no doubt."""
        if self.result is None or self.is_stale:
            return {}
        return {name: self.result["questions"][name] for name in decided_scores(self.result)}


@dataclass(frozen=True)
class Gradebook:
    record: ClassRecord
    grades: list[Grade]
    typed_marks: dict[str, dict[str, Mark]] = field(default_factory=dict)
    """As marks.csv has them, by student and question, before a group's members share theirs."""
    changes: list[str] = field(default_factory=list)
    """What has changed in the course or the downloads, and has not been graded."""

    @property
    def max_score(self) -> float:
        return sum(question["points"] for question in self.record["questions"])
