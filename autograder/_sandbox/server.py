"""The warm server. It imports the libraries, never sees the course, and then only forks."""

import contextlib
import gc
import io
import os
import select
import signal
import socket
import sys
import tempfile
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import numpy as np

from .._checks.kernel.chance import replace_sources_of_chance
from .._checks.kernel.shell import Shell, make_shell
from .._checks.values import copied
from .._folders import remove_tree
from .._protocol.messages import FOR_THE_SANDBOX
from .._protocol.wire import Decoder, encode, parts_of, readers_for
from .._settings import RARELY
from .confinement import Confinement
from .student import StudentProcess

_CHANNEL = 3
_KEPT_SETTINGS = ("_THREADS", "BACKEND", "_DEVICES", "_LOCKING", "_MULTIPROCESSING")


def main(control: int, root: str, hidden: list[str], sandbox: bool, modules: list[str]) -> None:
    """Each descriptor that arrives on `control` gets a process. The end of stdin ends them all."""
    children: set[int] = set()
    gc.set_threshold(RARELY)
    try:
        shell = make_shell(root)  # Libraries look at their import whether they are in a notebook.
        warm_up(modules)
        readers_for(FOR_THE_SANDBOX)  # once, for all the forks
        confinement = Confinement([Path(path) for path in hidden], Path(root), sandbox)
        for name in [name for name in os.environ if not name.endswith(_KEPT_SETTINGS)]:
            del os.environ[name]
        tempfile.tempdir = None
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


def _become_student(descriptor: int, shell: Shell, confinement: Confinement) -> None:
    try:
        # Not a session of its own: Linux would give each an equal share, whatever its priority.
        os.setpgid(0, 0)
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


_ROUNDS = 3


def warm_up(modules: Sequence[str]) -> None:
    """Import what every notebook would, directly or on first use.

    `modules` are the assignment's own libraries. Their memory is then no student's.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        np.loadtxt(os.devnull)
        for name in modules:
            # One that fails here fails in the solution too, which names the error.
            with contextlib.suppress(Exception):
                import_module(name)
        for name, first_use in _FIRST_USES.items():
            if name in sys.modules:
                with contextlib.suppress(Exception):
                    # Python rewrites code that runs often, which in a fork would copy its pages.
                    for _ in range(_ROUNDS):
                        first_use()
    np.genfromtxt(io.StringIO("1"))
    np.linalg.lstsq(np.random.default_rng(0).normal(size=(3, 2)), np.unique(np.arange(3.0)), None)


def _use_pandas() -> None:
    text = io.StringIO("a,b,c\nx,1.5,2000-01-01\ny,,2000-02-01")
    table = sys.modules["pandas"].read_csv(text, parse_dates=["c"])
    str(table.merge(table).groupby("a").b.mean().sort_values().reset_index().describe())
    table.pivot_table("b", "a", table.c.dt.to_period("M")).to_dict()
    table.dropna().drop_duplicates().query("b > 1").a.str.lower().value_counts()
    Decoder(str).decode(*parts_of(encode(copied(table), lambda _: (True, 0))))


def _use_scikit_learn() -> None:
    """Its first fit imports what reads tables, and searches the process for thread pools."""
    table = import_module("pandas").DataFrame({"x": [0.0, 1.0], "y": ["a", "b"]})
    import_module("sklearn.model_selection")
    model = import_module("sklearn.linear_model").LogisticRegression()
    model.fit(table[["x"]], table.y).score(table[["x"]], table.y)


def _use_torch() -> None:
    """The first optimizer imports the compiler, which takes seconds."""
    torch = sys.modules["torch"]
    torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1).step()


_FIRST_USES = {"pandas": _use_pandas, "sklearn": _use_scikit_learn, "torch": _use_torch}
