"""One cost and one comment for all who made a mistake, and dropping or giving a whole question."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from flask import Blueprint, Response, request

from ..._checks.findings import Finding
from ..._errors import UserError
from ..._gradebook.offers import Offer, open_offers
from ..._gradebook.prices import as_seen, cost_of, faults
from ..._model.decisions import Decision, Exemption, Key, Price, Ruling, SeenAnswer, withdrawal
from ..._model.results import QuestionResult, Result
from ..._model.words import counted, digest
from .. import visit

pages = Blueprint("code", __name__)

_ROWS_OF_EACH_QUESTION = 12
_SAMPLES_OF_A_ROW = 4
_STUDENTS_ON_A_PAGE = 50


class FaultyAnswer(NamedTuple):
    """One student's answer, with one of its faults."""

    student: str
    result: Result
    """As the engine gave it, before any price."""
    question: str
    fault: Finding

    @property
    def answer(self) -> QuestionResult:
        return self.result["questions"][self.question]

    @property
    def seen(self) -> SeenAnswer:
        return as_seen(self.result, self.question)

    @property
    def label(self) -> str:
        """The fault, without this student's line. It is empty where no cause was found."""
        cause = self.answer["cause"]
        if cause is None:
            return ""
        return (cause if cause.id == self.fault.id else self.fault).sentence(with_place=False)

    @property
    def is_priced(self) -> bool:
        return (
            visit.book().rules.prices.reaching(self.question, self.fault, self.result) is not None
        )


@dataclass
class FaultRow:
    """All answers to one question that have one fault."""

    question: str
    fault: str
    members: list[FaultyAnswer] = field(default_factory=list)

    @property
    def id(self) -> str:
        return digest(self.question, self.fault)

    @cached_property
    def price(self) -> Price | None:
        return next(iter(visit.book().rules.prices.on_fault(self.question, self.fault)), None)

    @property
    def cost(self) -> float | None:
        """Staff's, at the question's present points."""
        if self.price is None or self.price.cost is None:
            return None
        return cost_of(self.members[0].fault, self.price, self.members[0].answer["max_score"])

    @property
    def own_costs(self) -> list[float]:
        """What the checks take, from the least to the most."""
        return sorted({member.fault.points for member in self.members})

    @property
    def unexplained(self) -> int:
        """Until it has a price, counts those with no cause, or with no points for a vague one.

        A suggested score comes before a marker anyway, and is left out.
        """
        members = [] if self.price else self.members
        answers = [it.answer for it in members if not it.answer.get("is_suggested")]
        return sum(not it["cause"] or not (it["is_explained"] or it["score"]) for it in answers)

    @property
    def name(self) -> str:
        return self.members[0].label or "a group with the same wrong outputs"

    @cached_property
    def unread(self) -> list[FaultyAnswer]:
        """One member for each piece of code that staff must see before a price reaches it."""
        waiting = (it for it in self.members if not (it.answer["is_explained"] or it.is_priced))
        return list({it.seen.code: it for it in waiting if not self.is_exempt(it.student)}.values())

    @property
    def samples(self) -> list[FaultyAnswer]:
        """The answers whose code the Code page shows."""
        return self.unread[:_SAMPLES_OF_A_ROW] or self.members[:1]

    def covered(self, shown: list[str]) -> list[FaultyAnswer]:
        """The answers that a price would cover, if it were set on a page that shows this code."""
        codes = set(shown)
        return [
            it
            for it in self.members
            if it.answer["is_explained"] or it.is_priced or it.seen.code in codes
        ]

    def count(self, shown: list[str]) -> int:
        return sum(not self.is_exempt(member.student) for member in self.covered(shown))

    def offer_among(self, offers: list[Offer]) -> Offer | None:
        key = Key(Price.kind, self.question, topic=self.fault)
        return next((offer for offer in offers if offer.price.key == key), None)

    def exemption(self, student: str) -> Exemption:
        topic = self.price.topic if self.price else self.fault
        return Exemption(question=self.question, student=student, topic=topic)

    def is_exempt(self, student: str) -> bool:
        return visit.book().records.log.holding(self.exemption(student).key) is not None


@pages.get("/code")
def causes() -> Response:
    only = request.args.get("question")
    questions = [visit.question_named(only)] if only else visit.book().records.assignment.questions
    rows = _rows([it.id for it in questions if not it.by_staff])
    most = None if only else _ROWS_OF_EACH_QUESTION
    assigned = [name for name in rows if visit.may_mark(question=name)]
    offers = [it for it in open_offers(visit.book()) if it.price.question in assigned]
    return visit.page("code.html", questions=questions, rows=rows, most=most, offers=offers)


