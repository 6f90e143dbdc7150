"""The outputs of known wrong answers and of terms, each computed when it is first asked for."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .._checks.checks import Case, Observation
from .._checks.diagnosis.evidence import KnownOutputs, WrongAnswer
from .._checks.findings import Finding, quoted
from .._checks.values import copied
from .errors import name_of
from .slips.search import finding_of
from .slips.variants import output_of

if TYPE_CHECKING:
    from .model import CodeQuestion, Mistake

_BARE_CALL = Finding(
    "bare_call", "This is the result of `{function}` alone. What this question adds is missing."
)


def known_outputs(question: "CodeQuestion") -> KnownOutputs:
    limits, search = question.settings.limits, question.slips

    def wrong_answer(finding: Finding, function: Callable[..., Any]) -> WrongAnswer:
        output = partial(
            output_of, question.as_answer(function), limits.call_seconds, megabytes=limits.memory_mb
        )
        return WrongAnswer(finding, _Outputs(output))

    functions = [each.function for each in question.mistakes]
    mistakes = list(map(wrong_answer, _findings(question.mistakes), functions))
    terms = {
        name: _Outputs(partial(_term, question, term)) for name, term in question.terms.items()
    }
    if search is None:  # A variable has no hidden input to give away.
        return KnownOutputs(mistakes, terms=terms)

    def slips(seen: Sequence[Observation]) -> Finding | None:
        found = search.explain(seen)
        return finding_of(found) if found else None

    calls = [wrong_answer(_BARE_CALL.having(function=n), f) for n, f in bare_calls(question)]
    return KnownOutputs(
        mistakes,
        slips,
        terms,
        calls,
        lambda: bool(search.iteration),
        search.is_needed,
        question.may_name,
    )


def bare_calls(question: "CodeQuestion") -> Iterator[tuple[str, Callable[..., Any]]]:
    """For each earlier function, an answer that only hands its own arguments on to it."""
    names = list(question.direct_cases[0].arguments) if question.direct_cases else []
    for name, earlier in question.earlier.items():
        if inspect.isfunction(earlier.reference) and not earlier.is_variable:
            wanted = list(inspect.signature(earlier.reference).parameters)
            if set(wanted) <= set(names):
                yield name, partial(_call_with, earlier.reference, list(map(names.index, wanted)))
            elif len(wanted) <= len(names):
                yield name, partial(_call_with, earlier.reference, range(len(wanted)))


def _call_with(function: Callable[..., Any], positions: Sequence[int], *arguments: Any) -> Any:
    return function(*(arguments[position] for position in positions))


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


def _term(question: "CodeQuestion", term: Callable[..., Any], case: Case) -> Any:
    arguments = copied(tuple(case.arguments.values()))
    return copied(question.run_set_up(f"the term {name_of(term)}", lambda: term(*arguments)))
