"""Tells whether a gradient comes from finite differences, whatever function it takes them of."""

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

from .._checks.values import Array, as_numbers, copied

_LONGEST_STEP = 0.02
# Watching is slow, and must not make a right answer miss its time limit.
_MOST_CALLS_WATCHED = 2000


def takes_differences(call: Callable[[], Any], at: Any) -> bool:
    """One that only compares itself with differences gives the same when they are spoiled."""
    spoiler = _Spoiler(np.asarray(at))
    try:
        sys.settrace(spoiler)
        try:
            spoiled = call()
        finally:
            sys.settrace(None)
        if len(spoiler.coordinates) < 2:
            return False
        first, second = as_numbers(copied(spoiled)), as_numbers(copied(call()))
        return first is not None and second is not None and not np.allclose(first, second)
    except Exception:
        return False


class _Spoiler:
    """A trace function. For any call on a point one step along an axis, it doubles the step."""

    def __init__(self, point: Array) -> None:
        self.coordinates: set[int] = set()
        """Those along which a call gave a single number, as a loss does."""
        self._point, self._watched, self._is_spoiling = point.ravel(), 0, False

    def __call__(self, frame: FrameType, *_: Any) -> Any:
        if self._is_spoiling:
            return None
        self._watched += 1
        if self._watched > _MOST_CALLS_WATCHED:
            sys.settrace(None)
            return None
        for argument in _arguments(frame):
            if (coordinate := self._axis_of(argument)) is not None:
                frame.f_trace_lines = False
                return self._spoil(argument, coordinate)
        return None

    def _spoil(self, argument: Any, coordinate: int) -> Any:
        before, self._is_spoiling = argument.copy(), True
        argument[:] = 2 * np.array(before) - self._point.reshape(np.shape(before))

        def undo(_: FrameType, event: str, value: Any) -> Any:
            if event == "return":
                argument[:], self._is_spoiling = before, False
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
