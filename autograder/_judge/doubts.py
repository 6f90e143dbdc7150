"""Decides which lost points a person must see first, since the answer may be right."""

import ast
import builtins
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import chain
from typing import Any

import numpy as np

from .._authoring.model import StaffQuestion
from .._checks.checks import Case
from .._checks.diagnosis.parts import OTHER_ORDER
from .._checks.findings import Finding
from .._checks.gradients import Parameters, run_backward, weighed
from .._checks.objects import other_answer
from .._checks.source.names import Import, dotted
from .._checks.source.outline import Outline
from .._checks.source.statements import Statement, changed_in_place, seemingly_bound, split
from .._checks.values.frames import NOT_RESET, OTHER_SORT, OTHER_TIE, WAS_RESET
from .._submissions.choose import Work
from .._submissions.files import some
from . import causes
from .explanation import ExplainedAnswer
from .remote import RemoteAnswer
from .result import later_changes
from .session import Session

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


_MAGICS_THAT_BIND = {"pylab", "store", "load", "cython", "aimport"}


def unmet_needs(session: Session, question: str, stood_in: Collection[str]) -> Iterator[Finding]:
    """Code that an answer depends on, and that this machine could not run or grading skips.

    It follows the answer's names from the last statement to the first.
    """
    assert session.report
    report, outline, plan = session.report, session.report.outline, session.plan
    ran = {statement for statement, _ in outline.ran}
    statements = [each for cell in plan.cells for each in report.statements(cell)]
    if check := outline.last_check(question):
        statements = statements[: statements.index(check)]
    needed: set[str] = set()

    def need(names: Collection[str]) -> None:
        """A function looks its names up when it is called, so they are needed from here on."""
        waiting, seen = set(names), set(stood_in)
        while waiting := waiting - seen:
            seen.add(name := waiting.pop())
            needed.add(name)
            if (binding := outline.binding(name)) and binding.role == "function":
                waiting.update(*(each.names.reads for each in binding.statements))

    def unbound() -> list[str]:
        return sorted(n for n in needed if not outline.binding(n) and not hasattr(builtins, n))

    def is_needed(statement: Statement) -> bool:
        has_failed = statement.has_unseen_names and statement not in ran
        is_from_a_library = (
            "*" in statement.binds
            and question not in unbound()
            and not any(map(outline.in_own_module, statement.whole_modules))
        )
        if has_failed or is_from_a_library or statement.magic in _MAGICS_THAT_BIND:
            return bool(unbound())
        # Calling a module's function changes no data, and a second import adds nothing.
        modules = {name for name in needed if (b := outline.binding(name)) and b.role == "module"}
        binds = statement.binds - modules if isinstance(statement.node, Import) else statement.binds
        return not needed.isdisjoint(binds | (statement.changes - modules))

    need([question])
    cut_short = ""
    for statement in reversed(statements):
        cell = statement.where
        if not (is_needed(statement) or (cell == cut_short and statement in outline.failed)):
            continue
        place = session.sources.place(cell, statement.first)
        if statement in report.lacks:
            yield report.lacks[statement]
        elif statement in ran and "*" in statement.binds and unbound():
            yield causes.MISSING_NAME.having(name=unbound()[0]).at(place)
        elif statement.magic in _MAGICS_THAT_BIND or (
            statement.has_unseen_names and cell in report.declined
        ):
            yield causes.SKIPPED.at(place)
        elif statement in ran:
            yield from (missing.at(place) for missing in _guarded_imports(statement, outline))
            needed -= set() if statement.is_block else statement.binds
        elif statement not in outline.failed:
            if cell in plan.fatal or cell in plan.definitions_only:
                yield causes.LIMIT.at(place)
            elif cell in plan.experiments and question in plan.handout.variables:
                yield causes.SKIPPED.at(place)
            cut_short = cell
        need(statement.names.reads - (_own_loop_names(statement) - needed))
    for statement, lack in report.lacks.items():
        if statement.where == plan.handout.homes.get(question):
            if not statement.binds.isdisjoint(_read_in_file(outline, question)):
                yield lack
    for cell, source in session.unread.items():
        if not {question, *needed}.isdisjoint(seemingly_bound(source)):
            yield causes.LIMIT.at(session.sources.place(cell, 1))


def _read_in_file(outline: Outline, question: str) -> set[str]:
    return {"*", *(name for name, _ in outline.reach(question).statements)}


def _guarded_imports(statement: Statement, outline: Outline) -> Iterator[Finding]:
    """An import under `try` fails unseen, and what stands in for it may never have been tried."""
    paths = {*statement.names.inner_imports, *chain(*statement.names.imports.values())}
    if paths and any(isinstance(part, ast.Try) for part in ast.walk(statement.node or ast.Pass())):
        for module in sorted({p.partition(".")[0] for p in paths if not outline.in_own_module(p)}):
            # With no dot in the name, this imports nothing.
            if module.isidentifier() and module not in sys.modules and not find_spec(module):
                yield causes.MISSING_MODULE.having(name=module)


def _own_loop_names(statement: Statement) -> set[str]:
    """A block mostly sets its names before it reads them, as a loop does its counter."""
    return statement.binds if statement.is_block else set()


_OF_FORM = (NOT_RESET, WAS_RESET, OTHER_SORT, OTHER_ORDER)
_INDEXERS = ("loc", "iloc", "at", "iat")


def may_break_a_tie(run: ExplainedAnswer) -> bool:
    """Whether it fails only in the last place of rankings."""
    wrong = [each.fault for each in run.observations if not each.passed]
    return bool(wrong) and all(fault and fault.innermost == OTHER_TIE for fault in wrong)


def has_another_form(run: ExplainedAnswer) -> bool:
    """Whether a variable fails only for its order or index, which no public check shows."""
    return run.question.is_variable and run.cause in _OF_FORM


def chained_assignment(run: ExplainedAnswer) -> str:
    """Where the answer writes to a column that it took out, which from pandas 3 is a copy."""
    pandas = sys.modules.get("pandas")
    if not (run.code.outline.handout.has_tables and pandas) or pandas.__version__.startswith("2."):
        return ""
    for statement in run.code.statements:
        for node in ast.walk(statement.node or ast.Pass()):
            match node:
                case ast.Subscript(target, ctx=ast.Store()):
                    pass
                case ast.Call(ast.Attribute(target), _, keywords) if any(
                    keyword.arg == "inplace" for keyword in keywords
                ):
                    pass
                case _:
                    continue
            if _is_column(target):
                return f"The change is in {statement.where}, line {node.lineno}."
    return ""


def _is_column(node: ast.expr) -> bool:
    match node:
        case ast.Attribute(owner, name):
            return _is_column(owner) if name in _INDEXERS else dotted(owner) != "self"
        case ast.Subscript(_, ast.Constant(int()) | ast.Slice() | ast.Tuple()):
            return False
    # A computed key, as in `df[name]`, may be a column's label.
    return isinstance(node, ast.Subscript)


_STEP, _RTOL = 1e-6, 1e-5


def fits_own_forward(run: ExplainedAnswer) -> bool:
    """Whether a failed backward pass is the gradient of the student's own forward pass.

    That one may have a slip, or draw its random numbers in another way than the reference does.
    One random direction on each case is enough, since a person decides.
    """
    answer = RemoteAnswer(run.session, run.question, {})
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
