"""Shuts a freshly forked process in, and tries from inside whether that holds.

Resource limits come first, and then the platform's sandbox.
"""

import contextlib
import mmap
import os
import resource
import socket
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from .._protocol.messages import Confine, Probe, Probed
from .linux import LinuxSandbox
from .seatbelt import Seatbelt

_SANDBOXES: dict[str, type[LinuxSandbox | Seatbelt]] = {"linux": LinuxSandbox, "darwin": Seatbelt}


class Confinement:
    """Prepared once in the warm server, and applied in each fork."""

    def __init__(self, hidden: Sequence[Path], root: Path, enabled: bool) -> None:
        """`root` holds every process's own folder."""
        kind = _SANDBOXES.get(sys.platform) if enabled else None
        self._sandbox = kind(hidden, root) if kind else None
        self._address_space = psutil.Process().memory_info().vms

    def begin(self) -> None:
        if self._sandbox:
            self._sandbox.begin()

    def apply(self, request: Confine) -> None:
        """Raises OSError where the system refuses the sandbox. No student's code may then run."""
        os.environ["USER"] = "student"  # Python then needs no list of users, which may be closed.
        for limit, value in (
            (resource.RLIMIT_AS, self._address_space + request.memory_bytes),
            (resource.RLIMIT_FSIZE, request.file_bytes),
            # An opening forks for as long as a server runs. The judge watches its cells.
            (
                resource.RLIMIT_CPU,
                resource.RLIM_INFINITY if request.forks else request.processor_seconds,
            ),
            (resource.RLIMIT_NOFILE, 128),
            (resource.RLIMIT_CORE, 0),
        ):
            # macOS refuses some. The probe reports it, and the judge watches as well.
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))
        if self._sandbox:
            self._sandbox.enter(request)


def probe(request: Probe) -> Probed:
    secrets, outside, port, judge, memory = request
    if not all(_works(partial(_read, module.__file__)) for module in (os, np)):
        return Probed({}, [], reads_libraries=False)  # What follows may import more of them.
    readable = [path for path in secrets if _works(partial(_read, path))]
    held = {
        "files": not readable and not _works(lambda: Path(outside, "written").write_text("")),
        "environment": not _works(lambda: psutil.Process(judge).environ()),
        "network": not _works(lambda: socket.create_connection(("127.0.0.1", port), 5).close()),
        "signals": not _works(lambda: os.kill(judge, 0)),
        "processes": not _works(_fork),
        "memory": not _works(lambda: mmap.mmap(-1, 2 * memory + 2**28).close()),
    }
    return Probed(held, readable[:1], reads_libraries=True)


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (OSError, psutil.Error):
        return False
    return True


def _read(path: Any) -> None:
    os.close(os.open(path, os.O_RDONLY))


def _fork() -> None:
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
