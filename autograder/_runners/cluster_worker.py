"""A Dask worker's side. The judge needs a main thread, so each thread keeps a judge process."""

import base64
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import __version__
from .._authoring.folders import PACKAGE
from .._errors import UserError
from .._settings import ONE_THREAD
from .._store.records import Result


@dataclass(frozen=True)
class Job:
    key: str
    version: str
    assignment: str
    course: dict[str, bytes]
    sandbox: bool


class JudgeDied(Exception):
    pass


class _Judge:
    def __init__(self, job: Job) -> None:
        if job.version != __version__:
            raise UserError(f"A worker has version {__version__}. Install {job.version} there.")
        self._folder = tempfile.mkdtemp(prefix="autograder-course-")
        _write(job.course.items(), self._folder)
        sandbox = "required" if job.sandbox else "off"
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, self._folder, job.assignment, sandbox],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=PACKAGE.parent,
            env=os.environ | ONE_THREAD,
            text=True,
        )
        self.greeting = self.ask(None)

    def ask(self, folder: str | None) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            if folder:
                print(json.dumps(folder), file=self._process.stdin, flush=True)
            answer = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            raise JudgeDied from None
        if isinstance(answer, str):
            raise UserError(answer)
        return answer

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()


_judges: dict[tuple[str, int], _Judge] = {}


def _judge(job: Job) -> _Judge:
    key = job.key, threading.get_ident()
    if key not in _judges:
        _judges[key] = _Judge(job)
    return _judges[key]


def greet(job: Job) -> Any:
    return _judge(job).greeting


def grade(job: Job, files: list[tuple[str, bytes]]) -> tuple[Result, dict[str, bytes]]:
    with tempfile.TemporaryDirectory() as folder:
        _write(files, folder)
        try:
            result, figures = _judge(job).ask(folder)
        except JudgeDied:
            _judges.pop((job.key, threading.get_ident()), None)
            raise
    return result, {name: base64.b64decode(image) for name, image in figures.items()}


def finish(key: str) -> None:
    for each in [each for each in _judges if each[0] == key]:
        _judges.pop(each).close()


def _write(files: Iterable[tuple[str, bytes]], folder: str) -> None:
    for name, content in files:
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _serve(course: str, assignment: str, sandbox: Any) -> None:
    """The judge process: a line in for each submission's folder, and a line out for its result."""
    from .._authoring.homework import load_homework
    from .._otter.homework import DESCRIPTION, load_settled
    from .graders import files_under, open_engine

    # Whatever a course prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        is_otters = (Path(course) / DESCRIPTION).is_file()
        homework = (
            load_settled(Path(course)) if is_otters else load_homework(Path(course), assignment)
        )
        with open_engine(homework, sandbox, "add --no-sandbox") as engine:
            print(json.dumps([str(engine.protections), engine.protections.held]), file=answers)
            for line in sys.stdin:
                graded = engine.grade(files_under(Path(json.loads(line))))
                figures = {k: base64.b64encode(v).decode() for k, v in graded.figures.items()}
                print(json.dumps([graded.result, figures]), file=answers)
    except UserError as error:
        print(json.dumps(str(error)), file=answers)
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    finally:
        shutil.rmtree(course, ignore_errors=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
