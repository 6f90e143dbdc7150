"""Reading a submitted file where it lies, in a folder or in the download's zip."""

import calendar
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from .submission import SubmittedFile
from .tars import as_zip, is_tar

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
    """Its size, and a number that changes with its contents. Neither needs it to be read."""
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
