"""Runs a question's public checks in the student's own kernel."""

import runpy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import CodeType
from typing import Any

from ..checks import Case, CaseCheck, Check
from ..diagnosis.evidence import KnownOutputs, WrongAnswer
from ..diagnosis.known import first_that_explains
from ..diagnosis.rules import diagnose
from ..findings import Finding, after_diagnosis
from ..local import LocalAnswer
from .calls import codes_of, watching_calls
from .manifest import HOME, read_manifest

Outputs = Sequence[tuple[Any, Sequence[Any]]]
"""Findings or the names of terms, each with its output on every public case."""

_NOT_DEFINED = Finding("absent", "`{name}` is not defined. Run the cell that defines it.")
_NOT_ANSWERED = Finding("not_answered", "Not answered yet.")
_NOT_CALLABLE = Finding(
    "not_callable", "`{name}` now holds a value, and not your function. Run its definition again."
)
_CALLS_A_STUB = Finding("calls_stub", "It calls `{name}`, which is still a stub.")
_CALLS_A_FAILING = Finding(
    "calls_failing",
    "It calls `{name}`, which fails its own public checks. Mend `{name}` first, and then run this "
    "check again.",
)
_TYPE_CHECK = "its type"


@dataclass(frozen=True)
class Report:
    question: str
    failures: dict[int, tuple[str, str]]
    """By the check's position: its name, and what went wrong."""
    diagnosis: Finding | None = None
    remarks: Sequence[Finding] = ()
    failing_helpers: Sequence[str] = ()
    """The other questions' answers that it called, and that fail their own checks."""
    is_type_only: bool = False


latest: dict[str, Report] = {}


def shipped(name: str, source: str) -> Any:
    """Define a function that the instructor wrote for a public check."""
    namespace: dict[str, Any] = {"__name__": "public check"}
    exec(source, namespace)
    return namespace[name]


class PublicChecks:
    def __init__(
        self,
        question: str,
        checks: Sequence[Check],
        is_variable: bool,
        mistakes: Outputs,
        slips: Outputs,
        terms: Outputs,
    ) -> None:
        self._question, self._checks, self._is_variable = question, checks, is_variable
        cases = [case for check in checks if isinstance(check, CaseCheck) for case in check.cases]

        def by_case(known: Outputs) -> list[tuple[Any, dict[Case, Any]]]:
            return [(key, dict(zip(cases, outputs, strict=True))) for key, outputs in known]

        self._known = KnownOutputs(
            [WrongAnswer(*each) for each in by_case(mistakes)],
            partial(first_that_explains, [WrongAnswer(*each) for each in by_case(slips)]),
            dict(by_case(terms)),
        )
        self._report: Report | None = None

    def run_check(self, index: int, namespace: Mapping[str, Any]) -> None:
        # Otter loads the test file anew for each `grader.check`, so this is never stale.
        if self._report is None:
            self._report = latest[self._question] = self._run(namespace)
        if index in self._report.failures:
            cause, failure = self._report.diagnosis, self._report.failures[index][1]
            raise AssertionError(after_diagnosis(cause.sentence() if cause else None, failure))

    def _run(self, namespace: Mapping[str, Any]) -> Report:
        with watching_calls() as called:
            report = self.run_alone(namespace)
        # Where a stub is the cause, the report says so already.
        if report.failures and not any(text for _, text in report.failures.values()):
            return report
        if not (helpers := list(self._failing_among(called, namespace))):
            return report
        report = replace(report, failing_helpers=helpers)
        told = _CALLS_A_FAILING.having(name=helpers[0])
        if report.failures:
            return replace(report, diagnosis=told)
        return replace(report, remarks=[told, *report.remarks])

    def _failing_among(self, called: set[CodeType], namespace: Mapping[str, Any]) -> Iterator[str]:
        own = set(codes_of(namespace.get(self._question)))
        for name in read_manifest().handout.questions:
            if (called - own).intersection(codes_of(namespace.get(name))):
                checks = runpy.run_path(str(HOME / "tests" / f"{name}.py"))["public"]
                if checks.run_alone(namespace).failures:
                    yield name

    def run_alone(self, namespace: Mapping[str, Any]) -> Report:
        """Run the checks, without asking whether the functions that it calls are right."""
        name = self._question
        value = namespace.get(name)
        if name not in namespace:
            return self._unanswered(_NOT_DEFINED.having(name=name))
        if value is ...:
            return self._unanswered(_NOT_ANSWERED)
        if not self._is_variable and not callable(value):
            return self._unanswered(_NOT_CALLABLE.having(name=name))
        answer = LocalAnswer((lambda: value) if self._is_variable else value, in_notebook=True)
        verdicts = [check.run(answer) for check in self._checks]
        seen = [each for verdict in verdicts for each in verdict.observations]
        if raised := next((each.outcome.raised for each in seen if each.outcome.raised), None):
            if raised.kind == "NotImplementedError":
                stub = raised.place.where if raised.place else name
                is_own = stub == name or isinstance(value, type)
                return self._unanswered(
                    _NOT_ANSWERED if is_own else _CALLS_A_STUB.having(name=stub)
                )
        failures = {
            index: (check.name, verdict.explain())
            for index, (check, verdict) in enumerate(zip(self._checks, verdicts, strict=True))
            if verdict.failure
        }
        remarks = sorted({r for verdict in verdicts for r in verdict.remarks}, key=lambda r: r.id)
        is_type_only = self._is_variable and all(c.name == _TYPE_CHECK for c in self._checks)
        return Report(name, failures, diagnose(seen, self._known), remarks, (), is_type_only)

    def _unanswered(self, why: Finding) -> Report:
        failures = {index: (check.name, "") for index, check in enumerate(self._checks)}
        return Report(self._question, failures, why)
