"""Imports in the warm server what every notebook would import, directly or on first use."""

import contextlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from .._checks.values import copied
from .._protocol.wire import Decoder, encode, parts_of

_ROUNDS = 3


def warm_up(modules: Sequence[str]) -> None:
    """`modules` are the assignment's own libraries. Their memory is then no student's."""
    import matplotlib.backends.backend_agg
    import matplotlib.pyplot  # noqa: F401
    import numpy as np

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
