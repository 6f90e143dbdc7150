"""Marks the questions of one open submission, with follow-through."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field

from .._authoring.homework import Homework
from .._store.records import CheckResult, QuestionResult
from .question_run import Attempt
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
        self._marked: dict[str, Attempt] = {}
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
            regrades = self._regrades(attempt)
            while score < attempt.question.points - 1e-9 and (again := next(regrades, None)):
                # On a tie, a regrade without a wrong helper shows better what is wrong here.
                if again[0] > score or (
                    again[0] == score and all(map(self._has_failed, again[1].follow_through))
                ):
                    score, attempt = again
            self._marked[name], self.results[name] = attempt, attempt.result(score)
            if halt := attempt.answer.halt:
                self._session.notes.append(f"`{name}`{halt.summary.removeprefix('It')}")
            if forbidden := attempt.finding.forbidden:
                self._session.notes.append(f"`{name}` uses the forbidden {forbidden}.")

    def _regrades(self, first: Attempt) -> Iterator[tuple[float, Attempt]]:
        for helpers in self._stand_ins(first):
            again = Attempt(first.question, self._session, is_regrade=True)
            again.answer.ask("stand_in", helpers)
            score = _score(again)
            again.answer.ask("stand_in", {})
            again.follow_through = [name for name, helper in helpers.items() if helper.was_called]
            if again.follow_through:
                yield score, again
            if again.answer.halt:
                return

    def _stand_ins(self, attempt: Attempt) -> Iterator[dict[str, StandIn]]:
        """Only questions already marked, so two that merely call each other cannot both pass."""
        if not (attempt.finding.answered and self._homework.settings.follow_through):
            return
        helpers = {
            name: helper
            for name, helper in self._marked.items()
            if (name in attempt.finding.calls or name in attempt.question.builds_on)
            and inspect.isfunction(helper.question.reference)
            and not helper.question.is_variable
        }
        failed = list(filter(self._has_failed, helpers))
        if failed:
            yield {n: StandIn(helpers[n].question, helpers[n].returns_columns) for n in failed}
        # A helper may earn full marks by returning a column or a list, and yet trip a caller that
        # is written for the stated shape.
        if irregular := [name for name, helper in helpers.items() if helper.is_irregular]:
            yield {name: StandIn(helpers[name].question, False) for name in failed + irregular}

    def _has_failed(self, name: str) -> bool:
        return self.results[name]["score"] < self.results[name]["max_score"]


def _score(attempt: Attempt) -> float:
    attempt.refuse_differences()
    return run_suite(attempt)
