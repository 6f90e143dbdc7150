"""Lets a second core do a calculation while the main process goes on."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

_Value = TypeVar("_Value")


@contextmanager
def calculated_aside(calculate: Callable[[], _Value]) -> Iterator[Callable[[], _Value]]:
    """Start `calculate` in a fork of this process, and yield a function that waits for its value.

    It must write nothing. If the fork fails, it runs again here, where its error can be shown.
    """
    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)

    def in_the_fork() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        receiver.close()
        with suppress(Exception):
            sender.send(calculate())

    def value() -> _Value:
        try:
            return receiver.recv()
        except (EOFError, OSError):
            return calculate()

    process = forking.Process(target=in_the_fork)
    with receiver:
        with sender, suppress(OSError):
            process.start()
        try:
            yield value
        finally:
            if process.pid:
                process.kill()
                process.join()
