"""The copy of an attempt that the results folder keeps, so that a regrade needs no download."""

import contextlib
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

from .._folders import write_whole
from .._settings import MEGABYTE, Limits
from .listing import list_zip
from .storage import READ_ERRORS, open_file
from .submission import SubmittedFile
from .unpack import declared_size


def keep(files: Sequence[SubmittedFile], path: Path, limits: Limits) -> None:
    """Write the files into a zip, unless they are past the limits and so were never graded."""
    if path.exists() or len(files) > limits.unpacked_entries:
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
    try:
        return list_zip(path.resolve(), [])
    except READ_ERRORS:
        return None
