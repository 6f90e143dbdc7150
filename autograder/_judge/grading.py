"""Grades the questions of one submission: all public checks first, then all hidden ones.

For follow-through, a failed question is run again with the reference in place of its helpers.
"""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from .._authoring.model import CodeQuestion
from .._checks.findings import Finding, Mismatch
from .._checks.source.answer import AnswerOutline
from .._checks.values import conform, is_table, walk
from .._errors import Ungradable
from .._model.serving import Preview
from . import causes
from .doubts import find_doubts, reasons_to_hold
from .engine import SubmissionGrading
from .explanation import ExplainedAnswer, explain
from .fair_credit import looked_into, suggested
from .question_run import CheckedAnswer, QuestionRun
from .remote import fetch
from .repairs import Searches
from .result import check_results, halt_note, lack_notes, question_result
from .reuse import Reuse
from .session import Session
from .stand_in import StandIn
from .suites import run_suite

_STILL_SEARCHED = (causes.LIMIT.name, causes.OWN_CACHE.name, causes.MISSING_NAME.name)
"""Under these holds a search still gives the marker a line and a score to start from."""

_USES_A_FAILING = Finding(
    "uses_failing",
    "It uses `{name}`, which fails its own public checks, so the fault may not be its own. Mend "
    "`{name}` first.",
)


class Grading(SubmissionGrading):
    """The grading of one submission to a course's own assignment."""

    session: Session

    def __init__(self, session: Session, searches: Searches) -> None:
        super().__init__(session)
        self._searches = searches

    def begin(self) -> None:
        questions = self.session.homework.autograded
        self.session.open()
        self._reuse = Reuse(self.session, self.earlier) if self.earlier else None
        if self.earlier and self._reuse:
            at_most = self._reuse.to_grade(failing=self.earlier.changed)
            questions = {name: it for name, it in questions.items() if name in at_most}
        self._runs = runs = {name: self._runs_of(it) for name, it in questions.items()}
        # A public failure quotes values that the process chose, so none may follow a hidden input.
        fetch([it for tries in runs.values() for run in tries for it in run.requests(public=True)])
        self._public = {
            name: min((run.run_public_checks() for run in tries), key=_has_a_failure)
            for name, tries in runs.items()
        }

    def fill_in(self, preview: Preview) -> None:
        report, answers = self.session.report, self._public.values()
        preview.notes += lack_notes(
            [*report.lacks.values(), *(lack for it in answers for lack in it.lacks)]
        )
        for name, public in self._public.items():
            checks = [check for check in public.question.checks if check.public]
            preview.checks[name] = check_results(public, checks)
            if cause := self._failing_helper(public) or public.diagnose():
                preview.diagnoses[name] = cause.sentence()

    def _failing_helper(self, answer: CheckedAnswer) -> Finding | None:
        """A finding that names an earlier failing answer on which this failing one builds.

        A right answer fails too if it builds on a wrong one, and must not be blamed for it.
        """
        if not _has_a_failure(answer) or answer.refusal:
            return None
        used = answer.code.variables_used if answer.question.is_variable else answer.code.calls
        for name, earlier in self._public.items():
            if earlier is answer:
                break
            if name in used and _has_a_failure(earlier):
                return _USES_A_FAILING.having(name=name)
        return None

    def finish(self) -> None:
        homework, runs = self.session.homework, self._runs_to_finish()
        # If time runs out, the first question that lacks its outcomes raises this again.
        with contextlib.suppress(Ungradable):
            fetch([it for tries in runs.values() for it in tries[0].requests(public=False)])
        scored: dict[str, ExplainedAnswer] = {}
        for name, tries in runs.items():
            answers: list[ExplainedAnswer] = []
            for run in tries:
                if not (answers and answers[0].score.is_full):
                    checked = run_suite(run)
                    follows_through = homework.settings.follow_through
                    answers.append(best_run(checked, scored if follows_through else {}))
            answer = max(answers, key=lambda it: (not it.fails_in_public, it.credit.points))
            self.results[name] = question_result(answer, scored)
            scored[name] = answer
            self._note(name, answer)
        held = reasons_to_hold(self.session, scored)
        # Every verdict is fixed by now. A held answer may be right, so no fault is sought in it.
        self.session.close()
        for name, answer in scored.items():
            if name not in held or held[name][0].name in _STILL_SEARCHED:
                scored[name] = self._looked_into(answer, scored)
                if scored[name] is not answer:
                    self.results[name] = question_result(scored[name], scored)
        self.doubts = find_doubts(self.session, scored, held)

    def _runs_to_finish(self) -> dict[str, list[QuestionRun]]:
        """All, but for a regrade's untouched questions, which get their stored results here."""
        if not (self.earlier and self._reuse):
            return self._runs
        changed = {name: it[0] for name, it in self._runs.items() if name in self.earlier.changed}
        fetch([it for run in changed.values() for it in run.requests(public=False)])
        failing = [name for name, run in changed.items() if _has_a_failure(run.run_all_checks())]
        chosen, stored = self._reuse.to_grade(failing), self.earlier.result["questions"]
        self.results.update({name: it for name, it in stored.items() if name not in chosen})
        return {name: tries for name, tries in self._runs.items() if name in chosen}

    def _looked_into(
        self, answer: ExplainedAnswer, scored: Mapping[str, ExplainedAnswer]
    ) -> ExplainedAnswer:
        try:
            return looked_into(answer, _for_a_search(answer, scored), self._searches)
        except (RecursionError, MemoryError):  # The code is too deep or too long to edit.
            return suggested(answer, 0, None)

    def _runs_of(self, question: CodeQuestion) -> list[QuestionRun]:
        """The runs to try: with names as at the check cell and, if changed, as they end up."""
        name, report = question.name, self.session.report
        outlines = [AnswerOutline.at_checkpoint(report.outline, name)]
        if name in report.changed and not question.is_variable:
            outlines.append(AnswerOutline(report.outline, name))
        return [QuestionRun(question, code, self.session) for code in outlines]

    def _note(self, name: str, answer: ExplainedAnswer) -> None:
        if halt := answer.halt:
            self.session.notes.append(halt_note(name, halt))
        if answer.code.forbidden:
            self.session.notes.append(
                f"`{name}` uses {answer.code.forbidden.sentence()}, which is forbidden."
            )


