"""A check, and the verdict that running it on an answer gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from .findings import Finding, Mismatch
from .outcomes import Answer, Calls, Outcome, asserted
from .values import Tolerance, compare, conform, copied, show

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

    @cached_property
    def shown(self) -> list[str]:
        lines = [
            _hanging(f"{name} = {show(value)}", "  ") for name, value in self.arguments.items()
        ]
        return ["For the input", *lines] if lines else []

    def run(self, answer: Answer) -> Outcome:
        arguments = tuple(self.arguments.values())
        if self.via is None:
            return answer.each(Calls([arguments]))[0]
        return answer.through(partial(_use, self.via, arguments))


def _use(via: Callable[..., Any], arguments: tuple[Any, ...], answer: Any) -> Any:
    return via(answer, *copied(arguments))


@dataclass(frozen=True)
class Observation:
    """What an answer did on one case."""

    case: Case
    outcome: Outcome
    passed: bool


@dataclass
class Verdict:
    """What one check found. It has passed where there is no `failure`."""

    failure: Mismatch | None = None
    failed_case: Case | None = None
    excess: float = 0.0
    """The worst error, as a multiple of the tolerance."""
    remarks: set[Finding] = field(default_factory=set)
    observations: list[Observation] = field(default_factory=list)

    def explain(self, *, with_input: bool = True, with_result: bool = True) -> str:
        if self.failure is None:
            return ""
        given = self.failed_case.shown if self.failed_case and with_input else []
        detail = _aligned(self.failure.detail) if with_result else ""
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


@dataclass
class CaseCheck:
    """Calls the answer on each case, and holds each conformed result to a criterion."""

    name: str
    points: float
    public: bool
    cases: Sequence[Case]
    criterion: Callable[[Case, Any], float] = within_tolerance

    @cached_property
    def calls(self) -> Calls | None:
        """None where the cases go through an instructor's function, and so cannot be batched."""
        arguments = [tuple(case.arguments.values()) for case in self.cases]
        return None if self.cases[0].via else Calls(arguments)

    def run(self, answer: Answer) -> Verdict:
        if self.calls:
            outcomes = answer.each(self.calls)
        else:
            outcomes = [case.run(answer) for case in self.cases]
        return self.verdict_on(outcomes)

    def verdict_on(self, outcomes: Sequence[Outcome]) -> Verdict:
        verdict = Verdict()
        for case, outcome in zip(self.cases, outcomes, strict=True):
            try:
                value = conform(_value(outcome), case.expected, verdict.remarks)
                excess, passed = self.criterion(case, value), True
            except Mismatch as wrong:
                excess, passed = wrong.excess, False
                if verdict.failure is None:
                    verdict.failure, verdict.failed_case = wrong, case
            verdict.excess = max(verdict.excess, excess)
            verdict.observations.append(Observation(case, outcome, passed))
            if outcome.changed_arguments:
                verdict.remarks.add(_CHANGES_ARGUMENT)
        return verdict


@dataclass
class FreeCheck:
    """Hands the answer to an instructor's function, which asserts what it likes."""

    name: str
    points: float
    public: bool
    function: Callable[[Any], Any]

    def run(self, answer: Answer) -> Verdict:
        try:
            _value(asserted(answer.through(self.function)))
        except Mismatch as wrong:
            return Verdict(wrong, excess=wrong.excess)
        return Verdict()


Check = CaseCheck | FreeCheck


def _value(outcome: Outcome) -> Any:
    if outcome.stopped:
        raise outcome.stopped
    if outcome.raised:
        raise Mismatch(outcome.raised.finding, outcome.raised.message)
    return outcome.value
