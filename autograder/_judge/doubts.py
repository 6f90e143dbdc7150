"""Decides which lost points a person must see first, since the answer may be right."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._authoring.model import StaffQuestion
from .._checks.checks import Case
from .._checks.diagnosis.parts import OTHER_ORDER
from .._checks.findings import Finding
from .._checks.gradients import Parameters, run_backward, weighed
from .._checks.objects import other_answer
from .._checks.source.statements import Statement, changed_in_place, split
from .._checks.values.frames import NOT_RESET, OTHER_SORT, OTHER_TIE, WAS_RESET
from .._submissions.choose import Work
from .._submissions.files import some
from . import causes
from .arrangement import other_arrangement
from .environment import (
    chained_assignments,
    has_no_way_out,
    skipped_commands,
    unmet_needs,
    uses_of_columns,
)
from .explanation import ExplainedAnswer
from .remote import RemoteAnswer
from .result import later_changes
from .session import Session
from .workspace import Workspace

Doubt = tuple[Finding, str]
"""A cause, perhaps with a sentence that says where to look."""


@dataclass(frozen=True)
class Loss:
    """An answer that lost points, as every kind of assignment can describe it."""

    question: str
    checked_as: str
    """The name in its check cell."""
    names: Collection[str]
    """The notebook's names that its checks look at."""
    at: Sequence[Statement | None]
    """Where they look: after a statement, or with None, at the end."""
    is_attempted: bool
    is_absent: bool
    """Whether nothing in its code shows that the student was given the question."""
    fails_in_public: bool
    lacks: Sequence[Finding]
    """What this machine lacked while the checks ran."""
    statements: Sequence[Statement]
    """Its own code, in a .py file too."""
    unanswered: Collection[str]
    """The names that it should define, and that have no code or only a stub."""
    stood_in: Collection[str] = ()
    uses_a_file: bool = False


def common_doubts(session: Workspace, loss: Loss) -> Iterator[Doubt]:
    """The reasons, common to every kind of assignment, to have a person look at lost points.

    The surest come first.
    """
    work, report, release = session.work, session.report, session.release
    for name in sorted(loss.unanswered):
        if place := session.asked.unrun_code(name, work.texts()):
            yield causes.NOT_RUN, f"The code is in {place}."
    if loss.is_absent and release.adds(loss.checked_as, work.cells):
        yield causes.ADDED_LATER.having(name=loss.question), ""
    slices = [report.needs(loss.names, at, loss.stood_in) for at in loss.at]
    needed = [*loss.statements, *(each for it in slices for each in it.statements)]
    words = set().union(*(each.words for each in needed))
    for path, source in work.other_copies.items():
        added = (each for each in split(path, source, str) if not report.outline.is_given(each))
        if any(words & statement.binds for statement in added):
            yield causes.CHANGED_FILE.having(path=path), ""
    for at, needs in zip(loss.at, slices, strict=True):
        lacks = [*loss.lacks, *unmet_needs(session, needs, loss.names)]
        uses_a_file = loss.uses_a_file or any(lack.name == causes.FILE.name for lack in lacks)
        for cause in [*skipped_commands(session, needs, report.before(at), uses_a_file), *lacks]:
            yield cause, ""
    through_columns = [
        statement
        for at, needs in zip(loss.at, slices, strict=True)
        for statement in uses_of_columns(report.before(at), needs)
    ]
    yield from ((cause, "") for cause in chained_assignments(session, needed + through_columns))
    for name in sorted(work.other_answers.keys() & set(loss.names)):
        yield causes.OTHER_FILE, f"{work.name} was graded, and {work.other_answers[name]} was not."
    if not loss.is_attempted and work.unread:
        yield causes.UNREAD_FILE, f"Open {some(work.unread, 3)}."
    if loss.is_attempted and (
        what := release.correction(loss.question, slices[0].names, work.cells)
    ):
        yield causes.CORRECTED_LATER, f"Compare {what}."
    if loss.fails_in_public and passed_in_saved_outputs(work, loss.question, loss.checked_as):
        yield causes.PASSED_THERE, ""


def reasons_to_hold(session: Session, runs: Mapping[str, ExplainedAnswer]) -> dict[str, Doubt]:
    """The surest reason to hold each question that has one. This may call the student's code."""
    # A dropped question has no points to lose.
    counting = (name for name, run in runs.items() if run.question.points)
    found = {name: next(_causes(session, runs[name], runs), None) for name in counting}
    return {name: doubt for name, doubt in found.items() if doubt}


