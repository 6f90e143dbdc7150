"""Runs an audit's independent parts on several cores, in forks that share the loaded course."""

import gc
import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable, Iterator, Mapping
from multiprocessing.connection import Connection
from typing import Any, BinaryIO

from .._checks.local import seed_chance
from .._errors import UserError

_MOST_PROCESSES = 4
"""More gain little, since the slowest question sets the time, and each may fill its memory."""

Tasks = Mapping[str, Callable[[], Any]]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_side_by_side(tasks: Tasks, cores: int) -> dict[str, Any]:
    """Return each task's result, by its name. The results must be picklable.

    This process and its forks each take the next task when they are free, so put slow ones first.
    Once a task has raised an error no further one begins, and that error is raised here.
    """
    forking = multiprocessing.get_context("fork")
    forks = []
    # A collection in a fork would touch, and so copy, every page of the libraries.
    gc.freeze()
    try:
        with _queue_of(len(tasks)) as queue:
            for _ in range(min(cores, len(tasks), _MOST_PROCESSES) - 1):
                ours, theirs = forking.Pipe(duplex=False)
                fork = forking.Process(target=_work, args=(tasks, queue, ours, theirs))
                fork.start()
                theirs.close()
                forks.append((fork, ours))
            results = dict(_results(tasks, queue))
        for _, connection in forks:
            results |= _received(connection)
    finally:
        for fork, connection in forks:
            fork.kill()
            fork.join()
            connection.close()
        gc.unfreeze()
    return results


def _queue_of(count: int) -> BinaryIO:
    """A pipe that holds each task's number in two bytes. Whoever reads a number has that task."""
    reading, writing = os.pipe()
    os.write(writing, b"".join(number.to_bytes(2, "big") for number in range(count)))
    os.close(writing)
    return open(reading, "rb", buffering=0)


def _results(tasks: Tasks, queue: BinaryIO) -> Iterator[tuple[str, Any]]:
    names = list(tasks)
    while number := queue.read(2):
        name = names[int.from_bytes(number, "big")]
        seed_chance(0)  # No result may depend on which tasks this process ran before.
        yield name, tasks[name]()


def _work(tasks: Tasks, queue: BinaryIO, parents_end: Connection, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and ends its forks.
    parents_end.close()
    results, parent = {}, os.getppid()
    try:
        for name, result in _results(tasks, queue):
            if os.getppid() != parent:
                return
            results[name] = result
        connection.send(results)
    except Exception as error:
        queue.read()
        is_users = isinstance(error, UserError | OSError)
        connection.send(error if is_users else RuntimeError(traceback.format_exc()))


def _received(connection: Connection) -> dict[str, Any]:
    try:
        message = connection.recv()
    except EOFError:
        raise UserError(
            "The course's code ended the audit's process. Look for a crash in a compiled library, "
            "a loop that nothing can interrupt, or a want of memory."
        ) from None
    if isinstance(message, Exception):
        raise message
    return message
