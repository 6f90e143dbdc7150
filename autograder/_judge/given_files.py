"""Puts the instructor's files into a student's folder. Large ones are links to one shared copy."""

import contextlib
import filecmp
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from .._folders import PARTIAL, taking_turns

_LARGEST_COPIED = 64 * 1024
# A module finds its neighbours by its real path, and SQLite opens a file to write even to read it.
_ALWAYS_COPIED = (".py", ".db", ".sqlite", ".sqlite3")


class SharedCopies:
    """A folder of read-only copies, which processes may read but not list.

    Each copy has a name that cannot be guessed, so a process finds only those that it has links to.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._secret = folder, os.urandom(16)
        folder.mkdir()

    def of(self, source: Path) -> Path:
        status = source.stat()
        version = repr((str(source), status.st_size, status.st_mtime_ns)).encode()
        copy = self.folder / hashlib.sha256(self._secret + version).hexdigest()[:32] / source.name
        if not copy.exists():
            with taking_turns(self.folder / "lock"):
                if not copy.exists():
                    copy.parent.mkdir(exist_ok=True)
                    partial = shutil.copyfile(source, copy.parent / PARTIAL)
                    partial.chmod(0o444)
                    partial.rename(copy)
        return copy


class GivenFiles:
    """The instructor's files in one process's folder."""

    def __init__(self, copies: SharedCopies | None) -> None:
        self._copies = copies
        self.offered: dict[Path, Path] = {}
        """Each file's original, by the place that is meant for it."""
        self.linked: list[str] = []
        """The names of the files that are links."""
        self.size = 0
        """The bytes that were copied, which count towards no limit of the student's."""
        self._placed: set[Path] = set()

    def put(self, source: Path, target: Path, replaces: bool = True) -> None:
        """Place a file, unless the student has a folder or a file in its way."""
        self.offered[target] = source
        with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
            if not replaces and target.exists() and not filecmp.cmp(source, target, shallow=False):
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.is_dir():
                return
            target.unlink(missing_ok=True)
            size = source.stat().st_size
            if self._copies and size > _LARGEST_COPIED and source.suffix not in _ALWAYS_COPIED:
                target.symlink_to(self._copies.of(source))
                self.linked.append(target.name)
            else:
                shutil.copyfile(source, target)
                self.size += size
            self._placed.add(target)

    @property
    def are_all_placed(self) -> bool:
        return self._placed == self.offered.keys()

    def others_in(self, folder: Path) -> Iterator[Path]:
        """The files and folders in it that are the student's own, by their paths from there."""
        given = self._placed | {parent for path in self._placed for parent in path.parents}
        return (path.relative_to(folder) for path in folder.rglob("*") if path not in given)
