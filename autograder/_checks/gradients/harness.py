"""Checks a gradient against its loss, and says so when finite differences cannot tell."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..findings import Mismatch
from ..local import unseen_warnings
from ..values import Array, Tolerance, copied
from .backward import leading_arguments, output_in, run_backward, weighed
from .measure import GradientCheck, MeasuredLoss
from .parameters import Parameters, Wrt


def check_gradient(
    loss: Callable[..., Any],
    gradient: Callable[..., Any],
    at: Any,
    *arguments: Any,
    rtol: float = 1e-7,
    wrt: Wrt | None = None,
    upstream: Any = None,
) -> GradientCheck:
    """Check `gradient(at, *arguments)` against the slopes of `loss(at, *arguments)`.

    `at` is an array of any shape, or a dict or a list of them. `wrt` names another argument to
    take the gradient in, or a list of several. At a kink, any valid subgradient passes.

    With `upstream`, the two functions are a layer's forward and backward pass. If the first
    returns `(output, cache)`, the second is called as `gradient(upstream, cache)`.
    """
    given = Parameters(loss, (at, *arguments), 0 if wrt is None else wrt).arguments_at({})
    with unseen_warnings(np.geterr()):
        if upstream is None:
            claimed = copied(gradient(*given))
        else:
            claimed = copied(run_backward(loss, gradient, upstream, *given))
            if (shape := np.shape(output_in(loss(*copied(given))))) != np.shape(upstream):
                said = f"The output has the shape {shape}, and `upstream` {np.shape(upstream)}."
                return GradientCheck("inconclusive", said)
    if wrt is None:
        wrt = 0 if upstream is None else leading_arguments(claimed)
    slopes = Slopes(loss, (at, *arguments), wrt, upstream)
    if upstream is not None:
        claimed = slopes.parameters.picked_from(claimed)
    return slopes.check(claimed, Tolerance(rtol, 0.0))


def assert_gradient(
    loss: Callable[..., Any],
    gradient: Callable[..., Any],
    at: Any,
    *arguments: Any,
    rtol: float = 1e-7,
    wrt: Wrt | None = None,
    upstream: Any = None,
) -> None:
    """Raise AssertionError unless `check_gradient` passes. Inconclusive is not a pass."""
    __tracebackhide__ = True
    result = check_gradient(loss, gradient, at, *arguments, rtol=rtol, wrt=wrt, upstream=upstream)
    if result.verdict != "pass":
        raise AssertionError(repr(result))


class Slopes:
    """A loss's slopes in all its parameters. They are kept, so a second check is cheap."""

    def __init__(
        self, loss: Callable[..., Any], arguments: Sequence[Any], wrt: Wrt, upstream: Any = None
    ) -> None:
        self.parameters = Parameters(loss, arguments, wrt)
        self._loss = loss if upstream is None else weighed(loss, upstream)
        arrays, is_alone = self.parameters.arrays, self.parameters.is_one_array
        self._each = {
            label: MeasuredLoss(partial(self._in_one, label), at, "" if is_alone else label)
            for label, at in arrays.items()
        }
        self._whole = MeasuredLoss(self._in_all, _joined(arrays))

    def check(self, claimed: Any, tolerance: Tolerance) -> GradientCheck:
        if self.parameters.is_one_array:
            return next(iter(self._each.values())).check(claimed, tolerance)
        try:
            gradients = self.parameters.gradients_in(claimed)
        except Mismatch as wrong:
            said = f"For {wrong.where(bool)}: {' '.join(str(wrong).splitlines())}"
            return GradientCheck("fail", said, _excess=np.inf, _parameters=wrong.places[0][1])
        # Judged together, since a parameter whose gradient is zero has no scale of its own.
        whole = self._whole.check(_joined(gradients), tolerance)
        if whole.verdict != "fail":
            return whole
        results = {label: self._each[label].check(g, tolerance) for label, g in gradients.items()}
        failed = {label: each for label, each in results.items() if each.verdict == "fail"}
        if not failed:
            return whole
        lines = [each.message for each in failed.values()]
        if right := [f"`{label}`" for label, each in results.items() if each.verdict == "pass"]:
            lines.append(f"It is right for {', '.join(right)}.")
        entries = {
            (k, *at): error for k, each in failed.items() for at, error in each.wrong.items()
        }
        return replace(whole, message="\n".join(lines), wrong=entries, _parameters=list(failed))

    def _in_one(self, label: str, point: Array) -> Any:
        return self._loss(*self.parameters.arguments_at({label: point}))

    def _in_all(self, point: Array) -> Any:
        arrays = self.parameters.arrays
        pieces = np.split(point, np.cumsum([each.size for each in arrays.values()])[:-1])
        shaped = (
            piece.reshape(at.shape) for piece, at in zip(pieces, arrays.values(), strict=True)
        )
        return self._loss(*self.parameters.arguments_at(dict(zip(arrays, shaped, strict=True))))


def _joined(arrays: dict[str, Array]) -> Array:
    return np.concatenate([each.ravel() for each in arrays.values()])