def find_doubts(
    session: Session, every_run: Mapping[str, ExplainedAnswer], held: Mapping[str, Doubt]
) -> list[Finding]:
    """The holds, one for each cause with the questions that it touches, and then the notices."""
    runs = {name: run for name, run in every_run.items() if run.question.points}
    scores = {name: (run.credit.points, run.question.points) for name, run in runs.items()}
    doubts = grouped(held, scores)
    doubts += about_files(session.work, session.homework.by_staff, doubts)
    for name, question in session.homework.by_staff.items():
        if question.points and session.release.adds(name, session.work.cells, by_staff=True):
            doubts.append(causes.ADDED_LATER.having(name=name).but(questions=(name,)))
    if changes := [
        finding.sentence()
        for run in runs.values()
        if run.question.is_variable and not run.score.is_full
        for finding in later_changes(run)
    ]:
        doubts.append(causes.CHANGED_LATER.but(detail=" ".join(changes)))
    if forms := [
        f"`{name}`: {form.sentence()}"
        for name, run in runs.items()
        if has_another_form(run) and (form := run.cause)
    ]:
        doubts.append(causes.OTHER_FORM.but(detail=" ".join(forms)))
    return doubts


def grouped(found: Mapping[str, Doubt], scores: Mapping[str, tuple[float, float]]) -> list[Finding]:
    """Make one hold for each cause, naming all the questions that it applies to.

    `found` has each question's cause and where to look, and `scores` its points and maximum.
    """
    groups: dict[str, list[str]] = {}
    for name, (cause, _) in found.items():
        groups.setdefault(cause.id, []).append(name)
    doubts = []
    for names in groups.values():
        cause, where = found[names[0]]
        given = ", ".join(
            f"{scores[name][0]:g} of {scores[name][1]:g} for `{name}`" for name in names
        )
        where = where or (f"The cause is {cause.place}." if cause.place else "")
        detail = f"The checks give {given}. {where}".strip()
        doubts.append(cause.but(detail=detail, questions=tuple(names)))
    return doubts


def about_files(
    work: Work, by_staff: Mapping[str, StaffQuestion], others: Sequence[Finding]
) -> list[Finding]:
    """Whether another file may have been meant, where no other doubt says so."""
    counting = [name for name, q in by_staff.items() if q.points or q.extra_credit]
    if written := {q: file for q, file in work.other_answers.items() if q in counting}:
        places = " ".join(f"`{name}` is answered only in {file}." for name, file in written.items())
        detail = f"{work.name} was graded. {places}"
        return [causes.OTHER_FILE.but(detail=detail, questions=tuple(written))]
    is_told = any(doubt.id in (causes.OTHER_FILE.id, causes.NOT_RUN.id) for doubt in others)
    if work.is_close and not is_told:
        return [causes.CLOSE_CHOICE.but(detail=work.choice)]
    return []


def _causes(
    session: Session, run: ExplainedAnswer, runs: Mapping[str, ExplainedAnswer]
) -> Iterator[Doubt]:
    """Every reason to hold one answer to a course's question, the surest first."""
    name = run.question.name
    if (module := run.code.forbidden_source) and run.credit.points:
        yield causes.FORBIDDEN_SOURCE.having(module=module), "It may only have split the data."
    if (module := run.code.forbidden_in_helper) and run.credit.points:
        yield causes.FORBIDDEN_IN_HELPER.having(module=module), ""
    if run.score.is_full:
        return
    home = session.plan.handout.homes.get(name)
    if home and home not in session.work.answer_files and run.code.is_in_a_file:
        yield causes.NO_ANSWER_FILE.having(path=home), ""
    if (halt := run.halt) and _may_only_be_slow(run) and not run.lacks:
        yield causes.LIMIT, halt.sentence()
    for cause, where in common_doubts(session, _loss(session, run)):
        # However its code ran, a forbidden answer has no points.
        if not run.code.forbidden or cause in (causes.OTHER_FILE, causes.CORRECTED_LATER):
            yield cause, where
    # Large data is not copied at a checkpoint, so a change to it is not among those reported.
    with_data = not run.question.is_variable and name not in session.report.changed
    for other, statement in run.code.changed_after_check(with_data).items():
        if other != name:
            yield (
                causes.CHANGED_OBJECT.at(session.sources.place(statement.where, statement.first)),
                "",
            )
    if may_break_a_tie(run):
        yield causes.TIED, ""
    if ways := other_arrangement(run):
        cause = causes.OTHER_ARRANGEMENT.having(ways=" and ".join(ways))
        yield cause, f"It would pass with `up_to={ways[0] if len(ways) == 1 else ways!r}`."
    if not (run.refusal or run.halt) and fits_own_forward(run):
        yield causes.FITS_OWN_FORWARD, ""
    if not run.code.is_untouched:
        yield from ((causes.OWN_CACHE.having(name=other), "") for other in run.cannot_use)
    if _is_changed_by_the_handout(session, run):
        yield causes.CHANGED_BY_HANDOUT, ""
    for other in sorted(run.code.variables_used - run.question.answers_needed):
        its = runs[other]
        is_wrong_object = not (its.question.has_plain_value or its.score.is_full or its.refusal)
        if is_wrong_object and not run.refusal:
            yield causes.AFTER_WRONG_OBJECT.having(name=other), ""


