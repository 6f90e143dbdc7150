"""An instructor's source notebook: what each cell is for, and the form that students got."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from .._checks.cells import Cell, cells_of
from .._errors import UserError
from .config import Config
from .regions import BadMarker, replaced

Role = Literal["plain", "locked", "answer", "test", "manual", "task"]
"""Tests decide on an `answer`. Staff mark a `manual` answer, and what a `task` asks for."""

_NEWEST_SCHEMA = 3


@dataclass(frozen=True)
class NamedCell(Cell):
    """A cell that knows its notebook."""

    notebook: str = ""
    """Empty where the assignment has only one."""

    @property
    def name(self) -> str:
        return f"{self.notebook}, {super().name}" if self.notebook else super().name


@dataclass(frozen=True, eq=False)
class SourceCell:
    """A cell of the instructor's notebook, in its solved, stubbed and released forms."""

    number: int
    is_code: bool
    role: Role
    grade_id: str
    points: float
    solved: str
    """As the instructor wrote it."""
    stubbed: str
    """With no solution, but with its hidden tests."""
    released: str
    """As students got it."""

    @property
    def is_answer(self) -> bool:
        return self.role in ("answer", "manual")

    @property
    def is_restored(self) -> bool:
        """Whether it runs as the instructor wrote it, whatever the student did to it."""
        return self.is_code and self.role in ("test", "locked")

    @property
    def is_question(self) -> bool:
        return self.role in ("test", "manual", "task")


@dataclass(frozen=True, eq=False)
class SourceNotebook:
    """One notebook of the instructor's source folder."""

    name: str
    """The name of its file."""
    cells: list[SourceCell]


def read_document(path: Path) -> dict[str, Any]:
    """One of the instructor's notebooks as JSON, in which `cells` is a list of cells."""
    try:
        document = json.loads(path.read_bytes())
        cells_of(document)
        document["cells"] = saved_cells(document)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, AttributeError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not a notebook.") from None
    return document


def saved_cells(document: Any) -> list[Any]:
    """The JSON of each cell that `cells_of` gives."""
    return [cell for sheet in document.get("worksheets", [document]) for cell in sheet["cells"]]


def metadata_at(holder: Any, *keys: str) -> Any:
    """What a cell's or a notebook's metadata has under these keys, or None."""
    for key in ("metadata", *keys):
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder


def read_notebook(name: str, document: dict[str, Any], config: Config) -> SourceNotebook:
    """Read a source notebook. Raises `UserError` for all that would make its scores wrong."""
    cells = []
    for cell, saved in zip(cells_of(document), document["cells"], strict=True):
        try:
            cells.append(_source_cell(cell, metadata_at(saved, "nbgrader") or {}, config))
        except (BadMarker, _BadMetadata) as problem:
            raise UserError(f"In {name}, {cell.name} {problem}.") from None
    for grade_id, count in Counter(it.grade_id for it in cells if it.grade_id).items():
        if count > 1:
            numbers = " and ".join(str(it.number) for it in cells if it.grade_id == grade_id)
            raise UserError(
                f"In {name}, cells {numbers} have the same id, {grade_id}. Give each its own."
            )
    if any(cell.role != "plain" for cell in cells):
        _require_python(name, document)
    return SourceNotebook(name, cells)


def _require_python(name: str, document: dict[str, Any]) -> None:
    language = metadata_at(document, "kernelspec", "language")
    language = language or metadata_at(document, "language_info", "name") or "python"
    if "python" not in str(language).lower():
        raise UserError(f"The kernel of {name} is for {language}. Only Python can be graded.")


class _BadMetadata(Exception):
    """A cell's metadata is faulty. The message ends a sentence that starts with its name."""


def _source_cell(cell: Cell, metadata: Any, config: Config) -> SourceCell:
    if not isinstance(metadata, dict):
        raise _BadMetadata("has nbgrader metadata that cannot be read")
    if (version := metadata.get("schema_version", 0)) not in range(_NEWEST_SCHEMA + 1):
        raise _BadMetadata(
            f"has nbgrader metadata of version {version}, and only 0 to {_NEWEST_SCHEMA} are known"
        )
    role = _role(metadata, cell.is_code)
    grade_id = str(metadata.get("grade_id") or "") if role != "plain" else ""
    if not grade_id and role in ("test", "manual", "task"):
        raise _BadMetadata("is graded, but has no id")
    points = _points(metadata, version) if role in ("test", "manual", "task") else 0.0

    stub = config.code_stub if cell.is_code else config.text_stub
    stubbed = replaced(cell.source, config.begin_solution, config.end_solution, stub)
    if role in ("answer", "manual") and config.begin_solution not in cell.source:
        stubbed = stub
    released = replaced(stubbed, config.begin_hidden, config.end_hidden)
    released = replaced(released, config.begin_scheme, config.end_scheme)
    return SourceCell(
        cell.number, cell.is_code, role, grade_id, points, cell.source, stubbed, released
    )


def _role(metadata: dict[str, Any], is_code: bool) -> Role:
    if metadata.get("task"):
        return "task"
    if metadata.get("solution"):
        return "manual" if metadata.get("grade") else "answer"
    if metadata.get("grade"):
        if not is_code:
            raise _BadMetadata("is marked as a test, but is not a code cell")
        return "test"
    return "locked" if metadata.get("locked") else "plain"


def _points(metadata: dict[str, Any], version: int) -> float:
    stated: Any = metadata.get("points")
    try:
        # The first schema took any text, and read nothing or less as 0.
        points = max(float(stated or 0), 0.0) if version == 0 else float(stated)
    except (TypeError, ValueError):
        points = math.nan
    if not 0 <= points < math.inf:
        raise _BadMetadata(f"needs a number of points, 0 or more, and has {stated!r}")
    return points


def refuse_a_release(folder: Path, notebooks: list[SourceNotebook], config: Config) -> None:
    """The students' version has no solutions, and lacks the hidden tests."""
    answers = [cell for it in notebooks for cell in it.cells if cell.is_answer]

    def is_stub(cell: SourceCell) -> bool:
        stub = config.code_stub if cell.is_code else config.text_stub
        has_stub = all(line.strip() in cell.solved for line in stub.splitlines())
        return has_stub and config.begin_solution not in cell.solved

    # Instructors do leave the stub where there is no one right answer, but not before a test.
    tested = [cell for cell in answers if cell.role == "answer"]
    if tested and all(map(is_stub, answers)):
        raise UserError(
            f"{folder} holds the students' version, with no solutions and no hidden tests. "
            f"Give the instructor's, which nbgrader keeps in source/{folder.name}."
        )


def question_id(notebook: str, grade_id: str) -> str:
    """A name that suits a file, an address and a column. `notebook` is empty if it is alone."""
    name = f"{Path(notebook).stem}.{grade_id}" if notebook else grade_id
    return re.sub(r"[^\w.-]+", "_", name).lstrip(".-") or "_"
