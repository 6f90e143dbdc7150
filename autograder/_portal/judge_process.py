"""The judge's own process, and the workers that it forks. `judge.py` has the server's end.

All of them end when their standard input does, as it does however the server ends. The warm server
then ends the students' processes, and removes their folders.
"""

import gc
import os
import signal
import socket
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from .._errors import UserError
from .._judge.result import fault_result
from .._judge.warm import WarmServer
from .._model.result_json import Json, to_json
from .._model.results import Result
from .._runners.cluster_judge import end_and_remove
from .._runners.graders import Files, Finished, Grader, start_engine
from .._sources import load_bundle
from .._submissions.unpack import kept
from .judge import DamagedZip, Greeting, Progress, Setup, WorkerReply

if TYPE_CHECKING:
    from .._judge.engine import Engine, Previewed

_WAY_OUT = "use `autograder grade --no-sandbox`, since the server never does"


def main(control_descriptor: int, scratch: str) -> NoReturn:
    _end_with_the_server(partial(end_and_remove, scratch))
    try:
        with suppress(EOFError, ConnectionError):
            _serve(socket.socket(fileno=control_descriptor), scratch)
    except Exception:
        traceback.print_exc()
    finally:
        end_and_remove(scratch)


def _serve(control: socket.socket, scratch: str) -> None:
    with Connection(os.dup(control.fileno())) as connection:
        setup: Setup = connection.recv()
        try:
            source = load_bundle(setup.kind, setup.folder, setup.name)
            # It is never closed, which would wait for the workers. It ends when they all have.
            server = source.start_server(True, [*setup.hidden, Path(scratch)])
            tempfile.tempdir = scratch  # The solution is written there, to be tried.
            engine = start_engine(source, server, True, _WAY_OUT, setup.secrets)
            if not all(engine.protections.held.values()):
                raise UserError(f"{engine.protections} The server needs every protection.")
            source.try_solution(Grader("", partial(_with_previews, engine)))
        except UserError as error:
            connection.send(str(error))
            return
        failed = _as_json(fault_result(engine.assignment, engine.protections.held), engine, setup)
        connection.send(Greeting(str(engine.protections), source.limits.memory_mb, failed))

    gc.freeze()  # A collection in a worker would touch, and so copy, every page.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Workers that end then leave no zombie.
    while server.lives_until_readable(control) and (ends := socket.recv_fds(control, 1, 1)[1]):
        if os.fork() == 0:
            control.close()  # The server must notice when the judge is gone.
            _work(engine, server, setup, Connection(ends[0]))
        os.close(ends[0])


def _with_previews(engine: "Engine", batch: Sequence[Files]) -> Iterator[Finished]:
    """Workers then start with all that a preview needs, too."""
    for index, files in enumerate(batch):
        graded = engine.grade(files, lambda preview: None)
        yield index, graded.result, graded.figures


class _PutOff(Exception):
    pass


class _Report:
    """Tells the server how one attempt is going."""

    def __init__(self, connection: Connection, only_preview: bool) -> None:
        self._connection, self._only_preview, self._is_slow = connection, only_preview, False

    def slow(self) -> None:
        if not self._is_slow:
            self._is_slow = True
            self._connection.send(WorkerReply(Progress.SLOW, {}))

    def preview(self, previewed: "Previewed") -> None:
        self._connection.send(WorkerReply(*previewed))
        if self._only_preview and not self._is_slow:  # Slow cells would cost too much again.
            raise _PutOff


def _work(engine: "Engine", server: WarmServer, setup: Setup, connection: Connection) -> NoReturn:
    try:
        _end_with_the_server(partial(os._exit, 0))
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        # The engine then ends the student's process, as on Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        connection.send(os.getpid())
        while True:
            path, only_preview = connection.recv()
            if (files := kept(path)) is None:
                connection.send(DamagedZip())
                break
            report = _Report(connection, only_preview)
            server.on_slow = report.slow
            try:
                graded = engine.grade(files, report.preview)
            except _PutOff:
                connection.send(WorkerReply(Progress.PUT_OFF, {}))
            else:
                connection.send(WorkerReply(_as_json(graded.result, engine, setup), graded.figures))
    except (EOFError, ConnectionError, UserError):  # The last is the warm server's end.
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _end_with_the_server(end: Callable[[], NoReturn]) -> None:
    def wait() -> None:
        os.read(0, 1)
        end()

    threading.Thread(target=wait, daemon=True).start()


def _as_json(result: Result, engine: "Engine", setup: Setup) -> Json:
    versions = engine.assignment.versions
    result["graded_from"] = versions | {"environment": setup.environment or versions["environment"]}
    return to_json(result, "", engine.assignment.scale)
