"""Finds the handout and the solution that go with a zip.

They are the notebooks that `otter assign` left around it, or come from one that is named. Where no
handout is at hand, what most submissions have in common stands in for it.
"""

import contextlib
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from .._checks.cells import Cell
from .._errors import Ungradable, UserError
from .._notebook import read_cells
from .._settings import Limits
from .._submissions.files import SubmittedFile
from .._submissions.unpack import unpack
from .manual import BEGIN, END, Block, is_check, opening, split_at_markers
from .readers import Master, split_master

_MASTERS = re.compile(r"(?i)(\A|```otter)\s*#\s+(begin\s+question|assignment\s+config)")


@dataclass
class Notebooks:
    """The handout and the solution that go with an otter zip, as far as they were found."""

    name: str = ""
    student: Path | None = None
    solution: Path | None = None
    settings: list[Any] = field(default_factory=list)
    """The master's, for each question that has markers."""


def find_notebooks(archive: Path, given: Path | None, scratch: Path) -> Notebooks:
    if given:
        if is_master(given):
            return notebooks_of(split_master(given, scratch))
        return Notebooks(given.stem, given)
    if (student := student_notebook_of(archive)) is None:
        return Notebooks()
    home = archive.resolve().parent
    found = Notebooks(student.stem, student, home / student.name)
    if split_at_markers(cells_in(found.student))[0]:
        # `otter assign hw.ipynb dist`, or with a folder for each assignment under dist.
        for master in (folder / student.name for folder in home.parents[:3]):
            with contextlib.suppress(UserError):
                if not found.settings and master.is_file() and is_master(master):
                    found.settings = notebooks_of(split_master(master, scratch)).settings
    return found


def student_notebook_of(archive: Path) -> Path | None:
    """The notebook in dist/student, if the zip lies where `otter assign` put it."""
    home = archive.resolve().parent
    # Both must be there, since a notebook that merely lies beside the zip may be a student's.
    students = (
        sorted((home.parent / "student").glob("*.ipynb")) if home.name == "autograder" else []
    )
    pairs = [path for path in students if (home / path.name).is_file()]
    pairs = [path for path in pairs if archive.name.startswith(f"{path.stem}-")] or pairs
    return pairs[0] if len(pairs) == 1 else None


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


def is_master(path: Path) -> bool:
    return any(not cell.is_code and _MASTERS.search(cell.source) for cell in cells_in(path))


def notebooks_of(master: Master) -> Notebooks:
    marked = [it for it in master.questions if it.manual or it.export]
    return Notebooks(master.solution.stem, master.student, master.solution, marked)


SAMPLE = 15
_IMPORT = re.compile(r"(?m)^(?:import|from) [\w., *]{1,200}")


def common_cells(submissions: Sequence[Sequence[SubmittedFile]], limits: Limits) -> list[Cell]:
    """The imports, the checks and the prose. No answer is among them."""
    notebooks = [cells for files in submissions if (cells := _notebook(files, limits))]
    if not notebooks:
        return []
    split = [split_at_markers(cells)[0] for cells in notebooks]
    counts = Counter(text for cells in notebooks for text in set(_texts(cells)))
    counts.update(text for blocks in split for text in {c.source for b in blocks for c in b})
    common = {text for text, count in counts.items() if 2 * count >= len(notebooks)}
    # A student may lose a marker or edit a prompt, but most will not lose or edit the same one.
    sizes = Counter(map(len, split))
    cells, blocks = max(
        zip(notebooks, split, strict=True),
        key=lambda it: (sizes[len(it[1])], len(it[1]), sum(counts[opening(b)] for b in it[1])),
    )
    found = [Cell(c.number, True, text) for c in cells for text in _texts([c]) if text in common]
    if blocks and len(notebooks) > 2:
        # Any other prose outside the markers may be a misplaced answer.
        prose = Counter(
            t
            for it in notebooks
            for t in dict.fromkeys(c.source for c in split_at_markers(it)[1] if not c.is_code)
        )
        found += [Cell(0, False, t) for t, count in prose.items() if 2 * count > len(notebooks)]
    for block in blocks:
        number = block[0].number if block else 0
        prompts = _prompts(block, common if len(notebooks) > 2 else set())
        found += [Cell(number, False, text) for text in (BEGIN, *prompts, END)]
    return sorted(found, key=lambda cell: cell.number)


def _prompts(block: Block, common: set[str]) -> list[str]:
    """The last cell is an answer, however many agree on it."""
    between = [cell for cell in block if not is_check(cell)][1:-1]
    shared = takewhile(lambda cell: not cell.is_code and cell.source in common, between)
    return [opening(block), *(cell.source for cell in shared)]


def _texts(cells: Sequence[Cell]) -> Iterator[str]:
    for cell in cells:
        if cell.is_code:
            yield from [cell.source] if is_check(cell) else _IMPORT.findall(cell.source)


def _notebook(files: Sequence[SubmittedFile], limits: Limits) -> list[Cell]:
    with tempfile.TemporaryDirectory(prefix="autograder-") as folder:
        try:
            unpack(files, Path(folder), limits)
            paths = [path for path in sorted(Path(folder).rglob("*.ipynb")) if path.is_file()]
            return [Cell(c.number, c.is_code, c.source) for p in paths[:1] for c in read_cells(p)]
        except Ungradable:
            return []
