"""The notebooks that go with a zip: those that `otter assign` left around it, or one named."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._checks.cells import Cell
from .._errors import Ungradable, UserError
from .._notebook import read_cells
from .markers import split_at_markers
from .readers import split_master

_MASTERS = re.compile(r"\s*(```otter\s*)?#\s+(begin\s+question|assignment\s+config)", re.IGNORECASE)


@dataclass
class Notebooks:
    name: str = ""
    student: Path | None = None
    solution: Path | None = None
    settings: list[Any] = field(default_factory=list)
    """The master's, for each question that has markers."""


def find_notebooks(archive: Path, given: Path | None, scratch: Path) -> Notebooks:
    if given:
        return _from_master(given, scratch) if _is_master(given) else Notebooks(given.stem, given)
    home = archive.resolve().parent
    # Both must be there, since a notebook that merely lies beside the zip may be a student's.
    students = (
        sorted((home.parent / "student").glob("*.ipynb")) if home.name == "autograder" else []
    )
    pairs = [path for path in students if (home / path.name).is_file()]
    pairs = [path for path in pairs if archive.name.startswith(f"{path.stem}-")] or pairs
    if len(pairs) != 1:
        return Notebooks()
    found = Notebooks(pairs[0].stem, pairs[0], home / pairs[0].name)
    if split_at_markers(cells_in(found.student))[0]:
        # `otter assign hw.ipynb dist`, or with a folder for each assignment under dist.
        for master in (folder / pairs[0].name for folder in home.parents[:3]):
            with contextlib.suppress(UserError):
                if not found.settings and master.is_file() and _is_master(master):
                    found.settings = _from_master(master, scratch).settings
    return found


def cells_in(path: Path | None) -> list[Cell]:
    try:
        return read_cells(path) if path else []
    except Ungradable as error:
        raise UserError(f"{path and path.parent}: {error}") from None


def write_metadata_tests(candidates: Sequence[Path | None], tests: Path) -> Path | None:
    """Write out the tests of the first notebook that has some in its metadata, and return it."""
    for path in filter(None, candidates):
        cells_in(path)
        own = json.loads(path.read_bytes()).get("metadata", {}).get("otter", {})
        for name, test in (own.get("tests") or {}).items():
            source = test if isinstance(test, str) else f"OK_FORMAT = True\ntest = {test!r}"
            (tests / f"{Path(name).name}.py").write_text(source, encoding="utf-8")
        if own.get("tests"):
            return path
    return None


def _is_master(path: Path) -> bool:
    return any(not cell.is_code and _MASTERS.match(cell.source) for cell in cells_in(path))


def _from_master(master: Path, scratch: Path) -> Notebooks:
    student, solution = scratch / "student.ipynb", scratch / "solved" / master.name
    solution.parent.mkdir(exist_ok=True)
    return Notebooks(master.stem, student, solution, split_master(master, student, solution))
