"""Starts the warm server, and asks it for processes. Forked workers share one server."""

import json
import os
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property
from multiprocessing.connection import wait
from pathlib import Path
from typing import TypeVar

import psutil

from .._authoring.folders import COURSE_FOLDERS, PACKAGE, example_course
from .._errors import UserError
from .._folders import remove_tree
from .._sandbox.linux import has_landlock
from .._settings import MEGABYTE, ONE_THREAD
from .given_files import SharedCopies
from .openings import Openings
from .process import NotShareable, ask_for_a_fork

# The server must be this very copy of the package, as a zip's is, even where another is installed.
_BOOT = (
    "import sys; del sys.path[0]; import json; home, path, *arguments = json.loads(sys.argv[1]); "
    "sys.path[:] = [home, *path]; import autograder; del sys.path[0]; "
    "from autograder._sandbox.server import main; main(*arguments)"
)
# Python and matplotlib need these to start. The server forgets them before it forks.
_INHERITED = ("HOME", "PATH", "LD_LIBRARY_PATH", "MPLCONFIGDIR", "XDG_CACHE_HOME", "PYTHONHOME")
_SETTINGS = {
    "MPLBACKEND": "Agg",
    "PYTHONHASHSEED": "0",
    "HDF5_USE_FILE_LOCKING": "FALSE",  # The sandbox refuses the lock that it takes even to read.
    "JOBLIB_MULTIPROCESSING": "0",  # `n_jobs=-1` then means one job, and starts no process.
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",  # macOS would else end a fork that loads a font.
}

_Value = TypeVar("_Value")


class WarmServer:
    """The judge's end of the process that has loaded the libraries, and forks all others."""

    def __init__(self, hidden: Sequence[Path], sandbox: bool, modules: Sequence[str]) -> None:
        """Returns at once: the server warms up while the judge does."""
        self.on_slow: Callable[[], None] | None = None
        """If it is set, a slow process loses priority, and this is called while that one runs."""
        self.root = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        # An unprivileged user must reach its own folder, whose name the others cannot guess.
        self.root.chmod(0o711)
        self.work = self.root / "work"
        """Holds each process's own folder."""
        self.work.mkdir(mode=0o711)
        self.work.chmod(0o711)
        # Only Landlock can narrow a sandbox further, and keep root from writing to a shared file.
        self.shares = has_landlock()
        """Whether processes may now share the opening cells and the instructor's files."""
        self.copies = SharedCopies(self.root / "given") if self.shares and sandbox else None
        self._spare_tries = 3
        self.openings = Openings(self)
        self._control, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        example = [example_course() / name for name in COURSE_FOLDERS]
        secrets = [str(path.resolve()) for path in (*hidden, *example)]
        # A judge that was started beside the installed package is in the libraries' folder.
        libraries = (*site.getsitepackages(), site.getusersitepackages())
        here = {Path.cwd()} - {Path(it).resolve() for it in libraries}
        path = [entry for entry in sys.path if entry and Path(entry).resolve() not in here]
        for_main = [theirs.fileno(), str(self.root), secrets, sandbox, list(modules)]
        arguments = [str(PACKAGE.parent), path, *for_main]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name in _INHERITED or name.startswith("OPENBLAS_")
        }
        # The server alone holds the other end, so this one is readable once the server is gone.
        self._lifeline, held = socket.socketpair()
        with theirs, held:
            self._process = subprocess.Popen(
                [sys.executable, "-X", "utf8", "-c", _BOOT, json.dumps(arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                cwd=self.root,
                env=inherited | ONE_THREAD | _SETTINGS,
                pass_fds=[theirs.fileno(), held.fileno()],
                start_new_session=True,
            )

    @cached_property
    def megabytes(self) -> float:
        """The memory that it holds, once it has started a process."""
        return psutil.Process(self._process.pid).memory_info().rss / MEGABYTE

    def connect(self) -> socket.socket:
        if not (ours := ask_for_a_fork(self._control, self._lifeline)):
            raise self.failure()
        return ours

    def sharing_if_possible(self, work: Callable[[], _Value]) -> _Value:
        """Do work that starts processes, and again with nothing shared if one of them asks."""
        shares = self.shares
        try:
            done = work()
            self._spare_tries += 1
            return done
        except NotShareable:
            self.shares, self._spare_tries = False, self._spare_tries - 1
            return work()
        finally:
            # Where most of a class asks, each would run twice.
            self.shares = shares and self._spare_tries > 0

    def lives_until_readable(self, other: socket.socket) -> bool:
        """Wait for something to read on the socket. False if the server has stopped first."""
        return self._lifeline not in wait([other, self._lifeline])

    def failure(self) -> UserError:
        said = os.pread(self._log.fileno(), 1 << 16, 0).decode(errors="replace").strip()
        cause = said.splitlines()[-1] if said else "it was killed"
        return UserError(f"The server that starts students' processes has stopped: {cause}")

    def __enter__(self) -> "WarmServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.openings.close()
        self._process.communicate()
        self._control.close()
        self._lifeline.close()
        self._log.close()
        remove_tree(self.root)
