"""The one runner of course code: with a time limit, no output, and faults that name their line.

References, case generators, mistakes, mutants and altered arguments all go through it, and so do
the judge's functions when a student calls them. It works in a process's main thread only.
"""

import contextlib
import faulthandler
import inspect
import math
import os
import resource
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, TypeVar

import numpy as np
import psutil

from .._errors import UserError
from .._settings import MEGABYTE, Limits
from .folders import COURSE_FOLDERS

_Value = TypeVar("_Value")

_TICK = 0.02
_SLEEP_SECONDS = 15
"""A limit is on processor time, so that a busy machine trips none. The clock gets this on top."""
_LEAST_SET_UP_SECONDS = 30
# It stays open, since a logging handler that a course sets up keeps the stream that it found.
_NOWHERE = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="replace", closefd=False)
_STDERR = os.dup(2)
"""Where a last resort's report goes, while course code is silenced."""


class TooLong(Exception):
    """The code was stopped at its limit. The traceback of its `__cause__` shows where it was."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"did not finish in {seconds:g} s")


class _Interrupt(BaseException):
    """Stops code at its limit. It is no Exception, so that the code does not swallow it."""


class _Limit:
    def __init__(self, seconds: float, by_clock: bool) -> None:
        self.seconds, self._began = seconds, time.process_time()
        self._waited, self._checked = 0.0, time.monotonic()
        self._sleep, self._overtime = _SLEEP_SECONDS if by_clock else math.inf, 0.0

    def excuse(self, seconds: float) -> None:
        self._began += seconds

    def check(self) -> None:
        now = time.monotonic()
        # A long gap between checks counts as one second, since the run may have been suspended.
        self._waited, self._checked = self._waited + min(now - self._checked, 1.0), now
        worked = time.process_time() - self._began
        if (spent := max(worked, self._waited - self._sleep)) > self.seconds + self._overtime:
            # It gets a moment to tidy up, and is interrupted again if a bare `except` goes on.
            self._overtime = spent - self.seconds + 0.5
            raise _Interrupt(self)


_limits: list[_Limit] = []


def run_limited(
    function: Callable[[], _Value], seconds: float, megabytes: float = 0, *, by_clock: bool = True
) -> _Value:
    """Call a function in silence. Raises `TooLong` after `seconds`. Calls may nest."""
    limit = _Limit(seconds, by_clock)
    if _limits and not megabytes:  # A student's loop may call a stand-in thousands of times.
        return _run(function, limit)
    silence = contextlib.nullcontext() if _limits else _silenced()
    with silence, _ticking(), _memory_ceiling(megabytes):
        return _run(function, limit)


def _run(function: Callable[[], _Value], limit: _Limit) -> _Value:
    depth = len(_limits)
    try:
        try:
            _limits.append(limit)
            return function()
        finally:
            del _limits[depth:]
    except _Interrupt as interrupt:
        del _limits[depth:]  # It may have come just before the line above.
        if interrupt.args[0] is not limit:
            raise
        raise TooLong(limit.seconds) from interrupt


def run_uncharged(function: Callable[[], _Value], megabytes: float) -> _Value:
    """Call a function whose time counts towards no limit around it.

    It is for work that a whole batch shares, which must not be charged to the first submission.
    """
    outer, began = _limits[:], time.process_time()
    _limits.clear()
    try:
        return run_limited(function, math.inf, megabytes)
    finally:
        for limit in outer:
            limit.excuse(time.process_time() - began)
        _limits[:] = outer


def run_set_up(function: Callable[[], _Value], limits: Limits) -> _Value:
    """Run what a command needs before it grades: loading, a generator, the reference on a case."""
    if _limits:
        return run_limited(function, _set_up_seconds(limits))
    _end_process_after(_set_up_seconds(limits))
    try:
        return run_limited(function, _set_up_seconds(limits))
    finally:
        faulthandler.cancel_dump_traceback_later()


def _end_process_after(seconds: float) -> None:
    """The last resort, for a loop in C or under a bare `except`: show where it is, and exit."""
    faulthandler.dump_traceback_later(seconds + _SLEEP_SECONDS + 10, exit=True, file=_STDERR)


def _set_up_seconds(limits: Limits) -> float:
    return max(_LEAST_SET_UP_SECONDS, limits.call_seconds)


def extend_set_up(limits: Limits) -> None:
    """Apply a course's limits to its own loading, since they are known only once that has begun."""
    if _limits and _set_up_seconds(limits) > _limits[-1].seconds:
        _limits[-1].seconds = _set_up_seconds(limits)
        _end_process_after(_set_up_seconds(limits))


