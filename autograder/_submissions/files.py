"""Lists and reads what was handed in, where it lies: in a folder, a zip or a tar file.

In a listing, a folder's name ends in a slash.
"""

import calendar
import lzma
import mmap
import os
import re
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Literal, cast

from .._errors import UserError
from .._settings import MEGABYTE


@dataclass(frozen=True)
class SubmittedFile:
    """A file that a student handed in, still lying where the download has it."""

    name: str
    """The relative POSIX path that the student gave it, with the LMS's prefix removed."""
    path: Path
    member: str | None = None
    """Its entry, where `path` is the download's zip or tar file."""


def files_under(folder: Path) -> list[SubmittedFile]:
    """The files at any depth, in order. Links are left out."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink()]
    return [SubmittedFile(path.relative_to(folder).as_posix(), path) for path in paths]


def contents_of(folder: Path) -> dict[str, bytes]:
    """The contents of each file under a folder, by path, but for litter."""
    return {it.name: it.path.read_bytes() for it in files_under(folder) if not is_litter(it.name)}


def decode_name(name: bytes, legacy: str) -> str:
    """A name in an archive that does not say how it is encoded. Most are in UTF-8."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode(legacy)


_LITTER = {
    "__macosx",
    "__pycache__",
    ".ds_store",
    ".git",
    ".ipynb_checkpoints",
    ".otter_log",
    ".venv",
    "desktop.ini",
    "thumbs.db",
}
_UTF8_FLAG = 0x800
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_litter(name: str) -> bool:
    return any(part in _LITTER or part.startswith("._") for part in name.lower().split("/"))


def printable(name: str) -> str:
    """The name with escapes for stray bytes and control characters, so that it can be shown."""
    return _UNPRINTABLE.sub(lambda char: ascii(char[0])[1:-1], name)


def entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        raw = entry.orig_filename.encode("cp437")
        # macOS and Canvas write UTF-8 without saying so. Windows writes its old DOS code page.
        name = decode_name(_unicode_path(entry.extra, raw) or raw, "cp850")
    return printable(name.replace("\\", "/"))


def _unicode_path(extra: bytes, raw_name: bytes) -> bytes:
    """The name in UTF-8 that 7-Zip and WinRAR add, after a version and the plain name's CRC."""
    before, mark, after = extra.partition(b"\1" + zlib.crc32(raw_name).to_bytes(4, "little"))
    if not mark or before[-4:-2] != b"up":
        return b""
    return after[: int.from_bytes(before[-2:], "little") - len(mark)]


def confined(name: str) -> str:
    """The name without the parts that could lead out of a folder."""
    return "/".join(part for part in name.split("/") if part not in ("", ".", ".."))


