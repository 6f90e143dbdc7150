"""Copies one student's files within the assignment's limits.

They go into a folder to be graded, and into a zip that the results folder keeps, so that a regrade
needs no download.
"""

import contextlib
import hashlib
import io
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from .._errors import DiskFull, Ungradable, is_out_of_space
from .._folders import write_whole
from .._settings import MEGABYTE, Limits
from .files import (
    READ_ERRORS,
    SubmittedFile,
    confined,
    entry_name,
    is_litter,
    list_archive,
    open_entry,
    open_file,
    size_and_stamp,
    some,
)

_DIGESTED_BYTES = 128 * MEGABYTE
_ZIP_DEPTH = 4
_FOLDER_DEPTH = 30
_INDEX_BYTES_PER_ENTRY = 1024


def digest(files: Sequence[SubmittedFile]) -> str:
    """Of names and contents. Past the first 128 MB, a checksum or a time stands for contents."""
    whole = hashlib.sha256()
    room = _DIGESTED_BYTES
    for file in sorted(files, key=lambda file: file.name):
        contents = hashlib.sha256()
        try:
            size, stamp = size_and_stamp(file)
            if size > room:
                contents.update(f"{size} {stamp}".encode())
            else:
                room -= size
                with open_file(file) as stream:
                    while chunk := stream.read(MEGABYTE):
                        contents.update(chunk)
        except READ_ERRORS:
            contents.update(b"unreadable")
        whole.update(ascii(file.name).encode() + contents.digest())
    return whole.hexdigest()


def unpack(files: Sequence[SubmittedFile], folder: Path, limits: Limits) -> list[str]:
    """Write the files into an empty folder, with each zip's contents in its place."""
    unpacker = _Unpacker(folder, limits)
    unpacker.add(
        [_Item(file.name, declared_size(file), partial(open_file, file)) for file in files], 0
    )
    notes = []
    if unpacker.renamed:
        notes.append(f"Renamed, since the name was taken: {some(unpacker.renamed)}.")
    if unpacker.moved:
        notes.append(f"Kept inside the submission's folder: {some(unpacker.moved)}.")
    if unpacker.unread:
        notes.append(f"Could not unpack {some(unpacker.unread)}.")
        if not unpacker.has_code:
            raise Ungradable(notes[-1])
    return notes


def declared_size(file: SubmittedFile) -> int:
    try:
        return size_and_stamp(file)[0]
    except READ_ERRORS:
        return 0  # Opening it will say why.


class _Item(NamedTuple):
    name: str
    size: int
    """As declared. zipfile yields no more than that."""
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")


