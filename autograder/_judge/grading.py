"""Grades the questions of one submission: all public checks first, then all hidden ones."""

import contextlib

from .._checks.source.answer import AnswerOutline
from .._errors import Ungradable
from .doubts import find_doubts
from .engine import SubmissionGrading
from .explanation import ExplainedAnswer, explain
from .follow_through import best_run
from .question_run import QuestionRun
from .remote import fetch
from .result import check_results, halt_note, question_result
from .session import Session
from .suites import run_suite


class Grading(SubmissionGrading):
    session: Session

    def run(self, diagnose_preview: bool) -> None:
        homework, outline = self.session.homework, self.session.open()
        runs = {
            name: QuestionRun(question, AnswerOutline(outline, name), self.session)
            for name, question in homework.autograded.items()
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
        follows_through = homework.settings.follow_through
        scored: dict[str, ExplainedAnswer] = {}
        for name, run in runs.items():
            checked = run_suite(run)
            answer = best_run(checked, scored) if follows_through else explain(checked)
            self.results[name] = question_result(answer, scored)
            scored[name] = answer
            self._note(name, answer)
        self.doubts = find_doubts(self.session, scored)

    def _note(self, name: str, answer: ExplainedAnswer) -> None:
        if halt := answer.halt:
            self.session.notes.append(halt_note(name, halt))
        if answer.code.forbidden:
            self.session.notes.append(
                f"`{name}` uses {answer.code.forbidden.sentence()}, which is forbidden."
            )
