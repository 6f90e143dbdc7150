"""An assignment of a course folder, written with this package's own API."""

from pathlib import Path

from ..._authoring.folders import files_in
from ..._model.assignment import Origin
from ..._submissions.files import some
from ..source import Source, SourceKind, file_digests


def _source_class() -> type[Source]:
    from .source import CourseSource

    return CourseSource


def _changes_since(origin: Origin, name: str) -> list[str]:
    course, before = Path(origin["path"]), origin["files"]
    own_folder = course / "assignments" / name
    if not before or not own_folder.is_dir():
        return []
    own_files = [path.relative_to(course).as_posix() for path in files_in(own_folder)]
    now = file_digests(course, {*before, *own_files})
    changed = [file for file in sorted(now | before) if now.get(file) != before.get(file)]
    return [f"The course in {course} has changed: {some(changed, 3)}."] if changed else []


def _grade_arguments(origin: Origin, name: str) -> list[str]:
    return [name, "--course", origin["path"] or "COURSE"]


KIND = SourceKind(
    name="course",
    accepts=lambda name: True,
    source_class=_source_class,
    changes_since=_changes_since,
    grade_arguments=_grade_arguments,
)
