"""Where things lie in a results folder, and the lock that keeps runs out of each other's way."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._errors import UserError
from .._folders import PARTIAL
from .._model.records import Roll
from .database import DATABASE

APP_LOCK = ".marking.lock"
_RUN, _FILES = 0, 1
"""The bytes of .lock that stand for the two locks."""


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / DATABASE

    @contextmanager
    def locked(self, *, is_refresh: bool = False) -> Iterator[None]:
        """A run refuses to wait for another, but waits for the app's short refresh of the files."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / ".lock").open("w") as lock:
            try:
                # Unlike flock's, this lock is not inherited by workers that outlive a kill.
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _FILES if is_refresh else _RUN)
            except (BlockingIOError, PermissionError):
                raise UserError(
                    f"Another run is using {self.path}. Wait for it to end, then run again."
                ) from None
            fcntl.lockf(lock, fcntl.LOCK_EX, 1, _FILES)
            for pattern in (f".*{PARTIAL}", f"*/.*{PARTIAL}"):
                for leftover in self.path.glob(pattern):
                    leftover.unlink()
            yield

    def kept_zip(self, student: str, digest: str) -> Path:
        """Where one attempt's files are kept."""
        return self.path / _kept_name(student, digest)

    def kept_files(self, roll: Roll) -> dict[str, str]:
        """By student, the path in this folder of their counting attempt's zip, if it is there."""
        folder = self.path / "submissions"
        present = {f"submissions/{name}" for name in os.listdir(folder)} if folder.is_dir() else ()
        names = {id: _kept_name(id, attempt["digest"]) for id, attempt in roll.attempts.items()}
        return {id: name for id, name in names.items() if name in present}


def _kept_name(student: str, digest: str) -> str:
    return f"submissions/{student}-{digest[:12]}.zip"
