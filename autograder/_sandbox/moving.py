"""Moves a fork of an opening from the opening's folder into a student's.

It changes the places where Python and ordinary cells keep a path. An opening whose cells keep one
elsewhere is not shared, and `shared.py` notices a path that a library has kept.
"""

import contextlib
import gc
import os
import sys
import tempfile
from collections.abc import Collection, Iterable
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import PurePath
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np


class Move:
    """The places that hold the opening's path. They are found once, for all the forks."""

    def __init__(self, folder: str, namespace: dict[str, Any], open_files: dict[int, str]) -> None:
        """`open_files` has the path of each descriptor that the cells left open for reading."""
        self.folder, self._cwd, self._open_files = folder, os.getcwd(), open_files
        self._places = [
            (holder, key)
            for holder in _holders(folder, namespace)
            for key, value in _items(holder)
            if _is_path(value) and folder in str(value)
        ]
        self._functions = [
            each
            for each in gc.get_objects()
            if type(each) is FunctionType and each.__code__.co_filename.startswith(folder)
        ]
        for path in list(sys.path_importer_cache):
            if os.path.abspath(path).startswith(folder):
                del sys.path_importer_cache[path]

    def still_open(self) -> list[int]:
        """The cells' descriptors that are open in this fork. Some libraries close theirs there."""
        for descriptor, path in list(self._open_files.items()):
            try:
                os.readlink(f"/proc/self/fd/{descriptor}").index(path)
            except (OSError, ValueError):
                del self._open_files[descriptor]
        return list(self._open_files)

    def to(self, folder: str) -> None:
        def moved(path: Any) -> Any:
            return type(path)(str(path).replace(self.folder, folder))

        def with_moved_file(code: CodeType) -> CodeType:
            parts = (with_moved_file(it) if type(it) is CodeType else it for it in code.co_consts)
            return code.replace(co_filename=moved(code.co_filename), co_consts=tuple(parts))

        os.chdir(moved(self._cwd))
        for holder, key in self._places:
            holder[key] = moved(holder[key])
        for function in self._functions:
            function.__code__ = with_moved_file(function.__code__)
        # Forks would otherwise share one position in each file.
        for descriptor, path in self._open_files.items():
            own = os.open(moved(path), os.O_RDONLY)
            os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
            os.dup2(own, descriptor, inheritable=False)
            os.close(own)


def can_move(folder: str, namespace: dict[str, Any], ours: Collection[Any]) -> bool:
    """Whether the cells keep no path that a `Move` would miss. `ours` are not theirs."""
    above, holders = os.path.dirname(folder), _holders(folder, namespace)
    modules = [getattr(each, "__dict__", None) for each in list(sys.modules.values())]
    seen = set(map(id, [*holders, *modules, *ours]))
    waiting = [
        value
        for holder in holders
        for key, value in _items(holder)
        if holder is not vars(tempfile) and key != "__builtins__"
        if not (_is_path(value) and folder in str(value))
    ]
    while waiting:
        value = waiting.pop()
        if _is_path(value):
            if above in str(value):
                return False
        elif type(value) is np.ndarray and value.dtype.kind in "OU":
            waiting += value.ravel().tolist()
        elif gc.is_tracked(value) or type(value) in (tuple, dict):
            if id(value) not in seen and not _is_a_librarys(value):
                seen.add(id(value))
                waiting += gc.get_referents(value)
    return True


def _is_a_librarys(value: Any) -> bool:
    if issubclass(type(value), type):
        return vars(value).get("__module__") != "__main__"
    return issubclass(type(value), ModuleType | FrameType | ModuleSpec | SourceFileLoader)


def _holders(folder: str, namespace: dict[str, Any]) -> list[Any]:
    """The lists and dicts whose own entries are moved."""
    holders: list[Any] = [namespace, sys.path, os.environ, vars(tempfile)]
    for module in list(sys.modules.values()):
        with contextlib.suppress(AttributeError, TypeError):
            spec: Any = vars(module).get("__spec__")
            if str(spec.origin).startswith(folder):
                holders += vars(module), vars(spec), vars(spec.loader)
                holders.append(spec.submodule_search_locations or [])
    return holders


def _items(holder: Any) -> Iterable[tuple[Any, Any]]:
    return enumerate(holder) if isinstance(holder, list) else holder.items()


def _is_path(value: Any) -> bool:
    return type(value) is str or issubclass(type(value), PurePath)
