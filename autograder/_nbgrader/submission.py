"""Finds each of the assignment's notebooks among the files that a student handed in."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .._checks.written import words
from .._errors import Ungradable
from .._settings import Limits
from .._submissions.choose import Work
from .._submissions.files import files_under, some
from .._submissions.reading import read_file
from .matching import StudentCell, is_unchanged, match
from .notebooks import SourceCell, SourceNotebook, metadata_at, saved_cells

_MOST_OTHER_NOTEBOOKS = 20
_MOST_CELLS = 5000


@dataclass(frozen=True, eq=False)
class HandedIn:
    """A student's version of one notebook."""

    source: SourceNotebook
    cells: list[StudentCell]

    @cached_property
    def pairs(self) -> dict[SourceCell, StudentCell]:
        return match(self.source, self.cells)

    @cached_property
    def origins(self) -> dict[int, SourceCell]:
        """Which of the source's cells each of the student's is, by its number."""
        return {cell.number: given for given, cell in self.pairs.items()}

    @cached_property
    def own(self) -> list[StudentCell]:
        """The cells that the student added, changed or answered."""
        given = {words(cell.released) for cell in self.source.cells}
        fixed = {cell.number for it, cell in self.pairs.items() if it.is_restored}
        cells = (cell for cell in self.cells if cell.number not in fixed)
        return [cell for cell in cells if cell.text and cell.text not in given]

    def is_untouched(self, answer: SourceCell) -> bool:
        return answer in self.pairs and is_unchanged(answer, self.pairs[answer])


@dataclass
class Notebooks(Work):
    """`path` is the first notebook's, and `cells` are those of all of them."""

    handed_in: dict[SourceNotebook, HandedIn] = field(default_factory=dict)


def find_notebooks(
    folder: Path, assignment: str, sources: Sequence[SourceNotebook], limits: Limits
) -> Notebooks:
    """Find the student's copy of each source notebook, by name or else by its cells.

    Raises `Ungradable` if one is damaged, or none is there.
    """
    files = [file.path for file in files_under(folder)]
    # A student's folder may hold other assignments, whose notebooks have the same names.
    files = [it for it in files if assignment in it.relative_to(folder).parts[:-1]] or files
    names = {path: path.relative_to(folder).as_posix() for path in files}
    others = sorted(
        (path for path in files if ".ipynb" in path.name.lower()), key=lambda it: len(it.parts)
    )
    paths: dict[SourceNotebook, Path] = {}
    for source in sources:
        if named := [path for path in others if path.name == source.name]:
            paths[source] = named[0]
            others.remove(named[0])

    spare, problems = {}, []
    for path in others[:_MOST_OTHER_NOTEBOOKS]:
        try:
            spare[path] = _read(path, "", limits)
        except Ungradable as problem:
            problems.append(str(problem))
    notes = []
    for source in sources:
        if source not in paths and (renamed := _renamed(source, sources, spare)):
            paths[source] = renamed
            del spare[renamed]
            notes.append(f"{names[renamed]} was graded as {source.name}.")
    missing = [source.name for source in sources if source not in paths]
    if not paths or (missing and problems):
        found = f"The submission holds {some(list(names.values()), 5) or 'no files'}."
        said = " ".join(problems[:3]) or found
        raise Ungradable(f"{some(missing)} could not be found. {said}")
    notes += [f"{name} was not handed in, so its questions are not answered." for name in missing]

    handed_in = {
        it: HandedIn(it, _read(paths[it], it.name if len(sources) > 1 else "", limits))
        for it in sources
        if it in paths
    }
    first = paths[next(iter(handed_in))]
    return Notebooks(
        first,
        names[first],
        [cell for notebook in handed_in.values() for cell in notebook.cells],
        is_script=False,
        notes=notes,
        other_texts=[
            (f"{names[path]}, which was not the file graded", "\n".join(c.source for c in cells))
            for path, cells in spare.items()
        ],
        other_files=[name for path, name in names.items() if path not in paths.values()],
        handed_in=handed_in,
    )


def _renamed(
    source: SourceNotebook, sources: Sequence[SourceNotebook], spare: dict[Path, list[StudentCell]]
) -> Path | None:
    """The file that is most like this notebook, of those that are no more like another."""
    if len(sources) == len(spare) == 1:
        return next(iter(spare))
    fitting = {}
    for path, cells in spare.items():
        if 0 < (shared := _shared(source, cells)) >= max(_shared(it, cells) for it in sources):
            fitting[path] = len(HandedIn(source, cells).own), shared
    return max(fitting, key=fitting.__getitem__, default=None)


def _shared(source: SourceNotebook, cells: Sequence[StudentCell]) -> float:
    """The share of the notebook's cells that are among these."""
    ids, texts = {cell.grade_id for cell in cells} - {""}, {cell.text for cell in cells} - {""}
    found = sum(it.grade_id in ids or words(it.released) in texts for it in source.cells)
    share = found / len(source.cells)
    return share if share > 1 / 3 else 0.0  # All of a course's notebooks may share a header.


def _read(path: Path, notebook: str, limits: Limits) -> list[StudentCell]:
    file = read_file(path, limits)
    if file.problem or file.is_script or not file.cells:
        raise Ungradable(file.problem or f"{path.name} is not a notebook.")
    if len(file.cells) > _MOST_CELLS:
        raise Ungradable(f"{path.name} has more than {_MOST_CELLS} cells.")
    cells = []
    for cell, saved in zip(file.cells, saved_cells(json.loads(path.read_bytes())), strict=False):
        grade_id, tags = metadata_at(saved, "nbgrader", "grade_id"), metadata_at(saved, "tags")
        cells.append(
            StudentCell(
                **vars(cell),
                notebook=notebook,
                grade_id=grade_id if isinstance(grade_id, str) else "",
                is_skipped=isinstance(tags, list) and "skip-execution" in tags,
            )
        )
    return cells