class _Unpacker:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder = folder
        self.limits = limits
        self.bytes = self.entries = 0
        self.has_code = False
        self.unread: list[str] = []
        self.renamed: list[str] = []
        self.moved: list[str] = []

    def add(self, items: list[_Item], depth: int) -> None:
        items = [item for item in items if not is_litter(item.name)]
        self._admit(items, depth)
        # Zips go last, so that a file handed in beside one keeps its name.
        for item in sorted(items, key=lambda item: item.is_zip):
            try:
                if item.is_zip:
                    self._expand(item, depth)
                else:
                    self._write(item)
            except READ_ERRORS as error:
                reason = getattr(error, "strerror", None)
                if is_out_of_space(error):
                    # The machine's fault must not become the student's result.
                    raise DiskFull(f"Could not write in {self.folder}: {reason}.") from None
                reason = reason or (error if isinstance(error, OSError) else "it is damaged")
                self.unread.append(f"{item.name[:200]} ({reason})")

    def _admit(self, items: list[_Item], depth: int) -> None:
        """Refuse on the declared sizes, before a byte is written."""
        self.entries += len(items)
        if self.entries > self.limits.unpacked_entries:
            raise self._too_many()
        total = self.bytes + sum(item.size for item in items)
        if total > self.limits.unpacked_mb * MEGABYTE:
            raise Ungradable(
                f"The files unpack to more than the limit of {self.limits.unpacked_mb:g} MB "
                "(unpacked_mb)."
            )
        # The student's own zip counts by its contents alone.
        self.bytes = total - sum(item.size for item in items if item.is_zip and depth == 0)
        for item in items:
            too_big = item.size > self.limits.notebook_mb * MEGABYTE
            if too_big and item.name.lower().endswith(".ipynb"):
                raise Ungradable(
                    f"{item.name} is larger than the limit of {self.limits.notebook_mb:g} MB "
                    "(notebook_mb)."
                )

    def _too_many(self) -> Ungradable:
        return Ungradable(
            f"The files unpack to more than the limit of {self.limits.unpacked_entries:,} entries "
            "(unpacked_entries)."
        )

    def _write(self, item: _Item) -> None:
        name = confined(item.name)
        if name.count("/") > _FOLDER_DEPTH:
            raise OSError("its folders are nested too deep")
        target = self.folder / name
        if target.exists():
            copy = f"{target.stem} ({len(self.renamed) + 2}){target.suffix}"
            name = str(PurePosixPath(name).parent / copy)
            target = self.folder / name
            self.renamed.append(name)
        with item.open() as source:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                try:
                    shutil.copyfileobj(source, file)
                except READ_ERRORS:
                    target.unlink()
                    raise
        self.has_code |= target.suffix.lower() in (".ipynb", ".py")

    def _expand(self, item: _Item, depth: int) -> None:
        if depth == _ZIP_DEPTH:
            raise OSError("zips are nested too deep")
        with tempfile.SpooledTemporaryFile(8 * MEGABYTE) as spool:
            with item.open() as source:
                shutil.copyfileobj(source, spool)
            copy = spool._file  # Before Python 3.11 the wrapper lacks `seekable`.
            self._check_index(copy)
            with zipfile.ZipFile(copy) as archive:
                self.add(self._contents(archive, PurePosixPath(confined(item.name))), depth + 1)

    def _check_index(self, file: IO[bytes]) -> None:
        """ZipFile loads the whole index first, which takes long for a million entries."""
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        if end:
            entries, size = end[4:6]
            if max(entries, size / _INDEX_BYTES_PER_ENTRY) > 2 * self.limits.unpacked_entries:
                raise self._too_many()

    def _contents(self, archive: zipfile.ZipFile, path: PurePosixPath) -> list[_Item]:
        entries = [(entry_name(entry), entry) for entry in archive.infolist()]
        entries = [(name, entry) for name, entry in entries if not name.endswith("/")]
        self.moved += [n[:200] for n, _ in entries if n.startswith("/") or ".." in n.split("/")]
        # Where names clash, the contents stay together in a folder named after the zip.
        tops = {confined(name).partition("/")[0] for name, _ in entries} - {path.name}
        parent = self.folder / path.parent
        taken = {child.name for child in parent.iterdir()} if parent.is_dir() else set()
        home = path.parent / path.stem if tops & taken else path.parent
        return [
            _Item(str(home / confined(name)), entry.file_size, partial(open_entry, archive, entry))
            for name, entry in entries
        ]


def keep(files: Sequence[SubmittedFile], path: Path, limits: Limits) -> None:
    """Write the files into a zip, unless a sound one is there.

    Files that are past the limits were never graded, and are not kept.
    """
    if _is_sound(path) or len(files) > limits.unpacked_entries:
        return
    if sum(map(declared_size, files)) > limits.unpacked_mb * MEGABYTE:
        return
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, file in {file.name: file for file in files}.items():
            entry = zipfile.ZipInfo(name)  # Dated 1980, so that equal files zip alike.
            entry.external_attr = 0o100644 << 16
            # Grading names a file that cannot be read.
            with contextlib.suppress(*READ_ERRORS), open_file(file) as stream:
                archive.writestr(entry, stream.read())
    write_whole(path, data.getvalue())


def kept(path: Path) -> list[SubmittedFile] | None:
    """The files in a kept zip, or None where it is missing or damaged."""
    return list_archive(path.resolve(), []) if _is_sound(path) else None


def _is_sound(path: Path) -> bool:
    """Whether every entry is there and reads to its end, where zipfile tests its checksum."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                with open_entry(archive, entry) as stream:
                    while stream.read(MEGABYTE):
                        pass
            # After a damaged length in its index, zipfile skips entries in silence.
            declared = zipfile._EndRecData(file)[4]  # type: ignore[attr-defined]
            return declared == len(archive.infolist())
    except READ_ERRORS:
        return False
