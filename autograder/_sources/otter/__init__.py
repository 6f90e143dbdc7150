"""A zip that `otter assign` or `otter generate` made."""

import glob
from pathlib import Path

from ..._model.assignment import Origin
from ..source import Source, SourceKind, file_digests


def _source_class() -> type[Source]:
    from .source import OtterSource

    return OtterSource


def _changes_since(origin: Origin, name: str) -> list[str]:
    newer = _remade_zip(origin)
    return [f"The assignment has been made again: {newer}."] if newer else []


def _grade_arguments(origin: Origin, name: str) -> list[str]:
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


KIND = SourceKind(
    name="otter",
    accepts=lambda name: name.lower().endswith(".zip"),
    source_class=_source_class,
    changes_since=_changes_since,
    grade_arguments=_grade_arguments,
)
