"""Carries PyTorch's backward pass across a call whose tensors were copied.

The side that ran the call keeps its graph. The caller's copies of the results lead back to it.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from ..values import is_tensor, mapped

Graph = tuple[list[bool], Callable[..., Any]]
"""Which of a result's tracked tensors were computed, and the backward pass from those."""


def backward_of(arguments: Any, result: Any) -> Graph | None:
    tracked = _tracked(result)
    if not (outputs := [tensor for tensor in tracked if not tensor.is_leaf]):
        return None
    inputs = _tracked(arguments)

    def backward(*upstream: Any) -> list[Any]:
        for tensor in inputs:
            tensor.grad = None
        sys.modules["torch"].autograd.backward(outputs, upstream, retain_graph=True)
        return [tensor.grad for tensor in inputs]

    return [not tensor.is_leaf for tensor in tracked], backward


def attached(arguments: Any, result: Any, graph: Graph) -> Any:
    """The result, with tensors whose `backward` reaches the other side, and then the arguments."""
    are_computed, backward = graph
    outputs = [
        t for t, is_computed in zip(_tracked(result), are_computed, strict=False) if is_computed
    ]
    if not outputs:
        return result
    # The function must have an input that is tracked, even where no argument is.
    anchor = sys.modules["torch"].zeros((), requires_grad=True)
    made = _bridge().apply(backward, outputs, anchor, *_tracked(arguments))
    replacements = dict(zip(map(id, outputs), made, strict=True))
    return mapped(result, lambda part: replacements.get(id(part), part))


def detached(value: Any) -> Any:
    if not _tracked(value):
        return value
    return mapped(value, lambda part: part.detach() if _is_tracked(part) else part)


def _is_tracked(value: Any) -> bool:
    return is_tensor(value) and value.requires_grad


def _tracked(value: Any) -> list[Any]:
    if "torch" not in sys.modules:
        return []
    if isinstance(value, tuple | list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return [tensor for part in parts for tensor in _tracked(part)]
    return [value] if _is_tracked(value) else []


@cache
def _bridge() -> Any:
    class Bridge(sys.modules["torch"].autograd.Function):  # type: ignore[misc, name-defined]
        @staticmethod
        def forward(context: Any, backward: Any, outputs: list[Any], *_: Any) -> Any:
            context.pass_back = backward
            return tuple(tensor.detach().clone() for tensor in outputs)

        @staticmethod
        def backward(context: Any, *upstream: Any) -> Any:
            return None, None, None, *context.pass_back(*upstream)

    return Bridge
