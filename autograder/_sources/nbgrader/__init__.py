"""An nbgrader course's source/NAME, or one notebook there."""

import re
from pathlib import Path

from ..._model.assignment import Origin
from ..._submissions.files import files_under, is_litter, some
from ..source import Source, SourceKind, file_digests

# In a cell's text, JSON would put a backslash before each quote.
_METADATA = re.compile(rb'"grade_id"\s*:')


def _accepts(name: str) -> bool:
    path = Path(name)
    if (path / "assignment.py").is_file():
        return False
    if not (path.is_dir() or path.suffix == ".ipynb"):
        return False
    notebooks = path.glob("*.ipynb") if path.is_dir() else [path]
    contents = (it.read_bytes() for it in notebooks if it.is_file())
    return any(b'"nbgrader"' in content and _METADATA.search(content) for content in contents)


def _source_class() -> type[Source]:
    from .source import NbgraderSource

    return NbgraderSource


def digests_of(path: Path) -> dict[str, str]:
    if path.is_file():
        return file_digests(path.parent, [path.name])
    return file_digests(path, (it.name for it in files_under(path) if not is_litter(it.name)))


def _changes_since(origin: Origin, name: str) -> list[str]:
    now = digests_of(Path(origin["path"])) if origin["path"] else {}
    changed = [file for file, digest in origin["files"].items() if now.get(file, digest) != digest]
    return [f"The assignment has changed: {some(changed)}."] if changed else []


KIND = SourceKind(
    name="nbgrader",
    accepts=_accepts,
    source_class=_source_class,
    changes_since=_changes_since,
    grade_arguments=lambda origin, name: [origin["path"] or f"source/{name}"],
)
