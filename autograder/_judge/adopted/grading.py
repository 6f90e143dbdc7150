"""Grades one submission to an adopted assignment, and words each question's result."""

import hashlib
import re
from collections.abc import Sequence

from ..._adopted.homework import AdoptedHomework
from ..._checks.findings import Finding
from ..._model.results import PATTERN, CheckResult, QuestionResult
from ..._report.text import answer_text
from ..._settings import Limits
from ..._submissions.files import SubmittedFile
from .. import causes
from ..doubts import Doubt, about_files, grouped
from ..engine import SubmissionGrading
from ..warm import WarmServer
from .answer import AdoptedAnswer, verdicts
from .session import AdoptedPlanner, AdoptedSession

_OUR_PACKAGE = r"""(?m)^[ \t]*(from|import) +autograder\._|["']autograder(\._|\.["'])"""


class AdoptedGrader:
    """Holds what all the submissions of a class share."""

    def __init__(self, homework: AdoptedHomework) -> None:
        self._planner = AdoptedPlanner(homework)

    def start(
        self, server: WarmServer, files: Sequence[SubmittedFile], limits: Limits
    ) -> "AdoptedGrading":
        return AdoptedGrading(AdoptedSession(self._planner, server, files, limits))


class AdoptedGrading(SubmissionGrading):
    session: AdoptedSession

    def run(self, diagnose_preview: bool) -> None:
        session, homework = self.session, self.session.planner.homework
        session.run()
        answers = [AdoptedAnswer(suite, session) for suite in homework.autograded.values()]
        shown = session.runs
        # What a process says after a hidden case may repeat it, so that is never shown.
        if session.has_sent_hidden and any(map(_has_text_to_show, answers)):
            shown = session.run_in_public()
            answers = [AdoptedAnswer(suite, session) for suite in homework.autograded.values()]
        found: dict[str, Doubt] = {}
        notices: dict[str, tuple[Finding, list[str]]] = {}
        touches_runner = _names_the_runner(session)
        for answer in answers:
            suite, name = answer.suite, answer.suite.name
            texts = [it.shown for it in verdicts(suite, shown[name])] if name in shown else []
            self.results[name] = result = question_result(answer, texts, homework.shows_hidden)
            if result["score"] and (answer.replaced or touches_runner):
                found[name] = causes.TAMPERING, _what_was_replaced(answer, session)
            elif result["score"] < suite.points and (doubt := next(answer.doubts(), None)):
                found[name] = doubt
            for notice, place in answer.notices() if suite.points else ():
                notices.setdefault(notice.id, (notice, []))[1].append(place)
        scores = {name: (it["score"], it["max_score"]) for name, it in self.results.items()}
        self.doubts = grouped(found, scores)
        self.doubts += about_files(session.work, homework.by_staff, self.doubts)
        for notice, places in notices.values():
            self.doubts.append(notice.but(detail=f"In {', '.join(places)}."))
        session.notes += session.report.notes


def _has_text_to_show(answer: AdoptedAnswer) -> bool:
    return answer.is_answered and bool(answer.fails_in_public or answer.cause)


def _names_the_runner(session: AdoptedSession) -> bool:
    """Code that has changed the runner could hide that, so the judge reads its own copy too."""
    code = "\n".join((session.plan.cells | session.plan.modules).values())
    return re.search(_OUR_PACKAGE, code) is not None


def _what_was_replaced(answer: AdoptedAnswer, session: AdoptedSession) -> str:
    name = answer.replaced.lstrip(".")
    # The process chose the name, so it is shown only if the student's own code has it.
    if name and name.rpartition(".")[2] in session.sources.words:
        return f"Look for `{name.rpartition('.')[2]}`."
    return "Look for code that changes a library, a built-in or the package `autograder`."


_ALL_OR_NOTHING = Finding(PATTERN, "It earns points only if every check passes.")


def question_result(answer: AdoptedAnswer, texts: list[str], shows_hidden: bool) -> QuestionResult:
    """`texts` has what may be shown of each case that fails."""
    suite = answer.suite
    passed = [verdict.passed for verdict in answer.verdicts]
    is_partly_right = answer.is_answered and any(passed) and not answer.is_right
    outputs = ascii([verdict.output for verdict in answer.verdicts]).encode()
    result: QuestionResult = {
        "score": suite.score(answer.verdicts),
        "max_score": suite.points,
        "answered": answer.is_answered,
        "checks": [_check(answer, index, texts, shows_hidden) for index in range(len(passed))],
        # A cause may also be a notice to staff.
        "cause": answer.cause.but(audience="student", advice="") if answer.cause else None,
        "is_explained": False,
        "findings": [_ALL_OR_NOTHING] if suite.is_all_or_nothing and is_partly_right else [],
        "follow_through": [],
        "message": "Not answered.",
        "code": answer.code,
        "blocks": answer.blocks,
        "outputs": None if answer.is_right else hashlib.sha256(outputs).hexdigest()[:12],
    }
    if answer.is_answered:
        result["message"] = answer_text(result)
    return result


def _check(answer: AdoptedAnswer, index: int, texts: list[str], shows_hidden: bool) -> CheckResult:
    case, verdict = answer.suite.cases[index], answer.verdicts[index]
    is_hidden = case.is_hidden or verdict.is_in_hidden_part
    is_shown = shows_hidden or not is_hidden
    lines = [case.on_success if verdict.passed else case.on_failure] if is_shown else []
    if verdict.passed:
        pass
    elif index >= len(answer.run.cases):
        lines.append("It was stopped." if index == len(answer.run.cases) else "It was not run.")
    elif is_shown and texts and texts[index]:
        lines.append(texts[index])
    else:
        kinds = [answer.sources.raised(failed).kind for failed in verdict.failures]
        is_wrong = kinds[:1] in ([], ["AssertionError"])
        lines.append("The result is not as expected." if is_wrong else f"It raised {kinds[0]}.")
    return {
        "name": case.name,
        "public": not is_hidden,
        "points": case.points,
        "passed": verdict.passed,
        "message": "\n".join(filter(None, lines)),
    }
