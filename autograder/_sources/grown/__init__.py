"""A course's assignment that starts from another tool's, and adds to it."""

from pathlib import Path

from ..._model.assignment import Origin
from ..._submissions.files import some
from ..source import Source, SourceKind, changed_files


def _source_class() -> type[Source]:
    from .source import GrownSource

    return GrownSource


def _changes_since(origin: Origin, name: str) -> list[str]:
    folder = Path(origin["path"])
    changed = changed_files(folder, origin["files"])
    if not (changed and folder.is_dir()):
        return []
    return [f"The assignment in {folder} has changed: {some(changed, 3)}."]


def _grade_arguments(origin: Origin, name: str) -> list[str]:
    folder = Path(origin["path"])
    return [folder.name, "--course", str(folder.parent.parent)]


KIND = SourceKind(
    name="grown",
    accepts=lambda name: False,  # Only its assignment.py shows what it is, so a course opens it.
    source_class=_source_class,
    changes_since=_changes_since,
    grade_arguments=_grade_arguments,
)
