"""Audits an assignment's checks.

Right answers must get full marks. Declared mistakes, mutants and answers that do none of the work
must lose points.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np

from .._authoring.homework import Homework
from .._authoring.model import CodeQuestion, bare_calls
from .._authoring.open_results import open_results
from .._authoring.runner import TooLong, course_errors, name_of, run_limited, variant_seconds
from .._checks.checks import Case, CaseCheck, Verdict
from .._checks.diagnosis.evidence import NO_RESULT
from .._checks.diagnosis.rules import diagnose, to_explain
from .._checks.findings import Finding, Mismatch
from .._checks.local import seed_chance
from .._checks.outcomes import Outcome, Raised
from .._checks.values import Tolerance, alike, as_numbers
from .._judge.engine import Engine, Graded
from .._judge.scoring import credit, exact_slips, score
from .._judge.warm import WarmServer
from .._model.results import QuestionResult, Result, is_right
from .._release.notebooks import answer_excerpt, as_submission, filled_files, solution_answers
from .._release.student_folder import public_test
from .._runners.gradescope import megabytes_held, memory_warnings
from .._sources.course.source import CourseSource
from .empty import empty_answers
from .mutants import Mutant, mutants, narrow_mutants
from .release import code_leaks, late_changes, other_leaks, release_problems
from .side_by_side import Tasks, run_side_by_side
from .survivors import FreshInputs, Survivor

_TOO_LONG = Verdict(Mismatch(Finding("too_long", "It does not finish in time.")), excess=math.inf)
_NOT_RUN = Verdict(Mismatch(Finding("not_run", "An instructor's own check needs real code.")))


@dataclass
class QuestionAudit:
    """What the audit found of one question: its problems, and how wrong answers scored."""

    name: str
    problems: list[str] = field(default_factory=list)
    right_answers: int = 0
    points: float = 0.0
    mistakes: int = 0
    mistake_scores: list[tuple[str, float]] = field(default_factory=list)
    no_work: float | None = None
    """The most that an answer with no work in it gets. None where the course gives no credit."""
    mutants: int = 0
    survivors: list[Survivor] = field(default_factory=list)
    equivalent: list[tuple[Mutant, str]] = field(default_factory=list)
    public_only: list[str] = field(default_factory=list)
    """The mistakes and mutants that lose points, but that no hidden check notices."""
    worst_right: float = 0.0
    nearest_wrong: float = math.inf
    """Both are errors as multiples of the tolerance."""


@dataclass(frozen=True)
class Audit:
    """The outcome of auditing a whole assignment. It has passed if there are no problems."""

    questions: list[QuestionAudit]
    problems: list[str]
    """The problems that belong to no single question."""
    warnings: list[str]

    @property
    def passed(self) -> bool:
        return not self.problems and not any(question.problems for question in self.questions)


class _Notebooks(NamedTuple):
    """What whole notebooks get when they are graded as students' are."""

    solution: Graded
    blank: Graded
    empty: dict[str, Result]
    """By what each of their answers returns."""
    server_mb: float


_NOTEBOOKS = "the notebooks"


def audit_homework(
    homework: Homework, cores: int = 1, tell: Callable[[str], None] = lambda step: None
) -> Audit:
    """Try the checks on right and wrong answers. `tell` hears of each step as it begins.

    Several `cores` need libraries that were loaded with one thread, since it then forks.
    """
    # The course's own code needs no sandbox, so an instructor can audit on any machine.
    with WarmServer([], sandbox=False, modules=homework.libraries) as server:
        loaded = megabytes_held()
        done = run_side_by_side(_telling(_tasks(homework, server), tell), cores)
    notebooks: _Notebooks = done[_NOTEBOOKS]
    audits: dict[str, QuestionAudit] = {}
    warnings = [*memory_warnings(homework.libraries, loaded + notebooks.server_mb)]
    warnings += late_changes(homework)
    for name, question in homework.autograded.items():
        audits[name], question.public_test = done[name]
        warnings += open_results(question)
    for name, audit in audits.items():
        question = homework.autograded[name]
        with course_errors(question.origin, name):
            audit.problems += code_leaks(homework, question)
        audit.problems += _notebook_problems(
            name, notebooks.solution.result, notebooks.blank.result, bool(audit.problems)
        )
        for what, result in notebooks.empty.items():
            _note_empty_answer(audit, what, result["questions"][name], warnings)
    notes = [f"the solution notebook: {note}" for note in notebooks.solution.problems]
    return Audit(
        list(audits.values()),
        [*notes, *other_leaks(homework), *release_problems(homework)],
        warnings,
    )