def _has_a_failure(run: CheckedAnswer) -> bool:
    return any(verdict.failure for verdict in run.score.verdicts)


Explain = Callable[[CheckedAnswer], ExplainedAnswer]


def best_run(first: CheckedAnswer, earlier: Mapping[str, CheckedAnswer]) -> ExplainedAnswer:
    """Run a failed question again with stand-ins, and return the run that counts.

    `earlier` holds the questions that are already scored. Only those stand in, so two that merely
    call each other cannot both pass.
    """
    # Explaining may call the student's code, so it is done only where needed, and only once.
    explain_once = cache(explain)
    best = first
    cannot_use: list[str] = []
    for stand_ins in _stand_ins(first, earlier):
        run = QuestionRun(first.question, first.code, first.session, stand_ins)
        fetch([*run.requests(public=True), *run.requests(public=False)])
        again = run_suite(run)
        if again.follow_through and _is_better(again, best, earlier, explain_once):
            best = again
        elif _has_results(first) and not _has_results(again):
            cannot_use = sorted(first.question.answers_needed.intersection(stand_ins))
        if best.score.is_full or again.halt:
            break
    if best is first and cannot_use:
        return replace(explain_once(first), cannot_use=tuple(cannot_use))
    return explain_once(best)


def _stand_ins(
    run: CheckedAnswer, earlier: Mapping[str, CheckedAnswer]
) -> Iterator[dict[str, StandIn]]:
    """The sets of stand-ins to try for a failed answer.

    First come those for its wrong helpers, then also for right ones with unusual results.
    """
    is_there = run.is_attempted if run.question.is_variable else run.code.is_answered
    if run.score.is_full or not is_there or run.code.forbidden:
        return
    variables = run.code.variables_used
    # A variable that passed only by follow-through still holds a wrong value.
    passed = [earlier[name] for name in variables & earlier.keys() if earlier[name].score.is_full]
    behind = {name for each in passed for name in each.follow_through}
    functions = run.code.calls.union(run.question.builds_on, run.question.answers_needed, behind)
    helpers = {
        name: helper
        for name, helper in earlier.items()
        if (
            name in variables | behind and helper.question.has_plain_value
            if helper.question.is_variable
            else name in functions and inspect.isfunction(helper.question.reference)
        )
    }
    failed = [name for name, helper in helpers.items() if not helper.score.is_full]
    if failed:
        yield {n: StandIn(helpers[n].question, _returns_columns(helpers[n])) for n in failed}
    # A backward pass that works only with another's forward pass does not work.
    apart = {name: it for name, it in helpers.items() if name not in run.question.answers_needed}
    if unusual := [name for name, helper in apart.items() if _may_trip_a_caller(helper)]:
        yield {name: StandIn(helpers[name].question, False) for name in failed + unusual}


