"""Puts the server's own files on the disk. Each is named by its digest, so it never changes."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from .._folders import make_folder
from .._store.database import ResultsFolder

INCOMING = ".incoming"
"""The folder in a term for files that are still being written."""


def scratch_file(term: Path) -> IO[bytes]:
    """A temporary file in the term.

    Not in an assignment's folder, where a run of `grade` removes half-written files.
    """
    (term / INCOMING).mkdir(exist_ok=True)
    return tempfile.NamedTemporaryFile(dir=term / INCOMING)


def keep_content(
    folder: ResultsFolder, path: Path, content: bytes, *, syncs_its_name: bool = True
) -> None:
    """Whoever keeps many files can spare the disk, by calling `sync_names` once after them all."""
    if not path.exists():
        with scratch_file(folder.root) as scratch:
            scratch.write(content)
            scratch.flush()
            os.fsync(scratch.fileno())
            keep_as(Path(scratch.name), [path], syncs_names=syncs_its_name)


def keep_as(written: Path, places: Sequence[Path], *, syncs_names: bool = True) -> None:
    """Hard-link a written file under these names in one folder, and sync that to the disk."""
    folder = places[0].parent
    make_folder(folder)
    for place in places:
        with suppress(FileExistsError):
            os.link(written, place)
    if syncs_names:
        sync_names(folder)


def sync_names(folder: Path) -> None:
    """See that a power cut loses neither the folder nor a name in it."""
    for changed in (folder, folder.parent):
        descriptor = os.open(changed, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
