"""Runs a question's public checks in the student's own kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..checks import CaseCheck, Check
from ..diagnosis.rules import Clues, Suspect, diagnose
from ..outcomes import LocalAnswer

KnownOutputs = Sequence[tuple[str, Sequence[Any]]]
"""Hints or terms, each with its output on every public case."""


@dataclass(frozen=True)
class Report:
    question: str
    failures: dict[int, tuple[str, str]]
    """By the check's position: its name, and what went wrong."""
    diagnosis: str | None = None
    remarks: Sequence[str] = ()


latest: dict[str, Report] = {}


def shipped(name: str, source: str) -> Any:
    """A function that the instructor wrote for a public check."""
    namespace: dict[str, Any] = {"__name__": "public check"}
    exec(source, namespace)
    return namespace[name]


class PublicChecks:
    def __init__(
        self,
        question: str,
        checks: Sequence[Check],
        is_variable: bool,
        mistakes: KnownOutputs,
        variants: KnownOutputs,
        terms: KnownOutputs,
    ) -> None:
        self._question, self._checks, self._is_variable = question, checks, is_variable
        cases = [case for check in checks if isinstance(check, CaseCheck) for case in check.cases]

        def by_case(known: KnownOutputs) -> list[tuple[str, dict[Any, Any]]]:
            return [(text, dict(zip(cases, outputs, strict=True))) for text, outputs in known]

        self._clues = Clues(
            [Suspect(*each) for each in by_case(mistakes)],
            [Suspect(*each) for each in by_case(variants)],
            dict(by_case(terms)),
        )
        self._report: Report | None = None

    def run_check(self, index: int, namespace: Mapping[str, Any]) -> None:
        # Otter loads the test file anew for each `grader.check`, so this is never stale.
        if self._report is None:
            self._report = latest[self._question] = self._run(namespace)
        if index in self._report.failures:
            parts = [self._report.diagnosis, self._report.failures[index][1]]
            raise AssertionError("\n".join(filter(None, parts)))

    def _run(self, namespace: Mapping[str, Any]) -> Report:
        name = self._question
        value = namespace.get(name)
        if name not in namespace:
            return self._unanswered(f"`{name}` is not defined. Run the cell that defines it.")
        if value is ...:
            return self._unanswered("Not answered yet.")
        if not self._is_variable and not callable(value):
            return self._unanswered(f"`{name}` now names a value. Run its definition again.")
        answer = LocalAnswer((lambda: value) if self._is_variable else value)
        verdicts = [check.run(answer) for check in self._checks]
        seen = [each for verdict in verdicts for each in verdict.observations]
        if raised := next((each.outcome.raised for each in seen if each.outcome.raised), None):
            if raised.kind == "NotImplementedError":
                stub = raised.place.removeprefix("in ").partition(",")[0]
                is_own = stub in (name, "") or isinstance(value, type)
                return self._unanswered(
                    "Not answered yet." if is_own else f"It calls `{stub}`, which is still a stub."
                )
        failures = {
            index: (check.name, verdict.explain())
            for index, (check, verdict) in enumerate(zip(self._checks, verdicts, strict=True))
            if verdict.failure
        }
        remarks = sorted({remark for verdict in verdicts for remark in verdict.remarks})
        return Report(name, failures, diagnose(seen, self._clues), remarks)

    def _unanswered(self, why: str) -> Report:
        failures = {index: (check.name, "") for index, check in enumerate(self._checks)}
        return Report(self._question, failures, why)
