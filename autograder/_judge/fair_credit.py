"""Has the last word on a wrong answer: its faulty lines, its cause, and a price to suit the fault.

The first of these that fits decides:

1. A declared mistake, with its own words and price.
2. A repair of the student's code. A slip that says the same in better words gives those words.
3. Slips alone, or results that are nearly or mostly right.
4. Method marks, as a suggestion for a marker.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

from .._authoring.model import CodeQuestion
from .._authoring.slips.slip import SLIP
from .._checks.checks import Observation
from .._checks.diagnosis.known import computed_fractions, no_work, share_of_work, weight_of_proof
from .._checks.diagnosis.rules import diagnose, evidence_of
from .._checks.findings import Finding, joined
from .._checks.values import numbers_in, walk
from .._explain import prices
from .._explain.code import operations_by_line
from .._explain.faults import BORROWED, FAULTS, STATEMENTS
from .._explain.findings import Searched
from .._model.results import Located, Span
from .environment import has_no_way_out
from .explanation import ExplainedAnswer
from .own_code import OwnCode, own_code_of, with_faults
from .repairs import Searches
from .scoring import UNSTABLE_TOO, Credit, credit
from .stand_in import StandIn

_NO_CAUSE = Finding("no_cause", "No single cause was found.")
_FOR_STEPS = Finding("for_steps", "The points are for the steps that agree with a right method.")
_LEAST_METHOD = 0.5
"""An answer whose results show no work goes to a marker only if its code has this much method."""


def looked_into(
    answer: ExplainedAnswer, stand_ins: Mapping[str, StandIn], searches: Searches
) -> ExplainedAnswer:
    """Search a wrong answer's code, and return the answer with its faulty lines and fair price.

    If there is nothing to seek, it returns the very same object.
    """
    reference = searches.reference
    if answer.refusal and (broken := answer.code.failed_definition) and not answer.code.forbidden:
        if answer.question.is_variable:
            return answer
        held = operations_by_line(answer.session.sources.code([broken]))
        return suggested(answer, reference(answer.question).share_held(held), None)
    if not _is_worth_searching(answer):
        return answer
    code = own_code_of(answer.code, answer.session.sources)
    if not reference(answer.question).operations(code.sources):
        # There is no work in it to mend.
        return _unrepaired(_without_slips(answer), code, Searched([], [], [], 0, None))
    may_end = code.has_a_while_loop and not has_no_way_out(answer.code.statements)
    if answer.met_a_limit and not may_end:
        # Each try would take as long again.
        work = reference(answer.question).operations(code.sources)
        return suggested(answer, reference(answer.question).share_held(work), None)
    is_plain = _is_proven(answer) and all(slip.gravity <= SLIP for slip in answer.slips)
    # Such slips have set the cause and the price, so a quick search need only find the line.
    is_settled = is_plain and not answer.question.is_variable
    found = searches.search(replace(answer, stand_ins=stand_ins), code, is_quick=is_settled)
    if not _can_prove_a_repair(answer):
        found = found._replace(changes=[])
    mended = [FAULTS[change.fault] for change in found.changes]
    agrees = bool(mended) and not set(mended).intersection(STATEMENTS)
    if answer.slips and not (agrees or _is_proven(answer)):
        answer = _without_slips(answer)
    if not mended:
        return _unrepaired(answer, code, found)
    repaired = _repaired(answer, code, found)
    return replace(answer, located=repaired.located) if is_settled else repaired


def _terms(question: CodeQuestion) -> prices.Terms:
    return prices.Terms(question.settings.slip_cost or 1, question.public_cases)


def _is_worth_searching(answer: ExplainedAnswer) -> bool:
    code, question = answer.code, answer.question
    if answer.score.is_full or answer.refusal or code.is_untouched or code.has_a_typed_value:
        return False
    if code.forbidden_source or code.forbidden_in_helper:
        return False
    # A mistake's hint may also come as the message of an assertion.
    if answer.cause and answer.cause.sentence() in [mistake.hint for mistake in question.mistakes]:
        return False
    failed = [question.declared[index] for index, it in answer.verdicts.items() if it.failure]
    return not all(check.extreme for check in failed)


def _is_proven(answer: ExplainedAnswer) -> bool:
    """Whether an answer's outputs alone prove the slips which were found.

    Many faults give the same labels or counts, and a slip may leave a result with no work in it.
    """
    if not answer.slips or share_of_work(answer.observations) < 1:
        return False
    has_fractions = weight_of_proof(answer.observations, fractions_only=True) > 0
    return has_fractions or len(answer.slips) > 1 or not any(slip.edit for slip in answer.slips)


def _can_prove_a_repair(answer: ExplainedAnswer) -> bool:
    """Whether the cases are rich enough to confirm a repair.

    A variable has one value, and some edit would hit a small count or a word by chance.
    """
    question = answer.question
    if not (question.is_variable and question.cases):
        return True
    value = question.cases[0].expected
    items = max(numbers_in(value).size, len(list(walk(value))))
    return items > 4 or computed_fractions(value, question.cases[0]) > 0


def _without_slips(answer: ExplainedAnswer) -> ExplainedAnswer:
    known = replace(answer.question.known, slips=lambda seen: None)
    cause = diagnose(answer.observations, known, answer.code)
    worth = credit(answer.question, answer.score, ())
    return replace(answer, cause=cause, slips=(), credit=worth, is_explained=False)


def _repaired(answer: ExplainedAnswer, code: OwnCode, found: Searched) -> ExplainedAnswer:
    question, (faults, spans) = answer.question, code.faults(found.changes, answer.outputs)
    answer = replace(answer, located=Located(spans=spans, repair=code.diff(found.repaired)))
    shares = prices.of_repair(found.changes, answer.observations, _terms(question))
    if len(faults) < len(shares):
        shares = [sum(shares)]
    has_loose_words = any(FAULTS[change.fault] in BORROWED for change in found.changes)
    if answer.cause and answer.slips and (has_loose_words or len(answer.slips) <= len(faults)):
        if any(slip.cost is not None for slip in answer.slips):
            return answer  # The course has set its price.
        priced = [(min(sum(shares), _by_slips(answer)), answer.cause)]
    else:
        if answer.slips:
            answer = _without_slips(answer)
        shown, answer = answer.cause, _with_faults(answer, faults)
        if shown:
            faults[0] = faults[0].but(preface=shown.sentence(shown.place != faults[0].place))
        priced = list(zip(shares, faults, strict=True))
    # To have found the repair must not make it worth less than its method is.
    most = 1 - prices.method_marks(found.method, answer.observations, _terms(question))
    scale = min(most / sum(shares), 1) * question.points
    further = [(question.checks[index].points, UNSTABLE_TOO) for index in found.unstable]
    answer = _at_best(answer, [(share * scale, finding) for share, finding in priced] + further)
    return replace(answer, is_explained=answer.is_explained or bool(answer.credit.deductions))


def _with_faults(answer: ExplainedAnswer, faults: list[Finding]) -> ExplainedAnswer:
    cause = with_faults(answer.cause, faults)
    return replace(answer, cause=cause, is_explained=answer.is_explained or not answer.cause)


def _unrepaired(answer: ExplainedAnswer, code: OwnCode, found: Searched) -> ExplainedAnswer:
    question, seen = answer.question, answer.observations
    if answer.slips and answer.cause:
        if answer.credit.deductions or any(slip.cost is not None for slip in answer.slips):
            return answer
        lost = min(1 - prices.method_marks(found.method, seen, _terms(question)), _by_slips(answer))
        return _at_best(answer, [(lost * question.points, answer.cause)])
    if no_work(evidence_of(seen, question.known)) or (seen and all(map(_is_blank, seen))):
        return suggested(answer, 0, None) if found.method >= _LEAST_METHOD else answer
    if not answer.halt and (near := prices.of_near_miss(seen, _terms(question))):
        cause = answer.cause or near[1]
        return _at_best(replace(answer, cause=cause), [(near[0] * question.points, cause)])
    return suggested(answer, found.method, found.doubtful and code.span(found.doubtful))


def _by_slips(answer: ExplainedAnswer) -> float:
    """The most that the slips of a computed variable cost, such as an index that is not reset."""
    if not answer.question.is_variable:
        return math.inf  # A function's slips have set its credit already.
    return sum(slip.gravity for slip in answer.slips) * (answer.question.settings.slip_cost or 1)


def _is_blank(seen: Observation) -> bool:
    raised = seen.outcome.raised
    if raised:
        return raised.kind == "NotImplementedError"
    return seen.outcome.has_returned and seen.outcome.value is None


def suggested(answer: ExplainedAnswer, method: float, doubtful: Span | None) -> ExplainedAnswer:
    """Give an answer method marks as a suggested score, for a marker to accept or change."""
    question = answer.question
    if question.settings.slip_cost is None or not question.points:
        return answer
    marks = prices.method_marks(method, answer.observations, _terms(question)) * question.points
    points = max(round(marks, 1), answer.credit.points)
    reason = for_method(answer.cause, points)
    located = Located(is_suggested=True)
    if doubtful:
        located["doubtful"] = doubtful
    worth = Credit(points, [(round(question.points - points, 4), reason)])
    return replace(answer, credit=worth, located=located)


def for_method(cause: Finding | None, points: float) -> Finding:
    """What a student is told beside a suggested score."""
    parts = [cause or _NO_CAUSE]
    if points:
        parts.append(_FOR_STEPS)
    return joined("method_marks", parts, " ")


def _at_best(answer: ExplainedAnswer, deductions: list[tuple[float, Finding]]) -> ExplainedAnswer:
    """Score an answer by these deductions, if the course gives partial credit and that helps."""
    rounded = [(round(points, 2), finding) for points, finding in deductions if points]
    points = round(answer.question.points - sum(points for points, _ in rounded), 4)
    if (
        answer.question.settings.slip_cost
        and answer.credit.points < points < answer.question.points
    ):
        return replace(answer, credit=Credit(points, rounded))
    return answer
