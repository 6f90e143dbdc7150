"""Fills an assignment's scratch folder from the instructor's source/NAME."""

import json
from collections.abc import Collection
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from .._adopted.homework import put_file
from .._errors import UserError
from .._submissions.files import files_under, is_litter
from .autotests import has_autotests, instantiate
from .config import Config, course_of, read_config
from .homework import CONFIG
from .notebooks import metadata_at, read_document, read_notebook, refuse_a_release


def copy_assignment(path: Path, folder: Path, skipped: Collection[Path]) -> None:
    """`path` is the assignment's folder, or one notebook there. `skipped` are no part of it."""
    home = path if path.is_dir() else path.parent
    course = course_of(home)
    config = read_config(course, home.name)
    (folder / CONFIG).write_text(json.dumps(asdict(config)))

    documents = documents_of(path, config)
    notebooks = [read_notebook(name, document, config) for name, document in documents.items()]
    refuse_a_release(home, notebooks, config)
    graded = [it.name for it in notebooks if any(cell.is_question for cell in it.cells)]
    if not graded:
        raise UserError(f"{path} has no test, manual answer or task, so there is nothing to grade.")

    # A notebook that was saved among other things, as in Downloads, gets only what it names.
    code = "\n".join(cell.solved for it in notebooks for cell in it.cells if cell.is_code)
    for entry in home.iterdir():
        if not is_astray(path) or (entry.stem and entry.stem in code):
            _copy_support(entry, home, folder, config, skipped)

    for name in graded:
        document = with_header_and_footer(documents[name], course, config)
        if has_autotests(document, config):
            instantiate(name, document, config, [home, course], folder / "source")
        for part in "source", "solution":
            (folder / part).mkdir(exist_ok=True)
            (folder / part / name).write_text(json.dumps(_without_outputs(document)))


def documents_of(path: Path, config: Config) -> dict[str, dict[str, Any]]:
    """The assignment's notebooks, by their files' names."""
    paths = sorted(path.glob("[!.]*.ipynb")) if path.is_dir() else [path]
    return {it.name: read_document(it) for it in paths if not _is_ignored(it.name, config)}


def is_astray(path: Path) -> bool:
    return path.is_file() and path.parent.parent.name != "source"


def with_header_and_footer(
    document: dict[str, Any], course: Path, config: Config
) -> dict[str, Any]:
    header, footer = (_cells_of(course, it) for it in (config.header, config.footer))
    return document | {"cells": [*header, *document["cells"], *footer]}


def _copy_support(
    entry: Path, home: Path, folder: Path, config: Config, skipped: Collection[Path]
) -> None:
    # Courses link to data that several assignments share.
    for path in [file.path for file in files_under(entry)] if entry.is_dir() else [entry]:
        name = path.relative_to(home).as_posix()
        is_skipped = any(path.is_relative_to(it) for it in skipped) or _is_ignored(name, config)
        if path.is_file() and path.suffix != ".ipynb" and not is_skipped:
            put_file(path, folder / "source" / name)
            if name in config.students_files:
                put_file(path, folder / "solution" / name)


def _is_ignored(name: str, config: Config) -> bool:
    parts = name.split("/")
    return is_litter(name) or any(fnmatch(p, it) for p in parts for it in config.ignored_files)


def _cells_of(course: Path, notebook: str) -> list[Any]:
    return read_document(course / notebook)["cells"] if notebook else []


def _without_outputs(document: dict[str, Any]) -> dict[str, Any]:
    """A notebook without its outputs, so that running the source again regrades nobody."""
    cells = [
        {
            "cell_type": cell.get("cell_type"),
            "source": cell.get("source") or cell.get("input") or "",
            "metadata": {
                "nbgrader": metadata_at(cell, "nbgrader"),
                "tags": metadata_at(cell, "tags"),
            },
        }
        for cell in document["cells"]
    ]
    return {"cells": cells}
