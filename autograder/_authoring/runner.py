"""Bounds the time and memory of trusted code that runs on arguments it cannot trust."""

import contextlib
import resource
import signal
from collections.abc import Iterator

import psutil

from .._settings import MEGABYTE


class TooLong(BaseException):
    """Not an Exception, so that the code which it interrupts cannot swallow it."""


@contextlib.contextmanager
def guarded(processor_seconds: float, megabytes: float) -> Iterator[None]:
    """Works in a process's main thread only."""

    def interrupt(*_: object) -> None:
        raise TooLong

    before = resource.getrlimit(resource.RLIMIT_AS)
    with contextlib.suppress(ValueError, OSError):
        ceiling = psutil.Process().memory_info().vms + int(megabytes * MEGABYTE)
        resource.setrlimit(resource.RLIMIT_AS, (ceiling, before[1]))
    handler = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, processor_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, before)
