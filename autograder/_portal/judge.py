"""One assignment's judge: a process that has tried the solution, and forks workers on request.

The server sends a socket for each worker that it wants. On that socket, an attempt's zip is
answered by a preview and then by a result. The course's code never runs in the server itself.
"""

import gc
import os
import signal
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from .._authoring.folders import COURSE_FOLDERS, PACKAGE
from .._errors import UserError
from .._model.result_json import Json, to_json
from .._model.results import Result
from .._model.serving import Opening, Preview
from .._settings import ONE_THREAD
from .._store.database import ResultsFolder
from .._submissions.files import list_archive

if TYPE_CHECKING:
    from .._judge.engine import Engine

_LOWERED = 10
"""A slow attempt's niceness. At 19 it would get so little time that it would count as asleep."""


class Greeting(NamedTuple):
    protections: str
    memory_mb: float
    """What one student's code may use."""
    fault_result: Json
    """The result of an attempt that keeps ending its worker."""


class Graded(NamedTuple):
    """A worker's reply: first with a preview, and then with a result."""

    found: Preview | Json
    figures: dict[str, bytes]


class Worker:
    """The server's end of a process that grades one attempt at a time."""

    def __init__(self, connection: Connection) -> None:
        self.connection, self.pid = connection, connection.recv()
        self.is_spent = False
        """Whether it must end after this attempt: no process can raise its own priority again."""

    def lower(self) -> None:
        self.is_spent = True
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.pid, _LOWERED)

    def stop(self) -> None:
        self.is_spent = True
        with suppress(OSError):
            os.kill(self.pid, signal.SIGTERM)


class Judge:
    """The server's end. Making one takes seconds, and raises `UserError` if it cannot grade."""

    def __init__(self, folder: ResultsFolder, opening: Opening, name: str, origin: Path) -> None:
        """`name` is what the assignment calls itself, and `origin` where the instructor has it."""
        self.bundle, self._idle = opening["bundle"], list[Worker]()
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", f"import {__name__} as it; it.main({theirs.fileno()})"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,  # Whatever a course prints.
                cwd=PACKAGE.parent,
                env=os.environ | ONE_THREAD,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        bundle, database = folder.bundle(self.bundle).resolve(), folder.database.resolve()
        with Connection(os.dup(self._control.fileno())) as connection:
            try:
                connection.send((opening["kind"], bundle, name, database, origin))
                answer = connection.recv()
            except (EOFError, OSError):
                answer = "Its judge died at its start. The server's log may say why."
        if isinstance(answer, str):
            self.close()
            raise UserError(answer)
        self.greeting: Greeting = answer

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def take_worker(self) -> Worker:
        """Raises EOFError or OSError if the judge has died."""
        with suppress(IndexError):
            return self._idle.pop()
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return Worker(Connection(ours.detach()))

    def give_back(self, worker: Worker, most_idle: int) -> None:
        if worker.is_spent or len(self._idle) >= most_idle:
            worker.connection.close()
        else:
            self._idle.append(worker)

    def close(self) -> None:
        """Its workers, and their students' processes, end with it."""
        self._control.close()
        self._process.communicate()


def main(control_descriptor: int) -> None:
    from .._judge.result import fault_result
    from .._runners.graders import Grader, open_engine
    from .._sources import load_bundle

    control = socket.socket(fileno=control_descriptor)
    with Connection(os.dup(control_descriptor)) as connection, ExitStack() as stack:
        kind, bundle, name, database, origin = connection.recv()
        try:
            source = load_bundle(kind, bundle, name)
            hidden = [database.parent, *_solutions_in(origin)]
            way_out = "use `autograder grade --no-sandbox`, since the server never does"
            engine = stack.enter_context(open_engine(source, True, way_out, hidden, [database]))
            if not all(engine.protections.held.values()):
                raise UserError(f"{engine.protections} The server needs every protection.")
            source.try_solution(Grader("", lambda batch: iter(()), engine))
        except UserError as error:
            connection.send(str(error))
            return
        failed = _as_json(fault_result(engine.assignment, engine.protections.held), engine)
        connection.send(Greeting(str(engine.protections), source.limits.memory_mb, failed))

        gc.freeze()  # A collection in a worker would touch, and so copy, every page.
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Workers that end then leave no zombie.
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            if os.fork() == 0:
                _work(engine, Connection(descriptors[0]))
            os.close(descriptors[0])


def _solutions_in(origin: Path) -> list[Path]:
    """A course's folder may hold the virtualenv too, which students' code must read."""
    return [origin / name for name in COURSE_FOLDERS] if origin.is_dir() else [origin]


def _work(engine: "Engine", connection: Connection) -> NoReturn:
    def end_with_the_server() -> None:
        os.read(0, 1)
        os._exit(0)

    try:
        threading.Thread(target=end_with_the_server, daemon=True).start()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        # The engine then ends the student's process, as on Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        connection.send(os.getpid())
        while True:
            files = list_archive(connection.recv(), [])
            graded = engine.grade(files, lambda preview: connection.send(Graded(*preview)))
            connection.send(Graded(_as_json(graded.result, engine), graded.figures))
    except (EOFError, ConnectionError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _as_json(result: Result, engine: "Engine") -> Json:
    result["graded_from"] = dict(engine.assignment.versions)
    return to_json(result, "", engine.assignment.scale)
