"""Sees one attempt through a worker, and stores its preview and its result."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from .._errors import UserError
from .._model.result_json import Json
from .._model.serving import Preview, ReceivedAttempt
from .._services import attempts
from .._store.database import ResultsFolder
from .classes import Classes
from .judge import DamagedZip, Judge, Progress, Worker

_QUICK_BY_THE_CLOCK = 2
"""Seconds. A worker tells of slow code sooner, but not of its own long search for a repair."""
_LONGEST_PAUSE_SECONDS = 60
_MOST_LOST_JUDGES = 3
"""After that, it is the attempt that ends them."""
_FILES_LOST = (
    "The server's copy of this attempt is missing or damaged, so it could not be graded. Hand it "
    "in again, and tell the course staff."
)
_NOT_CHECKED = "The grader itself failed on this attempt. It is handed in, and staff will see that."
_log = logging.getLogger(__name__)


class _PutOff(Exception):
    """The worker has stopped after the preview."""


class Job:
    """One attempt's way through the queue, with its retries."""

    def __init__(
        self, name: str, attempt: ReceivedAttempt, classes: Classes, on_news: Callable[[], None]
    ) -> None:
        """`on_news` is called when it gets its preview, or turns out to be slow."""
        self.name, self.attempt, self._classes, self._on_news = name, attempt, classes, on_news
        self.owner = name, tuple(sorted(attempt.receipt.students))
        self.has_preview = bool(attempt.preview)
        self.not_before = 0.0
        self._worker: Worker | None = None
        self._started, self._has_slow_code, self._is_stopped = 0.0, False, False
        self._failures, self._has_reached_a_worker = 0, False
        self._lost_judges = 0
        """How many have ended while they had it."""

    @property
    def is_slow(self) -> bool:
        is_long = time.monotonic() - self._started > _QUICK_BY_THE_CLOCK
        return self._worker is not None and (self._has_slow_code or is_long)

    def makes_way(self) -> bool:
        """Whether its student's next attempt may start. It is stopped if nobody needs its scores.

        The next must not wait for its hidden checks in any case: the wait would tell of them.
        """
        if self._is_stopped or not (self._worker and self.has_preview):
            return self._is_stopped
        with suppress(UserError):  # On a full disk it goes on, and the rest of the queue must too.
            if self._give_up() and (worker := self._worker):  # It may have finished meanwhile.
                worker.stop()
        return True

    def run(self, judge: Judge, places: int, only_preview: bool) -> bool:
        """Returns whether it is done. After a fault, as of a full disk, it waits ever longer."""
        try:
            if not (self.has_preview and self._give_up()):
                self._settle(judge, places, only_preview)
            return True
        except _PutOff:
            return self._is_stopped
        except (UserError, OSError) as error:
            _log.error("Receipt %s of %s waits: %s", self.attempt.id, self.name, error)
        except Exception:
            _log.exception("Receipt %s of %s waits.", self.attempt.id, self.name)
        self.not_before = time.monotonic() + min(2 * self._failures**2, _LONGEST_PAUSE_SECONDS)
        self._failures += 1
        return self._is_stopped

    def _give_up(self) -> bool:
        with self._classes.graded(self.name) as graded:
            self._is_stopped = attempts.give_up(graded, self.attempt.id)
        return self._is_stopped

    def _settle(self, judge: Judge, places: int, only_preview: bool) -> None:
        with self._classes.term() as term:
            folder, receipt = term.folder(self.name), self.attempt.receipt
        # Each member of a group has a copy.
        for student in dict.fromkeys([receipt.by, *receipt.students]):
            if (path := folder.kept_zip(student, receipt.digest).resolve()).exists():
                try:
                    result = self._grade(judge, places, folder, path, only_preview)
                    # A neighbour may have filled the disk or the memory, so it gets a second try.
                    if not self._is_stopped and (result is None or result["grader_fault"]):
                        result = self._grade(judge, places, folder, path, only_preview=False)
                except DamagedZip:
                    path.replace(path.with_suffix(".damaged"))
                    continue
                if not self._is_stopped:
                    self._conclude(result, judge, folder)
                return
        id = self.attempt.id
        _log.error("The files of receipt %s of %s are missing or damaged.", id, self.name)
        with self._classes.graded(self.name) as graded:
            attempts.record_loss(graded, id, Preview([_FILES_LOST]))

    def _grade(
        self, judge: Judge, places: int, folder: ResultsFolder, path: Path, only_preview: bool
    ) -> Json | None:
        """Grade the attempt on one worker. None if the worker died, or there was none."""
        if (worker := judge.take_worker()) is None:
            return None
        self._started, self._has_slow_code = time.monotonic(), False
        self._worker, self._has_reached_a_worker = worker, True
        last: Json | Progress | None = None
        try:
            worker.begin(path, only_preview)
            while last is None:
                found, figures = worker.receive()
                attempts.keep_figures(folder, figures)
                if isinstance(found, Preview):
                    self._store_preview(folder, found)
                elif found is Progress.SLOW:
                    self._has_slow_code = True
                    self._on_news()
                else:
                    last = found
        except (EOFError, ConnectionError):
            pass
        except (DamagedZip, UserError, OSError):
            raise
        except Exception as error:
            id = self.attempt.id
            _log.error("A reply on receipt %s of %s is unfit: %r", id, self.name, error)
        finally:
            self._worker = None
            worker.is_spent |= last is None
            worker.give_back(most_idle=2 * places)  # A new one has to fill its caches.
        if isinstance(last, Progress):
            raise _PutOff
        return last

    def _conclude(self, result: Json | None, judge: Judge, folder: ResultsFolder) -> None:
        if result is None and not judge.is_alive:
            self._lost_judges += self._has_reached_a_worker
            self._has_reached_a_worker = False
            if self._lost_judges <= _MOST_LOST_JUDGES:
                raise UserError("Its judge has ended. The next one grades it.")
        self._store_preview(folder, Preview([_NOT_CHECKED]))
        fault = deepcopy(judge.greeting.fault_result)
        try:
            self._store_result(result or fault, judge)
        except Exception as error:
            # If this can be stored, the result itself was to blame, and would be again.
            self._store_result(fault, judge)
            _log.error("Receipt %s of %s is held for staff: %r", self.attempt.id, self.name, error)

    def _store_result(self, result: Json, judge: Judge) -> None:
        with self._classes.graded(self.name) as graded:
            attempts.record_result(graded, self.attempt, result, judge.bundle)

    def _store_preview(self, folder: ResultsFolder, preview: Preview) -> None:
        # A second try, or a regrade, would show that the first had gone wrong on a hidden input.
        if not self.has_preview:
            with self._classes.term():
                attempts.record_preview(folder, self.attempt.id, preview)
            self.has_preview = True
            self._on_news()