@pages.get("/code/<name>/<id>")
def cause(name: str, id: str) -> Response:
    row = _row(name, id)
    unread = {member.student for member in row.unread} if row.price else set()
    members = sorted(row.members, key=lambda member: member.student not in unread)
    return visit.page(
        "cause.html",
        question=visit.question_named(name),
        row=row,
        offers=open_offers(visit.book()),
        members=visit.paged(members, _STUDENTS_ON_A_PAGE),
    )


@pages.post("/code/<name>/<id>")
def set_price(name: str, id: str) -> Response:
    """The form names the code that its page showed, and the price is for that."""
    row, most = _row(name, id), visit.question_named(name).points
    shown = request.form.getlist("code")
    price = Price(
        question=name,
        topic=row.fault,
        cost=visit.number("cost", "The cost", 0, most),
        maximum=most,
        comment=visit.text("comment"),
        seen={member.student: member.seen for member in row.covered(shown)},
    )
    decisions: list[Decision] = [price]
    if row.price and row.price.topic != row.fault:
        # A regrade has renamed the fault, so its exceptions move to the new id with it.
        exempt = [member.student for member in row.members if row.is_exempt(member.student)]
        decisions += [Exemption(question=name, student=it, topic=row.fault) for it in exempt]
    elif price.cost is None and not price.comment:
        decisions = [withdrawal(price.key)]
    cost = "the checks' cost" if price.cost is None else f"a cost of {price.cost:g}"
    said = f"It applies to {counted(row.count(shown), 'student')}."
    return visit.decide(f"{name}: set {cost} for “{row.name}”. {price.comment}", decisions, said)


@pages.post("/offers")
def accept_offers() -> Response:
    """Sets the offered prices that the form names, if each is still what its page showed."""
    shown = set(request.form.getlist("offer"))
    offers = [offer for offer in open_offers(visit.book()) if offer.version in shown]
    if not offers or len(offers) != len(shown):
        raise UserError("The offers have changed since the page was loaded. Reload the page.")
    prices = [offer.price for offer in offers]
    names = ", ".join(dict.fromkeys(price.question for price in prices))
    if len(offers) == 1:
        summary = f"{names}: accepted a cost of {prices[0].cost:g} for “{offers[0].label}”."
    else:
        summary = f"{names}: accepted {counted(len(offers), 'offer')} at once."
    gainers = {student for offer in offers for student in offer.gainers}
    return visit.decide(summary, prices, f"It raises {counted(len(gainers), 'grade')}.")


@pages.post("/code/<name>/<id>/<handle>")
def except_student(name: str, id: str, handle: str) -> Response:
    row, group = _row(name, id), visit.book().records.roll.group_of(visit.grade_at(handle).id)
    exemptions = [row.exemption(student) for student in group]
    if "except" in request.form:
        return visit.decide(
            f"{name}: made an exception from the cost for “{row.name}”.", exemptions
        )
    summary = f"{name}: withdrew the exception from the cost for “{row.name}”."
    return visit.decide(summary, [withdrawal(exemption.key) for exemption in exemptions])


@pages.post("/ruling/<name>")
@visit.for_instructors
def rule(name: str) -> Response:
    visit.question_named(name)
    if (choice := visit.text("ruling")) not in ("drop", "give"):
        return visit.decide(f"{name}: counts as usual again.", [withdrawal(Key(Ruling.kind, name))])
    questions = visit.book().rules.assignment.questions
    if choice == "drop" and not any(it.points for it in questions if it.id != name):
        raise UserError("No other question has points, so this one cannot be dropped.")
    reason = visit.text("reason", "a reason, which students will read")
    summary = f"{name}: {'dropped it' if choice == 'drop' else 'gave it to everyone'}. {reason}"
    return visit.decide(
        summary, [Ruling(question=name, is_dropped=choice == "drop", reason=reason)]
    )


def unexplained_answers() -> int:
    rules = visit.book().rules
    names = [name for name in rules.assignment.autograded if name not in rules.rulings]
    return sum(row.unexplained for own in _rows(names).values() for row in own)


def _rows(questions: list[str]) -> dict[str, list[FaultRow]]:
    """Each question's rows, the commonest first."""
    book, found = visit.book(), {name: dict[str, FaultRow]() for name in questions}
    for id, grade in book.grades.items():
        for name in found.keys() & grade.decided_answers:
            result = book.records.results[id]
            for fault in faults(result["questions"][name]):
                if fault.id not in found[name]:
                    found[name][fault.id] = FaultRow(name, fault.id)
                found[name][fault.id].members.append(FaultyAnswer(id, result, name, fault))
    return {
        name: sorted(rows.values(), key=lambda row: (-len(row.members), row.fault))
        for name, rows in found.items()
    }


def _row(name: str, id: str) -> FaultRow:
    visit.question_named(name, by_staff=False)
    for row in _rows([name])[name]:
        if row.id == id:
            return row
    raise UserError("No answer has this mistake now. The class may have been graded anew.")
