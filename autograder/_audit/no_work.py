"""Proves that an answer which does none of the work earns nothing."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .._authoring.known_outputs import bare_calls
from .._authoring.model import CodeQuestion
from .._checks.checks import Case, CaseCheck, Verdict
from .._checks.diagnosis.evidence import NO_RESULT
from .._checks.findings import Finding, Mismatch
from .._checks.outcomes import Outcome, Raised
from .._checks.values import as_numbers
from .._judge.scoring import credit, exact_slips, score

_NOT_RUN = Verdict(Mismatch(Finding("not_run", "An instructor's own check needs real code.")))


def points_for(question: CodeQuestion, verdicts: list[Verdict]) -> float:
    """What a student would get for these verdicts."""
    seen = [each for verdict in verdicts for each in verdict.observations]
    slips = exact_slips(question, seen) if question.has_prices else ()
    return credit(question, score(question.checks, verdicts), slips).points


def no_work_scores(question: CodeQuestion) -> dict[str, float]:
    """By what the answer returns."""
    return {
        what: points_for(question, [_verdict(check, give) for check in question.checks])
        for what, give in _answers(question)
    }


def _answers(question: CodeQuestion) -> Iterator[tuple[str, Callable[[Case], Any]]]:
    if question.is_variable or not question.cases:
        return
    first = question.cases[0]
    if _zeros(first.expected) is not None:
        yield "zeros", lambda case: _zeros(case.expected)
    yield "one fixed result", lambda case: first.expected
    for name in first.arguments:
        yield f"`{name}` unchanged", partial(_argument, name)
    for (name, _), known in zip(bare_calls(question), question.known.bare_calls, strict=True):
        if known.outputs[first] is not NO_RESULT:
            yield f"the result of `{name}`", known.outputs.__getitem__


def _argument(name: str, case: Case) -> Any:
    return case.arguments.get(name)


def _zeros(like: Any) -> Any:
    if isinstance(like, tuple):
        return tuple(map(_zeros, like))
    numbers = as_numbers(like)
    return None if numbers is None else np.zeros_like(numbers)


def _verdict(check: object, give: Callable[[Case], Any]) -> Verdict:
    if not isinstance(check, CaseCheck):
        return _NOT_RUN
    failed = Outcome(raised=Raised("ValueError"))
    return check.verdict_on(
        [failed if v is NO_RESULT else Outcome(v) for v in map(give, check.cases)]
    )
