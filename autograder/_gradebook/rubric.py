"""A written question's rubric, and the points that it gives a mark."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._model.assignment import Question
from .._model.decisions import RubricItem, RubricRules
from .._model.log import DecisionLog
from .._model.words import digest

FULL, NONE = "full", "none"
"""In place of an item's id in a mark: every question has these two, and they stand alone."""


@dataclass(frozen=True)
class Rubric:
    items: dict[str, RubricItem]
    """By id, in the order in which markers see them."""
    maximum: float
    starts_full: bool
    allows_extra: bool

    def held(self, chosen: Sequence[str]) -> list[RubricItem]:
        """The items with these ids, less any that were removed."""
        return [item for id, item in self.items.items() if id in chosen]

    def total(self, chosen: Sequence[str], adjustment: float | None) -> float | None:
        """The sum, before it is kept within bounds. A mark that holds nothing has none."""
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
        return max(0.0, total if self.allows_extra else min(total, self.maximum))


def rubric_of(question: Question, log: DecisionLog) -> Rubric:
    """The course's items come first, in its order, and then those that staff added."""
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
