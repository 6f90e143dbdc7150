"""A written question's rubric: the items that the course declares, as staff have changed them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._store.decisions import Decisions, Key
from .._store.records import QuestionInfo, is_bonus

FULL, NONE = "full", "none"
"""In place of an item's id in a mark: every question has these two, and they stand alone."""


class RubricItem(NamedTuple):
    id: str
    text: str
    points: float
    """Negative for a deduction."""


@dataclass(frozen=True)
class Rubric:
    items: dict[str, RubricItem]
    maximum: float
    starts_full: bool
    allows_extra: bool

    def held(self, mark: dict[str, Any]) -> list[RubricItem]:
        return [item for item in self.items.values() if item.id in mark["items"]]

    def total(self, mark: dict[str, Any]) -> float | None:
        """The sum, before it is kept within bounds. A mark that holds nothing has none."""
        held, adjustment = self.held(mark), mark["adjustment"]
        is_fixed = FULL in mark["items"] or NONE in mark["items"]
        if not (held or is_fixed or adjustment is not None):
            return None
        start = self.maximum * (FULL in mark["items"] if is_fixed else self.starts_full)
        return round(start + sum(item.points for item in held) + float(adjustment or 0), 4)

    def bounded(self, total: float) -> float:
        return max(0.0, total if self.allows_extra else min(total, self.maximum))


def rubric_keys(question: str, chosen: Iterable[str]) -> list[Key]:
    """Where all is stored that gives a mark with these items its points."""
    items = [Key(kind, question, topic=id) for id in chosen for kind in ("declared", "item")]
    return [Key("rules", question), *items]


def read_rubric(decisions: Decisions, question: QuestionInfo) -> Rubric:
    """Of the course's word on an item and staff's, the later holds."""
    name, items = question["id"], {}
    declared = question.get("rubric", [])
    known = decisions.of_kind("declared") | decisions.of_kind("item")
    for id in [each["id"] for each in declared] + [k.topic for k in known if k.question == name]:
        keys = (Key(kind, name, topic=id) for kind in ("declared", "item"))
        key = max((key for key in keys if key in known), key=decisions.rank)
        if not known[key].get("is_removed"):
            items[id] = RubricItem(id, known[key]["text"], known[key]["points"])
    rules = decisions.value(Key("rules", name)) or {}
    return Rubric(
        items,
        question["points"],
        rules.get("starts_full", sum(each["points"] for each in declared) <= 0),
        is_bonus(question) or rules.get("allows_extra", question.get("extra_credit", False)),
    )
