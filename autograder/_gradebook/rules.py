"""The rules that apply to a whole class: which questions count, the rubrics and the prices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._model.assignment import DOES_NOT_COUNT, Assignment, Question
from .._model.decisions import TOTAL, DecisionLog, RubricItem, RubricRules, Ruling
from .._model.records import Records
from .._model.words import digest
from .prices import Prices

FULL, NONE = "full", "none"
"""In place of an item's id in a mark: every question has these two, and they stand alone."""


@dataclass(frozen=True)
class Rubric:
    """The current rubric of one question that staff mark."""

    items: dict[str, RubricItem]
    """By id, in the order in which markers see them."""
    maximum: float
    starts_full: bool
    allows_extra: bool

    def held(self, chosen: Sequence[str]) -> list[RubricItem]:
        """The items with these ids, less any that were removed."""
        return [item for id, item in self.items.items() if id in chosen]

    def total(self, chosen: Sequence[str], adjustment: float | None) -> float | None:
        """The points that these items give, before `bounded`. None if nothing is chosen."""
        held = self.held(chosen)
        if FULL in chosen:
            start = self.maximum
        elif NONE in chosen:
            start = 0
        elif held or adjustment is not None:
            start = self.maximum if self.starts_full else 0
        else:
            return None
        return round(start + sum(item.points for item in held) + (adjustment or 0.0), 4)

    def bounded(self, total: float) -> float:
        """Clip a total to zero and, unless extra credit is allowed, to the maximum."""
        return max(0.0, total if self.allows_extra else min(total, self.maximum))


def rubric_of(question: Question, log: DecisionLog) -> Rubric:
    """Build a question's rubric from the decisions.

    The course's items come first, in its order, and then those that staff added.
    """
    declared = [digest(text) for text in question.rubric]

    def place(item: RubricItem) -> tuple[int, int]:
        among_declared = declared.index(item.topic) if item.topic in declared else len(declared)
        return among_declared, log.first_id(item.key)

    items = sorted((it for it in log.all(RubricItem) if it.question == question.id), key=place)
    rules = log.get(RubricRules, question.id) or RubricRules(starts_full=True)
    allows_extra = question.extra_credit if rules.allows_extra is None else rules.allows_extra
    return Rubric(
        {item.topic: item for item in items},
        question.points,
        rules.starts_full,
        allows_extra or question.is_bonus,
    )


@dataclass(frozen=True)
class Rules:
    """The class-wide inputs of `grade_of`, worked out once by `class_rules`."""

    assignment: Assignment
    """As it counts: a dropped question has no points here. Every maximum of a sum is this one's."""
    rulings: dict[str, Ruling]
    dropped: list[str]
    """The questions that count for nobody, whether the course or staff dropped them."""
    rubrics: dict[str, Rubric]
    prices: Prices
    maxima: dict[str, float]
    """What a mark is out of, by question and for `TOTAL`."""

    def is_dropped_by_course(self, question: str) -> bool:
        """Whether the course gives this question no points.

        Staff's decisions about it are kept, and apply again if it counts again.
        """
        return question in self.rulings and self.rulings[question].by_course


def class_rules(records: Records) -> Rules:
    """Work out the rulings, rubrics and prices that are in effect for the class."""
    questions, rulings = records.assignment.questions, {}
    for question in questions:
        if question.is_dropped:
            rulings[question.id] = Ruling(is_dropped=True, reason="", by_course=True)
        elif ruling := records.log.get(Ruling, question.id):
            rulings[question.id] = ruling
    dropped = [name for name, ruling in rulings.items() if ruling.is_dropped]
    counting = tuple(replace(it, points=0.0) if it.id in dropped else it for it in questions)
    assignment = replace(records.assignment, questions=counting, late=records.late)
    return Rules(
        assignment,
        rulings,
        dropped,
        {it.id: rubric_of(it, records.log) for it in questions if it.by_staff},
        Prices(records.log, records.results),
        {it.id: it.points for it in questions} | {TOTAL: assignment.maximum},
    )


def ruling_in_words(ruling: Ruling) -> str:
    if ruling.by_course:
        return DOES_NOT_COUNT
    if ruling.is_dropped:
        return "Staff dropped this question."
    return "Staff gave everyone full marks here."
