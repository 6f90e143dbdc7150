"""The ways of judging a result other than comparing it with the reference's."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from .._checks.checks import Case, within_tolerance
from .._checks.compare import Mismatch
from .._checks.gradients.harness import Terrain
from .._checks.outcomes import asserted, outcome_of_use
from .._checks.values import copied

Judge = Callable[[Case, Any], float]
"""Returns the error as a multiple of the tolerance, or raises a Mismatch."""


def terrain(loss: Callable[..., Any], case: Case) -> Terrain:
    at, *rest = case.arguments.values()
    return Terrain(loss, np.array(at, dtype=float), tuple(rest))


def gradient_of(loss: Callable[..., Any]) -> Judge:
    measured = cache(terrain)

    def judge(case: Case, value: Any) -> float:
        result = measured(loss, case).check(value, case.tolerance)
        if result.verdict == "inconclusive":
            return within_tolerance(case, value)
        if result.verdict == "fail":
            raise Mismatch("It is not the gradient of the loss.", result.message, result._excess)
        return result._excess

    return judge


def minimum_of(objective: Callable[..., Any], rtol: float) -> Judge:
    def height(case: Case, value: Any) -> float:
        with np.errstate(all="ignore"):
            return float(objective(*copied((value, *case.arguments.values()))))

    def judge(case: Case, value: Any) -> float:
        lowest = height(case, case.expected)
        excess = (height(case, value) - lowest) / (rtol * abs(lowest) + 1e-12)
        if not excess <= 1:
            raise Mismatch(
                "It does not reach the minimum.", excess=np.nan_to_num(excess, nan=np.inf)
            )
        return max(excess, 0.0)

    return judge


def property_of(function: Callable[..., Any]) -> Judge:
    def judge(case: Case, value: Any) -> float:
        arguments = copied((value, *case.arguments.values()))
        outcome = asserted(outcome_of_use(lambda: function(*arguments)))
        if outcome.stopped:
            raise outcome.stopped
        return 0.0

    return judge
