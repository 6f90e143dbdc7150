"""Gathers what grading found into a `Result`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from .._checks.checks import Check, Verdict
from .._checks.diagnosis.traits import what_is_known
from .._checks.findings import Finding, Place, quoted
from .._checks.source.names import is_stub
from .._checks.source.statements import changed_in_place
from .._explain.prices import MOSTLY_RIGHT
from .._model.assignment import Assignment
from .._model.results import NOT_GRADED, PATTERN, CheckResult, QuestionResult, Result, note
from .._report.text import answer_text
from .._submissions.written import find_written
from .causes import INSTALLABLE, LIMIT
from .explanation import ExplainedAnswer
from .question_run import CheckedAnswer

_MOST_LACKS = 8
_READS_VARIABLE = Finding(
    "reads_variable",
    "It reads the notebook's variable `{name}`. The checks pass their own data, as arguments.",
)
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
    trouble: str = "",
    fault: str = "",
    notes: Sequence[str] = (),
    graded: Mapping[str, QuestionResult] | None = None,
    doubts: Sequence[Finding] = (),
) -> Result:
    """A submission's result.

    `trouble` is why it could not be graded, if it could not. A `fault` is the grader's own.
    """
    if fault:
        trouble = (
            "The grader itself failed on this submission, and will try it again next time: "
            f"{fault}."
        )
    if trouble:
        held = list(assignment.autograded)
        if not any(assignment.autograded.values()):
            held += assignment.written
        doubts = [NOT_GRADED.but(detail=trouble, questions=tuple(held))]
    questions = {
        name: (graded or {}).get(name) or _not_graded(points)
        for name, points in assignment.autograded.items()
    }
    repeats = {
        halt_note(name, answer["cause"])
        for name, answer in questions.items()
        if answer["cause"] and answer["cause"].name == "halted"
    }
    return {
        "questions": questions,
        "written": find_written([], [], list(assignment.written))[0],
        "findings": [
            *(doubt for doubt in doubts if doubt.effect == "hold"),
            *(note(text, is_repeat=text in repeats) for text in notes),
            *(doubt for doubt in doubts if doubt.effect != "hold"),
        ],
        "work": "",
        "other_files": [],
        "protections": protections,
        "graded_from": {},
        "grader_fault": bool(fault),
    }


def halt_note(question: str, halt: Finding) -> str:
    """The note on an answer that hung or crashed."""
    return f"`{question}` {halt.parameters['how'].sentence()}."


def lack_notes(lacks: Iterable[Finding]) -> list[str]:
    """For a preview: what the code needed and this machine lacks, each with its first place."""
    places: dict[str, Place | None] = {}
    for lack in lacks:
        if lack.name != LIMIT.name:  # The note on its cell, or the check, says which limit.
            places.setdefault(lack.sentence(), lack.place)
    said = [f"{text} The cause is {place}." if place else text for text, place in places.items()]
    return said[:_MOST_LACKS]


def fault_result(assignment: Assignment, protections: dict[str, bool]) -> Result:
    """The result of a submission whose worker died. The next run tries it again."""
    return make_result(assignment, protections, fault="its worker process died")


def is_worth_retrying(result: Result) -> bool:
    """Whether it may come out otherwise although nothing that is recorded has changed."""
    return result["grader_fault"] or any(it.name in INSTALLABLE for it in result["findings"])


def question_result(run: ExplainedAnswer, earlier: Mapping[str, ExplainedAnswer]) -> QuestionResult:
    """Convert an explained answer to its stored result. `earlier` has the answers before it."""
    checks = check_results(run, run.question.checks)
    has_failed = not all(check["passed"] for check in checks)
    findings = _deductions(run)
    if pattern := _pattern(run):
        findings.append(quoted(PATTERN, pattern))
    findings += _tips(run, earlier, has_failed)
    result: QuestionResult = {
        "score": run.credit.points,
        "max_score": float(run.question.points),
        "answered": run.is_attempted,
        "checks": checks,
        "cause": run.cause,
        "is_explained": run.is_explained,
        "findings": findings,
        "follow_through": run.follow_through,
        # The report on a missing answer starts from why it is missing.
        "message": run.refusal.sentence() if run.refusal else "",
        "code": run.session.sources.code(run.code.statements),
        "outputs": run.outputs if has_failed and not run.refusal else None,
        "blocks": run.session.sources.blocks(run.code.statements),
    }
    result.update(run.located)  # type: ignore[typeddict-item]
    result["message"] = answer_text(result)
    return result


def _deductions(run: ExplainedAnswer) -> list[Finding]:
    """Where a course sets prices, every lost point with its reason."""
    credit, cause = run.credit, run.cause
    if not run.question.has_prices or run.score.is_full or not run.is_attempted:
        return []
    if not run.question.points:
        return []
    reason = cause or (_WRONG_VALUE if run.question.is_variable else _FAILS_CHECKS)
    if credit.is_no_work and run.score.points:
        reason = _NO_WORK.having(cause=reason)
    lost = round(run.question.points - credit.points, 4)
    return [
        finding.but(effect="deduct", points=points)
        for points, finding in credit.deductions or [(lost, reason)]
    ]


def _pattern(run: ExplainedAnswer) -> str:
    if (
        run.cause not in (None, MOSTLY_RIGHT)
        or run.refusal
        or run.question.is_variable
        or run.score.is_full
    ):
        return ""
    return what_is_known(run.question.checks, list(run.verdicts.values()))


def check_results(run: CheckedAnswer, checks: Sequence[Check]) -> list[CheckResult]:
    """The stored form of each check's verdict.

    `checks` are those scored: the public ones, or all.
    """
    return [_check_result(run, *each) for each in zip(checks, run.score.verdicts, strict=True)]


def _check_result(run: CheckedAnswer, check: Check, verdict: Verdict) -> CheckResult:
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


def _tips(
    run: ExplainedAnswer, earlier: Mapping[str, ExplainedAnswer], has_failed: bool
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
        read = [name for name in run.code.variables_read if name not in run.question.names_read]
        yield from (_READS_VARIABLE.having(name=name) for name in read[:3])
        yield from run.code.oversights()


def later_changes(run: ExplainedAnswer) -> Iterator[Finding]:
    name, outline, report = run.question.name, run.code.outline, run.session.report
    if check := outline.last_check(name):
        if name in report.changed:
            yield _CHANGED_AFTER_CHECK.having(name=name, cell=check.where)
        return
    cells = [
        each.where
        for each, roles in outline.ran
        if (name in roles and not is_stub(each.node)) or name in changed_in_place(each)
    ]
    if len(set(cells)) > 1:
        yield _CHANGED_LATER.having(name=name, first=cells[0], last=cells[-1])


def _not_graded(points: float) -> QuestionResult:
    return {
        "score": 0.0,
        "max_score": float(points),
        "answered": False,
        "checks": [],
        "cause": None,
        "is_explained": False,
        "findings": [],
        "follow_through": [],
        "message": "Not graded: see the notes.",
        "code": "",
        "outputs": None,
    }
