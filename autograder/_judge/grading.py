"""Grades the questions of one submission: all public checks first, then all hidden ones."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from .._authoring.homework import Homework, released_cells
from .._checks.findings import Finding
from .._checks.source.answer import AnswerOutline
from .._errors import Ungradable
from .._model.results import QuestionResult
from .._report.gradescope import Preview
from .._settings import Limits
from .._submissions.choose import Work
from .._submissions.submission import SubmittedFile
from .._submissions.written import Written, find_written
from .doubts import find_doubts
from .explanation import ExplainedAnswer, explain
from .follow_through import best_run
from .plan import Planner
from .question_run import QuestionRun
from .remote import fetch
from .result import check_results, halt_note, question_result
from .session import Session
from .suites import run_suite
from .warm import WarmServer


class Grading:
    """What it has finished stays, should the submission run out of time."""

    def __init__(
        self,
        homework: Homework,
        planner: Planner,
        server: WarmServer,
        files: Sequence[SubmittedFile],
        limits: Limits,
    ) -> None:
        self.session = Session(server, homework, planner, files, limits)
        self.preview = Preview()
        self.results: dict[str, QuestionResult] = {}
        self.doubts: list[Finding] = []
        self._homework = homework

    def written(self, work: Work, root: Path) -> Written:
        handout, names = released_cells(self._homework), list(self._homework.by_staff)
        return find_written(work.cells, handout, names, work.path, root)

    def run(self, diagnose_preview: bool) -> None:
        outline = self.session.open()
        runs = {
            name: QuestionRun(question, AnswerOutline(outline, name), self.session)
            for name, question in self._homework.autograded.items()
        }
        # A public failure quotes values that the process chose, so none may follow a hidden input.
        fetch([request for run in runs.values() for request in run.requests(public=True)])
        for name, run in runs.items():
            public = run.run_public_checks()
            checks = [check for check in run.question.checks if check.public]
            self.preview.checks[name] = check_results(public, checks)
            if diagnose_preview and (cause := public.diagnose()):
                self.preview.diagnoses[name] = cause.sentence()
        self.preview.notes = list(self.session.notes)

        # If time runs out, the first question that lacks its outcomes raises this again.
        with contextlib.suppress(Ungradable):
            fetch([request for run in runs.values() for request in run.requests(public=False)])
        follows_through = self._homework.settings.follow_through
        scored: dict[str, ExplainedAnswer] = {}
        for name, run in runs.items():
            checked = run_suite(run)
            answer = best_run(checked, scored) if follows_through else explain(checked)
            self.results[name] = question_result(answer, scored)
            scored[name] = answer
            self._note(name, answer)
        self.doubts = find_doubts(self._homework, self.session, scored)

    def _note(self, name: str, answer: ExplainedAnswer) -> None:
        if halt := answer.halt:
            self.session.notes.append(halt_note(name, halt))
        if answer.code.forbidden:
            self.session.notes.append(
                f"`{name}` uses {answer.code.forbidden.sentence()}, which is forbidden."
            )
