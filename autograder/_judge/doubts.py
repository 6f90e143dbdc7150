"""Decides which lost points a person must see first, since the answer may be right."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .._authoring.model import StaffQuestion
from .._checks.findings import Finding
from .._checks.source.changes import changed_in_place
from .._checks.source.statements import Statement, split
from .._submissions.choose import Work
from .._submissions.listing import some
from . import causes
from .dependence import unmet_needs
from .explanation import ExplainedAnswer
from .own_forward import fits_own_forward
from .result import later_changes
from .session import Session
from .table_doubts import chained_assignment, has_another_form, may_break_a_tie

_WAYS_OUT = ast.Break | ast.Return | ast.Raise | ast.Yield | ast.Try


def find_doubts(session: Session, every_run: Mapping[str, ExplainedAnswer]) -> list[Finding]:
    """The holds, one for each cause with the questions that it touches, and then the notices.

    One step here calls the student's code: `fits_own_forward`.
    """
    # A dropped question has no points to lose.
    runs = {name: run for name, run in every_run.items() if run.question.points}
    found = {name: next(_causes(session, run, every_run), None) for name, run in runs.items()}
    scores = {name: (run.credit.points, run.question.points) for name, run in runs.items()}
    doubts = grouped({name: cause for name, cause in found.items() if cause}, scores)
    doubts += about_files(session.work, session.homework.by_staff, doubts)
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


def grouped(
    found: Mapping[str, tuple[Finding, str]], scores: Mapping[str, tuple[float, float]]
) -> list[Finding]:
    """`found` has each question's cause and where to look, and `scores` its points and maximum."""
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
) -> Iterator[tuple[Finding, str]]:
    """The surest first. Each may come with a sentence that says where to look."""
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
    for path, source in session.work.other_copies.items():
        added = (s for s in split(path, source, str) if not run.code.outline.is_given(s))
        if any(run.code.words & statement.binds for statement in added):
            yield causes.CHANGED_FILE.having(path=path), ""
    if not run.code.forbidden:
        yield from ((lack, "") for lack in run.lacks)
        if (halt := run.halt) and _may_only_be_slow(run):
            yield causes.LIMIT, halt.sentence()
        yield from ((need, "") for need in unmet_needs(session, name, run.follow_through))
        if where := chained_assignment(run):
            yield causes.CHAINED_ASSIGNMENT, where
        if may_break_a_tie(run):
            yield causes.TIED, ""
    if run.unrun_code:
        yield causes.NOT_RUN, f"The code is in {run.unrun_code}."
    if other := session.work.other_answers.get(name):
        yield causes.OTHER_FILE, f"{session.work.name} was graded, and {other} was not."
    if not run.is_attempted and (unread := session.work.unread):
        yield causes.UNREAD_FILE, f"Open {some(unread, 3)}."
    if passed_in_saved_outputs(session.work, name, name) and _fails_a_public_check(run):
        yield causes.PASSED_THERE, ""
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


def _is_changed_by_the_handout(session: Session, run: ExplainedAnswer) -> bool:
    name, outline = run.question.name, run.code.outline
    if not (
        session.report and name in session.report.changed and (check := outline.last_check(name))
    ):
        return False
    ran = [statement for statement, _ in outline.ran]
    given = (each for each in ran[ran.index(check) :] if outline.is_given(each))
    return any(name in each.binds or name in changed_in_place(each) for each in given)


def _may_only_be_slow(run: ExplainedAnswer) -> bool:
    """Not if it gave a wrong result before that, or has a loop with no way out."""
    is_wrong = any(
        each.outcome.has_returned and not (each.passed or each.case.extreme)
        for each in run.observations
    )
    return run.met_a_limit and not is_wrong and not has_no_way_out(run.code.statements)


def has_no_way_out(statements: Iterable[Statement]) -> bool:
    nodes = (part for each in statements if each.node for part in ast.walk(each.node))
    return any(
        isinstance(node, ast.While)
        and isinstance(node.test, ast.Constant)
        and node.test.value
        and not any(isinstance(part, _WAYS_OUT) for part in ast.walk(node))
        for node in nodes
    )


def _fails_a_public_check(run: ExplainedAnswer) -> bool:
    # A gradient by differences and a forbidden module pass them there, and are refused here.
    if run.refusal and run.code.is_answered:
        return False
    pairs = zip(run.question.checks, run.score.verdicts, strict=True)
    return any(check.public and verdict.failure for check, verdict in pairs)


def passed_in_saved_outputs(work: Work, question: str, checked_as: str) -> bool:
    """By the last saved output of its check, in our wording or in otter's own."""
    name = re.escape(question)
    verdict = re.compile(rf"(?m)^(?:([✓✗]) `{name}` |{name} results:( All test cases passed)?)")
    printed = (cell.printed for cell in work.cells if cell.is_code and checked_as in cell.source)
    marks = [mark == "✓" or passed for text in printed for mark, passed in verdict.findall(text)]
    return bool(marks and marks[-1])
