"""The warm server. It has imported the libraries, never sees the course, and only forks."""

import contextlib
import gc
import os
import select
import signal
import socket
import sys
import tempfile
from pathlib import Path

from .._folders import remove_tree
from .._protocol.channel import readers_for
from .._protocol.messages import FOR_THE_SANDBOX
from .._settings import RARELY
from .chance import replace_sources_of_chance
from .confinement import Confinement
from .libraries import warm_up
from .otter.kernel import make_kernel
from .shell import GradingShell, make_shell
from .student import StudentProcess

_CHANNEL = 3
_KEPT_SETTINGS = ("_THREADS", "BACKEND", "_DEVICES", "_LOCKING", "_MULTIPROCESSING")


def main(
    control: int, root: str, hidden: list[str], sandbox: bool, modules: list[str], for_otter: bool
) -> None:
    """Each descriptor that arrives on `control` gets a process. The end of stdin ends them all."""
    children: set[int] = set()
    gc.set_threshold(RARELY)
    try:
        if for_otter:
            # Libraries look at their import whether they are in a notebook.
            shell = make_kernel(root)
            warm_up(modules)
        else:
            warm_up(modules)
            shell = make_shell(root)
        readers_for(FOR_THE_SANDBOX)  # once, for all the forks
        confinement = Confinement([Path(path) for path in hidden], Path(root), sandbox)
        for name in [name for name in os.environ if not name.endswith(_KEPT_SETTINGS)]:
            del os.environ[name]
        tempfile.tempdir = None
        sys.setrecursionlimit(3000)  # as in Jupyter
        sys.argv = ["ipykernel_launcher.py"]
        # A collection in a fork would touch, and so copy, every page.
        gc.freeze()
        requests = socket.socket(fileno=control)
        while sys.stdin not in select.select([requests, sys.stdin], [], [])[0]:
            _, descriptors, _, _ = socket.recv_fds(requests, 1, 1)
            with contextlib.suppress(OSError):
                os.write(descriptors[0], b"+")  # The judge may now close its copy.
            with contextlib.suppress(ChildProcessError):
                while finished := os.waitpid(-1, os.WNOHANG)[0]:
                    children.discard(finished)
            if (child := os.fork()) == 0:
                _become_student(descriptors[0], shell, confinement)
            children.add(child)
            os.close(descriptors[0])
    finally:
        for child in children:
            for kill in (os.kill, os.killpg):
                with contextlib.suppress(OSError):
                    kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        remove_tree(root)
    os._exit(0)


def _become_student(descriptor: int, shell: GradingShell, confinement: Confinement) -> None:
    try:
        os.setsid()
        confinement.begin()
        # Landlock leaves open descriptors usable, so only the channel survives.
        os.dup2(descriptor, _CHANNEL)
        nothing = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):
            os.dup2(nothing, standard)
        os.closerange(_CHANNEL + 1, 4096)
        replace_sources_of_chance()
        StudentProcess(_CHANNEL, shell, confinement).serve()
    finally:
        os._exit(0)
