"""Words the result of one adopted question: what its tests gave, and what is known of why."""

from collections.abc import Sequence

from ..._checks.findings import Finding
from ..._checks.values import show
from ..._model.results import PATTERN, CheckResult, QuestionResult
from ..cell_report import LONGEST_CODE
from ..fair_credit import for_method
from .answer import CELL_FAILED, AdoptedAnswer
from .explainer import Explanation
from .observations import Compared, outputs_of
from .solution import Solved

USUAL_SLIP_COST = 0.25
"""Sets the prices that are offered to staff, where the course gives no partial credit."""
_STRAY_ERROR = 0.6
"""The cost, in slips, of an error in code that the answer does not need, but that kept it from
running."""
_MOST_SHOWN = 2

_FOLLOWS = Finding(
    "follows", "It fails only because of your answer to {earlier}. With a right one, it passes."
)
_FOLLOWS_TOO = Finding("follows_too", "It also uses your work for {earlier}, which is wrong.")
_ALL_OR_NOTHING = Finding(PATTERN, "It earns points only if every check passes.")


def question_result(
    answer: AdoptedAnswer, texts: list[str], shows_hidden: bool, seen: Sequence[Compared]
) -> QuestionResult:
    """The result that the tool's own tests give. `texts` has what may be shown of each failure."""
    suite = answer.suite
    passed = [verdict.passed for verdict in answer.verdicts]
    is_partly_right = answer.is_answered and any(passed) and not answer.is_right
    outputs = outputs_of(seen, ascii([verdict.output for verdict in answer.verdicts]))
    code, blocks = answer.listing([], [])
    result: QuestionResult = {
        "score": suite.score(answer.verdicts),
        "max_score": suite.points,
        "answered": answer.is_answered,
        "checks": check_results(answer, texts, shows_hidden),
        # A cause may also be a notice to staff.
        "cause": answer.cause.but(audience="student", advice="") if answer.cause else None,
        "is_explained": False,
        "findings": [_ALL_OR_NOTHING] if suite.is_all_or_nothing and is_partly_right else [],
        "follow_through": [],
        "message": "Not answered.",
        "code": code,
        "blocks": blocks,
        "outputs": None if answer.is_right else outputs,
    }
    return result


def check_results(answer: AdoptedAnswer, texts: list[str], shows_hidden: bool) -> list[CheckResult]:
    return [_check(answer, index, texts, shows_hidden) for index in range(len(answer.verdicts))]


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


def evidence(solved: Solved, seen: Sequence[Compared]) -> str:
    """What a marker needs to judge an answer that nothing explains. It may hold hidden inputs."""
    lines = []
    for each in [each for each in seen if not each.agrees][:_MOST_SHOWN]:
        expected, outcome = each.expected, each.observation.outcome
        given = ", ".join(f"{name}={show(it)}" for name, it in expected.case.arguments.items())
        lines += [
            f"{expected.name}({given})" if expected.function else expected.name,
            f"This answer: {outcome.raised.kind if outcome.raised else show(outcome.value)}",
            f"The solution: {show(expected.case.expected)}\n",
        ]
    code = [each.text for key, each in solved.functions.items() if key in solved.subject]
    code += [each.unparsed for each in solved.steps if each in solved.subject]
    return "\n".join([*lines, "The solution's code:", *code])[:LONGEST_CODE]


def add_explanation(
    result: QuestionResult, answer: AdoptedAnswer, found: Explanation, slip_cost: float | None
) -> None:
    """Add an explanation's cause, marked lines and price to a question's result.

    The price counts if there is a `slip_cost` or the course declared it. Otherwise it is only
    offered to staff.
    """
    most, earlier = result["max_score"], " and ".join(f"`{name}`" for name in found.stood_in)
    costs, known = found.costs, result["cause"]
    if found.passes and earlier:
        costs, result["cause"] = [], _FOLLOWS.having(earlier=earlier)
    elif found.passes and known and known.name == CELL_FAILED.name:
        costs = [(_STRAY_ERROR * (slip_cost or USUAL_SLIP_COST), known)]
    elif costs:
        result["cause"] = found.cause
    else:
        result["cause"] = known or found.cause
    result.update(found.located)  # type: ignore[typeddict-item]
    result["code"], result["blocks"] = answer.listing(found.functions, result.get("spans", []))

    if costs is not None:
        lost = [(round(share * most, 3), reason) for share, reason in costs]
        fair = round(most - sum(points for points, _ in lost), 4)
        result["is_explained"] = found.is_proven or found.passes
        if fair > result["score"] and (slip_cost or found.is_declared):
            _give(result, fair, lost, found)
        elif fair > result["score"]:
            result["fair_score"] = fair
    elif found.marks is not None and slip_cost and most:
        points = max(round(found.marks * most, 2), result["score"])
        _give(
            result, points, [(round(most - points, 4), for_method(result["cause"], points))], found
        )
        result["is_suggested"] = True
    if earlier and not (found.passes or result["follow_through"]):
        result["findings"].append(_FOLLOWS_TOO.having(earlier=earlier))


def _give(
    result: QuestionResult, score: float, lost: list[tuple[float, Finding]], found: Explanation
) -> None:
    result["score"], result["follow_through"] = score, found.stood_in
    result["findings"][:0] = [it.but(effect="deduct", points=points) for points, it in lost]
    if not lost:
        result["cause"], result["outputs"], result["findings"] = None, None, []
        result["checks"] = [{**each, "passed": True, "message": ""} for each in result["checks"]]
