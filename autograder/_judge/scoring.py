"""From verdicts to points: the score by the checks, and then partial credit for a known cause.

The grader, the audit and otter's test cases all go by this.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._authoring.model import CodeQuestion
from .._authoring.runner import TooLong, run_limited
from .._authoring.slips.search import declared_slips, finding_of
from .._authoring.slips.slip import Slip, Slips
from .._checks.checks import Check, FreeCheck, Observation, Verdict
from .._checks.diagnosis.evidence import NO_RESULT, gives
from .._checks.diagnosis.known import no_work
from .._checks.diagnosis.parts import wanted_part, whole_slip
from .._checks.diagnosis.rules import diagnose, evidence_of, to_explain
from .._checks.findings import Finding, Mismatch
from .._checks.values import numbers_in

_COUNTS_WITH_THE_REST = Finding(
    "counts_with_the_rest", "It passes, but counts only if the other checks pass too."
)


@dataclass(frozen=True)
class Score:
    """What the checks alone give an answer, before any partial credit."""

    points: float
    verdicts: list[Verdict]
    """As they count: a check earns its points unless its verdict here has a failure."""
    is_full: bool
    """On a question worth nothing, whether every check passed. Follow-through goes by it."""


def score(checks: Sequence[Check], verdicts: Sequence[Verdict]) -> Score:
    """Add up the checks that passed.

    An answer that fails only checks worth nothing is still wrong, so it loses the cheapest hidden
    check. It is a hidden one, since public verdicts are shown before any hidden check runs.
    """
    counted = list(verdicts)
    failed = [check for check, verdict in zip(checks, verdicts, strict=True) if verdict.failure]
    hidden = [index for index, check in enumerate(checks) if check.points and not check.public]
    if failed and hidden and not any(check.points for check in failed):
        cheapest = min(hidden, key=lambda index: checks[index].points)
        counted[cheapest] = Verdict(Mismatch(_COUNTS_WITH_THE_REST))
    earned = [0 if v.failure else check.points for check, v in zip(checks, counted, strict=True)]
    worth = [check.points for check in checks]
    is_full = earned == worth if any(worth) else not failed
    return Score(round(float(sum(earned)), 4), counted, is_full)


_MOST_SLIPS = 3
UNSTABLE_TOO = Finding(
    "unstable_too", "Apart from that, it overflows or loses accuracy on extreme inputs."
)
_FAILS_TOO = Finding("fails_too", "Apart from that, it fails the check '{check}'.")


@dataclass(frozen=True)
class Credit:
    """The points that count for an answer, after any partial credit."""

    points: float
    deductions: list[tuple[float, Finding]]
    """The points that each slip costs. It is empty where the checks alone decide."""
    is_no_work: bool = False


def credit(question: CodeQuestion, score: Score, slips: Slips) -> Credit:
    """Work out an answer's points from its score and the `slips` that fully explain it, if any."""
    by_checks = Credit(float(question.points) if score.is_full else score.points, [])
    seen = [each for verdict in score.verdicts for each in verdict.observations]
    if not question.has_prices or all(each.passed for each in seen):
        return by_checks
    if question.settings.slip_cost and no_work(evidence_of(seen, question.known)):
        return Credit(0.0, [], is_no_work=True)
    shares = [share for slip in slips if (share := _share(question, slip)) is not None]
    if not slips or len(shares) < len(slips) or len(slips) > _MOST_SLIPS:
        return by_checks
    findings = [finding_of(slips)] if len(slips) == 1 else [slip.finding for slip in slips]
    costs = [round(share * question.points, 4) for share in shares]
    deductions = list(zip(costs, findings, strict=True))
    deductions += _further_faults(question, score, slips)
    points = round(question.points - sum(cost for cost, _ in deductions), 4)
    return Credit(points, deductions) if by_checks.points < points < question.points else by_checks


def exact_slips(question: CodeQuestion, seen: Sequence[Observation]) -> Slips:
    """The slips that explain every one of these outcomes, if any do."""
    return slips_of(question, diagnose(seen, question.known), seen)


def slips_of(question: CodeQuestion, cause: Finding | None, seen: Sequence[Observation]) -> Slips:
    """The slips that a cause names. There are none where it only locates the fault."""
    if cause is None:
        return ()
    seen = to_explain(seen)
    for slip, known in zip(declared_slips(question), question.known.mistakes, strict=True):
        if known.finding == cause and known.explains(seen):
            return (slip,)
    if whole_slip(evidence_of(seen, question.known)) == cause:
        return (Slip(cause, "form", narrow=lambda each: each),)
    if part := wanted_part(evidence_of(seen, question.known)):
        rest = [part.of(each) for each in seen]
        further = exact_slips(question, rest)
        is_explained = further or all(each.passed for each in rest)
        return (Slip(part.finding, "form", narrow=part.of), *further) if is_explained else ()
    search = question.slips
    found = search.explain(seen) if search and search.could_give(cause, seen) else None
    return found if found and finding_of(found) == cause else ()


def _share(question: CodeQuestion, slip: Slip) -> float | None:
    """The share of the question that a slip costs, or None if it earns no partial credit."""
    if slip.cost is not None:
        return slip.cost
    # A variable's wrong value shows no working that could earn anything.
    if question.settings.slip_cost is None or question.is_variable:
        return None
    return min(slip.gravity * question.settings.slip_cost, 1.0)


def _further_faults(
    question: CodeQuestion, score: Score, slips: Slips
) -> Iterator[tuple[float, Finding]]:
    """The failed checks that the slips do not account for. Each costs its own points."""
    is_ordinary = any(
        not (each.passed or each.case.extreme) for v in score.verdicts for each in v.observations
    )
    for check, verdict in zip(question.checks, score.verdicts, strict=True):
        if not (verdict.failure and check.points):
            continue
        if isinstance(check, FreeCheck):
            if _would_pass(question, slips, check):
                yield check.points, _FAILS_TOO.having(check=check.name)
        elif is_ordinary and not _is_stable(question, slips, verdict):
            yield check.points, UNSTABLE_TOO


def _would_pass(question: CodeQuestion, slips: Slips, check: Check) -> bool:
    """Whether the reference with these slips passes an instructor's own check."""
    if question.slips is None or any(slip.narrow for slip in slips):
        return False
    answer = question.slips.variants.as_answer(slips, question.cases[0])
    limits = question.settings.limits
    try:
        run = partial(check.run, question.as_answer(answer))
        return run_limited(run, limits.call_seconds, limits.memory_mb).failure is None
    except TooLong:
        return False


def _is_stable(question: CodeQuestion, slips: Slips, verdict: Verdict) -> bool:
    """Whether, on extreme cases, the answer does as well as the reference with the same slips."""
    narrow = next((slip.narrow for slip in slips if slip.narrow), lambda each: each)
    for each in map(narrow, verdict.observations):
        if each.case.extreme and not each.passed and question.slips:
            output = question.slips.output(slips, each.case)
            if output is NO_RESULT and each.outcome.raised:
                continue
            if not (each.outcome.has_returned and _is_finite(each.outcome.value)):
                return False
            if output is not NO_RESULT and _is_finite(output) and not gives(each, output):
                return False
    return True


def _is_finite(value: object) -> bool:
    return bool(np.isfinite(numbers_in(value)).all())
