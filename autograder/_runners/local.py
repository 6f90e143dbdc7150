"""Grades on this machine, in worker processes forked from one warm judge."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._judge.result import fault_result
from .._judge.warm import WarmServer
from .._model.results import Earlier
from .._sources import Source
from .graders import Files, Finished, Grader, open_engine

if TYPE_CHECKING:
    from .._judge.engine import Engine

_engine: "Engine"
_earlier: Mapping[int, Earlier]


@contextmanager
def local_grader(
    source: Source,
    jobs: int | None,
    sandbox: bool,
    hidden: Sequence[Path],
    secrets: Sequence[Path],
    server: WarmServer | None = None,
) -> Iterator[Grader]:
    with open_engine(source, sandbox, "add --no-sandbox", hidden, secrets, server=server) as engine:
        jobs = jobs or len(_cores()) or os.cpu_count() or 1
        regrade = partial(_grade_all, engine, jobs)
        yield Grader(str(engine.protections), partial(regrade, earlier={}), engine, regrade)


def _cores() -> list[int]:
    """The cores that this process may use, where the system tells."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def _grade_all(
    engine: "Engine", jobs: int, batch: Sequence[Files], earlier: Mapping[int, Earlier]
) -> Iterator[Finished]:
    pending = dict(enumerate(batch))
    while pending:
        try:
            yield from _in_pool(engine, jobs, pending, earlier)
        except BrokenProcessPool:
            # One of the submissions under way ended its worker. Alone, each shows whether it did.
            for index in list(pending)[: 2 * jobs + 1]:
                try:
                    yield from _in_pool(engine, 1, {index: pending.pop(index)}, {})
                except BrokenProcessPool:
                    yield index, fault_result(engine.assignment, engine.protections.held), {}


def _in_pool(
    engine: "Engine", jobs: int, pending: dict[int, Files], earlier: Mapping[int, Earlier]
) -> Iterator[Finished]:
    """Takes each submission out of `pending` as it finishes."""
    lifeline = os.pipe()
    # A collection in a worker would touch, and so copy, every page of the libraries.
    gc.freeze()
    forking = multiprocessing.get_context("fork")
    workers, free_cores = min(jobs, len(pending)), forking.SimpleQueue()
    # Fewer workers are left to the system, which knows what else is running.
    for core in _cores() if workers == len(_cores()) else [None] * workers:
        free_cores.put(core)
    inherited = engine, earlier, free_cores, *lifeline
    pool = ProcessPoolExecutor(workers, forking, _start_worker, inherited)
    try:
        for future in as_completed(pool.submit(_grade, *each) for each in list(pending.items())):
            finished = future.result()
            del pending[finished[0]]
            yield finished
    finally:
        for end in lifeline:
            os.close(end)
        pool.shutdown()


def _start_worker(
    engine: "Engine",
    earlier: Mapping[int, Earlier],
    free_cores: Any,
    lifeline: int,
    parents_end: int,
) -> None:
    global _engine, _earlier
    _engine, _earlier = engine, earlier
    if (core := free_cores.get()) is not None:
        # A worker and its student's process take turns, which costs far less on one core.
        os.sched_setaffinity(0, {core})
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # LAPACK prints a complaint of its own when a student hands a stand-in NaN.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.close(parents_end)

    def end_with_the_parent() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    threading.Thread(target=end_with_the_parent, daemon=True).start()


def _grade(index: int, files: Files) -> Finished:
    graded = _engine.regrade(files, _earlier[index]) if index in _earlier else _engine.grade(files)
    return index, graded.result, graded.figures
