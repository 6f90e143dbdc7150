"""The outputs of known wrong answers and of terms, each computed when it is first asked for."""

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from .._checks.checks import Case
from .._checks.diagnosis.alterations import Alter, alterations
from .._checks.diagnosis.evidence import NO_RESULT, KnownOutputs, WrongAnswer
from .._checks.findings import Finding, quoted
from .._checks.local import LocalAnswer
from .._checks.values import copied
from .._settings import Limits
from .errors import name_of
from .runner import TooLong, run_limited, variant_seconds

if TYPE_CHECKING:
    from .model import CodeQuestion, Mistake


def known_outputs(question: "CodeQuestion") -> KnownOutputs:
    limits = question.settings.limits
    mistakes = [
        WrongAnswer(finding, _Outputs(partial(_output, each.function, limits.call_seconds, limits)))
        for each, finding in zip(question.mistakes, _findings(question.mistakes), strict=True)
    ]
    altered = [
        WrongAnswer(finding, _Outputs(partial(_altered_output, question, alter)))
        for finding, alter in ([] if question.is_variable else alterations(question.cases))
    ]
    terms = {
        name: _Outputs(partial(_term, question, term)) for name, term in question.terms.items()
    }
    return KnownOutputs(mistakes, altered, terms)


class _Outputs(dict[Case, Any]):
    def __init__(self, compute: Callable[[Case], Any]) -> None:
        super().__init__()
        self._compute = compute

    def __missing__(self, case: Case) -> Any:
        self[case] = self._compute(case)
        return self[case]


def _findings(mistakes: Sequence["Mistake"]) -> list[Finding]:
    """A mistake is known by its function's name, so rewording its hint keeps its id.

    Mistakes with one hint are one cause, and a name that is used again gets a number.
    """
    keys: dict[str, str] = {}
    uses: Counter[str] = Counter()
    for mistake in mistakes:
        if mistake.hint not in keys:
            uses[mistake.name] += 1
            keys[mistake.hint] = mistake.name + f"#{uses[mistake.name]}" * (uses[mistake.name] > 1)
    return [quoted("mistake", mistake.hint, keys[mistake.hint]) for mistake in mistakes]


def _output(function: Callable[..., Any], seconds: float, limits: Limits, case: Case) -> Any:
    try:
        outcome = run_limited(lambda: case.run(LocalAnswer(function)), seconds, limits.memory_mb)
    except TooLong:
        return NO_RESULT
    return outcome.value if outcome.has_returned else NO_RESULT


def _altered_output(question: "CodeQuestion", alter: Alter, case: Case) -> Any:
    limits = question.settings.limits
    seconds = variant_seconds(question.reference_seconds[case], limits)
    # Where there is no such argument, as with 1 / lam at lam = 0, the case stays as it is.
    with contextlib.suppress(ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
        case = replace(case, arguments=case.arguments | alter(case))
    return _output(question.reference, seconds, limits, case)


def _term(question: "CodeQuestion", term: Callable[..., Any], case: Case) -> Any:
    arguments = copied(tuple(case.arguments.values()))
    return copied(question.run_set_up(f"the term {name_of(term)}", lambda: term(*arguments)))
