"""The criteria for a result, other than being near the reference's."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from .._checks.checks import Case, within_tolerance
from .._checks.findings import Finding, Mismatch
from .._checks.gradients import Slopes, Wrt, leading_arguments, output_in
from .._checks.outcomes import asserted, outcome_of_use
from .._checks.values import conform, copied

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
                output = copied(output_in(forward(*copied(case))))
                upstream = rng.uniform(0.5, 2, np.shape(output)) * rng.choice(
                    [-1, 1], np.shape(output)
                )
                case = (conform(upstream.round(1), output), *case)
            yield case

    return backward_cases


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
