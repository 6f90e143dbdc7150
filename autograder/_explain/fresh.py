"""Cases that no check has, on which a repair must be right too. They refuse one that fits by luck."""

import contextlib
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .._authoring.building import draw_cases, make_case
from .._authoring.model import CodeQuestion
from .._authoring.runner import run_limited, variant_seconds
from .._authoring.slips.slip import is_small
from .._checks.checks import Case, CaseCheck, Check
from .._checks.values import is_table, is_tensor, mapped, numbers_in, walk

_MOST_OF_A_CHECK, _MOST_RESIZED = 6, 2


def fresh_trials(question: CodeQuestion) -> Iterator[Check]:
    """Each generator's cases from another seed, and a few of its cases at another size."""
    for index, (check, declared) in enumerate(zip(question.checks, question.declared, strict=True)):
        if not isinstance(check, CaseCheck) or declared.extreme or question.is_variable:
            continue
        slowest = max(question.reference_seconds.get(case, 0) for case in check.cases)
        seconds = variant_seconds(slowest, question.settings.limits)
        drawn = draw_cases(question, index, " again") if callable(declared.cases) else []
        for arguments in [*drawn[:_MOST_OF_A_CHECK], *_resized(check.cases, question.cases)]:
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
    return [tuple(part.shape) for part in walk(case.arguments) if _has_axes(part)]


def _has_axes(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_tensor(value) or is_table(value)


def _resized(cases: Any, every: list[Case]) -> list[tuple[Any, ...]]:
    """Cases in which each axis of the longest length has lost its last two entries.

    Two keep an odd length odd. A length that all cases share may be one that the task fixes, and
    one that an argument states must go on fitting it, so neither is changed.
    """
    lengths = [{side for shape in _shapes(case) for side in shape} for case in every]
    found = []
    for case in filter(is_small, cases):
        longest = max((side for shape in _shapes(case) for side in shape), default=0)
        is_stated = any(type(part) is int and part == longest for part in walk(case.arguments))
        if longest > 4 and not is_stated and not all(longest in each for each in lengths):
            if all(map(math.prod, _shapes(case))):
                found.append(mapped(tuple(case.arguments.values()), partial(_cut, longest)))
    return found[:_MOST_RESIZED]


def _cut(length: int, value: Any) -> Any:
    if not _has_axes(value):
        return value
    if is_table(value):
        return value.iloc[:-2] if len(value) == length else value
    return value[tuple(slice(-2 if side == length else None) for side in value.shape)]
