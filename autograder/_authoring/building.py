"""Makes a runnable check from a declared one: its cases, expected values and criterion.

The cases are drawn, and the reference gives each expected value. The criteria here are those other
than being near that value.
"""

import inspect
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from .._checks.checks import Case, CaseCheck, Check, FreeCheck, answers_needed, within_tolerance
from .._checks.findings import Finding, Mismatch
from .._checks.gradients import Slopes, Wrt, argument_names, leading_arguments, output_in
from .._checks.lending import fresh, is_lent
from .._checks.local import seed_chance
from .._checks.objects import detached, has_changed
from .._checks.outcomes import NO_VERDICT, Outcome, outcome_of_use, require_pass
from .._checks.values import Tolerance, conform, copied, is_table, plain, walk
from .._checks.values.free_parts import BadUpTo, free_parts
from .._checks.values.kinds.numeric import is_float32
from .._errors import UserError
from .runner import name_of

if TYPE_CHECKING:
    from .model import CodeQuestion, DeclaredCheck

_MOST_CASES = 100_000


def build_check(question: "CodeQuestion", index: int, points: float) -> Check:
    declared = question.declared[index]
    for name in declared.answers_needed:
        if name != question.name and name not in question.earlier:
            raise UserError(
                f"the check '{declared.name}' takes `{name}`, which is neither this question nor "
                "an earlier one. Declare that first, with `points=0` if it earns nothing."
            )
    if declared.function:
        how = declared.function, declared.named, declared.takes_answer
        free = FreeCheck(declared.name, points, declared.public, *how)
        _require_a_verdict(question, free, lambda: free.run(question.as_answer(question.reference)))
        return free
    cases = [make_case(question, declared, each) for each in draw_cases(question, index)]
    if not cases:
        raise UserError(f"the check '{declared.name}' has no cases. Yield tuples of arguments.")
    _check_up_to(cases)
    check = CaseCheck(declared.name, points, declared.public, cases, declared.criterion)
    if isinstance(declared.criterion, PropertyOf):
        outcomes = [Outcome(case.expected) for case in cases]
        _require_a_verdict(question, check, lambda: check.verdict_on(outcomes))
    return check


def draw_cases(question: "CodeQuestion", index: int, salt: str = "") -> list[Any]:
    """The arguments of a declared check's cases. Another `salt` gives others."""
    declared = question.declared[index]
    # By name, so that adding a check leaves the inputs of the others alone.
    namesakes = sum(earlier.name == declared.name for earlier in question.declared[:index])
    label = f"{question.settings.seed} {question.name} {declared.name} {namesakes}{salt}"
    rng = np.random.default_rng(seed := zlib.crc32(label.encode()))
    seed_chance(seed)  # for cases that are drawn without `rng`
    source = declared.cases
    what = f"the case generator {name_of(source)} of the check '{declared.name}'"

    def generate() -> list[Any]:
        made = source(rng) if callable(source) else source
        # Each is copied at once, since a generator may go on to change its arrays.
        return [_own_copy(arguments) for arguments in islice(made or (), _MOST_CASES + 1)]

    if len(made := question.run_set_up(what, generate)) > _MOST_CASES:
        raise UserError(f"{what} yields over {_MOST_CASES:,} cases. See that it ends.")
    return made


def _own_copy(arguments: Any) -> Any:
    try:
        return fresh(arguments)
    except TypeError as error:
        raise UserError(
            f"each call gets a copy of a case's object, and this one cannot be copied: {error}. "
            "Make it in a `via=` function."
        ) from None


def _require_a_verdict(question: "CodeQuestion", check: Check, run: Callable[[], Any]) -> None:
    """A check that gives the reference no verdict would fail every student."""
    what = f"the check '{check.name}', on the reference,"
    if (failure := question.run_set_up(what, run).failure) and failure.finding == NO_VERDICT:
        raise UserError(
            f"{what} returns neither True, False nor None. {failure.detail} Write `assert "
            "condition`, or `assert np.all(condition)` for an array, in a function with no "
            "`return`, `yield` or `async`."
        )


def make_case(question: "CodeQuestion", declared: "DeclaredCheck", arguments: Any) -> Case:
    if not isinstance(arguments, tuple):
        raise UserError(
            f"a case of '{declared.name}' is a {type(arguments).__name__}. Yield each case as "
            "a tuple of arguments; one argument is written `(x,)`."
        )
    arguments = plain(arguments, _function_argument)
    function = declared.via or question.reference
    given = (question.reference, *arguments) if declared.via else arguments
    signature = inspect.signature(function)
    try:
        signature.bind(*given, **dict.fromkeys(declared.answers_needed))
    except TypeError as error:
        raise UserError(
            f"a case of '{declared.name}' does not fit ({', '.join(signature.parameters)}): "
            f"{error}. Yield those arguments, in that order."
            + " To use an object of a class, give `via=`."
            * inspect.isclass(function)
        ) from None
    names = argument_names(function, len(given))[bool(declared.via) :]
    if declared.via and names[:1] == ["argument 2"]:
        names = argument_names(question.reference, len(arguments))  # It only hands them on.
    named = dict(zip(names, arguments, strict=True))
    case = Case(named, None, declared.tolerance, declared.extreme, declared.via)
    what, began = f"the reference, on a case of '{declared.name}',", time.process_time()
    call = reference_on(question, case)
    before = copied(call.args)
    result = question.run_set_up(what, call)
    expected = detached(plain(result, _unusable_result))
    seconds = time.process_time() - began
    if expected is None:
        _unusable_result(None)
    try:
        conform(expected, expected)
    except Mismatch:
        raise UserError(
            f"the reference gives NaN on a case of '{declared.name}'. Mend one or the other."
        ) from None
    case.expected = expected
    case.may_change = not case.via and has_changed(copied(call.args), before)
    _check_ordered(case.tolerance, expected)
    if any(map(is_float32, walk(arguments))):  # A result of `.item()` does not show its precision.
        case = replace(case, tolerance=case.tolerance.for_float32())
    question.reference_seconds[case] = seconds
    return case


