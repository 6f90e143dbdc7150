"""Turns what grading found into the stored records. Here, findings become sentences."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from .._checks.checks import Verdict
from .._checks.diagnosis.pattern import what_is_known
from .._checks.findings import Finding
from .._checks.source.changes import changed_in_place
from .._checks.source.names import is_stub
from .._checks.values import digest
from .._model.assignment import Assignment, scaled
from .._store.records import (
    FORMAT,
    Cause,
    CheckResult,
    Deduction,
    Doubt,
    QuestionResult,
    Result,
    marked_lines,
    not_graded,
)
from .._submissions.written import find_written
from .causes import INSTALLABLE
from .question_run import QuestionRun

_READS_VARIABLE = Finding(
    "reads_variable",
    "It reads the notebook's variable `{name}`. The checks pass their own data, as arguments.",
)
_REDEFINED = Finding("redefined", "It is defined more than once. The last one, in {cell}, counts.")
_CHANGED_AFTER_CHECK = Finding(
    "changed_after_check",
    "A later cell changes `{name}`. It counts as it stood at its last check, in {cell}.",
)
_CHANGED_LATER = Finding(
    "changed_later",
    "`{name}` is set in {first}, and a later cell changes it. It has no check cell after its "
    "answer, so it counts as it stood at the end, after {last}.",
)
_FAILS_CHECKS = Finding("fails_checks", "It gives wrong results, and no cause for that was found.")
_WRONG_VALUE = Finding("fails_checks", "It is not the right answer.")
_NO_WORK = Finding("no_work", "{cause} That earns nothing, even where it happens to be right.")
_UNUSUAL_HELPER = Finding(
    "unusual_helper",
    "Your `{name}` has full marks, but this answer works better with the course's `{name}`. See "
    "whether yours returns the shape and type that the handout states, or changes an argument.",
)
_UNUSUAL_VALUE = Finding(
    "unusual_value",
    "Your `{name}` has full marks, but this answer comes out better from the course's `{name}`, "
    "whose order or types may differ from yours.",
)


def make_result(
    assignment: Assignment,
    protections: dict[str, bool],
    trouble: str,
    notes: Sequence[str] = (),
    graded: Mapping[str, QuestionResult] | None = None,
    doubts: Sequence[Doubt] = (),
) -> Result:
    """A submission's result. `trouble` is why it could not be graded, if it could not."""
    said = [f"{doubt['label']} {doubt['detail']}" for doubt in doubts if doubt["questions"]]
    if trouble:
        has_points = any(assignment.autograded.values())
        held = [*assignment.autograded, *(() if has_points else assignment.written)]
        doubts, said = [not_graded(trouble, held)], [trouble]
    questions = {
        name: (graded or {}).get(name) or _not_graded(points)
        for name, points in assignment.autograded.items()
    }
    score, most = (sum(it[key] for it in questions.values()) for key in ("score", "max_score"))
    return {
        "format": FORMAT,
        "student": "",
        "status": "needs_review" if said else "graded",
        "score": round(float(scaled(assignment.scale, score, most)), 4),
        "max_score": round(float(scaled(assignment.scale, most, most)), 4),
        "notes": [*said, *notes],
        "questions": questions,
        "written": find_written([], [], list(assignment.written))[0],
        "protections": protections,
        "graded_from": {},
        "grader_fault": False,
        "doubts": list(doubts),
        "work": "",
        "other_files": [],
    }


def fault_result(assignment: Assignment, protections: dict[str, bool]) -> Result:
    """The result of a submission whose worker died. The next run tries it again."""
    result = make_result(assignment, protections, grader_fault("its worker process died"))
    result["grader_fault"] = True
    return result


def is_worth_retrying(result: Result) -> bool:
    """Whether it may come out otherwise although nothing that is recorded has changed."""
    causes = {doubt["id"].partition("(")[0] for doubt in result["doubts"]}
    return result["grader_fault"] or not causes.isdisjoint(INSTALLABLE)


def grader_fault(what: str) -> str:
    return f"The grader itself failed on this submission, and will try it again next time: {what}."


def question_result(run: QuestionRun, earlier: Mapping[str, QuestionRun]) -> QuestionResult:
    checks = [check_result(run, *each) for each in enumerate(run.score.verdicts)]
    failed = [check for check in checks if not check["passed"]]
    cause, deductions = run.final_cause, _deductions(run)
    remarks = [remark.sentence() for remark in _remarks(run, earlier, bool(failed))]
    lines = [first.sentence() for first in [cause or run.refusal] if first]
    if deductions:
        lines = marked_lines(run.credit.points, run.question.points, deductions)
    if not failed:
        lines = ["All checks passed."]
    if pattern := _pattern(run):
        lines.append(pattern)
    if names := " and ".join(f"`{name}`" for name in run.follow_through):
        lines.append(
            f"Graded with a correct {names} in place of yours, "
            "so that one mistake costs you only once."
        )
    for check in failed if not run.refusal else []:
        kind = "Public" if check["public"] else "Hidden"
        lines.append(f"{kind} check failed ({check['name']}): {check['message']}")
    return {
        "score": run.credit.points,
        "max_score": float(run.question.points),
        "message": "\n".join([*lines, *remarks]),
        "diagnosis": cause.sentence() if cause else None,
        "cause": cause_record(cause) if cause else None,
        "is_explained": bool(run.slips),
        "deductions": deductions,
        "pattern": pattern,
        "answered": run.is_attempted,
        "checks": checks,
        "follow_through": run.follow_through,
        "remarks": remarks,
        "code": run.answer.session.sources.code(run.code.statements),
        "outputs": _outputs(run) if failed and not run.refusal else None,
    }


