"""Notices when a notebook has replaced something that another tool's test relies on.

It runs in the student's process, so it catches a shortcut, and not code that sets out to hide one.
"""

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from ..._checks.kernel.plan import RunCells

_COMPARING = ("math", "numpy", "numpy.linalg", "numpy.testing", "pandas", "pandas.testing")
_OFTEN_MOCKED = ("input", "open", "display", "__import__")
# With these, a doctest's output is made.
_PRINTING = ((sys, "__displayhook__"), (contextlib, "redirect_stdout"), (io, "StringIO"))


class Originals:
    """Make it before any cell runs. `ours` are the modules and classes that run the tests."""

    def __init__(self, ours: Iterable[Any], plan: RunCells, namespace: Mapping[str, Any]) -> None:
        self._first_names = dict(namespace)  # IPython has an `open` of its own.
        libraries = [sys.modules[name] for name in _COMPARING if name in sys.modules]
        self._libraries = {id(module): dict(vars(module)) for module in libraries}
        self.own_files = set(map(os.path.abspath, plan.modules))
        self._fixed = [(owner, {name: getattr(owner, name)}) for owner, name in _PRINTING]
        for owner in (builtins, *ours):
            names = vars(owner).items()
            functions = {k: v for k, v in names if callable(v) and k not in _OFTEN_MOCKED}
            self._fixed.append((owner, functions))

    def first_replaced(self, paths: Iterable[str], scope: Mapping[str, Any]) -> str:
        """A name of the runner's, a built-in, or one of `paths` as it is found in `scope`."""
        for owner, originals in self._fixed:
            now = vars(owner)
            for name, original in originals.items():
                if now.get(name) is not original:
                    return name
        return next((path for path in paths if self._is_replaced(path, scope)), "")

    def _is_replaced(self, path: str, scope: Mapping[str, Any]) -> bool:
        root, *attributes = path.removeprefix(".").split(".")
        if root not in scope or scope[root] is self._first_names.get(root):
            return False
        value = scope.get(root)
        # A path that starts with a dot starts at an answer, which is the student's own.
        if not path.startswith(".") and not self._is_a_librarys(value, root):
            return True
        for name in attributes:
            owner = value if isinstance(value, ModuleType | type) else type(value)
            if self._is_own(owner):
                return False
            value = getattr(owner, name, None)
            original = self._libraries.get(id(owner), {}).get(name, value)
            if self._is_own(value) or (callable(original) and value is not original):
                return True
        return False

    def _is_a_librarys(self, value: Any, name: str) -> bool:
        """Whether it is a module, or what some library has under this name, as `from` imports."""
        if self._is_own(value):
            return False
        if isinstance(value, ModuleType):  # In a fork, to list all modules copies their pages.
            return True
        modules = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
        libraries = (names for names in modules if names.get("__name__") != "__main__")
        return any(it.get(name) is value for it in libraries)

    def _is_own(self, value: Any) -> bool:
        if isinstance(value, ModuleType):
            return vars(value).get("__file__") in self.own_files
        if isinstance(value, FunctionType):
            is_in_a_cell = value.__globals__.get("__name__") == "__main__"
            return is_in_a_cell or value.__code__.co_filename in self.own_files
        return (value if isinstance(value, type) else type(value)).__module__ == "__main__"
