"""Writes the files that people and scripts read. All of them are outputs of the database."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path

from .._export.feedback import write_feedback_zip
from .._folders import write_json, write_whole
from .._model.records import Records
from .._model.result_json import to_json
from .._similar.table import write_pairs
from .._store.database import FORMAT, back_up
from .._web.pages import feedback_renderer, write_pages
from .changes import Ungraded, ungraded_changes
from .extensions_csv import create_extensions
from .graded_class import GradedClass
from .grades_csv import grades_csv
from .imports import import_rubrics, import_sheets
from .marks_csv import add_empty_rows


def import_and_publish(
    graded: GradedClass, just_read: Collection[Path] = (), written: Collection[str] = ()
) -> list[Ungraded]:
    """Take in the sheets, and bring every file up to date. Returns what is not graded yet.

    Call it with the folder's lock. This run has `just_read` some downloads, and has `written` some
    students' results.
    """
    folder = graded.folder
    import_rubrics(graded)
    import_sheets(graded)
    records = graded.records
    add_empty_rows(folder, records)
    create_extensions(folder)
    write_records(graded, written)
    changes = ungraded_changes(records, folder.path, just_read)
    publish_grades(graded, changes)
    if records.facts.get("shown"):
        graded.set_facts({"shown": None})  # Rows that are typed from now on rest on these pages.
    back_up(folder.database)
    return changes


def publish_grades(graded: GradedClass, changes: Sequence[Ungraded]) -> None:
    """Write the files that a decision can change."""
    book, folder = graded.book, graded.folder
    write_whole(folder.path / "grades.csv", grades_csv(book, changes))
    write_pages(book, folder.path, [change.sentence for change in changes])
    write_feedback_zip(book, folder.path, feedback_renderer(book, folder.path))


def write_records(graded: GradedClass, written: Collection[str] = ()) -> None:
    """Write the files that no decision changes, but for the results that are `written` already."""
    records, folder = graded.records, graded.folder.path
    write_json(folder / "class.json", _class_json(records))
    for id in records.results.keys() - set(written):
        result = to_json(records.results[id], id, records.assignment.scale)
        write_json(folder / "results" / f"{id}.json", result)
    write_pairs(folder, records)


def _class_json(records: Records) -> dict[str, object]:
    assignment, roll = records.assignment, records.roll
    record = {
        "format": FORMAT,
        "assignment": assignment.name,
        "title": assignment.title,
        "questions": [asdict(question) for question in assignment.questions],
        "late": assignment.late and asdict(assignment.late),
        "students": list(roll.students.values()),
        "notes": records.facts.get("notes", []),
        "versions": assignment.versions,
        "attempts": roll.attempts,
    }
    optional = {
        "lms": records.facts.get("link"),
        "scale": assignment.scale and asdict(assignment.scale),
        "warnings": records.facts.get("warnings"),
    }
    return record | {key: value for key, value in optional.items() if value}
