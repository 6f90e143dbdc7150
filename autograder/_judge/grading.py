"""Grades the questions of one submission: all public checks first, then all hidden ones."""

import contextlib
from dataclasses import dataclass, field

from .._authoring.homework import Homework
from .._checks.source.answer import AnswerOutline
from .._errors import Ungradable
from .._store.records import CheckResult, Doubt, QuestionResult
from .doubts import find_doubts
from .follow_through import best_run
from .question_run import QuestionRun
from .remote import fetch
from .result import check_result, question_result
from .session import Session
from .suites import run_suite


@dataclass
class Preview:
    """What was known before any hidden input was sent, and so may be shown at once."""

    notes: list[str] = field(default_factory=list)
    checks: dict[str, list[CheckResult]] = field(default_factory=dict)
    diagnoses: dict[str, str] = field(default_factory=dict)


class Grading:
    """What it has finished stays, should the submission run out of time."""

    def __init__(self, homework: Homework, session: Session) -> None:
        self.preview = Preview()
        self.results: dict[str, QuestionResult] = {}
        self.doubts: list[Doubt] = []
        self._homework, self._session = homework, session

    def run(self, diagnose_preview: bool) -> None:
        outline = self._session.open()
        runs = {
            name: QuestionRun(question, AnswerOutline(outline, name), self._session)
            for name, question in self._homework.autograded.items()
        }
        # A public failure quotes values that the process chose, so none may follow a hidden input.
        fetch([request for run in runs.values() for request in run.requests(public=True)])
        for name, run in runs.items():
            public = [index for index, check in enumerate(run.question.checks) if check.public]
            self.preview.checks[name] = [check_result(run, i, run.verdict(i)) for i in public]
            if diagnose_preview and (cause := run.cause()):
                self.preview.diagnoses[name] = cause.sentence()
        self.preview.notes = list(self._session.notes)

        # If time runs out, the first question that lacks its outcomes raises this again.
        with contextlib.suppress(Ungradable):
            fetch([request for run in runs.values() for request in run.requests(public=False)])
        scored: dict[str, QuestionRun] = {}
        for name, run in runs.items():
            run_suite(run)
            if self._homework.settings.follow_through:
                run = best_run(run, scored)
            self.results[name] = question_result(run, scored)
            scored[name] = run
            self._note(name, run)
        self.doubts = find_doubts(self._homework, self._session, scored)

    def _note(self, name: str, run: QuestionRun) -> None:
        if halt := run.answer.halt:
            self._session.notes.append(f"`{name}` {halt.parameters['how'].sentence()}.")
        if run.code.forbidden:
            self._session.notes.append(
                f"`{name}` uses {run.code.forbidden.sentence()}, which is forbidden."
            )
