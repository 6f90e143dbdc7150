"""The warm server. It imports the libraries, never sees the course, and then only forks."""

import contextlib
import gc
import io
import os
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
from .forking import CHANNEL, fork_on_request, keep_only
from .student import StudentProcess

_KEPT_SETTINGS = ("_THREADS", "BACKEND", "_DEVICES", "_LOCKING", "_MULTIPROCESSING")


def main(control: int, root: str, hidden: list[str], sandbox: bool, modules: list[str]) -> None:
    """Each descriptor that arrives on `control` gets a process. The end of stdin ends them all."""
    gc.set_threshold(RARELY)
    descriptor = None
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
        descriptor = fork_on_request(socket.socket(fileno=control), sys.stdin.fileno())
    finally:
        if descriptor is None:
            remove_tree(root)
    if descriptor is not None:
        _become_student(descriptor, shell, confinement)
    os._exit(0)


def _become_student(descriptor: int, shell: Shell, confinement: Confinement) -> None:
    try:
        confinement.begin()
        nothing = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):
            os.dup2(nothing, standard)
        keep_only(descriptor)
        replace_sources_of_chance()
        StudentProcess(CHANNEL, shell, confinement).serve()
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
