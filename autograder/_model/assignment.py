"""An assignment as plain data: all that grades and pages need to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypedDict

from .._settings import LatePolicy

DOES_NOT_COUNT = "This question does not count."


@dataclass(frozen=True)
class Scale:
    """How an otter assignment rescales the sum of its autograded questions.

    The fields are otter's settings of the same names.
    """

    points_possible: float | None
    score_threshold: float | None

    def in_words(self, possible: float) -> str:
        most, threshold = self.points_possible, self.score_threshold
        if threshold is None:
            return f"The {possible:g} points of the autograded questions are scaled to {most:g}."
        return (
            f"The autograded questions count as a whole: {most or possible:g} points for reaching "
            f"{threshold * possible:g} of their {possible:g}, and otherwise none."
        )


def scaled(scale: Scale | None, earned: float, possible: float) -> float:
    """The sum of the autograded questions, on the assignment's scale if it has one."""
    if scale is None:
        return earned
    if scale.score_threshold is not None:
        # Each question's points have been rounded.
        has_passed = earned + 1e-4 >= scale.score_threshold * possible
        return (scale.points_possible or possible) if has_passed else 0.0
    if scale.points_possible is None:
        return earned
    return earned / possible * scale.points_possible if possible else 0.0


@dataclass(frozen=True)
class Question:
    """One question of an assignment, scored either by the checks or by staff."""

    id: str
    points: float
    by_staff: bool = False
    """Whether staff mark it. Otherwise the checks score it."""
    prompt: str = ""
    """Markdown, from the handout."""
    model_answer: str = ""
    """Markdown. Only a question that staff mark has this, and the two fields below."""
    rubric: dict[str, float] = field(default_factory=dict)
    """The points of each item that the course declares, by the item's text."""
    extra_credit: bool = False
    reference: str = ""
    """For staff alone: the source of an autograded question's reference, where it can be shown."""

    @property
    def is_bonus(self) -> bool:
        """Whether its marks count, although it adds nothing to the maximum."""
        return not self.points and self.extra_credit

    @property
    def is_dropped(self) -> bool:
        """Whether the course has it count for nobody."""
        return not self.points and not self.extra_credit


@dataclass(frozen=True)
class Assignment:
    """An assignment's questions, points and late policy, as its `Source` describes them.

    It is stored with the results, so a results folder can be read without the course.
    """

    name: str
    title: str
    questions: tuple[Question, ...]
    versions: dict[str, str] = field(default_factory=dict)
    """Digests of all that a result depends on, but for the submission. A change means a regrade."""
    late: LatePolicy | None = None
    scale: Scale | None = None
    shows_prompts: bool = True
    """False where the prompts were learned from submissions, and so may hold a student's words."""
    takes_mistakes: bool = True
    """Whether its author can declare a mistake, and so give a group of wrong answers a cause."""
    source_settings: dict[str, Any] = field(default_factory=dict)
    """What the source wants back on the next run, such as an otter zip's flags."""

    @cached_property
    def by_id(self) -> dict[str, Question]:
        return {question.id: question for question in self.questions}

    @cached_property
    def autograded(self) -> dict[str, float]:
        """The points of each question that the checks score."""
        return {it.id: it.points for it in self.questions if not it.by_staff}

    @cached_property
    def written(self) -> dict[str, float]:
        """The points of each question that staff mark."""
        return {it.id: it.points for it in self.questions if it.by_staff}

    @cached_property
    def maximum(self) -> float:
        return self.total(self.autograded | self.written)

    def total(self, points: Mapping[str, float | None]) -> float:
        """The sum of these points, by question, on the assignment's scale."""
        earned = sum(filter(None, map(points.get, self.autograded)), 0.0)
        marked = sum(filter(None, map(points.get, self.written)), 0.0)
        return round(scaled(self.scale, earned, sum(self.autograded.values())) + marked, 4)


class QuestionVersion(TypedDict):
    """Digests that show whether a change to the assignment has touched one question."""

    whole: str
    """A digest of all that its checks and its diagnoses are made from."""
    reference: str
    """A digest of its reference alone, which the diagnosis of a later question may use."""


class Origin(TypedDict):
    """Where an assignment was loaded from, so that a later change to its files can be noticed."""

    kind: str
    """The name of a `SourceKind`, such as "course" or "otter"."""
    path: str
    """The course's folder, the master or the zip. Empty where that is not known."""
    files: dict[str, str]
    """Each file's digest, by its path in the course or its name beside the zip."""
