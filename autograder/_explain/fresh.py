"""Cases that no check has. A repair must pass them too, or it may fit only by luck."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from .._authoring.building import draw_cases, make_case
from .._authoring.model import CodeQuestion
from .._authoring.runner import run_limited, variant_seconds
from .._authoring.slips.slip import is_small
from .._checks.checks import Case, CaseCheck, Check
from .._checks.values import is_table, is_tensor, numbers_in, walk

_MOST_OF_A_CHECK, _MOST_RESIZED = 6, 2


def fresh_trials(question: CodeQuestion) -> Iterator[Check]:
    """Extra checks for a repair: each generator's cases from another seed, and at another size."""
    for index, (check, declared) in enumerate(zip(question.checks, question.declared, strict=True)):
        if not isinstance(check, CaseCheck) or declared.extreme or question.is_variable:
            continue
        slowest = max(question.reference_seconds.get(case, 0) for case in check.cases)
        seconds = variant_seconds(slowest, question.settings.limits)
        drawn = draw_cases(question, index, " again") if callable(declared.cases) else []
        for arguments in [*drawn[:_MOST_OF_A_CHECK], *islice(_resized(check.cases), _MOST_RESIZED)]:
            # Such a case is only a further test, so one that the course cannot run is left out.
            with contextlib.suppress(Exception):
                case = run_limited(partial(make_case, question, declared, arguments), seconds)
                trial = CaseCheck(check.name, 0, False, [case], check.criterion)
                if np.isfinite(numbers_in(case.expected)).all() and _suits(question, trial):
                    yield trial


def _suits(question: CodeQuestion, trial: CaseCheck) -> bool:
    """Whether all of the course's right answers pass it."""
    for answer in [question.reference, *question.right_answers]:
        run = partial(trial.run, question.as_answer(answer))
        if run_limited(run, question.settings.limits.call_seconds).failure:
            return False
    return True


def _shapes(case: Case) -> list[tuple[int, ...]]:
    return [tuple(value.shape) if _has_axes(value) else () for value in case.arguments.values()]


def _has_axes(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_tensor(value) or is_table(value)


def _resized(cases: Sequence[Case]) -> Iterator[tuple[Any, ...]]:
    """Cases whose first array has two rows fewer, as has every axis that always matches its rows.

    Two keep an odd length odd. Other lengths may depend on one another, so they are left alone.
    """
    shapes = list(map(_shapes, cases))
    if not any(shapes[0]) or len({tuple(map(len, each)) for each in shapes}) > 1:
        return
    rows = [next(filter(None, each))[0] for each in shapes]
    tied = [
        [[each[at][axis] for each in shapes] == rows for axis in range(len(shape))]
        for at, shape in enumerate(shapes[0])
    ]
    for case, count in zip(cases, rows, strict=True):
        is_stated = any(type(part) is int and part == count for part in walk(case.arguments))
        if count > 4 and is_small(case) and not is_stated:
            yield tuple(map(_cut, case.arguments.values(), tied))


def _cut(value: Any, axes: list[bool]) -> Any:
    if not any(axes):
        return value
    return (
        value.iloc[:-2]
        if is_table(value)
        else value[tuple(slice(-2 if it else None) for it in axes)]
    )
