"""What holds for a whole class: which questions count, the rubrics and the prices."""

from dataclasses import dataclass, replace

from .._model.assignment import DOES_NOT_COUNT, Assignment
from .._model.decisions import TOTAL, Ruling
from .._model.records import Records
from .prices import Prices
from .rubric import Rubric, rubric_of


@dataclass(frozen=True)
class Rules:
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
        """All that staff decided about such a question waits, unchanged, until it counts again."""
        return question in self.rulings and self.rulings[question].by_course


def class_rules(records: Records) -> Rules:
    questions, rulings = records.assignment.questions, {}
    for question in questions:
        if question.is_dropped:
            rulings[question.id] = Ruling(is_dropped=True, reason="", by_course=True)
        elif ruling := records.log.get(Ruling, question.id):
            rulings[question.id] = ruling
    dropped = [name for name, ruling in rulings.items() if ruling.is_dropped]
    counting = tuple(replace(it, points=0.0) if it.id in dropped else it for it in questions)
    assignment = replace(records.assignment, questions=counting)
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
