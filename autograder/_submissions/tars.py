"""A class's tar file, repacked as a zip so that each student's files can be read on their own."""

import lzma
import mmap
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import IO, cast

from .._errors import UserError
from .._settings import MEGABYTE
from .submission import decode_name

_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tbz", ".tar.xz", ".txz")
_MOST_MB = 10_000
_MOST_ENTRIES = 200_000


class _Mapped(mmap.mmap):
    """Unlike a file's, its position is not shared with forked workers."""

    def seekable(self) -> bool:
        return True


class _Header(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads a long name or an extended header into memory, whatever its size.
        if not self.isfile() and self.size > MEGABYTE:
            raise tarfile.ReadError("a header is too long")
        return super()._proc_member(tar)  # type: ignore[misc]


def is_tar(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


@lru_cache(maxsize=8)
def as_zip(path: Path, *_version: int) -> zipfile.ZipFile:
    """The zip lies in a file with no name, which goes when the last process ends."""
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
        if size > _MOST_MB * MEGABYTE or count > _MOST_ENTRIES:
            raise UserError(
                f"{path} unpacks to more than {_MOST_MB:,} MB or {_MOST_ENTRIES:,} entries. If it "
                "is a class's work, unpack it and give that folder."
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
