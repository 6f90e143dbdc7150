"""The copy of an attempt that the results folder keeps, so that a regrade needs no download."""

import contextlib
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

from .._folders import write_whole
from .._settings import MEGABYTE, Limits
from .listing import list_archive
from .storage import READ_ERRORS, open_entry, open_file
from .submission import SubmittedFile
from .unpack import declared_size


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
