"""The hidden checks and the mistakes that a course's assignment.py adds to adopted questions."""

from collections.abc import Iterator
from dataclasses import replace

from ..._adopted.homework import AdoptedHomework
from ..._authoring.building import draw_cases
from ..._authoring.model import CodeQuestion, DeclaredCheck, known_mistakes
from ..._authoring.runner import course_errors
from ..._checks.checks import CaseCheck
from ..._checks.local import LocalAnswer
from ..._checks.outcomes import Outcome, Raised
from ..._checks.values import is_plain
from ..._errors import UserError
from ..._model.results import QuestionResult
from .further_calls import answered_by, call_each, new_call
from .observations import Compared, outputs_of
from .program import Function, Program
from .solution import Expected, Solution, Solved


def add_checks(homework: AdoptedHomework, solution: Solution) -> None:
    """Add the course's own checks and mistakes to the recorded solution's questions.

    The solution gives each new case its expected value.
    """
    if len(solution.questions) < len(homework.autograded):
        return  # It fails its own tests, which stops the run.
    for question in homework.additions:
        with course_errors(question.origin, question.name):
            solved, name, function = _target(question.name, solution)
            shares = list(_points(question, solved))
        solved.mistakes[name] = known_mistakes(question, LocalAnswer)
        for known, declared in zip(solved.mistakes[name], question.mistakes, strict=True):
            solved.costs |= {known.finding.id: declared.cost} if declared.cost else {}
        for index, (check, points) in enumerate(zip(question.declared, shares, strict=True)):
            with course_errors(check.origin, question.name):
                if function is None:
                    raise UserError(f"`{name}` is a variable, so it takes no cases.")
                drawn = draw_cases(question, index)
                calls = _answered(solution, solved, check, [_call(function, it) for it in drawn])
            cases = [each.case for each in calls]
            solved.added.append((CaseCheck(check.name, points, False, cases), calls))


def _target(name: str, solution: Solution) -> tuple[Solved, str, Function | None]:
    """Find the question, and the function or variable, that `hw.question(name)` refers to.

    `name` may be the name of either.
    """
    found = []
    for solved in sorted(solution.questions.values(), key=lambda each: len(each.reach)):
        called = [it for it in solved.functions.values() if it.name in solved.suite.reads]
        own = [it for it in called if it.key in solved.own] or called
        targets: list[tuple[Solved, str, Function | None]] = [(solved, it.name, it) for it in own]
        targets = targets or [(solved, it.name, None) for it in solved.variables]
        if name == solved.name and len(targets) != 1:
            names = ", ".join(f"`{each[1]}`" for each in targets) or "no function and no variable"
            raise UserError(f"its tests look at {names}. Give `hw.question` the name of one.")
        if name == solved.name:
            return targets[0]
        found += [each for each in targets if each[1] == name]
    if not found:
        raise UserError(
            "no question has this name, and no test looks at such a function or variable. The "
            f"questions are: {', '.join(solution.questions)}."
        )
    return found[0]


def _points(question: CodeQuestion, solved: Solved) -> Iterator[float]:
    """The points of each added check, which come out of the question's total.

    A check that states none gets as much as one of the question's own test cases.
    """
    total, checks = solved.suite.points, question.declared
    stated = sum(each.points or 0 for each in checks) + sum(it.points for it, _ in solved.added)
    if stated > total:
        raise UserError(f"it is worth {total:g} points, and its new checks are given {stated:g}.")
    sharing = len(solved.suite.cases) + sum(each.points is None for each in checks)
    for check in checks:
        yield (total - stated) / sharing if check.points is None else check.points


def _call(function: Function, arguments: object) -> Expected:
    if not (isinstance(arguments, tuple) and is_plain(arguments)):
        raise UserError(
            "give each case as a tuple of plain arguments, such as numbers, arrays and tables. One "
            "argument is written `(x,)`."
        )
    return new_call(function, arguments, {})


def _answered(
    solution: Solution, solved: Solved, check: DeclaredCheck, calls: list[Expected]
) -> list[Expected]:
    answered = answered_by(solution, solved, calls)
    if not calls or len(answered) < len(calls):
        raise UserError(
            f"the solution gives a plain value on {len(answered)} of the {len(calls)} cases of "
            f"'{check.name}'. See that the cases fit its arguments."
        )
    return [
        replace(each, case=replace(each.case, tolerance=check.tolerance), is_strict=True)
        for each in answered
    ]


def run_added_checks(result: QuestionResult, solved: Solved, program: Program) -> list[Compared]:
    """Run the course's added checks, and rescore `result` with them. Returns what they saw."""
    calls = [each for _, calls in solved.added for each in calls]
    seen: list[Compared] = []
    if result["answered"]:
        for is_whole in (False, True):
            seen = call_each(calls, solved, program, is_whole)
            if len(seen) == len(calls) and all(each.agrees for each in seen):
                break
    outcomes = {each.expected: each.observation.outcome for each in seen}
    stopped, most = Outcome(raised=Raised("TimeoutError")), result["max_score"]
    rest = 1 - sum(check.points for check, _ in solved.added) / most if most else 1
    score = result["score"] * rest
    result["checks"] = [{**it, "points": round(it["points"] * rest, 4)} for it in result["checks"]]
    for check, calls in solved.added:
        verdict = check.verdict_on([outcomes.get(each, stopped) for each in calls])
        score += 0 if verdict.failure else check.points
        result["checks"].append(
            {
                "name": check.name,
                "public": False,
                "points": round(check.points, 4),
                "passed": not verdict.failure,
                "message": verdict.explain(with_input=False, with_result=False),
            }
        )
        if verdict.failure:
            result["outputs"] = outputs_of(seen, result["outputs"] or "")
    result["score"] = round(score, 4)
    return seen
