"""Runs a student's work afresh in a new process, within the grader's limits on time.

As in the grader, a statement or an answer that hangs ends the process, and the next one skips it.
"""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from queue import Empty, Queue
from typing import IO, Any, NamedTuple

from ..cells import Cell
from ..findings import Finding
from ..kernel.plan import Reached, RunCells, plan_of
from .manifest import HOME, Manifest
from .own_modules import text_of

_START = (
    "import sys; sys.path[0] = sys.argv[1]; from hwcheck.notebook.trial import main; "
    "del sys.path[0]; main()"
)
_SETTINGS = {"MPLBACKEND": "Agg", "PYTHONHASHSEED": "0", "JOBLIB_MULTIPROCESSING": "0"}
_SECONDS_TO_START = 120
_HALTED = Finding(
    "halted",
    "`{question}` crashed in a public check, or did not finish in the grader's {limit:g} s.",
)


class TrialRequest(NamedTuple):
    """What the new process is asked to do: run these cells, and check these questions."""

    plan: RunCells
    questions: list[str]


class CheckingQuestion(NamedTuple):
    """The new process is about to check this question."""

    question: str


class Calling(NamedTuple):
    """An answer is about to be called."""


class TriedQuestion(NamedTuple):
    """What the public checks of one question found."""

    question: str
    has_passed: bool
    warnings: Sequence[Finding]
    excerpt: str = ""
    failures: Sequence[tuple[str, str]] = ()
    """Each a check's name, and what went wrong."""
    value: Sequence[Any] = ()
    """It holds a variable's value, if that should be the one in the student's kernel."""


class NotTried(Exception):
    """Raised where the work could not be run to its end. The message says why."""


def try_afresh(
    manifest: Manifest,
    cells: Sequence[Cell],
    files: Mapping[str, bytes],
    show_progress: Callable[[str], None],
) -> Iterator[TriedQuestion]:
    """Run the cells in a new process, and yield what each question's public checks find.

    `files` are those that go into the zip beside the notebook.
    """
    modules = {name: text_of(content) for name, content in files.items() if name.endswith(".py")}
    plan = plan_of(cells, modules | manifest.given_modules, manifest.handout)
    questions, used = list(manifest.handout.questions), 0.0
    while questions:
        at: Reached | CheckingQuestion | None = None
        with _process(manifest, files, TrialRequest(plan, questions)) as (replies, log):
            began, seconds = time.monotonic(), float(_SECONDS_TO_START)
            while questions and (said := _next(replies, began + seconds)) is not None:
                if isinstance(said, Reached) and isinstance(at, Reached) and said.cell == at.cell:
                    at = said
                    continue
                used += (time.monotonic() - began) if at else 0
                began, seconds = time.monotonic(), manifest.call_seconds
                match said:
                    case Reached(cell):
                        at, seconds = said, manifest.cell_seconds
                        show_progress(f"Running {cell}.")
                    case CheckingQuestion(question):
                        at = said
                        show_progress(f"Checking `{question}`.")
                    case TriedQuestion():
                        del questions[0]
                        yield said
            used += time.monotonic() - began
            if at is None:
                last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise NotTried(f"A new Python process did not start: {last_line}")
        if isinstance(at, Reached):
            if at.line == 0 or at.line in plan.fatal.get(at.cell, []):
                raise NotTried(f"Python crashes or hangs on {at.cell}.")
            plan.fatal.setdefault(at.cell, []).append(at.line)
        elif questions:
            yield TriedQuestion(
                questions.pop(0), False, [_HALTED.having(limit=manifest.call_seconds)]
            )
        if used > manifest.submission_seconds / 2:
            raise NotTried(
                f"Your work runs for over {manifest.submission_seconds / 2:g} s here, after which "
                "the grader runs only definitions. Take out slow cells that no answer needs."
            )


def _next(replies: Queue[Any], deadline: float) -> Any:
    """The process's next message, or None once it has ended or is out of time."""
    while True:
        try:
            # In short waits, since Windows does not interrupt one.
            return replies.get(timeout=0.2)
        except Empty:
            if time.monotonic() > deadline:
                return None


@contextlib.contextmanager
def _process(
    manifest: Manifest, files: Mapping[str, bytes], request: TrialRequest
) -> Iterator[tuple[Queue[Any], Path]]:
    """Start the process in a fresh folder. Yields its replies, and the file with its errors."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder, log = Path(scratch).resolve() / "work", Path(scratch, "log")
        folder.mkdir()
        given = {name: source.encode() for name, source in manifest.given_modules.items()}
        for name, content in (dict(files) | given).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        for name in manifest.given_data:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(HOME / name, folder / name)
        command = [sys.executable, "-X", "utf8", "-c", _START, str(HOME)]
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with (
            log.open("wb") as errors,
            subprocess.Popen(
                command, cwd=folder, env=os.environ | _SETTINGS, stderr=errors, **pipes
            ) as process,
        ):
            replies: Queue[Any] = Queue()
            talk = process.stdin, request, process.stdout, replies
            threading.Thread(target=_exchange, args=talk, daemon=True).start()
            try:
                yield replies, log
            finally:
                process.kill()


def _exchange(
    requests: IO[bytes], request: TrialRequest, stream: IO[bytes], replies: Queue[Any]
) -> None:
    # Both processes are the student's own, on their machine, so pickle crosses no trust boundary.
    with contextlib.suppress(Exception):  # It ends with the process, perhaps amid a message.
        with requests:
            pickle.dump(request, requests)
        while True:
            replies.put(pickle.load(stream))
    replies.put(None)
