"""Calls that no test makes: those of a test with other arguments, and those that a course adds."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._checks.checks import Case
from ..._checks.values import is_plain, is_table, is_tensor, numbers_in
from ..._explain.search import OutOfWork
from .bench import Bench
from .observations import Compared
from .program import Function, Program
from .scene import make_scene
from .solution import Expected, Solution, Solved, named_arguments

_MOST_VARIED = 4


def new_call(function: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Expected:
    """Make a call that has no expected value yet. `answered_by` gives it one."""
    case = Case(named_arguments(function, arguments, keywords), None)
    return Expected("", function.name, case, function=function, call=(arguments, keywords))


def call_each(
    calls: Sequence[Expected], solved: Solved, program: Program, is_whole: bool
) -> list[Compared]:
    """Make these calls in a fresh process. Returns as many results as it gave."""
    timeline = program.timeline(solved.name)
    scene = make_scene(program, solved, timeline, lambda _: False, is_whole=is_whole)
    results: list[Compared] = []
    bench = Bench(program.session, solved, scene)
    with contextlib.closing(bench), contextlib.suppress(OutOfWork):
        for call in calls:
            results += bench.attempt(call).results
    return results


def answered_by(
    solution: Solution, solved: Solved, calls: Sequence[Expected], is_whole: bool = True
) -> list[Expected]:
    """Give each call the solution's result. Returns those on which it gave a plain value."""
    answered = []
    for each in call_each(calls, solved, solution.program, is_whole):
        if is_plain(value := each.observation.outcome.value):
            answered.append(
                replace(each.expected, case=replace(each.expected.case, expected=value))
            )
    return answered


def varied_calls(
    solution: Solution, solved: Solved, is_whole: bool, function: Function
) -> list[Expected]:
    """The tests' calls of a function with slightly other arguments, answered by the solution."""
    made = [
        it.call for it in solved.expected if it.function is function and it.call and it.is_binding
    ]
    calls = [
        new_call(function, changed, keywords)
        for arguments, keywords in made[:_MOST_VARIED]
        for changed in _variations(arguments)
    ]
    answered = answered_by(solution, solved, calls, is_whole) if calls else []
    return [each for each in answered if np.isfinite(numbers_in(each.case.expected)).all()]


def _variations(arguments: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    if every := tuple(map(_varied, arguments)):
        yield every
        yield every[:1] + arguments[1:] if every[1:] else tuple(map(_varied, every))


def _varied(value: Any) -> Any:
    if isinstance(value, bool) or value is None:
        return value
    if isinstance(value, int | np.integer):
        return value + 1
    if isinstance(value, float):
        return 0.83 * value or 0.17
    if isinstance(value, str):
        return value[1:] + value[:1]
    if isinstance(value, np.ndarray) or is_tensor(value):
        is_fraction = "float" in str(value.dtype)
        return 0.83 * value if is_fraction else np.roll(value, 1) if value.ndim else value
    if is_table(value):
        return value.iloc[1:]
    if type(value) in (list, tuple):
        return type(value)(map(_varied, value))
    return {key: _varied(item) for key, item in value.items()} if type(value) is dict else value
