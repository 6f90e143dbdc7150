"""Whether the course or a download has changed since it was graded. No code of theirs runs."""

import contextlib
import glob
import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from .._authoring.folders import files_in
from .._authoring.homework import Homework
from .._errors import UserError
from .._judge.kinds import AnyHomework
from .._lms.downloads import collect
from .._store.folder import ResultsFolder
from .._store.records import ClassRecord
from .._store.sources import Sources, read_sources, write_sources
from .._submissions.attempts import Attempt
from .._submissions.listing import some


def record_sources(
    folder: ResultsFolder,
    homework: AnyHomework,
    attempts: Sequence[Attempt],
    hidden: Sequence[Attempt],
) -> None:
    """The `hidden` attempts are left out, so that they go on counting as not graded."""
    sources = read_sources(folder)
    if isinstance(homework, Homework):
        place, digests = homework.course, _digests(homework.course, homework.files)
    else:
        place, digests = homework.archive, _zips_like(homework.archive)
    sources["course"], sources["course_files"] = str(place), digests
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
    course, before = Path(sources["course"]), sources["course_files"]
    if "otter" in record:
        if newer := remade_zip(sources):
            yield f"The assignment has been made again: {newer}."
    elif before and (own := course / "assignments" / assignment).is_dir():
        now = _digests(
            course, {*before, *(p.relative_to(course).as_posix() for p in files_in(own))}
        )
        if changed := [name for name in sorted(now | before) if now.get(name) != before.get(name)]:
            yield f"The course in {course} has changed: {some(changed, 3)}."
    # A straggler's file may lie in the class's folder, and have been graded alone.
    counting = {(id, each["digest"]) for id, each in record["attempts"].items()}
    for name, keys in sources["downloads"].items():
        if Path(name) not in just_read:
            with contextlib.suppress(UserError):
                attempts, known = collect([Path(name)], assignment, skip=folder.path)[0], set(keys)
                unread = {(a.authors[0].id, a.digest) for a in attempts if a.key not in known}
                if new := sorted({id for id, _ in unread - counting}):
                    yield f"{name} holds work that is not graded yet: {some(new)}."


def remade_zip(sources: Sources) -> Path | None:
    """The latest otter zip that has taken the place of the one that was graded with."""
    archive, known = Path(sources["course"]), sources["course_files"].values()
    newer = [name for name, it in _zips_like(archive).items() if it not in known]
    return archive.with_name(newer[-1]) if newer else None


def _zips_like(archive: Path) -> dict[str, str]:
    """`otter assign` puts the time into the name of each zip that it makes."""
    start, mark, _ = archive.name.partition("-autograder_")
    others = archive.parent.glob(f"{glob.escape(start)}{mark}*.zip") if mark else []
    return _digests(archive.parent, {archive.name, *(path.name for path in others)})


def _digests(course: Path, names: Iterable[str]) -> dict[str, str]:
    return {
        name: hashlib.sha256((course / name).read_bytes()).hexdigest()[:16]
        for name in sorted(names)
        if (course / name).is_file()
    }
