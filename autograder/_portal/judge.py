"""One assignment's judge: a process that has tried the solution, and forks workers on request.

This is the server's end. It sends a socket for each worker that it wants. On that socket, an
attempt's zip is answered by a preview and then by a result. The course's code never runs in the
server itself, but in `judge_process.py`.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from enum import Enum
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import psutil

from .._authoring.folders import PACKAGE
from .._errors import UserError
from .._folders import remove_tree
from .._model.result_json import Json
from .._model.serving import Preview
from .._settings import MEGABYTE, ONE_THREAD

_BOOT = f"import sys, {__package__}.judge_process as it; it.main(int(sys.argv[1]), sys.argv[2])"


class Setup(NamedTuple):
    """What a judge is started with."""

    kind: str
    name: str
    """What the assignment calls itself."""
    bundle: str
    """The digest of the copy that lies in `folder`."""
    folder: Path
    hidden: list[Path]
    """What is kept from students' code, even inside a folder of libraries."""
    secrets: list[Path]
    """The files that the sandbox is tried on, besides the bundle's."""
    environment: str
    """What results record in place of this machine's Python and packages, if anything."""


class Greeting(NamedTuple):
    """What a judge reports once it is ready to grade."""

    protections: str
    memory_mb: float
    """What one student's code may use."""
    fault_result: Json
    """The result of an attempt that keeps ending its worker."""


class Progress(Enum):
    """What a worker may say of an attempt, other than its preview and its result."""

    SLOW = "The student's code has had its moment, and goes on at a low priority."
    PUT_OFF = "It has stopped after the preview, as it was asked to."


class WorkerReply(NamedTuple):
    """A worker's reply: first with a preview, and then with a result."""

    found: Preview | Json | Progress
    figures: dict[str, bytes]


class DamagedZip(Exception):
    """An attempt's kept zip cannot be read."""

    pass


class Worker(ABC):
    """Grades one attempt at a time. If it dies, it raises EOFError or ConnectionError."""

    is_spent = False
    """Whether it must end after this attempt, which it did not see through."""

    @abstractmethod
    def begin(self, path: Path, only_preview: bool) -> None:
        """Start on an attempt's zip. Slow code goes on after its preview all the same."""

    @abstractmethod
    def receive(self) -> WorkerReply:
        """Wait for its next reply. It may raise `DamagedZip`."""

    @abstractmethod
    def stop(self) -> None:
        """Give up the attempt. It returns at once."""

    @abstractmethod
    def give_back(self, most_idle: int) -> None: ...


class Judge(ABC):
    """Grades one assignment's attempts for the server, on workers that it hands out."""

    bundle: str
    greeting: Greeting

    @property
    @abstractmethod
    def is_alive(self) -> bool: ...

    @property
    @abstractmethod
    def places(self) -> int:
        """How many attempts it can grade at full speed."""

    @property
    @abstractmethod
    def free_mb(self) -> float:
        """The memory that is left where its next worker would run."""

    @abstractmethod
    def take_worker(self) -> Worker | None:
        """A worker that is free to grade, or None if the judge has died."""

    @abstractmethod
    def close(self) -> None:
        """End the judge, with its workers and their students' processes."""


class LocalWorker(Worker):
    """A worker that a `LocalJudge` has forked, reached through a socket."""

    def __init__(self, connection: Connection, idle: list["LocalWorker"]) -> None:
        self._connection, self._pid, self._idle = connection, connection.recv(), idle

    @property
    def has_died(self) -> bool:
        """Whether an idle worker has died. It has nothing else to say, so any input shows that."""
        return self._connection.poll()

    def begin(self, path: Path, only_preview: bool) -> None:
        self._connection.send((path, only_preview))

    def receive(self) -> WorkerReply:
        if isinstance(reply := self._connection.recv(), DamagedZip):
            raise reply
        return reply  # type: ignore[no-any-return]

    def stop(self) -> None:
        self.is_spent = True
        with suppress(OSError):
            os.kill(self._pid, signal.SIGTERM)

    def give_back(self, most_idle: int) -> None:
        if self.is_spent or len(self._idle) >= most_idle:
            self._connection.close()
        else:
            self._idle.append(self)


class LocalJudge(Judge):
    """A judge in a process on this machine."""

    def __init__(self, bundle: str) -> None:
        """Start the process. It is of no use until it has been `set_up`."""
        self.bundle, self._idle = bundle, list[LocalWorker]()
        self.scratch = Path(tempfile.mkdtemp(prefix="autograder-judge-")).resolve()
        """The judge removes this at its end, even if this process is killed."""
        self._has_ended, self._closing = False, threading.Lock()
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(theirs.fileno()), self.scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,  # Whatever a course prints.
                cwd=PACKAGE.parent,
                env=os.environ | ONE_THREAD,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def set_up(self, setup: Setup) -> None:
        """Load the assignment, which takes seconds. Raises `UserError` if it cannot grade."""
        try:
            with Connection(os.dup(self._control.fileno())) as connection:
                connection.send(setup)
                answer = connection.recv()
        except (EOFError, OSError):
            answer = "Its judge died at its start. The log may say why."
        if isinstance(answer, str):
            self.close()
            raise UserError(answer)
        self.greeting = answer

    @property
    def is_alive(self) -> bool:
        return not self._has_ended and self._process.poll() is None

    @property
    def places(self) -> int:
        return os.cpu_count() or 1

    @property
    def free_mb(self) -> float:
        return float(psutil.virtual_memory().available / MEGABYTE)

    def take_worker(self) -> LocalWorker | None:
        with suppress(IndexError):
            while self.is_alive:
                worker = self._idle.pop()
                if not (worker.is_spent or worker.has_died):
                    return worker
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self._control, [b"+"], [theirs.fileno()])
            return LocalWorker(Connection(ours.detach()), self._idle)
        except (EOFError, OSError):
            self._has_ended = True
            return None
        finally:
            ours.close()

    def close(self) -> None:
        self._has_ended = True
        with self._closing:
            assert self._process.stdin
            self._control.close()
            self._process.stdin.close()
            self._process.wait()
            remove_tree(self.scratch)
