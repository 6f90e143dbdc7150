"""Grades the attempts that wait. The database is the queue, so it carries on after a kill.

Two rules keep people from waiting:

- Previews go first. While others wait for theirs, an attempt's hidden checks are put off.
- Slow code gives up its place to the next attempt, and goes on at a low priority. So endless code
  delays the others by a moment, and not by its time limit.
"""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable

from .._errors import UserError
from .._model.serving import ReceivedAttempt
from .._services import attempts
from .classes import Classes
from .job import Job
from .judge import Judge
from .judges import Judges

_MOST_SLOW = 14
"""How many slow attempts run beside the quick ones, if there is memory for them."""
_LOOK_SECONDS = 2
"""How often it reads the database, for what other processes have opened or queued."""
_TICK_SECONDS = 0.25
_log = logging.getLogger(__name__)


class Queue:
    """Hands waiting attempts to the judges, previews first."""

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
        self._waiting: dict[int, Job] = {}
        self._running: dict[int, Job] = {}
        self._changed = threading.Condition()
        self._has_news = threading.Event()
        self.judges = Judges(classes, self._has_news.set, scheduler)

    def start(self) -> None:
        threading.Thread(target=self._keep_going, daemon=True).start()

    def add(self, name: str, attempt: ReceivedAttempt) -> None:
        with self._changed:
            if attempt.is_waiting and attempt.id not in self._running:
                self._waiting.setdefault(attempt.id, Job(name, attempt, self._classes, self._tell))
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
            self._has_news.wait(_TICK_SECONDS if self._running else _LOOK_SECONDS)

    def _tell(self) -> None:
        with self._changed:
            self._changed.notify_all()
        self._has_news.set()

    def _look(self) -> None:
        # A job stores under the term's lock, so none can finish between the reading and the adding.
        with self._classes.term() as term:
            with self._changed:
                known = {*self._waiting, *self._running}
                busy = {job.name for job in self._running.values()}
            for name in term.openings():
                for attempt in attempts.waiting(term.folder(name), but=known):
                    self.add(name, attempt)
        self.judges.keep_warm(busy)

    def _dispatch(self) -> None:
        with self._changed:
            running, waiting = list(self._running.values()), list(self._waiting.values())
        now, must_wait = time.monotonic(), set[str]()
        waiting = sorted((it for it in waiting if it.not_before <= now), key=_place_in_line)
        unseen = Counter(job.name for job in waiting if not job.has_preview)
        for job in waiting:
            makes_way = [it.makes_way() for it in running if it.owner == job.owner]
            if job.name in must_wait or not all(makes_way):
                continue
            judge = self.judges.ready(job.name)
            if not (judge and self._has_room(running, judge)):
                must_wait.add(job.name)
                continue
            running.append(job)
            with self._changed:
                self._running[job.attempt.id] = self._waiting.pop(job.attempt.id)
            unseen[job.name] -= not job.has_preview
            # With less of a line, it would not be worth running the cells again.
            only_preview = not job.has_preview and unseen[job.name] > 2 * self._places(judge)
            threading.Thread(target=self._run, args=(job, judge, only_preview), daemon=True).start()

    def _places(self, judge: Judge) -> int:
        return self._jobs or judge.places

    def _has_room(self, running: list[Job], judge: Judge) -> bool:
        if len(running) < (places := self._places(judge)):
            return True
        if sum(not it.is_slow for it in running) >= places or len(running) >= places + _MOST_SLOW:
            return False
        return judge.free_mb > 2 * judge.greeting.memory_mb

    def _run(self, job: Job, judge: Judge, only_preview: bool) -> None:
        is_done = job.run(judge, self._places(judge), only_preview)
        with self._changed:
            del self._running[job.attempt.id]
            if not is_done:
                self._waiting[job.attempt.id] = job
        if is_done:
            self._on_stored(job.name)
        self._tell()


def _place_in_line(job: Job) -> tuple[bool, int]:
    return job.has_preview, job.attempt.id
