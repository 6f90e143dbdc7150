"""Grades one submission to an adopted assignment, and words each question's result."""

import contextlib
import re
from collections.abc import Callable, Sequence
from functools import partial

from ..._adopted.homework import AdoptedHomework
from ..._adopted.suite import Suite
from ..._checks.findings import Finding
from ..._errors import Ungradable
from ..._model.serving import Preview
from ..._protocol.messages import Watch
from ..._report.text import answer_text
from ..._settings import Limits
from ..._submissions.files import SubmittedFile, some
from .. import causes
from ..doubts import Doubt, about_files, grouped
from ..engine import SubmissionGrading
from ..warm import WarmServer
from .added import add_checks, run_added_checks
from .answer import AdoptedAnswer
from .explainer import Explainer, Explanation, Inquiry
from .hard_coding import Scrutiny, differing
from .observations import Compared, of_run, outputs_of
from .preview import PublicSession
from .program import Program
from .result import USUAL_SLIP_COST, add_explanation, evidence, question_result
from .session import AdoptedPlanner, AdoptedSession, verdicts
from .solution import Solution, Solved

_OUR_PACKAGE = r"""(?m)^[ \t]*(from|import) +autograder\._|["']autograder(\._|\.["'])"""
_STILL_SEARCHED = (causes.LIMIT.name, causes.MISSING_NAME.name)
"""Under these holds a search still gives the marker a line and a score to start from."""


class AdoptedGrader:
    """Grades an adopted assignment, and holds what all the submissions of a class share.

    The solution is recorded when the first submission is graded.
    """

    def __init__(self, homework: AdoptedHomework) -> None:
        self.homework, self._planner = homework, AdoptedPlanner(homework)
        self.solved: dict[str, Solved] = {}
        """Empty where there is no solution, or it cannot run here."""
        self._has_recorded = False
        self.not_previewed: set[str] | None = None
        """The questions whose public tests the solution passes only beside what is hidden."""

    def start(
        self, server: WarmServer, files: Sequence[SubmittedFile], limits: Limits, previews: bool
    ) -> "AdoptedGrading":
        self.record(server, limits)
        if previews and self.not_previewed is None:
            self.not_previewed = self._failed_in_public(server, limits)
        session = AdoptedSession(self._planner, server, files, limits, self._watch)
        return AdoptedGrading(self, session, PublicSession(self._planner, server, files, limits))

    def _failed_in_public(self, server: WarmServer, limits: Limits) -> set[str]:
        if not self.solved:
            return set()
        preview = Preview()
        with contextlib.suppress(Ungradable):
            PublicSession(self._planner, server, self.homework.solution, limits).preview(preview)
        failed = {k for k, checks in preview.checks.items() if not all(c["passed"] for c in checks)}
        return failed & self.solved.keys()

    def record(self, server: WarmServer, limits: Limits) -> None:
        """Run the solution once for the class, to learn each question's expected values."""
        if self._has_recorded or not self.homework.solution:
            return
        try:
            solution = Solution(partial(self._run_solution, server, limits))
        except Ungradable:
            self._has_recorded = True
            return  # It is graded like a submission too, and that says why.
        add_checks(self.homework, solution)
        self._has_recorded = True
        self.explainer = Explainer(solution, self.homework.slip_cost or USUAL_SLIP_COST)
        self.solved, self.scrutiny = solution.questions, Scrutiny(self.explainer)

    def _run_solution(
        self, server: WarmServer, limits: Limits, chance: int, watch: Callable[[Suite], Watch]
    ) -> AdoptedSession:
        session = AdoptedSession(self._planner, server, self.homework.solution, limits, watch)
        with contextlib.closing(session):
            session.choose()
            session.run(chance)
        return session

    def _watch(self, suite: Suite) -> Watch | None:
        return self.solved[suite.name].watch if suite.name in self.solved else None


