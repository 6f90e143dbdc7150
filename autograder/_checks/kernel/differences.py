"""Watches a gradient for finite differences, whatever function it takes them of.

Whenever it calls a function at a point one small step along an axis, that step is doubled. This
changes the result of an answer that is made of differences, and not of one that checks itself.
"""

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from types import FrameType
from typing import Any

import numpy as np

from ..findings import Finding
from ..values import Array, copied, numbers_in

_LONGEST_STEP = 0.02
# Watching is slow, and must not make a right answer miss its time limit.
_MOST_CALLS_WATCHED, _MOST_PARAMETERS = 2000, 20


DIFFERENCES = Finding(
    "finite_differences",
    "It takes finite differences of the loss. The question asks for the derived formula.",
)


def takes_differences(
    call: Callable[[Any], Any], arguments: tuple[Any, ...], parameters: list[Array]
) -> bool:
    """Whether its result changes when the small steps that it takes in `parameters` are doubled."""
    doubler, tracer = _StepDoubler(parameters), sys.gettrace()
    given = copied(arguments)
    sys.settrace(doubler)
    try:
        disturbed = call(given)
    finally:
        sys.settrace(tracer)
    if len(doubler.coordinates) < 2:
        return False
    one, two = numbers_in(copied(disturbed)), numbers_in(copied(call(copied(arguments))))
    return one.shape == two.shape and not np.allclose(one, two)


class _StepDoubler:
    """A trace function. For any call on a point one step along an axis, it doubles the step."""

    def __init__(self, parameters: list[Array]) -> None:
        self.coordinates: set[tuple[int, int]] = set()
        """Those along which a call gave a single number, as a loss does."""
        self._points = [parameter.ravel() for parameter in parameters]
        self._watched, self._is_doubling = 0, False

    def __call__(self, frame: FrameType, *_: Any) -> Any:
        if self._is_doubling:
            return None
        self._watched += 1
        if self._watched > _MOST_CALLS_WATCHED:
            sys.settrace(None)
            return None
        for argument in _arguments(frame):
            for index, point in enumerate(self._points):
                if (axis := _axis_of(argument, point)) is not None:
                    frame.f_trace_lines = False
                    return self._double(argument, point, (index, axis))
        return None

    def _double(self, argument: Any, point: Array, coordinate: tuple[int, int]) -> Any:
        before, self._is_doubling = argument.copy(), True
        argument[:] = 2 * np.array(before) - point.reshape(np.shape(before))

        def undo(_: FrameType, event: str, value: Any) -> Any:
            if event == "return":
                argument[:], self._is_doubling = before, False
                if value is not None and np.size(value) == 1:
                    self.coordinates.add(coordinate)
            return undo

        return undo


def _axis_of(argument: Any, point: Array) -> int | None:
    if not isinstance(argument, np.ndarray) and not (
        isinstance(argument, list) and len(argument) <= point.size
    ):
        return None
    with contextlib.suppress(TypeError, ValueError):
        if np.size(argument) == point.size:
            shift = np.ravel(argument) - point
            # Steps that were made and undone in place leave rounding errors behind.
            (moved,) = np.nonzero((abs(shift) > 1e-13 * abs(point)) | (shift.imag != 0))
            if len(moved) == 1 and abs(shift).max() < _LONGEST_STEP:
                return int(moved[0])
    return None


def _arguments(frame: FrameType) -> Iterator[Any]:
    names, rest, _, values = inspect.getargvalues(frame)
    more = values.get(rest or "")
    for value in [*map(values.get, names), *(more if isinstance(more, tuple) else ())]:
        yield value
        if isinstance(value, dict | list | tuple):  # It may hold a network's parameters.
            parts = islice(value.values() if isinstance(value, dict) else value, _MOST_PARAMETERS)
            yield from (part for part in parts if isinstance(part, np.ndarray))
