"""Grades one submission to an otter assignment."""

from collections.abc import Sequence
from pathlib import Path

from ..._checks.findings import Finding
from ..._model.results import QuestionResult
from ..._otter.homework import OtterHomework
from ..._otter.markers import find_marked
from ..._report.gradescope import Preview
from ..._settings import Limits
from ..._submissions.choose import Work
from ..._submissions.submission import SubmittedFile
from ..._submissions.written import Written, as_records
from ..cell_report import Sources, first_notes
from ..doubts import about_files, grouped
from ..warm import WarmServer
from .answer import OtterAnswer
from .plan import OtterPlanner
from .question import question_result
from .reach import Reach
from .session import OtterSession

_FAILED = Finding("error", "{error}{place}. The rest of that cell did not run.")


class OtterGrading:
    def __init__(
        self,
        homework: OtterHomework,
        planner: OtterPlanner,
        server: WarmServer,
        files: Sequence[SubmittedFile],
        limits: Limits,
    ) -> None:
        self.session = OtterSession(server, homework, planner, files, limits)
        self.preview = Preview()
        self.results: dict[str, QuestionResult] = {}
        self.doubts: list[Finding] = []
        self._homework, self._planner = homework, planner

    def written(self, work: Work, root: Path) -> Written:
        found = find_marked(work.cells, self._homework.blocks, self._homework.cells)
        return as_records(*found, work.path, root)

    def run(self, diagnose_preview: bool) -> None:
        session, homework = self.session, self._homework
        session.run()
        sources, reach, causes = Sources(session.plan.cells), Reach(session), {}
        notices: dict[str, tuple[Finding, list[str]]] = {}
        for name, suite in homework.autograded.items():
            answer = OtterAnswer(suite, session, reach, sources, self._planner)
            self.results[name] = result = question_result(answer, homework.config.show_hidden)
            if result["score"] >= suite.points:
                continue
            if cause := next(answer.doubts(), None):
                causes[name] = cause
            for notice, place in answer.notices():
                notices.setdefault(notice.id, (notice, []))[1].append(place)
        scores = {name: (it["score"], it["max_score"]) for name, it in self.results.items()}
        self.doubts = grouped(causes, scores)
        self.doubts += about_files(session.work, homework.by_staff, self.doubts)
        for notice, places in notices.values():
            self.doubts.append(notice.but(detail=f"In {', '.join(places)}."))
        notes = [
            sources.explained(stop.failed, _FAILED).sentence()
            if stop.failed
            else f"{cell[0].upper()}{cell[1:]} {stop.loss and stop.loss.sentence()}. From line "
            f"{max(stop.line, 1)} on, only its imports and definitions ran."
            for cell, stop in session.stops.items()
        ]
        session.notes += first_notes(notes)
