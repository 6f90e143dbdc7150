"""Keeps a judge running for each assignment that students are handing in."""

import logging
import math
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .._authoring.folders import COURSE_FOLDERS
from .._errors import UserError
from .._model.assignment import Origin
from .._services.term import OpenTerm
from .classes import Classes
from .judge import Judge, LocalJudge, Setup

_MOST_WARM = 3
"""Each holds some 200 MB. Any other is started when an attempt comes, which takes seconds."""
_IDLE_SECONDS = 300
_RETRY_SECONDS = 30
_log = logging.getLogger(__name__)


class Judges:
    """Starts and replaces each open assignment's judge. Only the queue's thread asks for one."""

    def __init__(
        self, classes: Classes, on_ready: Callable[[], None], scheduler: str | None
    ) -> None:
        """With a `scheduler`, the judges run on that Dask cluster."""
        self._classes, self._on_ready, self._scheduler = classes, on_ready, scheduler
        self._judges: dict[str, Judge] = {}
        self._asked_at: dict[str, float] = {}
        self._not_before: dict[str, float] = {}
        """It is infinite while that judge starts."""
        self._bundles: dict[str, str] = {}
        self.faults: dict[str, str] = {}
        """By assignment, why its judge cannot start. Its attempts wait meanwhile."""

    def start_first(self) -> str:
        """Start the judges that are needed soonest, and return what the sandbox protects."""
        with self._classes.term() as term:
            names = _by_urgency(term)[:_MOST_WARM] or list(term.openings())[-1:]
        if not names:
            raise UserError(
                f"No assignment is open in {self._classes.path}. First run: autograder open HW "
                f"--term {self._classes.path} --roster FILE"
            )
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._start, names))
        if not self._judges:
            raise UserError(f"The server cannot grade {names[0]}. {self.faults[names[0]]}")
        self._asked_at = dict.fromkeys(names, time.monotonic())
        return next(iter(self._judges.values())).greeting.protections

    def ready(self, name: str) -> Judge | None:
        """An assignment's judge, or None while it is being started or replaced."""
        self._asked_at[name] = time.monotonic()
        if judge := self._judges.get(name):
            return judge if self._is_current(name, judge) else None
        if self._not_before.get(name, 0) <= time.monotonic():
            self._not_before[name] = math.inf
            threading.Thread(target=self._start, args=[name], daemon=True).start()
        return None

    def keep_warm(self, busy: Collection[str]) -> None:
        """Start those that will be needed, and end those that are not `busy` and of no more use."""
        with self._classes.term() as term:
            self._bundles = {name: it["bundle"] for name, it in term.openings().items()}
            wanted = _by_urgency(term)[:_MOST_WARM]
        for name, judge in list(self._judges.items()):
            is_idle = time.monotonic() - self._asked_at[name] > _IDLE_SECONDS
            if not self._is_current(name, judge) or (is_idle and name not in busy):
                threading.Thread(target=self._judges.pop(name).close, daemon=True).start()
        for name in wanted:
            self.ready(name)

    def close(self) -> None:
        for judge in list(self._judges.values()):
            judge.close()

    def _is_current(self, name: str, judge: Judge) -> bool:
        return judge.is_alive and self._bundles.get(name, judge.bundle) == judge.bundle

    def _start(self, name: str) -> None:
        wait = 0
        try:
            self._judges[name] = self._new_judge(self._setup(name))
            self.faults.pop(name, None)
        except Exception as error:
            fault = str(error) if isinstance(error, UserError | OSError) else repr(error)
            if self.faults.get(name) != fault and self._asked_at:
                _log.error("Attempts at %s wait. %s", name, fault)
            self.faults[name], wait = fault, _RETRY_SECONDS
        self._not_before[name] = time.monotonic() + wait
        self._on_ready()

    def _new_judge(self, setup: Setup) -> Judge:
        if self._scheduler:
            from .cluster import ClusterJudge

            return ClusterJudge(setup, self._scheduler)
        judge = LocalJudge(setup.bundle)
        judge.set_up(setup)
        return judge

    def _setup(self, name: str) -> Setup:
        with self._classes.graded(name) as graded:
            folder, records = graded.folder, graded.records
            opening, database = records.facts["opening"], folder.database.resolve()
            return Setup(
                opening["kind"],
                records.assignment.name,
                opening["bundle"],
                folder.bundle(opening["bundle"]).resolve(),
                [database.parent, *_instructors_files(records.facts["origin"])],
                [database],
                records.assignment.versions["environment"] if self._scheduler else "",
            )


def _instructors_files(origin: Origin) -> list[Path]:
    """The instructor's files to hide from students' code.

    Their whole folder may hold the virtualenv too, which that code must read.
    """
    path = Path(origin["path"])
    home = path if path.is_dir() else path.parent
    return [home / name for name in (*COURSE_FOLDERS, *origin["files"])]


def _by_urgency(term: OpenTerm) -> list[str]:
    """The assignments that are under way, with the nearest due time first."""

    def distance(name: str) -> float:
        late = term.term.late[name]
        return abs(late._due_at.timestamp() - time.time()) if late else math.inf

    under_way = set(term.openings()) - set(term.graded_assignments())
    return sorted((it for it in reversed(term.term.assignments) if it in under_way), key=distance)
