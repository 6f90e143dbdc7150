"""Gives a wrong answer its last word: the faulty lines, the cause, and a price to suit the fault."""

from collections.abc import Mapping
from dataclasses import replace

from .._checks.diagnosis.known import no_work
from .._checks.diagnosis.rules import evidence_of
from .._checks.findings import Finding, joined
from .._explain import prices
from .._explain.faults import FAULTS
from .._explain.findings import Searched
from .._model.results import Located
from .explanation import ExplainedAnswer
from .own_code import OwnCode
from .repairs import Searches
from .scoring import UNSTABLE_TOO, Credit
from .stand_in import StandIn

_METHOD_MARKS = Finding(
    "method_marks",
    "No single cause was found. The points are for the steps that agree with a right method.",
)


def looked_into(answer: ExplainedAnswer, stand_ins: Mapping[str, StandIn], searches: Searches) -> ExplainedAnswer:
    """The answer with what a search of its code shows, or itself if there is nothing to seek."""
    if not _is_worth_searching(answer):
        return answer
    code = OwnCode(answer.code, answer.session.sources)
    if not code.texts:
        return answer
    is_priced = bool(answer.credit.deductions) and all(s.gravity <= 1 for s in answer.slips)
    found = searches.search(replace(answer, stand_ins=stand_ins), code, is_quick=is_priced)
    import json
    import os
    if os.environ.get("DEBUG_REPAIR"):
        open(os.environ["DEBUG_REPAIR"], "a").write(json.dumps([answer.session.work.name, answer.question.name, found.steps_shared, found.operations_shared, prices.share_right(answer.observations, answer.question), [c.missing for c in found.changes]]) + "\n")
    if found.changes:
        return _repaired(answer, code, found, is_priced)
    return answer if is_priced else _unrepaired(answer, code, found)


def _is_worth_searching(answer: ExplainedAnswer) -> bool:
    code, question = answer.code, answer.question
    if answer.score.is_full or answer.refusal or code.is_untouched:
        return False
    if code.forbidden_source or code.forbidden_in_helper:
        return False
    if any(answer.cause == mistake.finding for mistake in question.known.mistakes):
        return False
    failed = [question.declared[index] for index, it in answer.verdicts.items() if it.failure]
    return not all(check.extreme for check in failed)


def _repaired(
    answer: ExplainedAnswer, code: OwnCode, found: Searched, is_priced: bool
) -> ExplainedAnswer:
    question, faults, spans = answer.question, [], []
    for number, change in enumerate(found.changes):
        kind = FAULTS[change.fault].finding
        span = code.span(change.stretch, kind.sentence().replace(" the code.", " this."))
        spans += [span] if span else []
        # Answers share a fault only if their outputs are the same too.
        faults.append(kind.having(outputs=answer.outputs + "+" * number).at(code.place(span)))
    located = Located(spans=spans, repair=code.diff(found.repaired))
    is_worded = bool(answer.slips) and len(answer.slips) <= len(faults)
    if is_priced and is_worded:
        return replace(answer, located=located)
    cause = answer.cause if is_worded else joined("repaired", faults, " ").at(faults[0].place)
    answer = replace(answer, cause=cause, located=located, is_explained=True)
    if question.settings.slip_cost is None:
        return answer
    shares = prices.of_repair(found.changes, answer.observations, question)
    priced = [(sum(shares), cause)] if is_worded else list(zip(shares, faults, strict=True))
    further = [(question.checks[index].points, UNSTABLE_TOO) for index in found.unstable]
    return _at_least(answer, [(share * question.points, it) for share, it in priced] + further)


def _unrepaired(answer: ExplainedAnswer, code: OwnCode, found: Searched) -> ExplainedAnswer:
    question, seen = answer.question, answer.observations
    if question.settings.slip_cost is None or not question.points:
        return answer
    if near := prices.of_near_miss(seen, question):
        share, finding = near
        cause = answer.cause or finding
        return _at_least(replace(answer, cause=cause), [(share * question.points, cause)])
    if no_work(evidence_of(seen, question.known)) and found.steps_shared == 0:
        return answer
    lost = (1 - prices.method_marks(found, seen, question)) * question.points
    if answer.slips and answer.cause:
        return _at_least(answer, [(lost, answer.cause)])
    located = Located(is_suggested=True)
    if doubtful := found.doubtful and code.span(found.doubtful):
        located["doubtful"] = doubtful
    lost = min(lost, question.points - answer.credit.points)
    reason = _METHOD_MARKS
    credit = Credit(round(question.points - lost, 2), [(round(lost, 2), reason)])
    return replace(answer, credit=credit, located=located)


def _at_least(answer: ExplainedAnswer, deductions: list[tuple[float, Finding]]) -> ExplainedAnswer:
    """At these prices, unless it has more already."""
    rounded = [(round(points, 2), finding) for points, finding in deductions if points]
    points = round(answer.question.points - sum(points for points, _ in rounded), 4)
    if answer.credit.points < points < answer.question.points:
        return replace(answer, credit=Credit(points, rounded))
    return answer
