"""The zip to hand in. Older work must never stand under its name."""

import contextlib
import json
import time
import zipfile
from collections.abc import Mapping
from typing import Any

from ..cells import Cell, cells_of
from ..written import role_of
from .manifest import HOME, current_shell, read_manifest


class Archive:
    def __init__(self) -> None:
        homework = read_manifest().name
        self.path = HOME / f"{homework}-submission.zip"
        self.outdated = HOME / f"{homework}-outdated.zip"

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

    def holds(self, source: str) -> bool:
        """Whether its notebook has this cell."""
        with zipfile.ZipFile(self.path) as archive:
            notebook = next(name for name in archive.namelist() if name.endswith(".ipynb"))
            cells = cells_of(json.loads(archive.read(notebook)))
        return any(cell.source.strip() == source.strip() for cell in cells)


def watch_for_further_work() -> None:
    """Set the zip aside once the notebook runs from the top again, or a changed cell runs.

    An error may then keep Run All from ever reaching the hand-in cell.
    """
    if (shell := current_shell()) is None:
        return
    archive = Archive()

    def set_aside() -> None:
        archive.set_aside()
        print(f"Your last zip is now {archive.outdated.name}. The last cell makes a new one.")

    def before_a_cell(info: Any) -> None:
        source = info.raw_cell
        with contextlib.suppress(OSError, ValueError, StopIteration, zipfile.BadZipFile):
            if source.strip() and archive.path.exists():
                if role_of(Cell(0, True, source)) == "set-up" or not archive.holds(source):
                    set_aside()

    shell.events.register("pre_run_cell", before_a_cell)
    with contextlib.suppress(OSError):
        if archive.path.exists():
            set_aside()
