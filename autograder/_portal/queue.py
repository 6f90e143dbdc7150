"""Grades the attempts that wait. The database is the queue, so it carries on after a kill.

An attempt that is not done within a moment gives up its place to the next, and goes on at a low
priority. So endless code delays the others by that moment, and not by its time limit.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .._errors import UserError
from .._model.result_json import Json
from .._model.serving import Preview, ReceivedAttempt
from .._services import attempts
from .._store.database import ResultsFolder
from .classes import Classes
from .judge import DamagedZip, Judge, Worker
from .judges import Judges

_QUICK_SECONDS = 0.5
_MOST_SLOW = 14
"""How many slow attempts run beside the quick ones, if there is memory for them."""
_LOOK_SECONDS = 2
"""How often it reads the database, for what other processes have opened or queued."""
_LONGEST_PAUSE_SECONDS = 60
_MOST_LOST_JUDGES = 3
"""After that, it is the attempt that ends them."""
_FILES_LOST = (
    "The server's copy of this attempt is missing or damaged, so it could not be graded. Hand it "
    "in again, and tell the course staff."
)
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
    failures: int = 0
    has_reached_a_worker: bool = False
    lost_judges: int = 0
    """How many have ended while they had it."""
    not_before: float = 0

    @cached_property
    def owner(self) -> tuple[str, tuple[str, ...]]:
        return self.name, tuple(sorted(self.attempt.receipt.students))


class Queue:
    def __init__(
        self,
        classes: Classes,
        jobs: int | None,
        on_stored: Callable[[str], None],
        scheduler: str | None = None,
    ) -> None:
        """`on_stored` gets the name of an assignment that has a new result.

        With no `jobs`, as many attempts start at once as there are cores, or a cluster has threads.
        """
        self._classes, self._jobs, self._on_stored = classes, jobs, on_stored
        self._waiting: dict[int, _Job] = {}
        self._running: dict[int, _Job] = {}
        self._changed = threading.Condition()
        self._has_news = threading.Event()
        self.judges = Judges(classes, self._has_news.set, scheduler)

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
        must_wait: set[str] = set()
        for job in waiting:
            if job.not_before > time.monotonic():
                continue
            makes_way = [self._makes_way(it) for it in running if it.owner == job.owner]
            if all(makes_way) and job.name not in must_wait:
                judge = self.judges.ready(job.name)
                if not (judge and self._has_room(running, judge)):
                    must_wait.add(job.name)
                else:
                    running.append(job)
                    job.started = time.monotonic()
                    with self._changed:
                        self._running[job.attempt.id] = self._waiting.pop(job.attempt.id)
                    threading.Thread(target=self._run, args=(job, judge), daemon=True).start()

    def _has_room(self, running: list[_Job], judge: Judge) -> bool:
        places = self._jobs or judge.places
        if len(running) < places:
            return True
        if sum(not it.is_slow for it in running) >= places or len(running) >= places + _MOST_SLOW:
            return False
        return judge.free_mb > 2 * judge.greeting.memory_mb

    def _makes_way(self, job: _Job) -> bool:
        """Whether its student's next attempt may start. It is stopped if nobody needs its scores.

        The next must not wait for its hidden checks in any case: the wait would tell of them.
        """
        if job.is_stopped or not (job.worker and job.has_preview):
            return job.is_stopped
        # On a full disk it goes on, and the rest of the queue must too.
        with suppress(UserError), self._classes.graded(job.name) as graded:
            if attempts.give_up(graded, job.attempt.id):
                job.is_stopped = True
                if worker := job.worker:  # It may have finished meanwhile.
                    worker.stop()
        return True

    def _run(self, job: _Job, judge: Judge) -> None:
        """Where nothing can be stored, as on a full disk, it waits a little longer each time."""
        is_done = False
        try:
            self._settle(job, judge)
            is_done = True
        except (UserError, OSError) as error:
            _log.error("Receipt %s of %s waits: %s", job.attempt.id, job.name, error)
        except Exception:
            _log.exception("Receipt %s of %s waits.", job.attempt.id, job.name)
        with self._changed:
            del self._running[job.attempt.id]
            if not (is_done or job.is_stopped):
                pause = min(_LOOK_SECONDS * job.failures**2, _LONGEST_PAUSE_SECONDS)
                job.not_before, job.is_slow = time.monotonic() + pause, False
                job.failures += 1
                self._waiting[job.attempt.id] = job
            self._changed.notify_all()
        self._has_news.set()

    def _settle(self, job: _Job, judge: Judge) -> None:
        with self._classes.term() as term:
            folder, receipt = term.folder(job.name), job.attempt.receipt
        # Each member of a group has a copy.
        for student in dict.fromkeys([receipt.by, *receipt.students]):
            if (path := folder.kept_zip(student, receipt.digest).resolve()).exists():
                try:
                    return self._grade_and_store(job, judge, folder, path)
                except DamagedZip:
                    path.replace(path.with_suffix(".damaged"))
        _log.error(
            "The files of receipt %s of %s are missing or damaged.", job.attempt.id, job.name
        )
        with self._classes.graded(job.name) as graded:
            attempts.record_loss(graded, job.attempt.id, Preview([_FILES_LOST]))
        self._on_stored(job.name)

    def _grade_and_store(self, job: _Job, judge: Judge, folder: ResultsFolder, path: Path) -> None:
        result = self._grade(job, judge, folder, path)
        # A neighbour may have filled the disk or the memory, so it gets a second try.
        if not job.is_stopped and (result is None or result["grader_fault"]):
            result = self._grade(job, judge, folder, path)
        if job.is_stopped:
            return
        if result is None and not judge.is_alive:
            job.lost_judges += job.has_reached_a_worker
            job.has_reached_a_worker = False
            if job.lost_judges <= _MOST_LOST_JUDGES:
                raise UserError("Its judge has ended. The next one grades it.")
        self._store_preview(job, folder, Preview([_NOT_CHECKED]))
        fault = deepcopy(judge.greeting.fault_result)
        try:
            self._store_result(job, result or fault, judge)
        except Exception as error:
            # If this can be stored, the result itself was to blame, and would be again.
            self._store_result(job, fault, judge)
            _log.error("Receipt %s of %s is held for staff: %r", job.attempt.id, job.name, error)
        self._on_stored(job.name)

    def _store_result(self, job: _Job, result: Json, judge: Judge) -> None:
        with self._classes.graded(job.name) as graded:
            attempts.record_result(graded, job.attempt, result, judge.bundle)

    def _grade(self, job: _Job, judge: Judge, folder: ResultsFolder, path: Path) -> Json | None:
        """None if the worker died, or there was none."""
        if (worker := judge.take_worker()) is None:
            return None
        job.worker, job.has_reached_a_worker = worker, True
        job.started, job.is_slow, result = time.monotonic(), False, None
        try:
            worker.begin(path)
            while result is None:
                reply = worker.receive()
                attempts.keep_figures(folder, reply.figures)
                if isinstance(reply.found, Preview):
                    self._store_preview(job, folder, reply.found)
                else:
                    result = reply.found
        except (EOFError, ConnectionError):
            pass
        except (DamagedZip, UserError, OSError):
            raise
        except Exception as error:
            _log.error("A reply on receipt %s of %s is unfit: %r", job.attempt.id, job.name, error)
        finally:
            job.worker = None
            worker.is_spent |= result is None
            worker.give_back(self._jobs or judge.places)
        return result

    def _store_preview(self, job: _Job, folder: ResultsFolder, preview: Preview) -> None:
        # A second try, or a regrade, would show that the first had gone wrong on a hidden input.
        if not job.has_preview:
            with self._classes.term():
                attempts.record_preview(folder, job.attempt.id, preview)
            with self._changed:
                job.has_preview = True
                self._changed.notify_all()