def _deductions(run: QuestionRun) -> list[Deduction]:
    """Where a course sets prices, every lost point with its reason."""
    credit, cause = run.credit, run.final_cause
    if not run.question.has_prices or run.score.is_full or not run.is_attempted:
        return []
    if not run.question.points:
        return []
    reason = cause or (_WRONG_VALUE if run.question.is_variable else _FAILS_CHECKS)
    if credit.is_no_work and run.score.points:
        reason = _NO_WORK.having(cause=reason)
    lost = round(run.question.points - credit.points, 4)
    return [
        {"points": points, "id": finding.id, "reason": finding.sentence()}
        for points, finding in credit.deductions or [(lost, reason)]
    ]


def _pattern(run: QuestionRun) -> str:
    if run.final_cause or run.refusal or run.question.is_variable or run.score.is_full:
        return ""
    return what_is_known(run.question.checks, [run.verdicts[i] for i in sorted(run.verdicts)])


def check_result(run: QuestionRun, index: int, verdict: Verdict) -> CheckResult:
    check = run.question.checks[index]
    # By a run with stand-ins the process has seen hidden inputs, and could return them.
    with_result = check.public and not run.stand_ins
    has_no_input = run.question.is_variable and verdict.failed_case
    may_name = (lambda label: True) if has_no_input else run.question.may_name
    return {
        "name": check.name,
        "public": check.public,
        "points": round(check.points, 4),
        "passed": verdict.failure is None,
        "message": verdict.explain(
            with_input=check.public, with_result=with_result, may_name=may_name
        ),
    }


def _remarks(
    run: QuestionRun, earlier: Mapping[str, QuestionRun], has_failed: bool
) -> Iterator[Finding]:
    # "That costs nothing" would mislead beside a failure of the same check.
    habits = {remark for v in run.verdicts.values() if not v.failure for remark in v.remarks}
    yield from sorted(habits, key=lambda remark: remark.id)
    for name in run.follow_through:
        if earlier[name].score.is_full:
            is_value = earlier[name].question.is_variable
            yield (_UNUSUAL_VALUE if is_value else _UNUSUAL_HELPER).having(name=name)
    if run.question.is_variable:
        yield from later_changes(run)
    if has_failed and not run.refusal:
        yield from (_READS_VARIABLE.having(name=name) for name in run.code.variables_read[:3])
        if statement := run.code.redefinition:
            yield _REDEFINED.having(cell=statement.where)


def later_changes(run: QuestionRun) -> Iterator[Finding]:
    name, outline, report = run.question.name, run.code.outline, run.answer.session.report
    if check := outline.last_check(name):
        if report and name in report.changed:
            yield _CHANGED_AFTER_CHECK.having(name=name, cell=check.where)
        return
    cells = [
        each.where
        for each, roles in outline.ran
        if (name in roles and not is_stub(each.node)) or name in changed_in_place(each)
    ]
    if len(set(cells)) > 1:
        yield _CHANGED_LATER.having(name=name, first=cells[0], last=cells[-1])


def cause_record(cause: Finding) -> Cause:
    place = cause.place
    return {
        "id": cause.id,
        "parameters": cause.parameter_ids,
        "place": {"where": place.where, "line": place.line, "code": place.code} if place else None,
        "label": cause.sentence(with_place=False),
    }


def _outputs(run: QuestionRun) -> str:
    """A digest that wrong answers with the same outputs share."""
    whole = hashlib.sha256()
    for _, verdict in sorted(run.verdicts.items()):
        if verdict.failure and not verdict.observations:
            whole.update(ascii((verdict.failure.finding.id, verdict.failure.detail)).encode())
        for each in verdict.observations:
            if each.passed or each.case.extreme:
                whole.update(b"-")
            else:
                raised = each.outcome.raised
                whole.update(raised.kind.encode() if raised else digest(each.outcome.value))
    return whole.hexdigest()[:12]


def _not_graded(points: float) -> QuestionResult:
    return {
        "score": 0.0,
        "max_score": float(points),
        "message": "Not graded: see the notes.",
        "diagnosis": None,
        "cause": None,
        "is_explained": False,
        "deductions": [],
        "pattern": "",
        "answered": False,
        "checks": [],
        "follow_through": [],
        "remarks": [],
        "code": "",
        "outputs": None,
    }
