"""Notices when code would behave otherwise for being given something that is shared.

Two things are shared: the course's large files, which are links to a read-only copy, and the
opening's state, which may still name the opening's folder. The sandbox refuses to write the one
and to read the other. A refusal could cost points, so the process asks to be graded unshared.
"""

import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

PATH_EVENTS = frozenset(
    {"open", "sqlite3.connect"}
    | {f"os.{name}" for name in ("chdir", "listdir", "mkdir", "remove", "rename", "scandir")}
)
"""The audit events whose first argument is a path."""


def absolute(path: Any) -> str:
    """An audit event's path. It is empty for a descriptor."""
    try:
        return os.path.abspath(os.fsdecode("." if path is None else path))
    except (TypeError, OSError):
        return ""


class SharingGuard:
    """Watches one process, and calls `give_up` before it touches what is shared."""

    def __init__(self, give_up: Callable[[], NoReturn]) -> None:
        self.give_up = give_up
        self._copies = self._opening = ""
        self._names: list[str] = []

    def watch_links(self, copies: str, names: list[str]) -> None:
        """`copies` is the folder that the links lead to, and `names` are the files' names."""
        if names:
            self._listen()
            self._copies, self._names = copies, names

    def watch_opening(self, folder: str) -> None:
        self._listen()
        self._opening = folder

    def inspect(self, error: BaseException) -> None:
        """A library written in C raises no audit event, but its error names the file."""
        if not (self._names or self._opening):
            return
        said = " ".join(
            it for it in (*error.args, getattr(error, "filename", "")) if type(it) is str
        )
        names = self._names if isinstance(error, OSError | RuntimeError) else []
        if any(name and name in said for name in (self._opening, *names)):
            self.give_up()

    def _listen(self) -> None:
        if not (self._copies or self._opening):
            sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in PATH_EVENTS:
            return
        path = absolute(arguments[0])
        if self._opening and self._opening in path:
            self.give_up()
        if not (self._copies and path):
            return
        if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            # Code that has resolved a link may look for the file's neighbours beside the copy.
            if path.startswith(self._copies) and not os.path.exists(path):
                self.give_up()
        elif (path if event == "os.remove" else os.path.realpath(path)).startswith(self._copies):
            self.give_up()