def reference_on(question: "CodeQuestion", case: Case) -> partial[Any]:
    """One call of the reference, on its own copy of a case."""
    arguments = fresh(tuple(case.arguments.values()))
    if case.via is None:
        return partial(question.reference, *arguments)
    others = {name: question.other_answer(name) for name in answers_needed(case.via)}
    return partial(case.via, question.reference, *arguments, **others)


def _check_ordered(tolerance: Tolerance, expected: Any) -> None:
    if not isinstance(ordered := tolerance.ordered, bool):
        tables = [part for part in walk(expected) if is_table(part)]
        known = {
            name for t in tables for name in (t.columns if t.ndim == 2 else ["values", t.name])
        }
        if not isinstance(ordered, str | list) or not known >= (
            {ordered} if isinstance(ordered, str) else set(ordered)
        ):
            raise UserError(
                f"`ordered` is {ordered!r}. Give True, a column of the result or a list of them, "
                "or 'values' for a Series."
            )


def _check_up_to(cases: list[Case]) -> None:
    """A setting that frees nothing would leave right answers failing, unseen."""
    if not (up_to := cases[0].tolerance.up_to):
        return
    try:
        parts = [part for case in cases for part in free_parts(case.expected, case.tolerance)]
    except BadUpTo as error:
        raise UserError(str(error)) from None
    if not any(part.is_free for part in parts):
        raise UserError(
            f"`up_to` is {up_to!r}, which frees nothing in this result. 'sign' is for real "
            "numbers, 'order' for a list or an array, and 'relabelling' for a list, an array or "
            "a Series of whole numbers or strings."
        )


def _function_argument(value: Any) -> Any:
    if not (callable(value) or is_lent(value)):
        raise UserError(
            f"a {type(value).__name__} cannot be passed to a student's code. Pass numbers, "
            "strings, arrays, tables, tensors, lists, tuples, sets, dicts, functions, or objects "
            "of your own classes. A library's object, such as an estimator, can be made in a "
            "`via=` function."
        )
    return value


def _unusable_result(value: Any) -> Any:
    raise UserError(
        f"the result is a {type(value).__name__}, which cannot be compared. Return numbers, "
        "arrays or tables; for an object, give the check a `via=` function that does."
    )


Criterion = Callable[[Case, Any], float]
"""Returns the error as a multiple of the tolerance, or raises a Mismatch."""

_NOT_THE_GRADIENT = Finding("not_the_gradient", "It is not the gradient of the loss.")
_NOT_THE_MINIMUM = Finding("not_the_minimum", "It does not reach the minimum.")


class GradientOf:
    """The criterion of `is_gradient_of`. For a backward pass, a case starts with the upstream."""

    def __init__(self, loss: Callable[..., Any], wrt: Wrt | None, is_backward: bool) -> None:
        self.loss, self._wrt, self.is_backward = loss, wrt, is_backward
        self.slopes = cache(self._slopes)

    def __call__(self, case: Case, value: Any) -> float:
        result = self.slopes(case).check(value, case.tolerance)
        if result.verdict == "inconclusive":
            return within_tolerance(case, value)
        if result.verdict == "fail":
            wrong = Mismatch(_NOT_THE_GRADIENT, result.message, result._excess)
            raise wrong.at("parameter", result._parameters)
        return result._excess

    def _slopes(self, case: Case) -> Slopes:
        arguments = list(case.arguments.values())
        upstream = arguments.pop(0) if self.is_backward else None
        default = leading_arguments(case.expected) if self.is_backward else 0
        return Slopes(self.loss, arguments, default if self._wrt is None else self._wrt, upstream)


def with_upstream(cases: Any, forward: Callable[..., Any]) -> Callable[[Any], Iterator[Any]]:
    """The cases of a forward pass, each with a random gradient of its output put first."""

    def backward_cases(rng: np.random.Generator) -> Iterator[Any]:
        for case in cases(rng) if callable(cases) else cases:
            if isinstance(case, tuple):
                output = copied(output_in(forward(*fresh(case))))
                upstream = rng.uniform(0.5, 2, np.shape(output)) * rng.choice(
                    [-1, 1], np.shape(output)
                )
                case = (conform(upstream.round(1), output), *case)
            yield case

    return backward_cases


def minimum_of(objective: Callable[..., Any], rtol: float) -> Criterion:
    def objective_at(case: Case, value: Any) -> float:
        with np.errstate(all="ignore"):
            return float(objective(*fresh((value, *case.arguments.values()))))

    def criterion(case: Case, value: Any) -> float:
        lowest = objective_at(case, case.expected)
        excess = (objective_at(case, value) - lowest) / (rtol * abs(lowest) + 1e-12)
        if not excess <= 1:
            raise Mismatch(_NOT_THE_MINIMUM, excess=np.nan_to_num(excess, nan=np.inf))
        return max(excess, 0.0)

    return criterion


@dataclass(frozen=True)
class PropertyOf:
    """The criterion of `satisfies`."""

    function: Callable[..., Any]

    def __call__(self, case: Case, value: Any) -> float:
        arguments = fresh((value, *case.arguments.values()))
        require_pass(outcome_of_use(lambda: self.function(*arguments)))
        return 0.0
