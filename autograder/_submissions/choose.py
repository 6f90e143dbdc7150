"""Picks, among the files that a student handed in, the one to grade."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._authoring.homework import Homework
from .._errors import Ungradable
from .._notebook import Cell, read_cells
from .._settings import MEGABYTE

_MOST_CANDIDATES = 50
_LARGEST_MODULE = MEGABYTE


@dataclass(frozen=True)
class Work:
    path: Path
    cells: list[Cell]
    notes: list[str]

    def modules(self) -> dict[str, str]:
        """The source of the student's own modules beside it."""
        folder = self.path.parent
        found = [*sorted(folder.glob("*.py")), *sorted(folder.glob("*/*.py"))]
        return {
            path.relative_to(folder).as_posix(): path.read_text("utf-8-sig", errors="replace")
            for path in [p for p in found if _is_theirs(p) and p != self.path][:_MOST_CANDIDATES]
            if path.is_file() and path.stat().st_size <= _LARGEST_MODULE
        }


def choose_work(folder: Path, homework: Homework) -> Work:
    files = sorted(
        (path for path in folder.rglob("*") if path.is_file() and _is_theirs(path)),
        key=lambda path: (path.suffix.lower() != ".ipynb", len(path.parts), path),
    )
    # A browser may have saved the notebook as .json or .txt.
    candidates = [path for path in files if path.suffix.lower() in (".ipynb", ".py")] or files
    readable: dict[Path, list[Cell]] = {}
    problems = []
    for path in candidates[:_MOST_CANDIDATES]:
        try:
            if path.stat().st_size > (limit := homework.settings.limits.notebook_mb) * MEGABYTE:
                raise Ungradable(f"{path.name} is larger than the limit of {limit:g} MB.")
            # Only the code is compared, and the figures of fifty notebooks would fill the memory.
            cells = read_cells(path)
            readable[path] = [c for c in cells if c.is_code] if len(candidates) > 1 else cells
        except Ungradable as problem:
            if path.name != "__init__.py":
                problems.append(str(problem))
    if not readable:
        raise Ungradable(
            " ".join(problems[:3]) or "Nothing was handed in: the submission is empty."
        )
    if len(candidates) == 1:
        return Work(candidates[0], readable[candidates[0]], [])

    code = "\n".join(cell.source for cells in readable.values() for cell in cells)
    mains = [path for path in readable if not _is_imported(path, code)] or list(readable)
    answered = {path: _answered(_with_imports(path, readable), homework) for path in mains}
    best = max(mains, key=lambda path: answered[path])
    if problems and not answered[best]:
        raise Ungradable(" ".join(problems[:3]))
    notes = problems[:3]
    if others := [path for path in mains if path != best]:
        names = ", ".join(path.relative_to(folder).as_posix() for path in others[:5])
        tied = any(
            answered[path] == answered[best] and readable[path] != readable[best] for path in others
        )
        why = "comes first among those that answer" if tied else "answers"
        notes.append(
            f"Graded {best.relative_to(folder).as_posix()}, which {why} the most questions. "
            f"Not graded: {names}."
        )
    return Work(best, read_cells(best), notes)


def _is_theirs(path: Path) -> bool:
    """Whether it is more than part of the release, zipped up with the rest of the folder."""
    return path.suffix != ".py" or not (path.parent.name == "tests" or "hwcheck" in path.parts[-4:])


def _is_imported(path: Path, code: str) -> bool:
    name = re.escape(path.stem)
    using = rf"(?m)^[ \t]*(from|import|%run)[ \t][^#\n]*\b{name}\b"
    return path.suffix == ".py" and re.search(using, code) is not None


def _with_imports(path: Path, readable: dict[Path, list[Cell]]) -> list[Cell]:
    code = "\n".join(cell.source for cell in readable[path])
    used = [other for other in readable if other == path or _is_imported(other, code)]
    return [cell for other in used for cell in readable[other]]


def _answered(cells: Sequence[Cell], homework: Homework) -> int:
    given = {cell.source.strip() for cell in homework.cells}
    code = "\n".join(cell.source for cell in cells if cell.source.strip() not in given)
    defined = set(re.findall(r"(?m)^[ \t]*(?:def|class)[ \t]+(\w+)", code))
    assigned = set(re.findall(r"(?m)^(\w+)[ \t]*=", code))
    return len((defined | assigned) & homework.autograded.keys())
