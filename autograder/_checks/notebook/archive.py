"""Writes the zip to hand in, and sets it aside once it is out of date."""

import contextlib
import json
import time
import zipfile
from collections.abc import Mapping
from typing import Any

from ..cells import Cell, cells_of
from ..source.slicer import slice_of
from ..written import role_of
from .live import statements_of
from .manifest import HOME, current_shell, read_manifest


class Archive:
    """The zip to hand in. Older work must never stand under its name."""

    def __init__(self) -> None:
        manifest = read_manifest()
        self.path = HOME / f"{manifest.name}-submission.zip"
        self.outdated = HOME / f"{manifest.name}-outdated.zip"
        self._questions = manifest.handout.questions

    def set_aside(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            self.path.replace(self.outdated)

    def write(self, files: Mapping[str, bytes]) -> None:
        partial = HOME / f".{self.path.name}.partial"
        try:
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    entry = zipfile.ZipInfo(name, time.localtime()[:6])
                    entry.external_attr = 0o100644 << 16
                    archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)
        self.outdated.unlink(missing_ok=True)

    def is_outdated_by(self, cell: Cell) -> bool:
        """Whether a cell starts the notebook anew, or has other code for what its answers need."""
        with zipfile.ZipFile(self.path) as archive:
            notebook = next(name for name in archive.namelist() if name.endswith(".ipynb"))
            zipped = statements_of(cells_of(json.loads(archive.read(notebook))))
        needed = slice_of(zipped, self._questions).names
        known = {statement.fingerprint for statement in zipped}
        new = (each for each in statements_of([cell]) if each.fingerprint not in known)
        return role_of(cell) == "set-up" or any(needed & (it.binds | it.changes) for it in new)


def watch_for_further_work() -> None:
    """Set the zip aside once the notebook runs from the top again, or a changed answer runs.

    An error may then keep Run All from ever reaching the hand-in cell.
    """
    if (shell := current_shell()) is None:
        return
    archive = Archive()

    def set_aside() -> None:
        archive.set_aside()
        print(f"Your last zip is now {archive.outdated.name}. The last cell makes a new one.")

    def before_a_cell(info: Any) -> None:
        with contextlib.suppress(OSError, ValueError, StopIteration, zipfile.BadZipFile):
            if archive.is_outdated_by(Cell(0, True, info.raw_cell)):
                set_aside()

    shell.events.register("pre_run_cell", before_a_cell)
    with contextlib.suppress(OSError):
        if archive.path.exists():
            set_aside()
