"""Grades one submission to an otter assignment."""

from ..._checks.findings import Finding
from ..cell_report import first_notes
from ..doubts import about_files, grouped
from ..engine import SubmissionGrading
from .answer import OtterAnswer
from .question import question_result
from .reach import Reach
from .session import OtterSession

_FAILED = Finding("error", "{error}{place}. The rest of that cell did not run.")


class OtterGrading(SubmissionGrading):
    session: OtterSession

    def run(self, diagnose_preview: bool) -> None:
        session, homework = self.session, self.session.planner.homework
        session.run()
        reach, causes = Reach(session), {}
        notices: dict[str, tuple[Finding, list[str]]] = {}
        for name, suite in homework.autograded.items():
            answer = OtterAnswer(suite, session, reach)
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
            session.sources.explained(stop.failed, _FAILED).sentence()
            if stop.failed
            else f"{cell[0].upper()}{cell[1:]} {stop.loss and stop.loss.sentence()}. From line "
            f"{max(stop.line, 1)} on, only its imports and definitions ran."
            for cell, stop in session.stops.items()
        ]
        session.notes += first_notes(notes)
