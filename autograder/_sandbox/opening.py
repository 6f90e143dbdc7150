"""Runs the handout's opening cells once, and then forks a process for each student who has them.

It holds only the instructor's code. A cell that leaves something which forks cannot each have
for themselves ends the process, and the judge then shares only the cells before it.
"""

import contextlib
import ctypes
import errno
import fcntl
import gc
import os
import pathlib
import re
import shutil
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from .._checks.kernel.chance import paused
from .._checks.kernel.runner import Notebook
from .._protocol.messages import OpeningCellRan
from .clocks import Clocks
from .forking import CHANNEL, fork_on_request, keep_only
from .linux import READABLE_IN_PROC
from .moving import Move, can_move
from .shared import PATH_EVENTS, absolute

_STARTS_A_PROCESS = {"os.fork", "os.forkpty", "os.posix_spawn", "os.system", "subprocess.Popen"}
_WRITABLE_AND_SHARED = re.compile(rb"(?m)^\S+ .w.s ")
_SIGNAL_ON_PARENTS_DEATH = 1


def _cannot_be_shared() -> NoReturn:
    os._exit(0)


class Opening:
    """The process's own side of an opening. `_judge/openings.py` decides who gets a fork."""

    def __init__(self, notebook: Notebook) -> None:
        self._notebook, self.folder = notebook, os.getcwd()
        self._first_descriptors, self._first_files = _descriptors(), self._files()
        self._open_files: dict[int, str] = {}
        self._first_values, self._clocks = list(notebook.namespace.values()), Clocks()
        if "tqdm" in sys.modules or "tqdm" in str(notebook.plan.cells | notebook.plan.modules):
            with contextlib.suppress(ImportError):
                import_module("tqdm").tqdm.monitor_interval = 0  # It would leave a thread.

    def run(self, send: Callable[[OpeningCellRan], None]) -> None:
        """Run the cells, and report on each."""
        with _Lookups(self.folder).recorded() as lookups:
            for _ in self._notebook.run_opening():
                report = lookups.take()
                with lookups.unheard():
                    self._require_shareable()
                    made = self._files().items() - self._first_files.items()
                send(report._replace(made=sorted(name for name, _ in made)))

    def fork(self) -> Move:
        """Returns in each fork, which must confine itself and then move to its own folder."""
        move = Move(self.folder, self._notebook.namespace, self._open_files)
        prctl = ctypes.CDLL(None).prctl
        gc.freeze()  # A collection in a fork would touch, and so copy, every page.
        with paused(), self._clocks.paused():
            if (channel := fork_on_request(socket.socket(fileno=CHANNEL))) is None:
                shutil.rmtree(self.folder, ignore_errors=True)
                os._exit(0)
        # The warm server ends this process, and knows nothing of its forks.
        prctl(_SIGNAL_ON_PARENTS_DEATH, signal.SIGKILL)
        keep_only(channel, move.still_open())
        return move

    def _require_shareable(self) -> None:
        failures = self._notebook.outline.failed.values()
        # Any other failure may have another cause, or another sequel, in a student's process.
        if any(not failed or failed.lack != "module" for failed in failures):
            _cannot_be_shared()
        if self._first_files.keys() - self._files().keys():
            _cannot_be_shared()
        if not can_move(self.folder, self._notebook.namespace, self._first_values):
            _cannot_be_shared()
        has_one_thread = b"\nThreads:\t1\n" in Path("/proc/self/status").read_bytes()
        if not has_one_thread or _WRITABLE_AND_SHARED.search(Path("/proc/self/maps").read_bytes()):
            _cannot_be_shared()
        opened = _descriptors().items() - self._first_descriptors.items()
        for descriptor, path in opened:
            is_read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
            if not (is_read_only and os.path.isfile(path)):
                _cannot_be_shared()
        self._open_files = dict(opened)

    def _files(self) -> dict[str, tuple[int, int] | None]:
        paths = (it for it in Path(self.folder).rglob("*") if "__pycache__" not in it.parts)
        return {
            str(it.relative_to(self.folder)): None
            if it.is_dir()
            else (it.lstat().st_size, it.lstat().st_mtime_ns)
            for it in paths
        }


def _descriptors() -> dict[int, str]:
    """What each open descriptor leads to."""
    found = {}
    for descriptor in range(os.sysconf("SC_OPEN_MAX")):
        with contextlib.suppress(OSError):
            found[descriptor] = os.readlink(f"/proc/self/fd/{descriptor}")
    return found


class _Lookups:
    """Records what the cells look for in their folder, where a student may have other files."""

    def __init__(self, folder: str) -> None:
        self._folder, self._is_on = folder, False
        self._paths: set[str] = set()
        self._listed: set[str] = set()
        self._modules: set[str] = set()

    @contextlib.contextmanager
    def recorded(self) -> Iterator["_Lookups"]:
        # These raise no audit event, and `exists` rests on them.
        originals = {name: getattr(os, name) for name in ("stat", "lstat", "access")}
        vars(os).update({name: self._noting(each) for name, each in originals.items()})
        # In Python 3.10, pathlib has a `stat` of its own.
        of_pathlib = getattr(getattr(pathlib, "_normal_accessor", None), "__dict__", {})
        of_pathlib["stat"] = os.stat
        sys.addaudithook(self._hear)
        sys.meta_path.insert(0, self)
        self._is_on = True
        yield self
        self._is_on = False
        sys.meta_path.remove(self)
        vars(os).update(originals)
        del of_pathlib["stat"]

    @contextlib.contextmanager
    def unheard(self) -> Iterator[None]:
        self._is_on = False
        yield
        self._is_on = True

    def take(self) -> OpeningCellRan:
        """What was recorded since the last call."""
        found = OpeningCellRan(sorted(self._paths), sorted(self._listed), sorted(self._modules), [])
        self._paths, self._listed, self._modules = set(), set(), set()
        return found

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        self._modules.add(name.rpartition(".")[2])

    def _noting(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def noting(path: Any, *arguments: Any, **keywords: Any) -> Any:
            # Resolving a path looks at each folder above it.
            if self._is_on and not self._folder.startswith(absolute(path)):
                self._note(absolute(path), self._paths)
            return function(path, *arguments, **keywords)

        return noting

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_on:
            return
        if event in _STARTS_A_PROCESS:
            _cannot_be_shared()
        if event not in PATH_EVENTS:
            return
        path = absolute(arguments[0])
        if event == "open" and path.startswith("/proc/") and path not in READABLE_IN_PROC:
            # This process may read them only so that each fork can be allowed its own.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), arguments[0])
        if event not in ("os.listdir", "os.scandir"):
            self._note(path, self._paths)
        elif "importlib" not in sys._getframe(1).f_code.co_filename:  # Imports go by name.
            self._note(path, self._listed)
        else:
            self._note(path, set())

    def _note(self, path: str, found: set[str]) -> None:
        if Path(path).is_relative_to(self._folder):
            found.add(os.path.relpath(path, self._folder))
        elif path.startswith(os.path.dirname(self._folder)):
            _cannot_be_shared()  # What lies above a notebook differs from student to student.
