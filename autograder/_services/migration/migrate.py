"""The migration's steps. The old files stay as they are until the new database is whole."""

import fcntl
import sqlite3
from contextlib import closing

from ..._errors import UserError
from ..._folders import write_whole
from ..._gradebook.grade import Gradebook
from ..._gradebook.moves import as_sent
from ..._lms.systems import SERVICES
from ..._model.assignment import Assignment
from ..._model.decisions import EXTENSIONS_SHEET, MARKS_SHEET, TOTAL
from ..._model.records import Accepted, Records
from ..._model.result_json import to_json
from ..._store.database import (
    APP_LOCK,
    DATABASE,
    FIRST_IS_INSTRUCTOR,
    ResultsFolder,
    format_of,
    new_database,
)
from ..._store.store import Store
from ..staff_sheets import after_import, highest_mark, read_extensions, read_marks
from .decisions import Conversion
from .format1 import read_json, read_records
from .old_log import OldLog, add_unlogged, read_log

COPIES = "format1"
_OLD_FILES = ("*.json", "*.csv", DATABASE, "results/*.json")


def migrate(folder: ResultsFolder, assignment: Assignment | None) -> None:
    """Put a new database in place, in one step. Call it with the folder's lock."""
    _refuse_without_the_apps_marks(folder)
    try:
        old = read_log(folder.database)
    except (sqlite3.Error, ValueError):
        raise UserError(f"{folder.database} is damaged. Restore it from your backup.") from None
    records = read_records(folder, assignment)
    records.kept_files = folder.kept_files(records.roll)
    _add_decisions(records, old, folder)
    for pattern in _OLD_FILES:
        for path in folder.path.glob(pattern):
            copy = folder.path / COPIES / path.relative_to(folder.path)
            write_whole(copy, path.read_bytes(), durable=path.parent == folder.path)

    scale = records.assignment.scale
    with new_database(folder.database) as path, Store(path).writing() as (writer, _):
        writer.put_class(records.assignment, records.roll)
        writer.put_results({id: to_json(it, id, scale) for id, it in records.results.items()})
        writer.put_facts(records.facts)
        writer.put_accepted(_accepted(Gradebook(records)))
        for action in records.log.actions.values():
            writer.add_action(action)
        query = "INSERT INTO markers (name, secret, hides_names) VALUES (?, ?, ?)"
        writer.connection.executemany(query, old.markers)
        writer.connection.execute(FIRST_IS_INSTRUCTOR)


def _refuse_without_the_apps_marks(folder: ResultsFolder) -> None:
    """Stop if the app's database is lost, or an older app is still running.

    Format 1 needed no database until the app had run, and the app leaves its lock's file.
    """
    lock = folder.path / APP_LOCK
    if (lock.exists() or folder.database.exists()) and not format_of(folder.database):
        raise UserError(
            f"{folder.database}, which holds all that staff decided in the app, is missing or "
            "empty. Nothing was changed. Restore it from your backup of the folder. To go on "
            f"without those marks, delete both it and {lock}."
        )
    if lock.exists():
        with closing(lock.open("r+")) as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise UserError(
                    f"An older app is running on {folder.path}. Stop it first."
                ) from None


def _add_decisions(records: Records, old: OldLog, folder: ResultsFolder) -> None:
    assignment = records.assignment
    # A total may be from before a question was dropped, so it has no limit here.
    maxima = assignment.autograded | assignment.written | {TOTAL: 0}
    rows, extensions = read_marks(folder, records, maxima), read_extensions(folder, records)
    records.facts["rows"] = {
        MARKS_SHEET: after_import({}, rows),
        EXTENSIONS_SHEET: after_import({}, extensions),
    }
    records.facts["declared"] = {it.id: it.rubric for it in assignment.questions if it.by_staff}
    marks = {}
    for (student, question), row in rows.items():
        points = row["points"] and min(row["points"], highest_mark(maxima[question]))
        marks[student, question] = row | {"points": points}
    memory = read_json(folder.path / "marked.json", "marks then count as given on today's work")
    add_unlogged(old, records, marks, extensions)
    conversion = Conversion(old, records, memory, marks, extensions)
    conversion.fill_log()
    records.facts["migrated"] = list(conversion.unread_code())


def _accepted(book: Gradebook) -> dict[str, Accepted]:
    """What counts as accepted after the migration: all that staff decided, or pushed."""
    facts, accepted = book.records.facts, {}
    id_kind = SERVICES[facts["link"]["name"]].id_kind if "link" in facts else ""
    for id, grade in book.grades.items():
        sent = as_sent(grade, book.rules)
        if grade.student["aliases"].get(id_kind) in facts["pushed"]:
            accepted[id] = sent
        elif decided := [
            it for it in (*grade.marks, *grade.prices) if sent["parts"].get(it) is not None
        ]:
            parts = {name: sent["parts"][name] for name in decided}
            accepted[id] = Accepted(parts=parts, score=sent["score"], is_sent=False)
    return accepted
