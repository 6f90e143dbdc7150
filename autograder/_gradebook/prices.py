"""What staff charge for a fault, and which answers each price reaches."""

from collections import defaultdict
from collections.abc import Mapping

from .._checks.findings import Finding, quoted
from .._model.decisions import DecisionLog, Exemption, Key, Price, SeenAnswer
from .._model.results import QuestionResult, Result, deductions
from .._model.words import digest

_NO_CAUSE = "It gives wrong results, and no cause for that was found."


def faults(answer: QuestionResult) -> list[Finding]:
    """Each thing that cost an answer points. Answers with the same fault share its id."""
    lost = round(answer["max_score"] - answer["score"], 4)
    if not answer["answered"] or lost <= 0:
        return []
    # Every suggested score has the same deduction, which names no fault.
    reasons = [] if answer.get("is_suggested") else deductions(answer)
    if cause := answer["cause"]:
        return reasons or [cause.but(effect="deduct", points=lost)]
    reason = " ".join(each.sentence() for each in reasons) or _NO_CAUSE
    if answer["outputs"]:
        fault = quoted("outputs", reason, answer["outputs"])
    else:
        fault = quoted("code", reason, digest(answer["code"]))
    return [fault.but(effect="deduct", points=lost)]


def as_seen(result: Result, question: str) -> SeenAnswer:
    """The digests by which a price records an answer that staff saw.

    Where no code was found, the submission's digest stands in for it.
    """
    submission = result["graded_from"].get("submission", "")
    return SeenAnswer(digest(result["questions"][question]["code"] or submission), submission)


def cost_of(fault: Finding, price: Price | None, maximum: float) -> float:
    """What a fault costs at this price, on a question that is worth `maximum` now."""
    if price is None or price.cost is None:
        return fault.points
    # A price is a share of the question, as the course's own are.
    return round(price.cost * maximum / price.maximum, 4)


class Prices:
    """Decides which answers each of staff's prices applies to, and rescores them.

    A price reaches the code that staff saw, and any code that its fault explains fully.

    Other code with the same fault may be quite different work: a rounding slip and `return 0` both
    make a test print False.
    """

    def __init__(self, log: DecisionLog, results: Mapping[str, Result]) -> None:
        self._log = log
        self._by_fault: dict[tuple[str, str], list[Price]] = defaultdict(list)
        self._seen_code: dict[Key, set[str]] = {}
        prices = log.all(Price)
        for price in prices:
            self._by_fault[price.question, price.topic].append(price)
            # To make an exception is to say that the price does not fit that code.
            fits = (it for student, it in price.seen.items() if not self.is_exempt(student, price))
            self._seen_code[price.key] = {answer.code for answer in fits}
        for price in prices:
            for fault in sorted(_renamed_to(price, results)):
                self._by_fault[price.question, fault].append(price)
        self.questions = {price.question for price in prices}

    def on_fault(self, question: str, fault: str) -> list[Price]:
        """The price that was set on this fault, and then any that were set under an earlier id."""
        return self._by_fault.get((question, fault), [])

    def reaching(self, question: str, fault: Finding, result: Result) -> Price | None:
        """The price that covers a fault in this result's answer, if one does."""
        for price in self.on_fault(question, fault.id):
            if result["questions"][question]["is_explained"] and price.topic == fault.id:
                return price
            if as_seen(result, question).code in self._seen_code[price.key]:
                return price
        return None

    def is_exempt(self, student: str, price: Price) -> bool:
        return self._log.get(Exemption, price.question, student, price.topic) is not None

    def applied(
        self, student: str, question: str, result: Result
    ) -> tuple[QuestionResult, list[Price]]:
        """The answer with its score and deductions at staff's prices, and those prices."""
        answer = result["questions"][question]
        left, used = answer["max_score"], []
        findings = [finding for finding in answer["findings"] if finding.effect != "deduct"]
        for fault in faults(answer):
            price = self.reaching(question, fault, result)
            if price is None or self.is_exempt(student, price):
                price = None
            else:
                used.append(price)
            cost = round(min(cost_of(fault, price, answer["max_score"]), left), 4)
            left = round(left - cost, 4)
            findings.append(fault.but(points=cost))
        if not used:
            return answer, []
        return {**answer, "score": left, "findings": findings}, used


def _renamed_to(price: Price, results: Mapping[str, Result]) -> set[str]:
    """The new ids that a regrade has given a price's fault.

    New checks give the same wrong code other outputs, and so another id. We find it by looking at
    the very submissions that staff saw when they set the price.
    """
    ids = set()
    for student, seen in price.seen.items():
        result = results.get(student)
        if result is None or result["graded_from"].get("submission", "") != seen.submission:
            continue
        if answer := result["questions"].get(price.question):
            now = [fault.id for fault in faults(answer)]
            if len(now) == 1 and now[0] != price.topic:
                ids.add(now[0])
    return ids
