"""Opens a results folder, through the migration if an earlier release wrote it."""

import sys

from .._errors import UserError
from .._model.assignment import Assignment
from .._model.records import Roll
from .._store.database import BACKUP, FORMAT, ResultsFolder, back_up, format_of, new_database
from .._store.store import Store
from .graded_class import GradedClass
from .migration.format1 import is_format_1
from .publish import write_records


def holds_results(folder: ResultsFolder) -> bool:
    """Whether any release has graded into this folder."""
    names = (folder.database.name, BACKUP, "class.json", "marked.json")
    return any((folder.path / name).exists() for name in names)


def open_class(folder: ResultsFolder, assignment: Assignment | None = None) -> GradedClass:
    """Call it without the folder's lock. `assignment` stands in for a class.json that is lost."""
    if not holds_results(folder):
        raise UserError(
            f"{folder.path} holds no results. Give the --out folder of `autograder grade`."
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
    if not folder.database.exists():
        with new_database(folder.database) as path, Store(path).writing() as (writer, _):
            writer.put_class(assignment, Roll({}, {}))
    return GradedClass(folder)


def _needs_migration(folder: ResultsFolder) -> bool:
    return is_format_1(folder) and format_of(folder.database) < FORMAT