def count_lines(first: Callable[[], Any], again: Callable[[], Any]) -> int:
    """How many lines of Python a call runs. Unlike its time, that is the same on every machine.

    The `first` call may import a module, so it is the same call `again` that is counted.
    """
    lines, tracer = 0, sys.gettrace()

    def count(frame: FrameType, *_: Any) -> Any:
        nonlocal lines
        if frame.f_code.co_filename == __file__:  # The timer's handler comes by the clock.
            return None
        lines += 1
        return count

    first()
    sys.settrace(count)
    try:
        again()
    finally:
        sys.settrace(tracer)
    return lines


def variant_seconds(reference_seconds: float, limits: Limits) -> float:
    """The time for a mutant or an altered argument. Many never end, so the wait is kept short."""
    return min(max(0.2, 100 * reference_seconds), limits.call_seconds)


def _check_limits(*_: object) -> None:
    for limit in _limits:
        limit.check()


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """The descriptors too, since compiled libraries and older logging handlers write to those."""
    streams = sys.stdout, sys.stderr
    for stream in streams:
        stream.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        for descriptor in saved:
            os.dup2(_NOWHERE.fileno(), descriptor)
        sys.stdout = sys.stderr = _NOWHERE
        yield
    finally:
        sys.stdout, sys.stderr = streams
        for stream in streams:
            stream.flush()
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
            os.close(copy)


@contextlib.contextmanager
def _ticking() -> Iterator[None]:
    handler = signal.signal(signal.SIGALRM, _check_limits)
    timer = signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@contextlib.contextmanager
def _memory_ceiling(megabytes: float) -> Iterator[None]:
    before = resource.getrlimit(resource.RLIMIT_AS)
    if megabytes:
        with contextlib.suppress(ValueError, OSError):
            ceiling = psutil.Process().memory_info().vms + int(megabytes * MEGABYTE)
            resource.setrlimit(resource.RLIMIT_AS, (ceiling, before[1]))
    try:
        yield
    finally:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, before)


class CourseError(UserError):
    """A fault in a course, whose message already names the file."""


def is_course_module(name: object) -> bool:
    return str(name).partition(".")[0] in COURSE_FOLDERS


def _last_course_line(frames: list[tuple[FrameType, int]]) -> str:
    """The innermost line that an instructor wrote. `frames` runs from the outermost."""
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in frames
        if is_course_module(frame.f_globals.get("__name__"))
    ]
    return places[-1] if places else ""


def calling_line() -> str:
    return _last_course_line(list(traceback.walk_stack(inspect.currentframe()))[::-1])


def name_of(function: object) -> str:
    return f"`{getattr(function, '__name__', type(function).__name__)}`"


@contextmanager
def must_end(what: str) -> Iterator[None]:
    """Say what did not end, and at which of the course's lines it was stopped."""
    try:
        yield
    except TooLong as error:
        frames = list(traceback.walk_tb(getattr(error.__cause__, "__traceback__", None)))
        inside = [f for f, _ in frames if is_course_module(f.f_globals.get("__name__"))]
        functions = dict.fromkeys(f"`{frame.f_code.co_name}`" for frame in inside)
        path = ", then ".join(name for name in functions if name != "`<module>`")
        place = _last_course_line(frames) + (f", inside {path}" if path else "")
        stopped = f" It was stopped at {place}." if inside else ""
        raise UserError(
            f"{what} {error}.{stopped} Look for a loop that never ends. If the code is only slow, "
            "give it more time with `Assignment(..., limits=Limits(call_seconds=...))`, and put "
            "that line above any slow import."
        ) from None


@contextmanager
def course_errors(origin: str, question: str = "") -> Iterator[None]:
    """Turn any exception into a `CourseError`, placed at `origin` if it is at no course line."""
    try:
        yield
    except CourseError:
        raise
    except (Exception, SystemExit) as error:
        place = _last_course_line(list(traceback.walk_tb(error.__traceback__))) or origin
        cause = f"{type(error).__name__}: {str(error).rstrip('.')}. Mend that line."
        if isinstance(error, SyntaxError):
            place, cause = f"{error.filename}, line {error.lineno}", f"SyntaxError: {error.msg}."
        if isinstance(error, UserError):
            cause = str(error)
        raise CourseError(": ".join(filter(None, [place, question, cause]))) from None
