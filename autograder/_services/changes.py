"""Whether the course or a download has changed since it was graded. No code of theirs runs."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .._errors import UserError
from .._folders import located
from .._lms.downloads import collect
from .._model.records import Records
from .._sources import changes_since
from .._submissions.files import some
from .graded_class import GradedClass


class Ungraded(NamedTuple):
    """A change to the course or a download that has not been graded yet."""

    sentence: str
    students: list[str] | None = None
    """The students whose grades it may change. None is everyone."""


def concerned_by(changes: Sequence[Ungraded], everyone: Collection[str]) -> set[str]:
    """The students whose grades these changes may reach."""
    return {id for it in changes for id in (everyone if it.students is None else it.students)}


def course_changes(records: Records) -> list[str]:
    origin = records.facts.get("origin")
    return changes_since(origin, records.assignment.name) if origin else []


def ungraded_changes(
    records: Records, folder: Path, just_read: Collection[Path] = ()
) -> list[Ungraded]:
    """List what has changed in the course and the downloads since they were graded.

    A course or a download that is no longer there has nothing to tell.
    """
    name = records.assignment.name
    changes = [Ungraded(sentence) for sentence in course_changes(records)]
    # A straggler's file may lie in the class's folder, and have been graded alone.
    counting = {(id, attempt["digest"]) for id, attempt in records.roll.attempts.items()}
    for path, keys in records.facts.get("downloads", {}).items():
        if Path(path) in just_read:
            continue
        with suppress(UserError):
            known, new = set(keys), set[str]()
            for attempt in collect([Path(path)], name, skip=folder)[0]:
                author = attempt.authors[0].id
                if attempt.key not in known and (author, attempt.digest) not in counting:
                    new.update(each.id for each in attempt.authors)
            if ids := sorted(new):
                sentence = f"{path} holds work that is not graded yet: {some(ids)}."
                changes.append(Ungraded(sentence, _concerned(ids, records)))
    return changes


def _concerned(authors: list[str], records: Records) -> list[str] | None:
    """The students whose work these authors' may be."""
    students = records.roll.students
    if any("team" in student.get("lms", {}) for student in students.values()):
        return None  # A download may name a team, and not its members.
    if all(author in students for author in authors):
        return authors
    # A new id may be another id of somebody who has handed in nothing so far.
    return authors + [id for id, student in students.items() if not student["handed_in"]]


@contextmanager
def expecting(graded: GradedClass, paths: Sequence[Path]) -> Iterator[None]:
    """Record the paths of a run before its slow start, so `export` knows of them after a kill."""
    known = graded.records.facts.get("downloads", {})
    added: dict[str, list[str]] = {
        str(it): [] for it in map(located, paths) if str(it) not in known
    }
    if added:
        with graded.changing() as change:
            change.writer.put_facts(
                {"downloads": added | graded.records.facts.get("downloads", {})}
            )
    try:
        yield
    except UserError:
        # The person has been told, and the path may be a mistake.
        if added:
            with graded.changing() as change:
                held = graded.records.facts["downloads"].items()
                kept = {path: keys for path, keys in held if keys or path not in added}
                change.writer.put_facts({"downloads": kept})
        raise
