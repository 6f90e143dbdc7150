"""Runs a question's checks on a student's answer.

An answer is graded in two steps. Each may call the student's code, and returns a frozen record:

    checked = QuestionRun(question, code, session).run_all_checks()
    explained = explain(checked)  # in explanation.py

Reading a record never calls the student's code.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._authoring.model import CodeQuestion
from .._checks.checks import CaseCheck, Observation, Verdict
from .._checks.diagnosis.rules import diagnose
from .._checks.findings import Finding, Mismatch
from .._checks.kernel.differences import DIFFERENCES
from .._checks.source.answer import AnswerOutline
from .._checks.values import digest
from .remote import RemoteAnswer, Request
from .scoring import Score, score
from .session import Session
from .stand_in import StandIn

_FORBIDDEN = Finding("forbidden", "It uses {module}, which this assignment forbids in answers.")
_FORBIDDEN_HERE = Finding("forbidden", "It uses {module}, which this question forbids.")
_NOT_DEFINED = Finding("not_defined", "`{name}` could not be defined because of {fault}.")
_NOT_RUN = Finding("not_run", "There is code for `{name}` in {where}, but it was not run.")
_STUB = Finding("not_answered", "Not answered.")
_UNTOUCHED = Finding("not_answered", "Not answered: the code is as it was handed out.")
_ABSENT = Finding("absent", "Not answered: no cell defines `{name}`.")


@dataclass(frozen=True, eq=False)
class CheckedAnswer:
    """An answer with the verdicts and the score of one run of its checks."""

    question: CodeQuestion
    code: AnswerOutline
    session: Session
    stand_ins: Mapping[str, StandIn]
    unrun_code: str
    """Where there is code for it that was not run."""
    refusal: Finding | None
    """Why every check fails, whatever the answer returns."""
    halt: Finding | None
    """How it hung or crashed, if it did."""
    met_a_limit: bool
    lacks: tuple[Finding, ...]
    """What it needed and this machine lacks, such as a module."""
    verdicts: Mapping[int, Verdict]
    """The verdicts of the checks that did run, by their position in the question."""
    score: Score

    @property
    def observations(self) -> list[Observation]:
        return [each for verdict in self.verdicts.values() for each in verdict.observations]

    @property
    def fails_in_public(self) -> bool:
        """Whether a public check failed. Read it only once every check has run."""
        pairs = zip(self.question.checks, self.score.verdicts, strict=True)
        return any(check.public and verdict.failure for check, verdict in pairs)

    @property
    def is_attempted(self) -> bool:
        return _is_attempted(self.code)

    @property
    def follow_through(self) -> list[str]:
        """The earlier questions whose stand-ins it has used."""
        return [name for name, stand_in in self.stand_ins.items() if stand_in.was_called]

    @cached_property
    def outputs(self) -> str:
        """A digest that wrong answers with the same outputs share."""
        whole = hashlib.sha256()
        for verdict in self.verdicts.values():
            if verdict.failure and not verdict.observations:
                whole.update(ascii((verdict.failure.finding.id, verdict.failure.detail)).encode())
            for each in verdict.observations:
                if each.passed or each.case.extreme:
                    whole.update(b"-")
                else:
                    raised = each.outcome.raised
                    whole.update(raised.kind.encode() if raised else digest(each.outcome.value))
        return whole.hexdigest()[:12]

    def diagnose(self) -> Finding | None:
        """What is wrong, going by these verdicts alone."""
        if self.refusal:
            return self.refusal if self.is_attempted else None
        failures = [verdict.failure for verdict in self.verdicts.values() if verdict.failure]
        if self.code.is_untouched and failures:
            return _UNTOUCHED
        if self.question.goes_by_assertions and not self.halt:
            # The instructor's own checks are all that there is to go by.
            return failures[0].finding if failures else None
        return self.halt or diagnose(self.observations, self.question.known, self.code)


class QuestionRun:
    """One run of a question's checks. Follow-through makes further runs, with stand-ins.

    Each check runs once: `run_all_checks` keeps the verdicts of `run_public_checks`.
    """

    def __init__(
        self,
        question: CodeQuestion,
        code: AnswerOutline,
        session: Session,
        stand_ins: Mapping[str, StandIn] | None = None,
    ) -> None:
        self.question, self._code = question, code
        self._answer = RemoteAnswer(session, question, stand_ins or {}, code.at_end)
        self._unrun_code = ""
        if not _is_attempted(code):
            self._unrun_code = session.asked.unrun_code(question.name, session.work.texts())
        self._refusal = _refusal(code, self._unrun_code)
        if stand_ins and code.failed_definition and not code.forbidden:
            self._refusal = None  # The statement may have failed on a value that is now replaced.
        self._verdicts: dict[int, Verdict] = {}

    def requests(self, public: bool) -> list[Request]:
        """The calls that its public or its hidden checks need, for `fetch` to send in one batch."""
        checks = [
            c for c in self.question.checks if isinstance(c, CaseCheck) and c.public == public
        ]
        wanted = [self.question.gradient_cases.get(public), *(c.calls for c in checks)]
        return [(self._answer, each) for each in wanted if each and not self._refusal]

    def run_public_checks(self) -> CheckedAnswer:
        """Run the checks that send no hidden input. The score is of those alone."""
        self._watch_for_differences(public=True)
        return self._run([i for i, check in enumerate(self.question.checks) if check.public])

    def run_all_checks(self) -> CheckedAnswer:
        self._watch_for_differences(public=True)
        self._watch_for_differences(public=False)
        return self._run(range(len(self.question.checks)))

    def _watch_for_differences(self, public: bool) -> None:
        case = self.question.gradient_cases.get(public)
        if case and not self._refusal and self._answer.takes_differences(case):
            self._refusal = DIFFERENCES

    def _run(self, positions: Sequence[int]) -> CheckedAnswer:
        answer, checks = self._answer, [self.question.checks[index] for index in positions]
        verdicts = [self._run_check(index) for index in positions]
        return CheckedAnswer(
            question=self.question,
            code=self._code,
            session=answer.session,
            stand_ins=answer.stand_ins,
            unrun_code=self._unrun_code,
            refusal=self._refusal,
            halt=answer.halt,
            met_a_limit=answer.met_a_limit,
            lacks=tuple(lack for lack in answer.lacks.values() if lack),
            verdicts=dict(sorted(self._verdicts.items())),
            score=score(checks, verdicts),
        )

    def _run_check(self, index: int) -> Verdict:
        if self._refusal:
            return Verdict(Mismatch(self._refusal))
        if index not in self._verdicts:
            self._verdicts[index] = self.question.checks[index].run(self._answer)
        return self._verdicts[index]


def _is_attempted(code: AnswerOutline) -> bool:
    return code.is_answered or code.failed_definition is not None


def _refusal(code: AnswerOutline, unrun_code: str) -> Finding | None:
    if code.forbidden:
        is_for_all = code.forbidden.name in code.outline.handout.forbid
        return (_FORBIDDEN if is_for_all else _FORBIDDEN_HERE).having(module=code.forbidden)
    if code.is_answered:
        return None
    if code.failed_definition:
        fault = code.outline.failed[code.failed_definition]
        return _NOT_DEFINED.having(name=code.name, fault=fault).at(fault.place)
    if unrun_code:
        return _NOT_RUN.having(name=code.name, where=unrun_code)
    return _STUB if code.is_defined else _ABSENT.having(name=code.name)
