"""What is stored for one question of an otter assignment, and what the student reads."""

import hashlib

from ..._otter.readers import add_up
from ..._store.records import CheckResult, QuestionResult
from ..result import cause_record
from .answer import OtterAnswer
from .verdicts import Verdict


def question_result(answer: OtterAnswer, shows_hidden: bool) -> QuestionResult:
    suite, cause = answer.suite, answer.cause
    checks = [_check(answer, *each, shows_hidden) for each in enumerate(answer.verdicts)]
    score = add_up(suite.test, [verdict.passed for verdict in answer.verdicts])
    is_whole = suite.test.all_or_nothing and any(each["passed"] for each in checks)
    pattern = "It earns points only if every check passes." * (is_whole and not answer.is_right)
    lines = ["All checks passed." * answer.is_right, cause.sentence() if cause else "", pattern]
    for check in checks:
        if check["message"]:
            kind = "Public" if check["public"] else "Hidden"
            verdict = "passed" if check["passed"] else "failed"
            lines.append(f"{kind} check {verdict} ({check['name']}): {check['message']}")
    outputs = ascii([verdict.output for verdict in answer.verdicts]).encode()
    return {
        "score": score,
        "max_score": suite.points,
        "message": "\n".join(filter(None, lines)) if answer.is_answered else "Not answered.",
        "diagnosis": cause.sentence() if cause else None,
        "cause": cause_record(cause) if cause else None,
        "is_explained": False,
        "deductions": [],
        "pattern": pattern * answer.is_answered,
        "answered": answer.is_answered,
        "checks": checks,
        "follow_through": [],
        "remarks": [],
        "code": answer.code,
        "outputs": None if answer.is_right else hashlib.sha256(outputs).hexdigest()[:12],
    }


def _check(answer: OtterAnswer, index: int, verdict: Verdict, shows_hidden: bool) -> CheckResult:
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