def some(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def list_archive(path: Path, notes: list[str]) -> list[SubmittedFile]:
    entries = open_archive(path).infolist()
    files = []
    for member, entry in {entry.filename: entry for entry in entries}.items():
        name = entry_name(entry)
        if inside := confined(name):
            files.append(SubmittedFile(inside + "/" * name.endswith("/"), path, member))
    counts = Counter(entry_name(entry) for entry in entries if not entry.is_dir())
    if repeated := [name for name, count in counts.items() if count > 1]:
        notes.append(f"The zip repeats these names, and the last of each counts: {some(repeated)}.")
    return sorted(files, key=lambda file: file.name)


def list_folder(path: Path, skip: Path, notes: list[str]) -> list[SubmittedFile]:
    """A link is listed as a file, and is refused when it is opened."""

    def walk() -> Iterator[SubmittedFile]:
        waiting = [(path, "")]
        while waiting:
            folder, prefix = waiting.pop()
            try:
                with os.scandir(folder) as scan:
                    entries = list(scan)
            except OSError as error:
                notes.append(f"Could not read the folder {prefix or '.'}: {error.strerror}.")
                continue
            for entry in entries:
                name, child = prefix + printable(entry.name), Path(entry.path)
                if not entry.is_dir(follow_symlinks=False):
                    yield SubmittedFile(name, child)
                elif child != skip:
                    # A folder on the way to the output is nobody's unless it holds more.
                    if not skip.is_relative_to(child):
                        yield SubmittedFile(f"{name}/", child)
                    if not is_litter(name):
                        waiting.append((child, f"{name}/"))

    return sorted(walk(), key=lambda file: file.name)


# All that zipfile is seen to raise for a damaged archive.
READ_ERRORS = (
    OSError,
    EOFError,
    KeyError,
    OverflowError,
    RuntimeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)
_ENCRYPTED = 0x1
_LINK = "it is a link or a special file"


@lru_cache(maxsize=8)
def _open_download(path: Path, *_version: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


# A child would share its parent's position in the file.
os.register_at_fork(after_in_child=_open_download.cache_clear)


def open_archive(path: Path) -> zipfile.ZipFile:
    """A zip or a tar file. It stays open for the next caller."""
    status = path.stat()
    opener = as_zip if is_tar(path) else _open_download
    return opener(path, status.st_ino, status.st_size, status.st_mtime_ns)


def entry_time(file: SubmittedFile) -> float:
    """The time that its zip gives it, or 0. That of a file in a folder changes with each copy."""
    if file.member is None or file.member.endswith("/"):
        return 0
    parts = open_archive(file.path).getinfo(file.member).date_time
    # 1980 is a zip's way of giving no time.
    return calendar.timegm(parts) if parts[0] > 1980 and 1 <= parts[1] <= 12 else 0


def size_and_stamp(file: SubmittedFile) -> tuple[int, int]:
    """A file's size, and a number that changes with its contents. Neither needs it to be read."""
    if file.member is None:
        status = file.path.lstat()
        return status.st_size, status.st_mtime_ns
    entry = open_archive(file.path).getinfo(file.member)
    return entry.file_size, entry.CRC


def open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise OSError(_LINK)
    if entry.flag_bits & _ENCRYPTED:
        raise OSError("it is encrypted")
    # zipfile cannot bound the memory that the other methods take.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise OSError("its compression method is not deflate")
    return archive.open(entry)


@contextmanager
def open_file(file: SubmittedFile) -> Iterator[IO[bytes]]:
    """Opening and reading raise one of `READ_ERRORS` for a link or a damaged entry."""
    if file.member is not None:
        archive = open_archive(file.path)
        stream = open_entry(archive, archive.getinfo(file.member))
    elif stat.S_ISREG(file.path.lstat().st_mode):
        stream = file.path.open("rb")
    else:
        raise OSError(_LINK)
    with stream:
        yield stream


_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tbz", ".tar.xz", ".txz")
_MOST_TAR_MB = 10_000
_MOST_TAR_ENTRIES = 200_000


class _Mapped(mmap.mmap):
    """Unlike a file's, its position is not shared with forked workers."""

    def seekable(self) -> Literal[True]:
        return True


class _Header(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads a long name or an extended header into memory, whatever its size.
        if not self.isfile() and self.size > MEGABYTE:
            raise tarfile.ReadError("a header is too long")
        return super()._proc_member(tar)  # type: ignore[misc]


def is_tar(path: Path) -> bool:
    return path.name.lower().endswith(_TAR_SUFFIXES)


@lru_cache(maxsize=8)
def as_zip(path: Path, *_version: int) -> zipfile.ZipFile:
    """A class's tar file, repacked so that each student's files can be read on their own.

    The zip lies in a file with no name, which goes when the last process ends.
    """
    with tempfile.TemporaryFile() as file:
        try:
            with (
                tarfile.open(path, tarinfo=_Header) as tar,
                zipfile.ZipFile(file, "w") as archive,
            ):
                _repack(path, tar, archive)
        except (tarfile.TarError, lzma.LZMAError) as error:
            raise zipfile.BadZipFile(str(error)) from None
        file.flush()
        mapped = _Mapped(file.fileno(), 0, access=mmap.ACCESS_READ)
    return zipfile.ZipFile(cast(IO[bytes], mapped))


def _repack(path: Path, tar: tarfile.TarFile, archive: zipfile.ZipFile) -> None:
    size = 0
    for count, member in enumerate(tar, 1):
        size += member.size
        if size > _MOST_TAR_MB * MEGABYTE or count > _MOST_TAR_ENTRIES:
            raise UserError(
                f"{path} unpacks to more than {_MOST_TAR_MB:,} MB or {_MOST_TAR_ENTRIES:,} "
                "entries. If it is a class's work, unpack it and give that folder."
            )
        name = decode_name(os.fsencode(member.name), "latin-1")
        entry = zipfile.ZipInfo(f"{name}/" if member.isdir() else name)
        if member.isfile():
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as copy:
                shutil.copyfileobj(cast(IO[bytes], tar.extractfile(member)), copy)
        else:
            entry.external_attr = stat.S_IFLNK << 16  # It is listed, but never opened.
            archive.writestr(entry, b"")
    # tarfile takes a damaged header for the end. Reading on also tests the checksum of a .gz.
    stream = cast(IO[bytes], tar.fileobj)
    stream.seek(tar.offset)
    if set(stream.read(MEGABYTE)) != {0}:
        raise tarfile.ReadError("it ends too soon")
