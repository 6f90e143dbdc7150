"""Prices that staff are offered where the course gives no partial credit.

An offer changes no grade, and is never stored. Accepting it stores an ordinary price.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from .._checks.findings import Finding
from .._model.decisions import Price
from .._model.results import QuestionResult
from .._model.words import digest
from .grade import Grade, Gradebook
from .prices import as_seen, faults


@dataclass(frozen=True)
class Offer:
    """A price that the app proposes for one fault, and the students who would gain by it."""

    price: Price
    """The decision that accepts it."""
    label: str
    """The fault, without any student's line."""
    gainers: list[str]
    """The students whose points it would raise."""

    @property
    def version(self) -> str:
        """A token for a form. It changes with the cost, and with the answers that are covered."""
        return digest(self.price, self.gainers)


class _FaultyAnswer(NamedTuple):
    grade: Grade
    answer: QuestionResult
    fault: Finding


def open_offers(book: Gradebook) -> list[Offer]:
    """The offers to show: one for each unpriced fault whose answers deserve a better score."""
    offers = []
    for question in book.rules.assignment.autograded:
        if question in book.rules.rulings:
            continue
        for fault, group in sorted(_by_fault(book, question).items()):
            is_priced = bool(book.rules.prices.on_fault(question, fault))
            if not is_priced and (offer := _offer(book, question, group)):
                offers.append(offer)
    return offers


def _by_fault(book: Gradebook, question: str) -> dict[str, list[_FaultyAnswer]]:
    """Group a question's explained answers by fault, with their scores before any prices."""
    groups = defaultdict(list)
    for id, result in sorted(book.records.results.items()):
        answer, grade = result["questions"].get(question), book.grades.get(id)
        if answer and answer["is_explained"] and grade and question in grade.decided_answers:
            for fault in faults(answer):
                groups[fault.id].append(_FaultyAnswer(grade, answer, fault))
    return groups


def _offer(book: Gradebook, question: str, group: list[_FaultyAnswer]) -> Offer | None:
    """Offer the highest cost that the group's fair scores imply, if some gain and none lose."""
    # A fair score is for a whole answer, so it prices a fault only where that is the only one.
    fair_scores = [
        it.answer["fair_score"]
        for it in group
        if "fair_score" in it.answer and len(faults(it.answer)) == 1
    ]
    if not fair_scores:
        return None
    fault, maximum = group[0].fault, group[0].answer["max_score"]
    cost = round(max(maximum - min(fair_scores), 0.0), 4)
    seen = {it.grade.id: as_seen(book.records.results[it.grade.id], question) for it in group}
    price = Price(
        question=question, topic=fault.id, cost=cost, maximum=maximum, comment="", seen=seen
    )
    reached = [it for it in group if not book.rules.prices.is_exempt(it.grade.id, price)]
    if any(it.fault.points < cost for it in reached):
        return None
    gainers = [
        it.grade.id
        for it in reached
        if it.fault.points > cost and not _is_overridden(it.grade, question)
    ]
    return Offer(price, fault.sentence(with_place=False), gainers) if gainers else None


def _is_overridden(grade: Grade, question: str) -> bool:
    mark = grade.marks.get(question)
    return grade.total is not None or (mark is not None and mark.points is not None)
