"""Picks, among the files that a student handed in, the one to grade."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from .._checks.source.names import is_stub
from .._checks.source.outline import HandoutFacts
from .._checks.source.statements import Statement, split
from .._errors import Ungradable
from .._notebook import Cell, ipython_to_python, read_cells
from .._settings import MEGABYTE, Limits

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


def choose_work(folder: Path, handout: HandoutFacts, limits: Limits) -> Work:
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
            if path.stat().st_size > (limit := limits.notebook_mb) * MEGABYTE:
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

    imports = {path: _imported(cells, readable) - {path} for path, cells in readable.items()}
    helpers = set().union(*imports.values())
    mains = [path for path in readable if path not in helpers] or list(readable)
    answered = {
        path: len(set().union(*(_answers(readable[p], handout) for p in {path, *imports[path]})))
        for path in mains
    }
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


def _statements(cells: Sequence[Cell], words: Collection[str]) -> Iterator[Statement]:
    """Only cells that hold one of the words are parsed, since most files are not the work."""
    for cell in cells:
        if any(word in cell.source for word in words):
            yield from split(cell.name, cell.source, ipython_to_python)


def _imported(cells: Sequence[Cell], files: Iterable[Path]) -> set[Path]:
    scripts = [path for path in files if path.suffix == ".py"]
    modules = set()
    for statement in _statements(cells, {path.stem for path in scripts}):
        names = statement.names
        paths = [*chain(*names.imports.values()), *names.inner_imports, *statement.whole_modules]
        modules |= {part for path in paths for part in path.split(".")}
    return {path for path in scripts if path.stem in modules}


def _answers(cells: Sequence[Cell], handout: HandoutFacts) -> set[str]:
    statements = _statements(cells, handout.questions)
    written = (s for s in statements if not (is_stub(s.node) or s.fingerprint in handout.given))
    return {name for each in written for name in each.binds if name in handout.questions}
