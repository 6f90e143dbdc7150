"""Marks the questions of one open submission, with follow-through."""

import inspect
from dataclasses import dataclass, field

from .._course.homework import Homework
from .._course.model import CodeQuestion
from .._results.records import CheckResult, QuestionResult
from .attempt import Attempt
from .session import Session
from .stand_in import StandIn
from .suites import run_suite


@dataclass
class Preview:
    """What was known before any hidden input was sent, and so may be shown at once."""

    notes: list[str] = field(default_factory=list)
    checks: dict[str, list[CheckResult]] = field(default_factory=dict)
    diagnoses: dict[str, str | None] = field(default_factory=dict)


class Marking:
    def __init__(self, homework: Homework, session: Session) -> None:
        self.preview = Preview()
        self.results: dict[str, QuestionResult] = {}
        self._homework, self._session = homework, session

    def run(self, diagnose_preview: bool) -> None:
        questions = self._homework.autograded
        # Every public check runs first: their messages quote values that the process chose.
        first = {name: Attempt(question, self._session) for name, question in questions.items()}
        for name, attempt in first.items():
            checks = self.preview.checks[name] = attempt.run_public()
            if diagnose_preview and not all(check["passed"] for check in checks):
                self.preview.diagnoses[name] = attempt.diagnosis()
        self.preview.notes = list(self._session.notes)

        for name, attempt in first.items():
            score = _score(attempt)
            if score < attempt.question.points - 1e-9 and (regrade := self._regrade(attempt)):
                score, attempt = max(regrade, (score, attempt), key=lambda pair: pair[0])
            self.results[name] = attempt.result(score)
            if attempt.answer.halt:
                self._session.notes.append(
                    f"`{name}`{attempt.answer.halt.summary.removeprefix('It')}"
                )
            if attempt.finding.forbidden:
                self._session.notes.append(
                    f"`{name}` uses the forbidden {attempt.finding.forbidden}."
                )

    def _regrade(self, first: Attempt) -> tuple[float, Attempt] | None:
        helpers = {
            name: StandIn(helper)
            for name, helper in self._failed_functions().items()
            if name in first.finding.calls or name in first.question.builds_on
        }
        if not (helpers and first.finding.answered and self._homework.settings.follow_through):
            return None
        second = Attempt(first.question, self._session, is_regrade=True)
        second.answer.ask("stand_in", helpers)
        score = _score(second)
        second.answer.ask("stand_in", {})
        second.follow_through = [name for name, helper in helpers.items() if helper.was_called]
        return (score, second) if second.follow_through else None

    def _failed_functions(self) -> dict[str, CodeQuestion]:
        """Only questions already marked, so two that merely call each other cannot both pass."""
        questions = self._homework.autograded
        return {
            name: questions[name]
            for name, result in self.results.items()
            if result["score"] < result["max_score"]
            and inspect.isfunction(questions[name].reference)
            and not questions[name].is_variable
        }


def _score(attempt: Attempt) -> float:
    attempt.refuse_differences()
    return run_suite(attempt)
