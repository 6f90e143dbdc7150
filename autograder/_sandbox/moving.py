"""Moves a fork of an opening from the opening's folder into a student's.

It changes the places where Python and ordinary cells keep a path. `shared.py` notices any other.
"""

import contextlib
import gc
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any


class Move:
    """The places that hold the opening's path. They are found once, for all the forks."""

    def __init__(self, folder: str, namespace: dict[str, Any], open_files: dict[int, str]) -> None:
        """`open_files` has the path of each descriptor that the cells left open for reading."""
        self.folder, self._cwd, self._open_files = folder, os.getcwd(), open_files
        self._places = list(self._places_in(namespace))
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

    def _places_in(self, namespace: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
        """Each list or dict that holds the folder's path, with the index or key."""
        holders: list[Any] = [namespace, sys.path, os.environ, vars(tempfile)]
        for module in list(sys.modules.values()):
            with contextlib.suppress(AttributeError, TypeError):
                spec: Any = vars(module).get("__spec__")
                if str(spec.origin).startswith(self.folder):
                    holders += vars(module), vars(spec), vars(spec.loader)
                    holders.append(spec.submodule_search_locations or [])
        for holder in holders:
            for key, value in enumerate(holder) if isinstance(holder, list) else holder.items():
                is_path = type(value) is str or issubclass(type(value), PurePath)
                if is_path and self.folder in str(value):
                    yield holder, key
