"""What `nbgrader generate_assignment` would give students, made without nbgrader."""

import json
from pathlib import Path
from typing import Any

from .._authoring.handout import used_attachments
from .._checks.cells import cells_of
from .config import FILE, course_of
from .copying import documents_of, is_astray, with_header_and_footer
from .homework import NbgraderHomework
from .notebooks import SourceCell, metadata_at, read_notebook

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_SHAPE_A_RELEASE = ("Clear", "GenerateAssignment.", "CourseDirectory.", "IncludeHeaderFooter.")


def why_unsure(homework: NbgraderHomework, path: Path) -> str:
    """Why a release that is made here might hold more than the course means to give, or ""."""
    config = homework.config
    if unknown := [key for key in config.not_honoured if key.startswith(_SHAPE_A_RELEASE)]:
        return f"only nbgrader can follow {unknown[0]}, in {FILE}"
    if solved := sorted(homework.support_files.keys() & set(config.students_files)):
        return f"students write in {solved[0]}, and your copy may be solved"
    if is_astray(path) and homework.support_files:
        return f"the notebook does not say whether they get {min(homework.support_files)}"
    return ""


def for_students(homework: NbgraderHomework, path: Path) -> dict[str, bytes]:
    """The files that students get, by path.

    `path` is the instructor's, which has the pictures that grading has no use for.
    """
    config, course = homework.config, course_of(path if path.is_dir() else path.parent)
    graded = {notebook.name: notebook for notebook in homework.notebooks}
    files = {name: file.read_bytes() for name, file in homework.released_files.items()}
    for name, document in documents_of(path, config).items():
        document = with_header_and_footer(document, course, config)
        # Only in a graded one have the autotests become assertions.
        notebook = graded.get(name) or read_notebook(name, document, config)
        cells = [_released(*pair) for pair in zip(notebook.cells, document["cells"], strict=True)]
        metadata = {"kernelspec": metadata_at(document, "kernelspec") or _KERNEL}
        released = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        files[name] = json.dumps(released, indent=1, sort_keys=True).encode()
    return files


def _released(cell: SourceCell, saved: dict[str, Any]) -> dict[str, Any]:
    """A cell as students get it.

    It is made anew, so no output or solution's picture comes along.
    """
    metadata = {key: it for key in ("nbgrader", "tags") if (it := metadata_at(saved, key))}
    if cell.role != "plain":
        metadata |= {"deletable": False} | ({} if cell.is_answer else {"editable": False})
    released = {"id": f"cell-{cell.number}", "metadata": metadata, "source": cell.released}
    if cell.is_code:
        return released | {"cell_type": "code", "execution_count": None, "outputs": []}
    (text,) = cells_of({"cells": [saved | {"source": cell.released}]})
    if pictures := used_attachments(text):
        released["attachments"] = pictures
    return released | {"cell_type": "raw" if saved.get("cell_type") == "raw" else "markdown"}
