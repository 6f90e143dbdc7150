"""Tries, from inside the sandbox, each thing that it should prevent."""

import mmap
import os
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from .._protocol.messages import Probe, Probed


def probe(request: Probe) -> Probed:
    secrets, outside, port, judge, memory = request
    readable = [path for path in secrets if _works(partial(_read, path))]
    held = {
        "files": not readable and not _works(lambda: Path(outside, "written").write_text("")),
        "environment": not _works(lambda: psutil.Process(judge).environ()),
        "network": not _works(lambda: socket.create_connection(("127.0.0.1", port), 5).close()),
        "signals": not _works(lambda: os.kill(judge, 0)),
        "processes": not _works(_fork),
        "memory": not _works(lambda: mmap.mmap(-1, 2 * memory + 2**28).close()),
    }
    reads_libraries = all(_works(partial(_read, module.__file__)) for module in (os, np))
    return Probed(held, readable[:1], reads_libraries)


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