def _loss(session: Session, run: ExplainedAnswer) -> Loss:
    name, outline = run.question.name, run.code.outline
    in_file = {"*", *(each for each, _ in outline.reach(name).statements)}
    file_lacks = [
        lack
        for statement, lack in session.report.lacks.items()
        if statement.where == outline.handout.homes.get(name) and statement.binds & in_file
    ]
    points = [outline.checkpoint(name), None]
    return Loss(
        question=name,
        checked_as=name,
        names=[name],
        at=[outline.last_check(name)] if run.question.is_variable else points,
        is_attempted=run.is_attempted,
        is_absent=not run.is_attempted,
        unanswered=[] if run.is_attempted else [name],
        # A hidden case may show differences that the public one did not.
        fails_in_public=run.fails_in_public and not (run.refusal and run.code.is_answered),
        lacks=[*run.lacks, *file_lacks],
        statements=run.code.statements,
        stood_in=run.follow_through,
    )


def _is_changed_by_the_handout(session: Session, run: ExplainedAnswer) -> bool:
    name, outline = run.question.name, run.code.outline
    if not (name in session.report.changed and (check := outline.last_check(name))):
        return False
    ran = [statement for statement, _ in outline.ran]
    given = (each for each in ran[ran.index(check) :] if outline.is_given(each))
    return any(name in each.binds or name in changed_in_place(each) for each in given)


def _may_only_be_slow(run: ExplainedAnswer) -> bool:
    """Whether an answer that met a limit may be right.

    It is not if it gave a wrong result before that, or has a loop with no way out.
    """
    is_wrong = any(
        each.outcome.has_returned and not (each.passed or each.case.extreme)
        for each in run.observations
    )
    return run.met_a_limit and not is_wrong and not has_no_way_out(run.code.statements)


def passed_in_saved_outputs(work: Work, question: str, checked_as: str) -> bool:
    """Whether the notebook's last saved output of a check shows a pass, in our words or otter's."""
    name = re.escape(question)
    verdict = re.compile(rf"(?m)^(?:([✓✗]) `{name}` |{name} results:( All test cases passed)?)")
    printed = (cell.printed for cell in work.cells if cell.is_code and checked_as in cell.source)
    marks = [mark == "✓" or passed for text in printed for mark, passed in verdict.findall(text)]
    return bool(marks and marks[-1])


_OF_FORM = (NOT_RESET, WAS_RESET, OTHER_SORT, OTHER_ORDER)


def may_break_a_tie(run: ExplainedAnswer) -> bool:
    """Whether an answer fails only in the last place of rankings."""
    wrong = [each.fault for each in run.observations if not each.passed]
    return bool(wrong) and all(fault and fault.innermost == OTHER_TIE for fault in wrong)


def has_another_form(run: ExplainedAnswer) -> bool:
    """Whether a variable fails only for its order or index, which no public check shows."""
    return run.question.is_variable and run.cause in _OF_FORM


_STEP, _RTOL = 1e-6, 1e-5


def fits_own_forward(run: ExplainedAnswer) -> bool:
    """Whether a failed backward pass is the gradient of the student's own forward pass.

    That one may have a slip, or draw its random numbers in another way than the reference does.
    One random direction on each case is enough, since a person decides.
    """
    answer = RemoteAnswer(run.session, run.question, {}, run.code.at_end)
    tries = [
        partial(_fits, case, criterion.slopes(case).parameters)
        for check, criterion in run.question.gradient_checks
        for case in check.cases
        if criterion.is_backward
    ]
    has_only_those = all(
        each.passed or hasattr(each.case.via, "forward") for each in run.observations
    )
    return bool(tries) and has_only_those and all(answer.through(it).value is True for it in tries)


def _fits(case: Case, parameters: Parameters, backward: Any) -> bool:
    forward = other_answer(backward, case.via.forward)  # type: ignore[union-attr]
    upstream, *arguments = case.arguments.values()
    gradients = parameters.gradients_in(run_backward(forward, backward, upstream, *arguments))
    rng, loss = np.random.default_rng(0), weighed(forward, upstream)
    steps = {name: _STEP * rng.normal(size=at.shape) for name, at in parameters.arrays.items()}
    ahead, behind = (
        loss(*parameters.arguments_at({k: parameters.arrays[k] + sign * steps[k] for k in steps}))
        for sign in (1, -1)
    )
    claimed = 2 * sum(np.vdot(gradients[name], step) for name, step in steps.items())
    return bool(ahead != behind and abs(ahead - behind - claimed) <= _RTOL * abs(claimed))
