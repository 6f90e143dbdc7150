"""Checks a gradient against its loss, and says so when finite differences cannot tell.

The gradient may be taken in one array, a dict or a list of them, or several arguments. A layer's
backward pass is checked as the gradient of its output, weighed by the upstream gradient.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .findings import Finding, Mismatch
from .finite_differences import GradientCheck, MeasuredLoss
from .lending import fresh
from .local import unseen_warnings
from .values import Array, Tolerance, as_numbers, conform, copied, is_tensor

__all__ = ["GradientCheck", "assert_gradient", "check_gradient"]

Wrt = int | str | Sequence[int | str]
"""Arguments, each by its position or its name."""
_Path = tuple[Any, ...]

_NO_GRADIENT = Finding("no_gradient", "It gives no gradient for a parameter.")


class Parameters:
    """The arrays among a call's arguments in which a gradient is taken, each with a label."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any], wrt: Wrt) -> None:
        self._arguments = list(copied(tuple(arguments)))
        self._names = argument_names(function, len(arguments))
        self._takes_several = not isinstance(wrt, int | str)
        self._positions = [
            self._position(each) for each in ([wrt] if isinstance(wrt, int | str) else wrt)
        ]
        self._paths: dict[str, _Path] = {}
        self.arrays: dict[str, Array] = {}
        for position in self._positions:
            for path, array in _arrays(self._arguments[position], (position,)):
                self._paths[self._label(path)], self.arrays[self._label(path)] = path, array
        if not self.arrays:
            raise ValueError("the gradient is to be taken in an argument that holds no numbers")
        self.is_one_array = list(self._paths.values()) == [(wrt,)] and wrt == 0

    def arguments_at(self, arrays: dict[str, Array]) -> list[Any]:
        """A copy of the arguments, with these parameters changed."""
        arguments = fresh(self._arguments)
        for label, array in (self.arrays | arrays).items():
            arguments = _replaced(arguments, self._paths[label], array.copy())
        for position in self._positions:
            # A list of arrays of one shape is a matrix too, and a loss may take it as one.
            if isinstance(value := arguments[position], list | tuple) and _is_matrix(value):
                arguments[position] = np.array(value)
        return arguments

    def gradients_in(self, result: Any) -> dict[str, Array]:
        """Each parameter's part of a result. Raises a Mismatch that names one with none."""
        found = {}
        for label, (position, *keys) in self._paths.items():
            if self._takes_several:
                is_named = isinstance(result, dict)
                keys.insert(
                    0, self._names[position] if is_named else self._positions.index(position)
                )
            try:
                found[label] = np.asarray(conform(_part(result, keys), self.arrays[label]))
            except Mismatch as wrong:
                raise wrong.at("parameter", [] if self.is_one_array else [label]) from None
        return found

    def picked_from(self, gradients: Any) -> Any:
        """The gradients that are asked for, where a backward pass gives one for each argument."""
        if not isinstance(gradients, tuple) or len(gradients) == len(self._positions):
            return gradients
        picked = tuple(gradients[at] for at in self._positions if at < len(gradients))
        return picked[0] if picked and not self._takes_several else picked

    def _position(self, argument: int | str) -> int:
        if argument not in [*self._names, *range(len(self._names))]:
            raise ValueError(f"`wrt` holds {argument!r}, but the arguments are {self._names}")
        return argument if isinstance(argument, int) else self._names.index(argument)

    def _label(self, path: _Path) -> str:
        position, *keys = path
        is_named = keys and isinstance(keys[0], str) and not self._takes_several
        name = keys.pop(0) if is_named else self._names[position]
        return name + "".join(f"[{key!r}]" for key in keys)


def argument_names(function: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # Some of NumPy's functions have no signature.
        parameters = {}.values()  # type: ignore[assignment]
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return [names[at] if at < len(names) else f"argument {at + 1}" for at in range(count)]


def _arrays(value: Any, path: _Path) -> Iterator[tuple[_Path, Array]]:
    """Each parameter in a value, with its path.

    Inside a dict or a list, a count or a word is a setting, and no parameter.
    """
    is_list = isinstance(value, list | tuple)
    has_arrays = is_list and any(np.ndim(p) for p in value if not isinstance(p, list | tuple))
    if isinstance(value, dict) or has_arrays or (is_list and as_numbers(value) is None):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _arrays(item, (*path, key))
    elif (numbers := as_numbers(value)) is not None:
        if len(path) == 1 or not isinstance(value, int):
            yield path, numbers.copy()


def _is_matrix(items: Any) -> bool:
    are_arrays = all(isinstance(item, np.ndarray) for item in items)
    return are_arrays and len({item.shape for item in items}) == 1


def _replaced(value: Any, path: _Path, array: Array) -> Any:
    if not path:
        return conform(array, value) if is_tensor(value) else array
    parts = value if isinstance(value, dict) else list(value)
    parts[path[0]] = _replaced(parts[path[0]], path[1:], array)
    return tuple(parts) if isinstance(value, tuple) else parts


def _part(result: Any, keys: Sequence[Any]) -> Any:
    for key in keys:
        if isinstance(result, dict) and key not in result:
            key = f"d{key}"  # The gradient of W1 is often called dW1.
        try:
            result = result[key]
        except (LookupError, TypeError):
            raise Mismatch(_NO_GRADIENT) from None
    return result


def output_in(result: Any) -> Any:
    """The output of a forward pass, which may return it alone or with a cache."""
    return result[0] if isinstance(result, tuple) else result


def run_backward(
    forward: Callable[..., Any], backward: Callable[..., Any], upstream: Any, *arguments: Any
) -> Any:
    """Run a forward pass, and then the backward pass on its cache, or else on its arguments."""
    result = forward(*fresh(arguments))
    return backward(
        copied(upstream), *(result[1:] if isinstance(result, tuple) else copied(arguments))
    )


def weighed(forward: Callable[..., Any], upstream: Any) -> Callable[..., Any]:
    """A scalar loss whose gradient is the backward pass: the output, dotted with `upstream`."""
    weights = as_numbers(copied(upstream))

    def loss(*arguments: Any) -> Any:
        output = conform(copied(output_in(forward(*arguments))), weights)
        return np.vdot(output, weights)  # type: ignore[arg-type]

    return loss


def leading_arguments(gradients: Any) -> Wrt:
    """The default `wrt`: as many of the first arguments as there are gradients."""
    return range(len(gradients)) if isinstance(gradients, tuple) else 0


@dataclass(frozen=True)
class AfterForward:
    """A `via` function that runs an answer to one question, then the backward pass in another."""

    forward: str
    parameters: tuple[str, ...]
    """The names of the forward pass's parameters."""

    def __call__(self, backward: Any, upstream: Any, /, *arguments: Any, **answers: Any) -> Any:
        return run_backward(answers[self.forward], backward, upstream, *arguments)

    @property
    def __signature__(self) -> inspect.Signature:
        made = inspect.Parameter
        names = ("the_answer", "upstream_gradient", *self.parameters)
        given = [made(name, made.POSITIONAL_ONLY, default=None) for name in names]
        return inspect.Signature([*given, made(self.forward, made.KEYWORD_ONLY)])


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
