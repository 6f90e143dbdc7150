"""Imports otter without the libraries that it needs only for PDFs and for R."""

import contextlib
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

_SELDOM_NEEDED = ("nbconvert", "jupytext")
"""Together they take longer to import than the rest of otter."""


class _Deferred(ModuleType):
    """Stands for a module, and imports it when one of its names is first used."""

    def __getattr__(self, name: str) -> Any:
        _withdraw(self)
        return getattr(import_module(self.__name__), name)


def _withdraw(module: _Deferred) -> None:
    if sys.modules.get(module.__name__) is module:
        del sys.modules[module.__name__]


@contextlib.contextmanager
def seldom_needed_deferred() -> Iterator[None]:
    """Within it, `import nbconvert` gives a module that loads on first use. Later ones are real."""
    deferred = [_Deferred(name) for name in _SELDOM_NEEDED if name not in sys.modules]
    sys.modules.update({module.__name__: module for module in deferred})
    try:
        yield
    finally:
        for module in deferred:
            _withdraw(module)
