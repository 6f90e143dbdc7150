"""Runs a question's public checks on the student's machine."""

import contextlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from ..checks import Case, CaseCheck, Check
from ..diagnosis.evidence import KnownOutputs, WrongAnswer
from ..diagnosis.known import first_that_explains
from ..diagnosis.rules import diagnose
from ..findings import Finding, Mismatch, after_diagnosis
from ..kernel.differences import DIFFERENCES, takes_differences
from ..lending import SHIPPED_MODULE
from ..outcomes import Calls
from ..source.answer import STUB_METHOD
from ..values import snapshot
from .live import Answers, LiveAnswers, public_checks
from .manifest import read_manifest

Outputs = Sequence[tuple[Any, Sequence[Any]]]
"""Findings or the names of terms, each with its output on every public case."""

_MOST_WRAPPERS = 8
_FORBIDDEN = Finding(
    "forbidden", "It uses {module}, which is forbidden here. It would get no points."
)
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


@dataclass(frozen=True)
class Report:
    """What one question's public checks found, for the panel below its check cell."""

    failures: dict[int, tuple[str, str]]
    """By the check's position: its name, and what went wrong."""
    diagnosis: Finding | None = None
    remarks: Sequence[Finding] = ()
    failing_helpers: Sequence[str] = ()
    """The other questions' answers that it called, and that fail their own checks."""
    only_check: str = ""
    """The name of the check, where there is just one."""


latest: dict[str, Report] = {}


def shipped(name: str, source: str) -> Any:
    """Define a function that the instructor wrote for a public check."""
    namespace: dict[str, Any] = {"__name__": SHIPPED_MODULE}
    exec(source, namespace)
    return namespace[name]


class PublicChecks:
    """One question's public checks, as its test file in the handout declares them."""

    def __init__(
        self,
        question: str,
        checks: Sequence[Check],
        is_variable: bool,
        mistakes: Outputs,
        slips: Outputs,
        terms: Outputs,
        liberties: Sequence[str],
        gradient_case: tuple[tuple[Any, ...], list[Any]] | None,
    ) -> None:
        """`gradient_case` has arguments and their parameters, to look for finite differences on."""
        self._liberties, self._gradient_case = liberties, gradient_case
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
            answers = LiveAnswers(read_manifest().handout, namespace)
            with answers.as_saved():
                self._report = latest[self._question] = self.run(answers)
        if index in self._report.failures:
            cause, failure = self._report.diagnosis, self._report.failures[index][1]
            raise AssertionError(after_diagnosis(cause.sentence() if cause else None, failure))

    def run(self, answers: Answers) -> Report:
        # What a file runs as it is imported is no call of the answer's.
        answers.get(self._question)
        with watching_calls() as called:
            report = self.run_alone(answers)
        if forbidden := answers.forbidden(self._question):
            return self._unanswered(_FORBIDDEN.having(module=forbidden))
        # Where a stub is the cause, the report says so already.
        if report.failures and not any(text for _, text in report.failures.values()):
            return report
        among = self._among(called, answers)
        if not (helpers := [it for it in among if public_checks(it).run_alone(answers).failures]):
            return report
        report = replace(report, failing_helpers=helpers)
        told = _CALLS_A_FAILING.having(name=helpers[0])
        if report.failures:
            return replace(report, diagnosis=told)
        return replace(report, remarks=[told, *report.remarks])

    def _among(self, called: set[CodeType], answers: Answers) -> list[str]:
        """The other questions whose answers ran."""
        others = called.difference(_codes_of(answers.get(self._question)))
        questions = answers.handout.questions
        return [name for name in questions if others.intersection(_codes_of(answers.get(name)))]

    def run_alone(self, answers: Answers) -> Report:
        """Run the checks, without asking whether the functions that it calls are right."""
        name = self._question
        try:
            value = answers[name]
        except Mismatch as absent:
            return self._unanswered(absent.finding)
        if value is ... or answers.is_untouched(name):
            return self._unanswered(_NOT_ANSWERED)
        if not self._is_variable and not callable(value):
            return self._unanswered(_NOT_CALLABLE.having(name=name))
        answer = answers.to_call(
            name,
            partial(snapshot, value) if self._is_variable else value,
            partial(_answered, answers),
            liberties=self._liberties,
            in_notebook=True,
            keeps_labels=answers.handout.has_tables,
            own_modules=answers.modules,
        )
        verdicts = [check.run(answer) for check in self._checks]
        seen = [each for verdict in verdicts for each in verdict.observations]
        if raised := next((each.outcome.raised for each in seen if each.outcome.raised), None):
            if raised.kind == "NotImplementedError":
                stub = raised.place.where if raised.place else name
                if isinstance(value, type) and hasattr(value, stub):
                    return self._unanswered(STUB_METHOD.having(name=name, method=stub))
                return self._unanswered(
                    _NOT_ANSWERED if stub == name else _CALLS_A_STUB.having(name=stub)
                )
        if self._gradient_case:
            watch = partial(takes_differences, lambda given: value(*given), *self._gradient_case)
            if answers.to_call(name, watch, in_notebook=True).each(Calls([()]))[0].value is True:
                return self._unanswered(DIFFERENCES)
        failures = {
            index: (check.name, verdict.explain())
            for index, (check, verdict) in enumerate(zip(self._checks, verdicts, strict=True))
            if verdict.failure
        }
        remarks = sorted({r for verdict in verdicts for r in verdict.remarks}, key=lambda r: r.id)
        only_check = self._checks[0].name if len(self._checks) == 1 else ""
        return Report(failures, diagnose(seen, self._known), remarks, (), only_check)

    def _unanswered(self, why: Finding) -> Report:
        failures = {index: (check.name, "") for index, check in enumerate(self._checks)}
        return Report(failures, why)


def _codes_of(value: Any) -> Iterator[CodeType]:
    """The code of a function, behind any wrappers, or of each method of a class."""
    for member in list(vars(value).values()) if isinstance(value, type) else [value]:
        for _ in range(_MOST_WRAPPERS):
            if isinstance(member, np.vectorize):
                member = member.pyfunc
            elif isinstance(member, partial):
                member = member.func
            elif isinstance(member, FunctionType | staticmethod | classmethod):
                member = getattr(member, "__wrapped__", member)
        if isinstance(member, FunctionType):
            yield member.__code__


def _answered(answers: Answers, name: str) -> Any:
    if (value := answers[name]) is ...:
        raise NameError(name)
    return snapshot(value) if name in answers.handout.variables else value


@contextlib.contextmanager
def watching_calls() -> Iterator[set[CodeType]]:
    """Gathers the code of each function that runs meanwhile."""
    called: set[CodeType] = set()
    if sys.getprofile():  # The student's own profiler is running.
        yield called
        return
    sys.setprofile(lambda frame, event, _: called.add(frame.f_code) if event == "call" else None)
    try:
        yield called
    finally:
        sys.setprofile(None)
