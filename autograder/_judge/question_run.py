"""One run of a question's checks on a student's answer. Follow-through makes further runs."""

from collections.abc import Mapping
from functools import cached_property

from .._authoring.model import CodeQuestion
from .._authoring.slips.search import finding_of
from .._authoring.slips.variants import Slips
from .._checks.checks import CaseCheck, Observation, Verdict
from .._checks.diagnosis.rules import diagnose, to_explain
from .._checks.findings import Finding, Mismatch
from .._checks.source.answer import AnswerOutline
from .credit import Credit, credit, slips_of
from .layouts import other_layout
from .other_start import other_start
from .remote import RemoteAnswer, Request
from .scoring import Score, score
from .session import Session
from .stand_in import StandIn

_FORBIDDEN = Finding("forbidden", "It uses {module}, which this assignment forbids in answers.")
_FORBIDDEN_HERE = Finding("forbidden", "It uses {module}, which this question forbids.")
_DIFFERENCES = Finding(
    "finite_differences",
    "It takes finite differences of the loss. The question asks for the derived formula.",
)
_NOT_DEFINED = Finding("not_defined", "`{name}` could not be defined because of {fault}.")
_NOT_RUN = Finding("not_run", "There is code for `{name}` in {where}, but it was not run.")
_STUB = Finding("not_answered", "Not answered.")
_UNTOUCHED = Finding("not_answered", "Not answered: the code is as it was handed out.")
_ABSENT = Finding("absent", "Not answered: no cell defines `{name}`.")


class QuestionRun:
    def __init__(
        self,
        question: CodeQuestion,
        code: AnswerOutline,
        session: Session,
        stand_ins: Mapping[str, StandIn] | None = None,
    ) -> None:
        self.question, self.code, self.stand_ins = question, code, stand_ins or {}
        self.answer = RemoteAnswer(session, question, self.stand_ins)
        self.unrun_code = "" if self.is_attempted else session.unrun_code(question.name)
        """Where there is code for it that was not run."""
        self.refusal = _refusal(code, self.unrun_code)
        """Why every check fails, whatever the answer returns."""
        if self.stand_ins and code.failed_definition and not code.forbidden:
            self.refusal = None  # The statement may have failed on a value that is now replaced.
        self.verdicts: dict[int, Verdict] = {}
        """Those of the checks that have run, by position."""
        self.cannot_use: list[str] = []
        """The wrong answers that its checks feed it from, and whose stand-ins it trips over."""

    def requests(self, public: bool) -> list[Request]:
        """What its public or its hidden checks need, as far as that can be sent ahead."""
        checks = [
            c for c in self.question.checks if isinstance(c, CaseCheck) and c.public == public
        ]
        wanted = [None if public else self.question.gradient_case, *(c.calls for c in checks)]
        return [(self.answer, each) for each in wanted if each and not self.refusal]

    def verdict(self, index: int) -> Verdict:
        """Each check runs once, however often it is asked for."""
        if self.refusal:
            return Verdict(Mismatch(self.refusal))
        if index not in self.verdicts:
            self.verdicts[index] = self.question.checks[index].run(self.answer)
        return self.verdicts[index]

    @cached_property
    def score(self) -> Score:
        case, checks = self.question.gradient_case, self.question.checks
        if case and not self.refusal and self.answer.takes_differences(case):
            self.refusal = _DIFFERENCES
        return score(checks, [self.verdict(index) for index in range(len(checks))])

    @cached_property
    def credit(self) -> Credit:
        """The points that count."""
        return credit(self.question, self.score, self.slips if self.question.has_prices else ())

    @property
    def slips(self) -> Slips:
        """Those that explain the answer fully, if any do."""
        return self._explanation[1]

    @property
    def final_cause(self) -> Finding | None:
        """The cause, once every check has run."""
        return self._explanation[0]

    @cached_property
    def _explanation(self) -> tuple[Finding | None, Slips]:
        """The cause, and the slips that it names if it explains the answer fully."""
        if not any(verdict.failure for verdict in self.score.verdicts):
            return None, ()
        question, cause, seen = self.question, self.cause(), to_explain(self.observations)
        if self.refusal or self.answer.halt:
            return cause, ()
        slips = slips_of(question, cause, seen)
        if slips or 2 * sum(each.passed for each in seen) >= len(seen):
            return cause, slips
        # Other calls may show more. They go to an answer of their own, since they may hang it.
        again = RemoteAnswer(self.answer.session, question, self.stand_ins)
        if slips := other_start(question, again, seen, self.code.draws_random_numbers):
            return finding_of(slips), slips
        return other_layout(question, again, seen) or cause, ()

    @property
    def observations(self) -> list[Observation]:
        return [each for _, v in sorted(self.verdicts.items()) for each in v.observations]

    @property
    def is_attempted(self) -> bool:
        return self.code.is_answered or self.code.failed_definition is not None

    @property
    def follow_through(self) -> list[str]:
        return [name for name, stand_in in self.stand_ins.items() if stand_in.was_called]

    def cause(self) -> Finding | None:
        """What is wrong, from the checks that have run so far."""
        if self.refusal:
            return self.refusal if self.is_attempted else None
        if self.code.is_untouched and any(each.failure for each in self.verdicts.values()):
            return _UNTOUCHED
        if self.question.goes_by_assertions and not self.answer.halt:
            # The instructor's own checks are all that there is to go by.
            failures = (verdict.failure for _, verdict in sorted(self.verdicts.items()))
            return next((failure.finding for failure in failures if failure), None)
        return self.answer.halt or diagnose(self.observations, self.question.known, self.code)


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