class AdoptedGrading(SubmissionGrading):
    """The grading of one submission to an adopted assignment."""

    session: AdoptedSession

    def __init__(
        self, grader: AdoptedGrader, session: AdoptedSession, public: PublicSession
    ) -> None:
        super().__init__(session)
        self._grader, self._homework, self._public = grader, grader.homework, public
        self._seen: dict[str, list[Compared]] = {}
        self._held: dict[str, Doubt] = {}

    def begin(self) -> None:
        """Do nothing: a cell may ask for a hidden test at any time, so the preview runs apart."""

    def fill_in(self, preview: Preview) -> None:
        self._public.preview(preview)
        left_out = self._grader.not_previewed or ()
        names = [name for name in self._homework.autograded if name in preview.checks]
        preview.checks = {name: preview.checks[name] for name in names if name not in left_out}
        preview.diagnoses = {k: v for k, v in preview.diagnoses.items() if k not in left_out}
        if names := [name for name in names if name in left_out]:
            preview.notes.append(
                f"These public checks need something that is hidden, so you see them only once "
                f"staff publish: {some(names)}."
            )

    def finish(self) -> None:
        session, homework = self.session, self._homework
        session.run()
        self._program, answers = self._answers()
        shown = session.runs
        # What a process says after a hidden case may repeat it, so that is never shown.
        if session.has_sent_hidden and any(map(_has_text_to_show, answers.values())):
            shown = session.run_in_public()
            self._program, answers = self._answers()
        session.close()
        for name, answer in answers.items():
            said = verdicts(answer.suite, shown[name]) if name in shown else []
            # A process may claim to have failed on a hidden line, so as to be shown that line.
            texts = [
                it.shown * (self._homework.shows_hidden or not it.is_in_hidden_part) for it in said
            ]
            self._score(answer, texts)
        # Every verdict is fixed by now, so other processes may get pieces of the solution.
        self._look_into(answers)
        for name, answer in answers.items():
            if answer.is_answered:
                self.results[name]["message"] = answer_text(self.results[name])
        scores = {name: (it["score"], it["max_score"]) for name, it in self.results.items()}
        self.doubts = grouped(self._held, scores)
        self.doubts += about_files(session.work, homework.by_staff, self.doubts)
        self.doubts += _notices(list(answers.values()))
        session.notes += session.report.notes

    def _answers(self) -> tuple[Program, dict[str, AdoptedAnswer]]:
        program, solved = Program(self.session), self._grader.solved
        suites = self._homework.autograded.items()
        return program, {name: AdoptedAnswer(it, program, solved.get(name)) for name, it in suites}

    def _score(self, answer: AdoptedAnswer, texts: list[str]) -> None:
        session, name, solved = self.session, answer.suite.name, answer.solved
        self._seen[name] = seen = of_run(solved, answer.run, session.sources) if solved else []
        result = question_result(answer, texts, self._homework.shows_hidden, seen)
        self.results[name] = result
        if solved and solved.added:
            seen += run_added_checks(result, solved, self._program)
        if result["score"] and (answer.replaced or _names_the_runner(session)):
            self._held[name] = causes.TAMPERING, _what_was_replaced(answer, session)
        elif result["score"] < result["max_score"] and (doubt := next(answer.doubts(), None)):
            self._held[name] = doubt

    def _look_into(self, answers: dict[str, AdoptedAnswer]) -> None:
        """Explain the failed answers, and hold passed ones that look wrong.

        The smallest questions come first, since the larger ones build on them.
        """
        checks = {name: result["checks"] for name, result in self.results.items()}
        failed = [name for name in answers if not all(each["passed"] for each in checks[name])]
        right: list[str] = []
        inquiry, every = None, self._grader.solved
        # The tests have charged for these already.
        wrong = {unit for name in failed if name in every for unit in every[name].own}
        for solved in sorted(every.values(), key=lambda each: len(each.reach)):
            name, result = solved.name, self.results[solved.name]
            if name not in failed:
                # After a wrong answer, other results say nothing of this one.
                is_clean = all(each.name in right for each in solved.builds_on)
                is_held = self._holds(solved, is_clean and wrong.isdisjoint(solved.own))
                if not is_held and all(each.agrees for each in self._seen[name]):
                    right.append(name)
            elif answers[name].is_right and self._holds(solved, by_results=False):
                pass  # It fails only a check that the course added, and would keep the rest.
            elif self._is_worth_explaining(answers[name]):
                inquiry = inquiry or Inquiry(self._grader.explainer, self._program, failed, right)
                try:
                    found = inquiry.explain(solved, self._seen[name], result["outputs"] or "")
                except (RecursionError, MemoryError):  # The code is too deep or too long to edit.
                    found = Explanation()
                add_explanation(result, answers[name], found, self._homework.slip_cost)
            if name in failed and result["answered"] and not result["is_explained"]:
                result["evidence"] = evidence(solved, self._seen[name])
        for name in failed:
            result, answer = self.results[name], answers[name]
            if answer.is_answered and result["outputs"]:
                result["cause"] = result["cause"] or answer.exception

    def _holds(self, solved: Solved, by_results: bool) -> bool:
        """Hold a passed answer for review if its results speak against it.

        Returns whether they do.
        """
        name, result = solved.name, self.results[solved.name]
        scrutiny, seen = self._grader.scrutiny, self._seen[name]
        cause, against = causes.TYPED_IN, scrutiny.typed_in(solved, self._program, seen)
        if by_results and not against:
            cause, against = causes.RESULTS_DIFFER, differing(solved, self._program, seen)
        if against and result["max_score"] and name not in self._held:
            result["outputs"], result["evidence"] = outputs_of(against), evidence(solved, against)
            about = {"question": name, "name": against[0].expected.name}
            self._held[name] = cause.having(**about, outputs=result["outputs"]), ""
        return bool(against)

    def _is_worth_explaining(self, answer: AdoptedAnswer) -> bool:
        """Whether to search for this answer's fault.

        Most held answers may be right, and are left.
        """
        name = answer.suite.name
        if name in self._held and self._held[name][0].name not in _STILL_SEARCHED:
            return False
        return answer.is_answered and not (answer.cause and answer.cause.audience == "staff")


def _notices(answers: Sequence[AdoptedAnswer]) -> list[Finding]:
    places: dict[str, tuple[Finding, list[str]]] = {}
    for answer in answers:
        for notice, place in answer.notices() if answer.suite.points else ():
            places.setdefault(notice.id, (notice, []))[1].append(place)
    return [notice.but(detail=f"In {', '.join(named)}.") for notice, named in places.values()]


def _has_text_to_show(answer: AdoptedAnswer) -> bool:
    return answer.is_answered and bool(answer.fails_in_public or answer.cause)


def _names_the_runner(session: AdoptedSession) -> bool:
    """Whether the student's code mentions the grader's own package.

    Code that has changed the runner could hide that, so the judge reads its own copy too.
    """
    code = "\n".join((session.plan.cells | session.plan.modules).values())
    return re.search(_OUR_PACKAGE, code) is not None


def _what_was_replaced(answer: AdoptedAnswer, session: AdoptedSession) -> str:
    name = answer.replaced.lstrip(".")
    # The process chose the name, so it is shown only if the student's own code has it.
    if name and name.rpartition(".")[2] in session.sources.words:
        return f"Look for `{name.rpartition('.')[2]}`."
    return "Look for code that changes a library, a built-in or the package `autograder`."
