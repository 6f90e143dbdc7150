"""A Dask worker's side. The judge needs a main thread, so each thread keeps a judge process.

Nobody tells a worker to tidy up, since a killed client could not. A judge lasts only while the
scheduler holds its job, and the scheduler drops that when the client's connection ends.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from .. import __version__
from .._authoring.folders import PACKAGE
from .._errors import UserError
from .._folders import remove_tree
from .._model.result_json import Json
from .._settings import ONE_THREAD
from . import cluster_judge
from .cluster_judge import Contents

PATIENCE_SECONDS = 15
_WATCH_SECONDS = 2


@dataclass(frozen=True)
class Job:
    """The assignment that a run grades on the cluster, as each worker gets it."""

    key: str
    """Also the key of the Dask task that holds this job."""
    version: str
    kind: str
    assignment: str
    bundle: dict[str, bytes]
    sandbox: bool


class JudgeDied(Exception):
    """A worker's judge process has ended unexpectedly."""

    pass


class _Judge:
    def __init__(self, job: Job) -> None:
        import distributed

        self._worker: Any = distributed.get_worker()
        if job.version != __version__:
            raise self._refusal(f"It has version {__version__}. Install {job.version} there.")
        self._folder = tempfile.mkdtemp(prefix="autograder-course-")
        arguments = [self._folder, job.kind, job.assignment, json.dumps(job.sandbox)]
        self.process = subprocess.Popen(
            [sys.executable, "-m", cluster_judge.__name__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=PACKAGE.parent,
            env=os.environ | ONE_THREAD,
            start_new_session=True,  # It must outlive a kill of the worker's group, to tidy up.
        )
        threading.Thread(target=self._watch, args=(job.key,), daemon=True).start()
        try:
            self.greeting = self.ask(list(job.bundle.items()))
        except JudgeDied:
            code = self.process.returncode
            how = f" of signal {-code}" if code < 0 else ""
            raise self._refusal(
                f"Its judge died{how} at its start. See that worker's log and its free memory, "
                "and run again."
            ) from None

    def ask(self, files: Contents) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            encoded = [(name, base64.b64encode(content).decode()) for name, content in files]
            self.process.stdin.write(f"{json.dumps(encoded)}\n".encode())
            self.process.stdin.flush()
            answer = json.loads(self.process.stdout.readline())
        except (OSError, ValueError):
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_WATCH_SECONDS)  # so that its exit code is its own
            self._close()
            raise JudgeDied from None
        if isinstance(answer, str):
            self._close()
            raise self._refusal(answer)
        return answer

    def _refusal(self, cause: str) -> UserError:
        return UserError(f"The worker at {self._worker.address}: {cause}")

    def _watch(self, key: str) -> None:
        wait_while_needed(self._worker, key, lambda: self.process.poll() is None)
        self._close()

    def _close(self) -> None:
        """The warm server then ends the students' processes, and removes their folders."""
        self.process.kill()
        self.process.wait()
        remove_tree(self._folder)


def wait_while_needed(worker: Any, key: str, is_alive: Callable[[], bool]) -> None:
    """Returns once a judge has ended, or the scheduler no longer holds its job's `key`."""
    from distributed.utils import sync

    loop, statuses = worker.loop, worker.scheduler.get_task_status
    # A worker that is closing, or is cut off from the scheduler, has no use for a judge either.
    with suppress(Exception):
        while (
            is_alive() and sync(loop, statuses, keys=[key], callback_timeout=PATIENCE_SECONDS)[key]
        ):
            time.sleep(_WATCH_SECONDS)


# A judge's watching thread keeps it here until it has ended.
_judges: WeakValueDictionary[tuple[str, int], _Judge] = WeakValueDictionary()


def _judge(job: Job) -> _Judge:
    place = job.key, threading.get_ident()
    judge = _judges.get(place)
    if judge is None or judge.process.poll() is not None:
        judge = _judges[place] = _Judge(job)
    return judge


def greet(job: Job) -> Any:
    return _judge(job).greeting


def grade(job: Job, files: Contents) -> tuple[Json, dict[str, bytes]]:
    result, figures = _judge(job).ask(files)
    return result, {name: base64.b64decode(image) for name, image in figures.items()}
