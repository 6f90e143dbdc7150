"""Finds out whether a failed backward pass is the gradient of the student's own forward pass.

That one may have a slip, or draw its random numbers in another way than the reference does.
"""

from functools import partial
from typing import Any

import numpy as np

from .._checks.checks import Case
from .._checks.gradients import Parameters, run_backward, weighed
from .._checks.objects import other_answer
from .explanation import ExplainedAnswer
from .remote import RemoteAnswer

_STEP, _RTOL = 1e-6, 1e-5


def fits_own_forward(run: ExplainedAnswer) -> bool:
    """One random direction on each case is enough, since a person decides."""
    answer = RemoteAnswer(run.session, run.question, {})
    tries = [
        partial(_fits, case, criterion.slopes(case).parameters)
        for check, criterion in run.question.gradient_checks
        for case in check.cases
        if criterion.is_backward
    ]
    has_only_those = all(
        each.passed or hasattr(each.case.via, "forward") for each in run.observations
    )
    return bool(tries) and has_only_those and all(answer.through(it).value is True for it in tries)


def _fits(case: Case, parameters: Parameters, backward: Any) -> bool:
    forward = other_answer(backward, case.via.forward)  # type: ignore[union-attr]
    upstream, *arguments = case.arguments.values()
    gradients = parameters.gradients_in(run_backward(forward, backward, upstream, *arguments))
    rng, loss = np.random.default_rng(0), weighed(forward, upstream)
    steps = {name: _STEP * rng.normal(size=at.shape) for name, at in parameters.arrays.items()}
    ahead, behind = (
        loss(*parameters.arguments_at({k: parameters.arrays[k] + sign * steps[k] for k in steps}))
        for sign in (1, -1)
    )
    claimed = 2 * sum(np.vdot(gradients[name], step) for name, step in steps.items())
    return bool(ahead != behind and abs(ahead - behind - claimed) <= _RTOL * abs(claimed))
