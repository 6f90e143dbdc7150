"""Grades the questions of one submission: all public checks first, then all hidden ones."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from .._authoring.homework import Homework
from .._authoring.released import released_cells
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
from .follow_through import best_run
from .plan import Planner
from .question_run import QuestionRun
from .remote import fetch
from .result import check_result, halt_note, question_result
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
            public = [index for index, check in enumerate(run.question.checks) if check.public]
            self.preview.checks[name] = [check_result(run, i, run.verdict(i)) for i in public]
            if diagnose_preview and (cause := run.cause()):
                self.preview.diagnoses[name] = cause.sentence()
        self.preview.notes = list(self.session.notes)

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
        self.doubts = find_doubts(self._homework, self.session, scored)

    def _note(self, name: str, run: QuestionRun) -> None:
        if halt := run.answer.halt:
            self.session.notes.append(halt_note(name, halt))
        if run.code.forbidden:
            self.session.notes.append(
                f"`{name}` uses {run.code.forbidden.sentence()}, which is forbidden."
            )
