"""One price and one comment for all who made the same mistake, and rulings on whole questions."""

from dataclasses import dataclass, field
from typing import NamedTuple

from flask import Blueprint, Response, request

from ..._errors import UserError
from ..._gradebook.mark_memory import digest
from ..._gradebook.matters import counted
from ..._gradebook.prices import Fault, Price, faults
from ..._gradebook.standing import decided_scores
from ..._store.decisions import Key
from ..._store.records import QuestionResult
from .. import visit

pages = Blueprint("code", __name__)

_ROWS_OF_EACH_QUESTION = 12
_STUDENTS_ON_A_PAGE = 50


class Member(NamedTuple):
    student: str
    answer: QuestionResult
    fault: Fault


@dataclass
class Row:
    key: Key
    members: list[Member] = field(default_factory=list)

    @property
    def id(self) -> str:
        return digest(self.key)

    @property
    def price(self) -> Price | None:
        return visit.state().decisions.value(self.key)

    @property
    def cost(self) -> float | None:
        """Staff's, at the question's present points."""
        if not (price := self.price) or price["cost"] is None:
            return None
        return price["cost"] * self.members[0].answer["max_score"] / price["maximum"]

    @property
    def own_costs(self) -> list[float]:
        """What the checks take, from the least to the most."""
        return sorted({member.fault.cost for member in self.members})

    @property
    def count(self) -> int:
        """Of those whom a price reaches."""
        return sum(not self.is_excepted(member.student) for member in self.members)

    @property
    def unexplained(self) -> int:
        """Until it has a price, counts those with no cause, or with no points for a vague one."""
        members = [] if self.price else self.members
        return sum(
            not it.label or (it.is_vague and not answer["score"]) for _, answer, it in members
        )

    @property
    def is_mixed(self) -> bool:
        """Whether its sample may not stand for the rest."""
        return len({it.answer["code"] for it in self.members if it.fault.is_vague}) > 1

    @property
    def name(self) -> str:
        return self.members[0].fault.label or "a group with the same wrong outputs"

    def exception(self, student: str) -> Key:
        return Key("exception", self.key.question, student, self.key.topic)

    def is_excepted(self, student: str) -> bool:
        return bool(visit.state().decisions.value(self.exception(student)))


@pages.get("/code")
def causes() -> Response:
    only = request.args.get("question")
    questions = [visit.question_named(only)] if only else visit.state().files.record["questions"]
    rows = _rows([it["id"] for it in questions if not it["by_staff"]])
    most = None if only else _ROWS_OF_EACH_QUESTION
    return visit.page("code.html", questions=questions, rows=rows, most=most)


@pages.get("/code/<name>/<id>")
def cause(name: str, id: str) -> Response:
    row = _row(name, id)
    return visit.page(
        "cause.html",
        question=visit.question_named(name),
        row=row,
        members=visit.paged(row.members, _STUDENTS_ON_A_PAGE),
    )


@pages.post("/code/<name>/<id>")
def set_price(name: str, id: str) -> Response:
    row, most = _row(name, id), visit.question_named(name)["points"]
    price: Price = {
        "cost": visit.number("cost", "The cost", 0, most),
        "comment": visit.text("comment"),
        "maximum": most,
        "members": {member.student: digest(member.answer["code"]) for member in row.members},
    }
    cost = "the checks' cost" if price["cost"] is None else f"a cost of {price['cost']:g}"
    summary = f"{name}: set {cost} for “{row.name}”. {price['comment']}"
    is_empty = price["cost"] is None and not price["comment"]
    said = f"It applies to {counted(row.count, 'student')}."
    return visit.decide(summary, {row.key: None if is_empty else price}, said)


@pages.post("/code/<name>/<id>/<handle>")
def except_student(name: str, id: str, handle: str) -> Response:
    row, is_excepted = _row(name, id), "except" in request.form
    group = visit.state().files.group_of(visit.grade_at(handle).student["id"])
    done = "made an exception from" if is_excepted else "withdrew the exception from"
    values = {row.exception(student): is_excepted or None for student in group}
    return visit.decide(f"{name}: {done} the price for “{row.name}”.", values)


@pages.post("/ruling/<name>")
def rule(name: str) -> Response:
    visit.question_named(name)
    key, choice = Key("ruling", name), visit.text("ruling")
    if choice not in ("drop", "give"):
        return visit.decide(f"{name}: counts as usual again.", {key: None})
    questions = visit.state().ledger.record["questions"]
    if choice == "drop" and not any(it["points"] for it in questions if it["id"] != name):
        raise UserError("No other question has points, so this one cannot be dropped.")
    reason = visit.text("reason", "a reason, which students will read")
    summary = f"{name}: {'dropped it' if choice == 'drop' else 'gave it to everyone'}. {reason}"
    return visit.decide(summary, {key: {"is_dropped": choice == "drop", "reason": reason}})


def unexplained_answers() -> int:
    ledger = visit.state().ledger
    names = [it["id"] for it in ledger.record["questions"] if it["id"] not in ledger.rulings]
    return sum(row.unexplained for own in _rows(names).values() for row in own)


def _rows(questions: list[str]) -> dict[str, list[Row]]:
    """Each question's rows, the commonest first."""
    state = visit.state()
    found: dict[str, dict[Key, Row]] = {name: {} for name in questions}
    for student, result in state.files.results.items():
        if result is None or student in state.files.stale:
            continue
        for name in found.keys() & decided_scores(result):
            for fault in faults(answer := result["questions"][name]):
                key = state.ledger.prices.key(name, fault.group)
                if key not in found[name]:
                    found[name][key] = Row(key)
                found[name][key].members.append(Member(student, answer, fault))
    return {
        name: sorted(rows.values(), key=lambda row: (-len(row.members), row.key))
        for name, rows in found.items()
    }


def _row(name: str, id: str) -> Row:
    visit.question_named(name, by_staff=False)
    for row in _rows([name])[name]:
        if row.id == id:
            return row
    raise UserError("No answer has this fault now. The class may have been graded anew.")
