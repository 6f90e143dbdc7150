"""A layer's backward pass is the gradient of its output, weighed by the upstream gradient."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..values import as_numbers, conform, copied
from .parameters import Wrt


def output_in(result: Any) -> Any:
    """A forward pass returns its output, or that and a cache."""
    return result[0] if isinstance(result, tuple) else result


def run_backward(
    forward: Callable[..., Any], backward: Callable[..., Any], upstream: Any, *arguments: Any
) -> Any:
    """It gets the cache, or the forward pass's own arguments where there is none."""
    result = forward(*copied(arguments))
    return backward(
        copied(upstream), *(result[1:] if isinstance(result, tuple) else copied(arguments))
    )


def weighed(forward: Callable[..., Any], upstream: Any) -> Callable[..., Any]:
    weights = as_numbers(copied(upstream))

    def loss(*arguments: Any) -> Any:
        output = conform(copied(output_in(forward(*arguments))), weights)
        return np.vdot(output, weights)  # type: ignore[arg-type]

    return loss


def leading_arguments(gradients: Any) -> Wrt:
    """With no word on it, the gradients are those of the first arguments, in order."""
    return range(len(gradients)) if isinstance(gradients, tuple) else 0


@dataclass(frozen=True)
class AfterForward:
    """A `via` function that runs an answer to one question, then the backward pass in another."""

    forward: str
    parameters: tuple[str, ...]
    """Those of the forward pass."""

    def __call__(self, backward: Any, upstream: Any, /, *arguments: Any, **answers: Any) -> Any:
        return run_backward(answers[self.forward], backward, upstream, *arguments)

    @property
    def __signature__(self) -> inspect.Signature:
        made = inspect.Parameter
        names = ("the_answer", "upstream_gradient", *self.parameters)
        given = [made(name, made.POSITIONAL_ONLY, default=None) for name in names]
        return inspect.Signature([*given, made(self.forward, made.KEYWORD_ONLY)])
