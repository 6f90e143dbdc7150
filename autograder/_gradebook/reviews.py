"""Finds the answers that the judge held for review, and that staff have not yet given points."""

from typing import NamedTuple

from .._checks.findings import Finding
from .._model.results import QuestionResult, holds
from .grade import Grade, Gradebook


class HeldAnswer(NamedTuple):
    """One student's answer to one question, and the finding that holds it for review."""

    grade: Grade
    question: str
    hold: Finding

    @property
    def answer(self) -> QuestionResult | None:
        """None for a question that staff mark."""
        return self.grade.result["questions"].get(self.question) if self.grade.result else None

    @property
    def score(self) -> float | None:
        """What the checks gave. None where there are none, or nothing in the work could run."""
        if self.answer is None or self.grade.result is None:
            return None
        has_run = any(it["checks"] for it in self.grade.result["questions"].values())
        return self.answer["score"] if has_run else None

    @property
    def other_holds(self) -> list[Finding]:
        """Any other causes that hold this answer. Points settle those too."""
        others = (it for it in open_holds(self.grade) if it.id != self.hold.id)
        return [it for it in others if self.question in it.questions]


def open_holds(grade: Grade) -> list[Finding]:
    """A student's holds that name a question which has no points yet."""
    if grade.result is None or grade.is_stale or grade.final_score is not None:
        return []
    return [
        hold
        for hold in holds(grade.result)
        if any(grade.points.get(name) is None for name in hold.questions)
    ]


def held_answers(book: Gradebook) -> dict[str, list[HeldAnswer]]:
    """The answers that have no points yet, by the id of the cause that holds them."""
    groups: dict[str, list[HeldAnswer]] = {}
    for grade in book.grades.values():
        for hold in open_holds(grade):
            for name, points in grade.points.items():
                if points is None and name in hold.questions:
                    groups.setdefault(hold.id, []).append(HeldAnswer(grade, name, hold))
    return groups
