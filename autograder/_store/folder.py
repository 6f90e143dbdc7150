"""The output folder: one writer at a time, and no file ever half written."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._errors import UserError
from .._folders import PARTIAL, write_json, write_whole
from .records import FORMAT, ClassRecord, Result
from .upgrade import upgraded, upgraded_class

_RUN, _FILES = 0, 1
"""The bytes of .lock that stand for the two locks."""


def read_json(path: Path) -> Any:
    """A stored record, or None where there is none."""
    try:
        record = json.loads(path.read_bytes())
        is_newer = record["format"] > FORMAT
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged. Delete it and run `autograder grade` again.") from None
    if is_newer:
        raise UserError(f"{path} was written by a newer autograder. Upgrade to open it.")
    return record


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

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

    def read_class(self) -> ClassRecord | None:
        stored = read_json(self.path / "class.json")
        return stored and upgraded_class(stored)

    def graded_class(self) -> ClassRecord:
        if (record := self.read_class()) is None:
            raise UserError(
                f"{self.path} holds no results. Give the --out folder of `autograder grade`."
            )
        return record

    def write_class(self, record: ClassRecord) -> None:
        write_json(self.path / "class.json", record)

    def kept_files(self, student: str, digest: str) -> Path:
        """Where one attempt's files are kept, as a zip."""
        return self.path / "submissions" / f"{student}-{digest[:12]}.zip"

    def read_result(self, student: str) -> Result | None:
        stored = read_json(self.path / "results" / f"{student}.json")
        return stored and upgraded(stored)

    def write_result(self, result: Result, figures: dict[str, bytes]) -> None:
        for name, image in figures.items():
            write_whole(self.path / "figures" / name, image)
        write_json(self.path / "results" / f"{result['student']}.json", result)
