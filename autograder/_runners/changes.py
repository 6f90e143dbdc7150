"""Whether the course or a download has changed since it was graded. No code of theirs runs."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from .._errors import UserError
from .._lms.downloads import collect
from .._model.origin import Origin
from .._sources import Source, changes_since
from .._store.folder import ResultsFolder
from .._store.records import ClassRecord
from .._store.sources import Sources, read_sources, write_sources
from .._submissions.attempts import Attempt
from .._submissions.listing import some


def record_sources(
    folder: ResultsFolder,
    source: Source,
    attempts: Sequence[Attempt],
    hidden: Sequence[Attempt],
) -> None:
    """The `hidden` attempts are left out, so that they go on counting as not graded."""
    sources = read_sources(folder)
    sources["course"], sources["course_files"] = source.origin["path"], source.origin["files"]
    for path in {attempt.path for attempt in attempts}:
        sources["downloads"][str(path)] = sorted(
            a.key for a in attempts if a.path == path and a not in hidden
        )
    write_sources(folder, sources)


def ungraded_changes(
    folder: ResultsFolder, record: ClassRecord, just_read: Collection[Path] = ()
) -> Iterator[str]:
    """A course or a download that is no longer there has nothing to tell."""
    sources, assignment = read_sources(folder), record["assignment"]
    yield from changes_since(stored_origin(sources, record), assignment)
    # A straggler's file may lie in the class's folder, and have been graded alone.
    counting = {(id, each["digest"]) for id, each in record["attempts"].items()}
    for name, keys in sources["downloads"].items():
        if Path(name) not in just_read:
            with contextlib.suppress(UserError):
                attempts, known = collect([Path(name)], assignment, skip=folder.path)[0], set(keys)
                unread = {(a.authors[0].id, a.digest) for a in attempts if a.key not in known}
                if new := sorted({id for id, _ in unread - counting}):
                    yield f"{name} holds work that is not graded yet: {some(new)}."


def stored_origin(sources: Sources, record: ClassRecord) -> Origin:
    kind = "otter" if "otter" in record else "course"
    return {"kind": kind, "path": sources["course"], "files": sources["course_files"]}
