"""A class's grades: results joined with staff marks and late penalties."""

from dataclasses import dataclass, field
from typing import Literal

from .._store.records import ClassRecord, Result, Student

TOTAL = "(total)"
"""In place of a question in marks.csv: its points are the whole submission's raw score."""


@dataclass(frozen=True)
class Mark:
    """One row of marks.csv. It may hold a comment alone."""

    points: float | None
    comment: str
    answer_changed: bool
    given_on: str | None = None
    """A digest of the answer that staff had in front of them."""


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


@dataclass(frozen=True)
class Gradebook:
    record: ClassRecord
    grades: list[Grade]
    typed_marks: dict[str, dict[str, Mark]] = field(default_factory=dict)
    """As marks.csv has them, by student and question, before a group's members share theirs."""

    @property
    def max_score(self) -> float:
        return sum(question["points"] for question in self.record["questions"])
