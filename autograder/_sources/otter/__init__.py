"""A master for `otter assign`, or a zip that it or `otter generate` made."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from ..._model.assignment import Origin
from ..._submissions.files import files_under, is_litter, some
from ..source import Source, SourceKind, changed_files, file_digests


def names_a_notebook(name: str | Path) -> bool:
    return str(name).lower().endswith(".ipynb")


def _accepts(name: str) -> bool:
    """Whether `name` is a zip, or a notebook that is not nbgrader's.

    A notebook that is no master is accepted too, so that the error can say what it lacks.
    """
    if not names_a_notebook(name):
        return name.lower().endswith(".zip")
    content = Path(name).read_bytes() if Path(name).is_file() else b""
    # A course that has moved to otter keeps nbgrader's metadata in its old cells.
    return b"# BEGIN QUESTION" in content or not re.search(rb'"nbgrader"\s*:', content)


def _source_class() -> type[Source]:
    from .source import OtterSource

    return OtterSource


def _changes_since(origin: Origin, name: str) -> list[str]:
    if names_a_notebook(master := Path(origin["path"])):
        if master.is_file() and (changed := changed_files(master.parent, origin["files"])):
            return [f"The assignment in {master.parent} has changed: {some(changed, 3)}."]
        return []
    newer = _remade_zip(origin)
    return [f"The assignment has been made again: {newer}."] if newer else []


def _grade_arguments(origin: Origin, name: str) -> list[str]:
    if names_a_notebook(origin["path"]):
        return [origin["path"]]
    return [str(_remade_zip(origin) or origin["path"] or "OTTER.zip")]


def _remade_zip(origin: Origin) -> Path | None:
    """The latest zip that has taken the place of the one that was graded with."""
    archive, known = Path(origin["path"]), origin["files"].values()
    newer = [name for name, digest in zips_like(archive).items() if digest not in known]
    return archive.with_name(newer[-1]) if newer else None


def zips_like(archive: Path) -> dict[str, str]:
    """Digests of the zip and its other editions. `otter assign` puts the time into each name."""
    start, mark, _ = archive.name.partition("-autograder_")
    others = archive.parent.glob(f"{glob.escape(start)}{mark}*.zip") if mark else []
    return file_digests(archive.parent, {archive.name, *(path.name for path in others)})


def master_digests(master: Path, named: Sequence[str]) -> dict[str, str]:
    """Digests of a master, and of the files and folders that it names."""
    inside = (f"{name}/{it.name}" for name in named for it in files_under(master.parent / name))
    kept = (name for name in inside if not is_litter(name))
    return file_digests(master.parent, {master.name, *named, *kept})


KIND = SourceKind(
    name="otter",
    accepts=_accepts,
    source_class=_source_class,
    changes_since=_changes_since,
    grade_arguments=_grade_arguments,
)