def _for_a_search(
    answer: ExplainedAnswer, scored: Mapping[str, ExplainedAnswer]
) -> Mapping[str, StandIn]:
    """An answer's stand-ins, and one for each other wrong answer that an edit might call."""
    question = answer.question
    if question.is_variable or not question.settings.follow_through:
        return answer.stand_ins
    wrong = {
        name: StandIn(earlier, _returns_columns(scored[name]))
        for name, earlier in question.earlier.items()
        if name in scored  # A regrade leaves out right answers that it need not run.
        and not (scored[name].score.is_full or name in question.answers_needed)
        and inspect.isfunction(earlier.reference)
        and not earlier.is_variable
    }
    return {**wrong, **answer.stand_ins}


def _is_better(
    again: CheckedAnswer,
    best: CheckedAnswer,
    earlier: Mapping[str, CheckedAnswer],
    explain: Explain,
) -> bool:
    """Whether the run `again`, with stand-ins, should count in place of the `best` so far."""
    if again.score.is_full:
        return True
    if best.refusal and not _has_results(again):
        return False  # The error that left the variable undefined says more.
    if again.question.has_prices:
        points, to_beat = explain(again).credit.points, explain(best).credit.points
    else:
        points, to_beat = again.score.points, best.score.points
    if points != to_beat:
        return points > to_beat
    # On a tie, the run that counts is the one that shows best what is wrong with this answer.
    if again.question.answers_needed.intersection(again.follow_through):
        return False  # It may only have tripped over a cache in another form.
    if not any(earlier[name].score.is_full for name in again.follow_through):
        return True
    return _diagnosis_rank(explain(again)) > _diagnosis_rank(explain(best))


def _has_results(run: CheckedAnswer) -> bool:
    return any(each.outcome.has_returned for each in run.observations)


def _diagnosis_rank(run: ExplainedAnswer) -> tuple[bool, int, bool]:
    """Rank a declared mistake first, then more results of the right shape, then any cause."""
    cause, well_formed = run.cause, 0
    for each in run.observations:
        with contextlib.suppress(Mismatch):
            conform(each.outcome.value, each.case.expected)
            well_formed += 1
    is_declared = any(cause == mistake.finding for mistake in run.question.known.mistakes)
    return is_declared, well_formed, cause is not None


def _may_trip_a_caller(helper: CheckedAnswer) -> bool:
    """Whether a right helper's results are unusual enough to break the code that calls it.

    A column, a list or a Series earns full marks, for example.
    """
    if not helper.question.direct_cases:
        return True  # Only an instructor's function has seen its results.
    if any(case.tolerance.up_to for case in helper.question.direct_cases):
        return True  # It may have other signs, or another order.
    if any(map(is_table, (case.expected for case in helper.question.direct_cases))):
        return True  # Its rows may stand in another order, and its columns have other dtypes.
    return any(verdict.remarks for verdict in helper.verdicts.values()) or any(
        each.outcome.converted or _form(each.outcome.value) != _form(each.case.expected)
        for each in helper.observations
        if each.passed
    )


def _form(value: Any) -> list[object]:
    """The types in a value, at any depth. One number is as good as another."""
    parts = (part for part in walk(value) if not isinstance(part, int | float))
    return [part.dtype.kind if isinstance(part, np.ndarray) else type(part) for part in parts]


def _returns_columns(helper: CheckedAnswer) -> bool:
    return any(
        each.outcome.value.shape == (each.case.expected.size, 1)
        for each in helper.observations
        if isinstance(each.outcome.value, np.ndarray)
        and getattr(each.case.expected, "ndim", 0) == 1
    )