def _telling(tasks: Tasks, tell: Callable[[str], None]) -> Tasks:
    def run(number: int, name: str) -> Any:
        tell(f"{number} of {len(tasks)}: {name}")
        return tasks[name]()

    return {name: partial(run, number, name) for number, name in enumerate(tasks, 1)}


def _tasks(homework: Homework, server: WarmServer) -> Tasks:
    """The audit's tasks: one for each question, the slowest first, and one for the notebooks."""

    def seconds(question: CodeQuestion) -> float:
        return sum(question.reference_seconds.get(case, 0) for case in question.cases)

    for question in homework.autograded.values():
        # This builds its checks and tries them on the reference, once for all the tasks.
        _ = question.liberties
    questions = sorted(homework.autograded.values(), key=seconds, reverse=True)
    tasks: list[tuple[str, Callable[[], Any]]] = [
        (each.name, partial(_audit_question, homework, each)) for each in questions
    ]
    # Halfway, the server has warmed up, and there is still work to do beside this.
    tasks.insert((len(tasks) + 1) // 2, (_NOTEBOOKS, partial(_grade_notebooks, homework, server)))
    return dict(tasks)


def _grade_notebooks(homework: Homework, server: WarmServer) -> _Notebooks:
    engine = Engine(CourseSource(homework), server)
    solution, blank = (_graded(homework, engine, a) for a in (solution_answers(homework), {}))
    empty = {
        what: _graded(homework, engine, answers).result
        for what, answers in empty_answers(homework).items()
    }
    return _Notebooks(solution, blank, empty, server.megabytes)


def _note_empty_answer(
    audit: QuestionAudit, what: str, answer: QuestionResult, warnings: list[str]
) -> None:
    """Warn if an answer with no work in it earns points from the whole of grading."""
    if not answer["score"] or audit.no_work:
        return
    audit.no_work = answer["score"]
    said = f"an answer that only returns {what} gets {answer['score']:g} points."
    warnings.append(f"{audit.name}: {said} Give no points to a check that it passes.")


def _graded(homework: Homework, engine: Engine, answers: Mapping[str, str]) -> Graded:
    with as_submission(filled_files(homework, answers)) as files:
        return engine.grade(files)


def _notebook_problems(name: str, solution: Result, blank: Result, is_known: bool) -> Iterator[str]:
    solved, unsolved = solution["questions"][name], blank["questions"][name]
    if not is_right(solved) and not is_known:
        yield f"the solution notebook gets {solved['score']:g} points.\n{solved['message']}"
    if unsolved["score"]:
        yield f"the blank handout gets {unsolved['score']:g} points. Leave only a stub in it."


def _audit_question(homework: Homework, question: CodeQuestion) -> tuple[QuestionAudit, str]:
    """Audit a question, and write its public test, which reuses many of the audit's runs."""
    with course_errors(question.origin, question.name):
        return _Auditor(homework, question).run(), public_test(question)


class _Auditor:
    def __init__(self, homework: Homework, question: CodeQuestion) -> None:
        self._homework, self._question = homework, question
        self._limits = homework.settings.limits
        self._audit = QuestionAudit(question.name, points=question.points)
        self._reference_seconds: dict[int, float] = {}
        """By each check's position."""

    def run(self) -> QuestionAudit:
        audit, question = self._audit, self._question
        for answer in [question.reference, *question.right_answers]:
            audit.problems += self._right_answer(answer)
        for index, mistake in enumerate(question.mistakes):
            audit.problems += [f"{mistake.origin}: {problem}" for problem in self._mistake(index)]
        audit.problems += [*self._gradients(), *self._terms(), *self._no_work()]
        if not question.is_variable:
            self._mutate()
        audit.right_answers, audit.mistakes = len(question.right_answers), len(question.mistakes)
        return audit

    def _verdicts(self, answer: Callable[..., Any], is_mutant: bool = False) -> list[Verdict]:
        """Run every check on an answer.

        As in grading, a hang fails that check and all later ones.
        """
        verdicts: list[Verdict] = []
        checks, limits = self._question.checks, self._limits
        for index, check in enumerate(checks):
            seconds, began = limits.call_seconds, time.process_time()
            if is_mutant and index in self._reference_seconds:
                seconds = variant_seconds(self._reference_seconds[index], limits)
            try:
                seed_chance(0)
                run = partial(check.run, self._question.as_answer(answer))
                verdicts.append(run_limited(run, seconds, limits.memory_mb))
            except TooLong:
                return verdicts + [_TOO_LONG] * (len(checks) - index)
            if answer is self._question.reference:
                self._reference_seconds[index] = time.process_time() - began
            if is_mutant and verdicts[-1].failure and check.points and not check.public:
                # It has lost points already, whatever the later checks would say.
                return verdicts + [Verdict()] * (len(checks) - len(verdicts))
        return verdicts

    def _loses_points(self, verdicts: list[Verdict], who: str) -> bool:
        checks = self._question.checks
        if score(checks, verdicts).is_full:
            return False
        if all(check.public for check, v in zip(checks, verdicts, strict=True) if v.failure):
            self._audit.public_only.append(who)
        excess = max(verdict.excess for verdict in verdicts)
        self._audit.nearest_wrong = min(self._audit.nearest_wrong, excess)
        return True

    def _right_answer(self, answer: Callable[..., Any]) -> Iterator[str]:
        is_reference = answer is self._question.reference
        who = "the reference" if is_reference else f"the right answer {name_of(answer)}"
        for verdict, check in zip(self._verdicts(answer), self._question.checks, strict=True):
            if verdict is _TOO_LONG:
                yield (
                    f"{who} takes over {self._limits.call_seconds:g} s on the check "
                    f"'{check.name}'. Use less data, or raise `Limits(call_seconds=...)`."
                )
                return
            self._audit.worst_right = max(self._audit.worst_right, verdict.excess)
            if verdict.failure:
                yield (
                    f"{who} fails the check '{check.name}'. Mend the answer or the check. If the "
                    "answer draws random numbers, pass them in as an argument, or use "
                    "`satisfies`.\n" + verdict.explain()
                )

    def _mistake(self, index: int) -> Iterator[str]:
        mistakes, known = self._question.mistakes, self._question.known
        who, own = f"the mistake `{mistakes[index].name}`", known.mistakes[index].finding
        verdicts = self._verdicts(mistakes[index].function)
        if not self._loses_points(verdicts, f"{who}."):
            yield f"{who} gets full marks. Add a hidden case on which it goes wrong."
            return
        if verdicts[-1] is _TOO_LONG:
            yield f"{who} does not finish in time. Students are told so anyway, so remove it."
            return
        points = _points_for(self._question, verdicts)
        self._audit.mistake_scores.append((mistakes[index].name, points))
        seen = [each for verdict in verdicts for each in verdict.observations]
        # A check's own assertion may be what gives the student the hint's words.
        if (given := diagnose(seen, known)) and given.sentence() == mistakes[index].hint:
            return
        said = {verdict.failure.finding.sentence() for verdict in verdicts if verdict.failure}
        if mistakes[index].hint in said:
            return
        for other, wrong in zip(mistakes, known.mistakes, strict=True):
            if seen and wrong.finding != own and wrong.explains(to_explain(seen)):
                yield (
                    f"{who} has the outputs of `{other.name}`. Add a case on which they differ, "
                    "or drop one."
                )
                return
        yield (
            f"a student who makes {who} would not get its hint, but "
            + (f"this: {given.sentence()}" if given else "no diagnosis.")
            + "\nIt must return a wrong value on a check that has cases. An exception or NaN "
            "is not enough. Otherwise, let its hint be the message of an assertion that it fails."
        )

    def _no_work(self) -> Iterator[str]:
        scores = _no_work_scores(self._question) if self._question.settings.slip_cost else {}
        self._audit.no_work = max(scores.values(), default=None)
        for what, points in scores.items():
            if points:
                yield (
                    f"an answer that only returns {what} gets {points:g} points. Add hidden cases "
                    "on which that is wrong."
                )

    def _gradients(self) -> Iterator[str]:
        question = self._question
        for check, criterion in question.gradient_checks:
            for case in check.cases:
                result = question.run_set_up(
                    f"the gradient check against {name_of(criterion.loss)}",
                    partial(criterion.slopes(case).check, case.expected, Tolerance(1e-7, 0)),
                )
                if result.verdict != "pass":
                    yield (
                        f"the reference does not pass the gradient check against "
                        f"{name_of(criterion.loss)}. Mend it, or the case.\n{result!r}"
                    )
                    break

    def _terms(self) -> Iterator[str]:
        terms = self._question.known.terms
        for case in self._question.direct_cases if terms else []:
            if not alike(sum(term[case] for term in terms.values()), case.expected, case.tolerance):
                yield "its terms do not add up to the reference. Mend the terms."
                return

    def _mutate(self) -> None:
        question, audit = self._question, self._audit
        excerpt = answer_excerpt(self._homework, question.name, question.reference)
        others = {name: other.reference for name, other in self._homework.autograded.items()}
        source, given = excerpt.source(), self._homework.given_lines
        fresh = FreshInputs(question)
        for mutant in [
            *mutants(source),
            *narrow_mutants(source, question.name, question.direct_cases or question.cases),
        ]:
            if mutant.removed and given.issuperset(map(str.strip, mutant.removed)):
                continue
            audit.mutants += 1
            namespace: dict[str, Any] = {"__name__": "mutant", **others, **excerpt.values()}
            try:
                define = partial(exec, mutant.source, namespace)
                run_limited(define, self._limits.call_seconds, self._limits.memory_mb)
            except Exception:
                continue
            verdicts = self._verdicts(namespace[question.name], is_mutant=True)
            if self._loses_points(verdicts, f"this mutant:\n{indent(mutant.diff, '  ')}"):
                continue
            reasons = [
                why
                for code, why in question.equivalent_mutants.items()
                if mutant.has_changed_to(code)
            ]
            if reasons:
                audit.equivalent.append((mutant, reasons[0]))
            else:
                audit.survivors.append(fresh.measure(mutant, namespace[question.name]))


def _points_for(question: CodeQuestion, verdicts: list[Verdict]) -> float:
    """What a student would get for these verdicts."""
    seen = [each for verdict in verdicts for each in verdict.observations]
    by_checks = score(question.checks, verdicts)
    unexplained = credit(question, by_checks, ())
    if unexplained.is_no_work or not question.has_prices:  # No slip could change its points.
        return unexplained.points
    return credit(question, by_checks, exact_slips(question, seen)).points


def _no_work_scores(question: CodeQuestion) -> dict[str, float]:
    """What answers that do none of the work earn, by what each returns."""
    return {
        what: _points_for(question, [_verdict(check, give) for check in question.checks])
        for what, give in _answers(question)
    }


def _answers(question: CodeQuestion) -> Iterator[tuple[str, Callable[[Case], Any]]]:
    if question.is_variable or not question.cases:
        return
    first = question.cases[0]
    if _zeros(first.expected) is not None:
        yield "zeros", lambda case: _zeros(case.expected)
    yield "one fixed result", lambda case: first.expected
    for name in first.arguments:
        yield f"`{name}` unchanged", partial(_argument, name)
    for (name, _), known in zip(bare_calls(question), question.known.bare_calls, strict=True):
        if known.outputs[first] is not NO_RESULT:
            yield f"the result of `{name}`", known.outputs.__getitem__


def _argument(name: str, case: Case) -> Any:
    return case.arguments.get(name)


def _zeros(like: Any) -> Any:
    if isinstance(like, tuple):
        return tuple(map(_zeros, like))
    numbers = as_numbers(like)
    return None if numbers is None else np.zeros_like(numbers)


def _verdict(check: object, give: Callable[[Case], Any]) -> Verdict:
    if not isinstance(check, CaseCheck):
        return _NOT_RUN
    failed = Outcome(raised=Raised("ValueError"))
    return check.verdict_on(
        [failed if v is NO_RESULT else Outcome(v) for v in map(give, check.cases)]
    )
