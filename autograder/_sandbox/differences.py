"""Watches a gradient for finite differences, whatever function it takes them of.

Whenever it calls a function at a point one small step along an axis, that step is doubled. This
changes the result of an answer that is made of differences, and not of one that checks itself.
"""

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

from .._checks.values import Array, copied

_LONGEST_STEP = 0.02
# Watching is slow, and must not make a right answer miss its time limit.
_MOST_CALLS_WATCHED = 2000


def watch_steps(call: Callable[[Any], Any], arguments: tuple[Any, ...]) -> tuple[Any, Any] | None:
    """The result with the steps doubled, and as it is. None if it took no such steps."""
    doubler = _StepDoubler(np.asarray(arguments[0]))
    given = copied(arguments)
    sys.settrace(doubler)
    try:
        disturbed = call(given)
    finally:
        sys.settrace(None)
    return (copied(disturbed), call(arguments)) if len(doubler.coordinates) >= 2 else None


class _StepDoubler:
    """A trace function. For any call on a point one step along an axis, it doubles the step."""

    def __init__(self, point: Array) -> None:
        self.coordinates: set[int] = set()
        """Those along which a call gave a single number, as a loss does."""
        self._point, self._watched, self._is_doubling = point.ravel(), 0, False

    def __call__(self, frame: FrameType, *_: Any) -> Any:
        if self._is_doubling:
            return None
        self._watched += 1
        if self._watched > _MOST_CALLS_WATCHED:
            sys.settrace(None)
            return None
        for argument in _arguments(frame):
            if (coordinate := self._axis_of(argument)) is not None:
                frame.f_trace_lines = False
                return self._double(argument, coordinate)
        return None

    def _double(self, argument: Any, coordinate: int) -> Any:
        before, self._is_doubling = argument.copy(), True
        argument[:] = 2 * np.array(before) - self._point.reshape(np.shape(before))

        def undo(_: FrameType, event: str, value: Any) -> Any:
            if event == "return":
                argument[:], self._is_doubling = before, False
                if value is not None and np.size(value) == 1:
                    self.coordinates.add(coordinate)
            return undo

        return undo

    def _axis_of(self, argument: Any) -> int | None:
        if not isinstance(argument, np.ndarray) and not (
            isinstance(argument, list) and len(argument) <= self._point.size
        ):
            return None
        with contextlib.suppress(TypeError, ValueError):
            if np.size(argument) == self._point.size:
                shift = np.ravel(argument) - self._point
                # Steps that were made and undone in place leave rounding errors behind.
                (moved,) = np.nonzero((abs(shift) > 1e-13 * abs(self._point)) | (shift.imag != 0))
                if len(moved) == 1 and abs(shift).max() < _LONGEST_STEP:
                    return int(moved[0])
        return None


def _arguments(frame: FrameType) -> Iterator[Any]:
    names, rest, _, values = inspect.getargvalues(frame)
    yield from map(values.get, names)
    if isinstance(more := values.get(rest or ""), tuple):
        yield from more
