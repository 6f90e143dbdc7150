"""A check, and the verdict that running it on an answer gives."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from .findings import Finding, Mismatch
from .lending import fresh
from .objects import other_answer
from .outcomes import Answer, Calls, Outcome, require_pass
from .values import Tolerance, aligned, compare, conform, show

_MOST_KEPT = 1000
_CHANGES_ARGUMENT = Finding(
    "changes_argument",
    "It changes an argument in place. That costs nothing here, but it changes the caller's data.",
)


@dataclass(eq=False)
class Case:
    """One input, with the reference's result for it."""

    arguments: dict[str, Any]
    expected: Any
    tolerance: Tolerance = field(default_factory=Tolerance)
    extreme: bool = False
    via: Callable[..., Any] | None = None
    may_change: bool = False
    """Whether the reference changes an argument in place too."""

    @cached_property
    def shown(self) -> list[str]:
        lines = [
            _hanging(f"{name} = {show(value)}".replace(" \n", "\n", 1), "  ")
            for name, value in self.arguments.items()
        ]
        return ["For the input", *lines] if lines else []

    def run(self, answer: Answer) -> Outcome:
        arguments = tuple(self.arguments.values())
        if self.via is None:
            return answer.each(Calls([arguments]))[0]
        return answer.through(partial(_use, self.via, arguments))


def _use(via: Callable[..., Any], arguments: tuple[Any, ...], answer: Any) -> Any:
    others = {name: other_answer(answer, name) for name in answers_needed(via)}
    return via(answer, *fresh(arguments), **others)


def answers_needed(via: Callable[..., Any]) -> list[str]:
    """The questions that a `via` function names after its `*`."""
    parameters = inspect.signature(via).parameters.values()
    return [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.default is p.empty]


@dataclass(frozen=True)
class Observation:
    """What an answer did on one case."""

    case: Case
    outcome: Outcome
    passed: bool
    fault: Mismatch | None = None


@dataclass
class Verdict:
    """What one check found. It has passed where there is no `failure`."""

    failure: Mismatch | None = None
    failed_case: Case | None = None
    excess: float = 0.0
    """The worst error, as a multiple of the tolerance."""
    remarks: set[Finding] = field(default_factory=set)
    observations: list[Observation] = field(default_factory=list)

    def explain(
        self,
        *,
        with_input: bool = True,
        with_result: bool = True,
        may_name: Callable[[Any], bool] = lambda label: False,
    ) -> str:
        """The text that tells of the failure, or "" if the check passed.

        Without the result, `may_name` says which keys, columns and rows may still be named.
        """
        if self.failure is None:
            return ""
        given = self.failed_case.shown if self.failed_case and with_input else []
        where = self.failure.where(may_name)
        detail = _aligned(self.failure.detail) if with_result else where and f"Look at {where}."
        return "\n".join([self.failure.finding.sentence(), *given, detail]).strip()


def _hanging(text: str, margin: str) -> str:
    """Keep the rows of a matrix under its first row."""
    first, *rest = text.split("\n")
    indent = " " * max(first.find("["), 0)
    return "\n".join([margin + first, *(margin + indent + line for line in rest)])


def _aligned(detail: str) -> str:
    blocks = detail.replace("\n ", "\0 ").split("\n")
    return "\n".join(_hanging(block.replace("\0", "\n"), "") for block in blocks)


def within_tolerance(case: Case, value: Any) -> float:
    return compare(value, case.expected, case.tolerance)


@dataclass(eq=False)
class CaseCheck:
    """A check that calls the answer on each case, and holds each result to a criterion."""

    name: str
    points: float
    public: bool
    cases: Sequence[Case]
    criterion: Callable[[Case, Any], float] = within_tolerance
    _passed: dict[tuple[Case, bytes], float] = field(default_factory=dict, init=False)

    @cached_property
    def calls(self) -> Calls | None:
        """The cases' arguments as one batch, or None where each goes through a `via` function."""
        arguments = [tuple(case.arguments.values()) for case in self.cases]
        return None if self.cases[0].via else Calls(arguments)

    def run(self, answer: Answer) -> Verdict:
        if self.calls:
            return self.verdict_on(answer.each(self.calls))
        return self.verdict_on([case.run(answer) for case in self.cases])

    def verdict_on(self, outcomes: Sequence[Outcome]) -> Verdict:
        """Judge these outcomes, one for each case.

        The first failure is the one that is reported.
        """
        verdict = Verdict()
        for case, outcome in zip(self.cases, outcomes, strict=True):
            try:
                excess, fault = self._excess(case, outcome, verdict.remarks), None
            except Mismatch as wrong:
                excess, fault = wrong.excess, wrong
                if verdict.failure is None:
                    verdict.failure, verdict.failed_case = wrong, case
            verdict.excess = max(verdict.excess, excess)
            verdict.observations.append(Observation(case, outcome, fault is None, fault))
            if outcome.changed_arguments and not case.may_change:
                verdict.remarks.add(_CHANGES_ARGUMENT)
        return verdict

    def _excess(self, case: Case, outcome: Outcome, remarks: set[Finding]) -> float:
        """An outcome's error as a multiple of the tolerance. Raises a Mismatch if it fails.

        Most of a class gives the very same right values, so each is compared only once.
        """
        if (known := self._passed.get(key := (case, outcome.digest))) is not None:
            return known
        # Items of several shapes conform only once they stand in the expected order.
        value = aligned(outcome.returned(), case.expected, case.tolerance)
        excess = self.criterion(case, conform(value, case.expected, remarks))
        if outcome.digest and not remarks and len(self._passed) < _MOST_KEPT:
            self._passed[key] = excess
        return excess


@dataclass(eq=False)
class FreeCheck:
    """A check that hands the answer to an instructor's function, which asserts what it likes."""

    name: str
    points: float
    public: bool
    function: Callable[..., Any]
    named: tuple[str, ...] = ()
    """The questions whose answers it takes by name."""
    takes_answer: bool = True

    def run(self, answer: Answer) -> Verdict:
        try:
            require_pass(answer.through(self._use))
        except Mismatch as wrong:
            return Verdict(wrong, excess=wrong.excess)
        return Verdict()

    def _use(self, answer: Any) -> Any:
        others = {name: other_answer(answer, name) for name in self.named}
        return self.function(answer, **others) if self.takes_answer else self.function(**others)


Check = CaseCheck | FreeCheck
