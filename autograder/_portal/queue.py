"""Grades the attempts that wait. The database is the queue, so it carries on after a kill.

An attempt that is not done within a moment gives up its place to the next, and goes on at a low
priority. So endless code delays the others by that moment, and not by its time limit.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import psutil

from .._errors import UserError
from .._model.result_json import Json
from .._model.serving import Preview, ReceivedAttempt
from .._services import attempts
from .._settings import MEGABYTE
from .._store.database import ResultsFolder
from .classes import Classes
from .judge import Graded, Judge, Worker
from .judges import Judges

_QUICK_SECONDS = 0.5
_MOST_SLOW = 14
"""How many slow attempts run beside the quick ones, if there is memory for them."""
_LOOK_SECONDS = 2
"""How often it reads the database, for what other processes have opened or queued."""
_NOT_CHECKED = "The grader itself failed on this attempt. It is handed in, and staff will see that."
_log = logging.getLogger(__name__)


@dataclass
class _Job:
    name: str
    attempt: ReceivedAttempt
    has_preview: bool
    started: float = 0
    worker: Worker | None = None
    is_slow: bool = False
    is_stopped: bool = False

    @property
    def owner(self) -> tuple[str, tuple[str, ...]]:
        return self.name, tuple(sorted(self.attempt.receipt.students))


class Queue:
    def __init__(self, classes: Classes, jobs: int, on_stored: Callable[[str], None]) -> None:
        """`on_stored` gets the name of an assignment that has a new result."""
        self._classes, self._jobs, self._on_stored = classes, jobs, on_stored
        self._waiting: dict[int, _Job] = {}
        self._running: dict[int, _Job] = {}
        self._changed = threading.Condition()
        self._has_news = threading.Event()
        self.judges = Judges(classes, self._has_news.set)

    def start(self) -> None:
        threading.Thread(target=self._keep_going, daemon=True).start()

    def add(self, name: str, attempt: ReceivedAttempt) -> None:
        with self._changed:
            if attempt.is_waiting and attempt.id not in self._running:
                self._waiting.setdefault(attempt.id, _Job(name, attempt, bool(attempt.preview)))
        self._has_news.set()

    def wait_for_preview(self, id: int, seconds: float) -> None:
        """How long this takes depends on no hidden input."""

        def is_ready() -> bool:
            job = self._waiting.get(id) or self._running.get(id)
            return job is None or job.has_preview

        with self._changed:
            self._changed.wait_for(is_ready, seconds)

    def _keep_going(self) -> None:
        looked = -math.inf
        while True:
            self._has_news.clear()
            try:
                if time.monotonic() - looked > _LOOK_SECONDS:
                    looked = time.monotonic()
                    self._look()
                self._dispatch()
            except UserError as error:
                _log.error("The queue waits: %s", error)
            except Exception:
                _log.exception("The queue met a fault of its own, and goes on.")
            self._has_news.wait(_QUICK_SECONDS / 10 if self._running else _LOOK_SECONDS)

    def _look(self) -> None:
        with self._classes.term() as term:
            waiting = {name: attempts.waiting(term.folder(name)) for name in term.openings()}
            for name, each in waiting.items():
                for attempt in each:
                    self.add(name, attempt)
        with self._changed:
            busy = {job.name for job in self._running.values()}
        self.judges.keep_warm(busy)

    def _dispatch(self) -> None:
        with self._changed:
            running, waiting = list(self._running.values()), list(self._waiting.values())
        for job in running:
            if job.worker and not job.is_slow and time.monotonic() - job.started > _QUICK_SECONDS:
                job.is_slow = True
                job.worker.lower()
        under_way = {job.owner: job for job in running}
        for job in waiting:
            if earlier := under_way.get(job.owner):
                self._stop_if_needless(earlier)
            elif sum(not it.is_slow for it in running) < self._jobs:
                judge = self.judges.ready(job.name)
                if judge and self._has_room(len(running), judge):
                    running.append(under_way.setdefault(job.owner, job))
                    job.started = time.monotonic()
                    with self._changed:
                        self._running[job.attempt.id] = self._waiting.pop(job.attempt.id)
                    threading.Thread(target=self._run, args=(job, judge), daemon=True).start()

    def _has_room(self, running: int, judge: Judge) -> bool:
        if running < self._jobs:
            return True
        free_mb = psutil.virtual_memory().available / MEGABYTE
        return running < self._jobs + _MOST_SLOW and free_mb > 2 * judge.greeting.memory_mb

    def _stop_if_needless(self, job: _Job) -> None:
        """A student's next attempt must not wait for hidden checks: the wait would tell of them."""
        if job.worker and job.has_preview and not job.is_stopped:
            with self._classes.graded(job.name) as graded:
                if attempts.give_up(graded, job.attempt.id):
                    job.is_stopped = True
                    if worker := job.worker:  # It may have finished meanwhile.
                        worker.stop()

    def _run(self, job: _Job, judge: Judge) -> None:
        """Where this fails, the attempt stays in the database's queue, and is found there again."""
        try:
            with self._classes.term() as term:
                folder = term.folder(job.name)
            result = self._grade(job, judge, folder)
            # A neighbour may have filled the disk or the memory, so it gets a second try.
            if not job.is_stopped and (result is None or result["grader_fault"]):
                result = self._grade(job, judge, folder)
            if not job.is_stopped and judge.is_alive:
                if not job.has_preview:
                    self._store_preview(job, folder, Preview([_NOT_CHECKED]))
                with self._classes.graded(job.name) as graded:
                    result = result or deepcopy(judge.greeting.fault_result)
                    attempts.record_result(graded, job.attempt, result, judge.bundle)
                self._on_stored(job.name)
        except (UserError, OSError) as error:
            _log.error("Receipt %s of %s waits: %s", job.attempt.id, job.name, error)
        finally:
            with self._changed:
                del self._running[job.attempt.id]
                self._changed.notify_all()
            self._has_news.set()

    def _grade(self, job: _Job, judge: Judge, folder: ResultsFolder) -> Json | None:
        """None if the worker died."""
        receipt = job.attempt.receipt
        try:
            job.worker = worker = judge.take_worker()
        except (EOFError, OSError):
            return None
        job.started, job.is_slow, result = time.monotonic(), False, None
        try:
            worker.connection.send(folder.kept_zip(receipt.by, receipt.digest).resolve())
            while result is None:
                reply: Graded = worker.connection.recv()
                attempts.keep_figures(folder, reply.figures)
                if isinstance(reply.found, Preview):
                    self._store_preview(job, folder, reply.found)
                else:
                    result = reply.found
        except (EOFError, ConnectionError):
            pass
        finally:
            job.worker = None
            worker.is_spent |= result is None
            judge.give_back(worker, self._jobs)
        return result

    def _store_preview(self, job: _Job, folder: ResultsFolder, preview: Preview) -> None:
        # A second try, or a regrade, would show that the first had gone wrong on a hidden input.
        if not job.has_preview:
            with self._classes.term():
                attempts.record_preview(folder, job.attempt.id, preview)
            with self._changed:
                job.has_preview = True
                self._changed.notify_all()
