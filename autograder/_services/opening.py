"""Opens a results folder, through the migration if an earlier release wrote it."""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from .._errors import UserError
from .._model.assignment import Assignment
from .._model.records import Roll
from .._store.database import (
    BACKUP,
    ResultsFolder,
    assignments_of,
    back_up,
    format_of,
    is_term,
    new_database,
)
from .._store.store import Store
from .graded_class import GradedClass
from .migration.format1 import is_format_1
from .publish import IN_A_TERM, write_records
from .term import open_term


def holds_results(folder: ResultsFolder) -> bool:
    """Whether any release has graded into this folder."""
    if folder.term:
        return is_started(folder)
    names = (folder.database.name, BACKUP, "class.json", "marked.json")
    return any((folder.path / name).exists() for name in names)


def is_started(folder: ResultsFolder) -> bool:
    """Whether a database has this folder's assignment."""
    return folder.name in assignments_of(folder.term) if folder.term else folder.database.exists()


def load_class(folder: ResultsFolder) -> GradedClass:
    """Load a class that has been opened before, and so needs no migration."""
    return open_term(folder.term).graded(folder.name) if folder.term else GradedClass(folder)


def refuse_a_term(folder: ResultsFolder) -> None:
    if is_term(folder.path):
        names = ", ".join(str(folder.path / name) for name in sorted(assignments_of(folder.path)))
        raise UserError(
            f"{folder.path} is a whole term. To grade into it, give it as --term. Otherwise give "
            f"one assignment's folder: {names or 'it has none yet'}."
        )


def open_class(folder: ResultsFolder, assignment: Assignment | None = None) -> GradedClass:
    """Open a results folder, and migrate it if need be. Call it without the folder's lock.

    `assignment` stands in for a class.json that is lost.
    """
    refuse_a_term(folder)
    if not holds_results(folder):
        raise UserError(
            f"{folder.path} holds no results. Give the --out folder of `autograder grade`."
        )
    if folder.term:
        return load_class(folder)
    if not folder.database.exists() and (folder.path / IN_A_TERM).exists():
        raise UserError(
            f"{folder.path} was part of a term, whose database holds its results and marks. Put "
            f"it back: {(folder.path / IN_A_TERM).read_text().strip()}"
        )
    if _needs_migration(folder):
        from .migration.migrate import COPIES, migrate

        with folder.locked():
            if _needs_migration(folder):
                migrate(folder, assignment)
                said = f"Upgraded {folder.path}. Its old files are kept in {folder.path / COPIES}."
                print(said, file=sys.stderr)
    graded = GradedClass(folder)
    if (folder.path / "marked.json").exists() or is_format_1(folder):
        # The last step of the migration, which is taken again after a kill.
        with folder.locked():
            back_up(folder.database)
            write_records(graded)
            for name in ("sources.json", "pushed.json", "marked.json"):
                (folder.path / name).unlink(missing_ok=True)
    return graded


def new_class(folder: ResultsFolder, assignment: Assignment) -> GradedClass:
    """Start an empty class. Call it with the folder's lock."""
    if not is_started(folder):
        with ExitStack() as stack:
            if folder.term:
                store = Store(folder.database, folder.name)
            else:
                _close_to_other_users(folder.path)
                store = Store(database := stack.enter_context(new_database(folder.database)))
                if folder.path.stat().st_mode & 0o077:  # It has other uses, so it stays open.
                    database.chmod(0o600)
            writer, _ = stack.enter_context(store.writing())
            writer.put_class(assignment, Roll({}, {}))
    return load_class(folder)


def _close_to_other_users(path: Path) -> None:
    """Close an empty folder that staff made themselves. It will hold grades and markers' links."""
    if all(each.name == ".lock" for each in path.iterdir()):
        with suppress(PermissionError):
            path.chmod(0o700)


def _needs_migration(folder: ResultsFolder) -> bool:
    return is_format_1(folder) and format_of(folder.database) <= 1
