"""The criteria for a result, other than being near the reference's."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from .._checks.checks import Case, within_tolerance
from .._checks.findings import Finding, Mismatch
from .._checks.gradients.harness import MeasuredLoss
from .._checks.outcomes import asserted, outcome_of_use
from .._checks.values import copied

Criterion = Callable[[Case, Any], float]
"""Returns the error as a multiple of the tolerance, or raises a Mismatch."""

_NOT_THE_GRADIENT = Finding("not_the_gradient", "It is not the gradient of the loss.")
_NOT_THE_MINIMUM = Finding("not_the_minimum", "It does not reach the minimum.")


def measured_loss(loss: Callable[..., Any], case: Case) -> MeasuredLoss:
    at, *rest = case.arguments.values()
    return MeasuredLoss(loss, np.array(at, dtype=float), tuple(rest))


def gradient_of(loss: Callable[..., Any]) -> Criterion:
    measured = cache(measured_loss)

    def criterion(case: Case, value: Any) -> float:
        result = measured(loss, case).check(value, case.tolerance)
        if result.verdict == "inconclusive":
            return within_tolerance(case, value)
        if result.verdict == "fail":
            raise Mismatch(_NOT_THE_GRADIENT, result.message, result._excess)
        return result._excess

    return criterion


def minimum_of(objective: Callable[..., Any], rtol: float) -> Criterion:
    def objective_at(case: Case, value: Any) -> float:
        with np.errstate(all="ignore"):
            return float(objective(*copied((value, *case.arguments.values()))))

    def criterion(case: Case, value: Any) -> float:
        lowest = objective_at(case, case.expected)
        excess = (objective_at(case, value) - lowest) / (rtol * abs(lowest) + 1e-12)
        if not excess <= 1:
            raise Mismatch(_NOT_THE_MINIMUM, excess=np.nan_to_num(excess, nan=np.inf))
        return max(excess, 0.0)

    return criterion


def property_of(function: Callable[..., Any]) -> Criterion:
    def criterion(case: Case, value: Any) -> float:
        arguments = copied((value, *case.arguments.values()))
        outcome = asserted(outcome_of_use(lambda: function(*arguments)))
        if outcome.stopped:
            raise outcome.stopped
        return 0.0

    return criterion
