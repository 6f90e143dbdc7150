"""What staff charge for a cause, or for a group of wrong answers with the same outputs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypedDict

from .._store.decisions import Decisions, Key
from .._store.records import Deduction, QuestionResult, Result
from .mark_memory import digest
from .standing import decided_scores

_NO_CAUSE = "It gives wrong results, and no cause for that was found."


class Fault(NamedTuple):
    """One thing that cost an answer points."""

    group: str
    """Within a question, the same for every answer with this fault."""
    label: str
    """Empty where no cause was found."""
    reason: str
    cost: float
    is_vague: bool = False
    """Whether quite different work may share it, as a slip and a giving-up share an exception."""


class Price(TypedDict):
    cost: float | None
    """None leaves each answer the cost that the checks gave it."""
    comment: str
    maximum: float
    """The question's points when the cost was set."""
    members: dict[str, str]
    """A digest of the code of each student who was in the group then."""


class Priced(NamedTuple):
    result: Result
    comments: dict[str, list[str]]


def faults(answer: QuestionResult) -> list[Fault]:
    lost, cause = round(answer["max_score"] - answer["score"], 4), answer["cause"]
    if not answer["answered"] or lost <= 0:
        return []
    if cause is None:
        group = (
            f"outputs({answer['outputs']})"
            if answer["outputs"]
            else f"code({digest(answer['code'])})"
        )
        reason = " ".join(each["reason"] for each in answer["deductions"])
        return [Fault(group, "", reason or _NO_CAUSE, lost)]
    is_vague = not answer["is_explained"]
    whole: Deduction = {"id": cause["id"], "reason": answer["diagnosis"] or "", "points": lost}
    return [
        Fault(id, cause["label"] if id == cause["id"] else reason, reason, each["points"], is_vague)
        for each in answer["deductions"] or [whole]
        for id, reason in [(each["id"], each["reason"])]
    ]


class Prices:
    def __init__(self, decisions: Decisions, results: Mapping[str, Result | None]) -> None:
        """`results` holds the current ones only."""
        self._decisions, self._results = decisions, results
        self._set: dict[Key, Price] = decisions.of_kind("price")
        self._keys = {(key.question, key.topic): key for key in self._set}
        self._questions = {key.question for key in self._set}
        self.strayed: dict[Key, list[str]] = {}
        """For a price, the students whose unchanged answers a regrade has put beyond its reach."""
        for key in self._set:
            self._follow_regrade(key)
        self._unseen = list(self._find_unseen())

    def key(self, question: str, group: str) -> Key:
        """Where the group's price is stored, or would be."""
        return self._keys.get((question, group)) or Key("price", question, topic=group)

    def keys_for(self, student: str, question: str) -> list[Key]:
        """Where the prices of this answer's faults are stored, and the exceptions from them."""
        answer = self._answer(student, question)
        keys = [self.key(question, fault.group) for fault in faults(answer)] if answer else []
        return keys + [Key("exception", question, student, key.topic) for key in keys]

    def reach(self, question: str) -> list[str]:
        """The students whom some price on this question could move."""
        answers = ((student, self._answer(student, question)) for student in self._results)
        return [student for student, it in answers if it and it["score"] < it["max_score"]]

    @property
    def unseen(self) -> list[tuple[str, str, str]]:
        """Each student, question and reason where a vague fault's price moves unread code."""
        # An exception may be made or withdrawn while the prices stay as they are.
        return [
            (student, question, said)
            for student, question, group, said in self._unseen
            if self._price(student, question, group)
        ]

    def priced(self, result: Result) -> Priced:
        student, answers = result["student"], dict(result["questions"])
        priced = Priced({**result, "questions": answers}, {})
        for name in self._questions.intersection(decided_scores(result)):
            found = [(it, self._price(student, name, it.group)) for it in faults(answers[name])]
            if any(price for _, price in found):
                answers[name] = _at_prices(answers[name], found)
                priced.comments[name] = [it["comment"] for _, it in found if it and it["comment"]]
        return priced

    def _price(self, student: str, question: str, group: str) -> Price | None:
        key = self._keys.get((question, group))
        if key is None or self._decisions.value(Key("exception", question, student, key.topic)):
            return None
        return self._set[key]

    def _find_unseen(self) -> Iterator[tuple[str, str, str, str]]:
        seen = {key: set(price["members"].values()) for key, price in self._set.items()}
        for question in sorted(self._questions):
            for student in self.reach(question):
                answer = self._answer(student, question)
                assert answer
                for fault in filter(lambda it: it.is_vague, faults(answer)):
                    key = self.key(question, fault.group)
                    cost = _cost(answer, fault, self._set.get(key))
                    if cost != fault.cost and digest(answer["code"]) not in seen[key]:
                        said = f"The price takes off {cost:g} in place of {fault.cost:g}."
                        yield student, question, fault.group, f"{fault.reason} {said}"

    def _follow_regrade(self, key: Key) -> None:
        """New checks give a group new outputs, and so a new name. Its members show which."""
        moved: dict[str, list[str]] = defaultdict(list)
        for student, code in self._set[key]["members"].items():
            answer = self._answer(student, key.question)
            groups = [fault.group for fault in faults(answer)] if answer else []
            if answer and groups and key.topic not in groups and digest(answer["code"]) == code:
                moved[groups[0]].append(student)
        answers = (self._answer(student, key.question) for student in self._results if moved)
        sizes = Counter(fault.group for answer in answers if answer for fault in faults(answer))
        for group, students in moved.items():
            if 2 * len(students) >= sizes[group]:
                self._keys.setdefault((key.question, group), key)
            if (key.question, group) not in self._keys:
                self.strayed.setdefault(key, []).extend(students)

    def _answer(self, student: str, question: str) -> QuestionResult | None:
        result = self._results.get(student)
        return result["questions"].get(question) if result else None


def _cost(answer: QuestionResult, fault: Fault, price: Price | None) -> float:
    if price is None or price["cost"] is None:
        return fault.cost
    # A price is a share of the question, as the course's own are.
    return round(price["cost"] * answer["max_score"] / price["maximum"], 4)


def _at_prices(answer: QuestionResult, found: list[tuple[Fault, Price | None]]) -> QuestionResult:
    left, deductions = answer["max_score"], list[Deduction]()
    for fault, price in found:
        cost = round(min(_cost(answer, fault, price), left), 4)
        left = round(left - cost, 4)
        deductions.append({"points": cost, "id": fault.group, "reason": fault.reason})
    return {**answer, "score": left, "deductions": deductions}
