"""Grades one submission to an otter assignment, and words each question's result."""

import hashlib

from ..._checks.findings import Finding
from ..._model.results import PATTERN, CheckResult, QuestionResult
from ..._otter.readers import add_up
from ..._report.text import answer_text
from ..cell_report import first_notes
from ..doubts import about_files, grouped
from ..engine import SubmissionGrading
from .answer import CaseVerdict, OtterAnswer
from .reach import ReachOfTests
from .session import OtterSession

_FAILED = Finding("error", "{error}{place}. The rest of that cell did not run.")


class OtterGrading(SubmissionGrading):
    session: OtterSession

    def run(self, diagnose_preview: bool) -> None:
        session, homework = self.session, self.session.planner.homework
        session.run()
        reach, causes = ReachOfTests(session), {}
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


_ALL_OR_NOTHING = Finding(PATTERN, "It earns points only if every check passes.")


def question_result(answer: OtterAnswer, shows_hidden: bool) -> QuestionResult:
    suite = answer.suite
    passed = [verdict.passed for verdict in answer.verdicts]
    is_partly_right = answer.is_answered and any(passed) and not answer.is_right
    outputs = ascii([verdict.output for verdict in answer.verdicts]).encode()
    result: QuestionResult = {
        "score": add_up(suite.test, passed),
        "max_score": suite.points,
        "answered": answer.is_answered,
        "checks": [_check(answer, *each, shows_hidden) for each in enumerate(answer.verdicts)],
        # A cause may also be a notice to staff.
        "cause": answer.cause.but(audience="student", advice="") if answer.cause else None,
        "is_explained": False,
        "findings": [_ALL_OR_NOTHING] if suite.test.all_or_nothing and is_partly_right else [],
        "follow_through": [],
        "message": "Not answered.",
        "code": answer.code,
        "outputs": None if answer.is_right else hashlib.sha256(outputs).hexdigest()[:12],
    }
    if answer.is_answered:
        result["message"] = answer_text(result)
    return result


def _check(
    answer: OtterAnswer, index: int, verdict: CaseVerdict, shows_hidden: bool
) -> CheckResult:
    case = answer.suite.test.test_cases[index]
    lines = [case.success_message if verdict.passed else case.failure_message]
    if verdict.passed:
        pass
    elif index >= len(answer.run.cases):
        lines.append("It was stopped." if index == len(answer.run.cases) else "It was not run.")
    elif shows_hidden or not case.hidden:
        lines.append(verdict.shown)
    else:
        kinds = [answer.sources.raised(failed).kind for failed in verdict.failures]
        is_wrong = kinds[:1] in ([], ["AssertionError"])
        lines.append("The result is not as expected." if is_wrong else f"It raised {kinds[0]}.")
    return {
        "name": str(case.name),
        "public": not case.hidden,
        "points": round(float(case.points), 5),
        "passed": verdict.passed,
        "message": "\n".join(str(line) for line in lines if line),
    }
