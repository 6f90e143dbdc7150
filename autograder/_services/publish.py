"""Writes the files that people and scripts read. All of them are outputs of the database."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from .._export.feedback import write_feedback_zip
from .._folders import taking_turns, write_json, write_whole
from .._gradebook.grade import Grade, Gradebook
from .._gradebook.matters import MOVED, ROW_GONE, UNPRICED, open_matters
from .._gradebook.rules import ruling_in_words
from .._model.records import Records
from .._model.result_json import FORMAT, to_json
from .._model.results import holds, notes
from .._sheets import as_text, for_a_spreadsheet, show_number
from .._similar.pairs import write_pairs
from .._store.database import FolderInUse, back_up
from .._web.pages import feedback_renderer, write_feedback_pages, write_staff_pages
from .changes import Ungraded, concerned_by, ungraded_changes
from .graded_class import GradedClass
from .imports import import_rubrics, import_sheets
from .links import write_links
from .staff_sheets import add_empty_rows, create_extensions
from .term import TERM_LOCK, TERM_TABLE, OpenTerm

IN_A_TERM = "IN-A-TERM.txt"
_BEFORE = ["student", "name", "status"]
_AFTER = [
    "score",
    "max_score",
    "unmarked",
    "raw_score",
    "late",
    "days_late",
    "penalty",
    "final_score",
    "max_final_score",
    "notes",
]
_WAITS_BECAUSE = {
    MOVED.name: "it has changed, and staff have not seen that.",
    ROW_GONE.name: "a row has gone from a sheet.",
    UNPRICED.name: "staff have yet to say what a mistake costs.",
}


def grades_csv(book: Gradebook, changes: Sequence[Ungraded]) -> bytes:
    """The contents of grades.csv. A row that cannot be exported yet has a "Not final" note."""
    waits: dict[str, list[str]] = {id: [] for id in book.grades}
    for matter in open_matters(book):
        if matter[0].name in _WAITS_BECAUSE:
            for finding in matter:
                waits[finding.student].append(f"Not final: {_WAITS_BECAUSE[finding.name]}")
    ungraded = {id for id, grade in book.grades.items() if grade.awaits_regrade}
    ungraded |= concerned_by(changes, book.grades)

    # A function may well be called `penalty` or `score`.
    titles = [
        f"{id} (question)" if id in _BEFORE + _AFTER else id for id in book.rules.assignment.by_id
    ]
    rows = [_row(it, book, id in ungraded, waits[id]) for id, it in book.grades.items()]
    return for_a_spreadsheet([_BEFORE + titles + _AFTER, *rows])


def _row(grade: Grade, book: Gradebook, is_ungraded: bool, waits: list[str]) -> list[str]:
    assignment, said = book.rules.assignment, [*dict.fromkeys(waits), *_notes(grade, book)]
    if is_ungraded:
        why = "Not final: the work or the assignment has changed, and is not graded yet."
        said.insert(0, f"{why} Run `autograder grade` again.")
    without_points = set(grade.unmarked) - set(grade.suggested)
    points = [
        "unmarked" if name in without_points else show_number(grade.points[name])
        for name in assignment.by_id
    ]
    return [
        as_text(grade.id),
        as_text(grade.student["name"]),
        "needs_review" if is_ungraded else grade.status,
        *points,
        show_number(autograded_score(grade, book)),
        show_number(assignment.total(assignment.autograded)),
        str(len(grade.unmarked)),
        show_number(grade.raw_score),
        "yes" if grade.late.sentence else "",
        str(grade.late.days),
        show_number(None if grade.raw_score is None else grade.penalty),
        show_number(grade.final_score),
        show_number(book.maximum),
        as_text(" ".join(" ".join(said).replace("\0", "").split())),
    ]


def autograded_score(grade: Grade, book: Gradebook) -> float | None:
    """What the checks gave for the questions that count. None if they left something to review."""
    if grade.result is None or grade.is_stale or holds(grade.result):
        return None
    answers = book.records.results[grade.id]["questions"].items()
    scores = {name: it["score"] for name, it in answers if name not in book.rules.dropped}
    return book.rules.assignment.total(scores)


def _notes(grade: Grade, book: Gradebook) -> Iterator[str]:
    yield from grade.student["notes"]
    if grade.result:
        yield from notes(grade.result)
    standing = grade.student.get("lms", {})
    yield grade.excuse
    if grade.student["handed_in"] and standing.get("is_draft"):
        yield "This is a draft, which was never submitted."
    if grade.result:
        for name, ruling in book.rules.rulings.items():
            yield f"{name}: {ruling_in_words(ruling)}"
    for name in grade.suggested:
        yield f"Not final: the score for {name} is a suggestion, and waits for a marker."
    for name, mark in sorted(grade.marks.items()):
        if mark.points is not None and name not in book.rules.rubrics:
            ending = f": {mark.given.comment}" if mark.given.comment else "."
            yield f"Staff set {name} to {mark.points:g}{ending}"
        if mark.outdated and name not in book.rules.rulings:
            yield f"Not final: the mark on {name} must be confirmed. {mark.outdated}"
    yield grade.late.sentence


def import_and_publish(
    graded: GradedClass,
    just_read: Collection[Path] = (),
    written: Collection[str] = (),
    store_pairs: Callable[[], None] | None = None,
) -> list[Ungraded]:
    """Take in the sheets, and bring every file up to date. Returns what is not graded yet.

    Call it with the folder's lock. This run has `just_read` some downloads, and has `written` some
    students' results. `store_pairs` is called as late as it can be, before the report is written.
    """
    folder = graded.folder
    import_rubrics(graded)
    import_sheets(graded)
    records = graded.records
    add_empty_rows(folder, records)
    create_extensions(folder)
    write_records(graded, written)
    changes = ungraded_changes(records, folder.root, just_read)
    _publish_for_students(graded)
    if store_pairs:
        store_pairs()
    _publish_for_staff(graded, changes)
    if records.facts.get("shown"):
        graded.set_facts({"shown": None})  # Rows that are typed from now on rest on these pages.
    if graded.term:
        graded.term.note_as_published(graded, changes)
        publish_term(graded.term, in_use=folder.name)
    back_up(folder.database)
    return changes


def publish_grades(graded: GradedClass, changes: Sequence[Ungraded]) -> None:
    """Write the files that a decision can change."""
    _publish_for_students(graded)
    _publish_for_staff(graded, changes)


def _publish_for_students(graded: GradedClass) -> None:
    book, folder = graded.book, graded.folder
    write_feedback_pages(book, folder.path)
    write_feedback_zip(book, folder.path, feedback_renderer(book, folder.path))


def _publish_for_staff(graded: GradedClass, changes: Sequence[Ungraded]) -> None:
    book, folder = graded.book, graded.folder
    write_whole(folder.path / "grades.csv", grades_csv(book, changes))
    write_staff_pages(book, folder.path, [change.sentence for change in changes])
    write_pairs(folder.path, book.records)


def publish_term(term: OpenTerm, in_use: str = "") -> None:
    """Write term.csv, and the files of each assignment whose grades have changed since theirs.

    One assignment's slip days reach the later ones. `in_use` names the one whose lock the
    caller holds, and whose files it has written.
    """
    with taking_turns(term.path / TERM_LOCK):
        term.refresh()
        for name in term.term.assignments:
            if term.published_summary(name) or name == in_use:
                continue
            graded = term.graded(name)
            # A run that is using the folder writes its files itself.
            with suppress(FolderInUse), graded.folder.locked(is_refresh=True):
                write_records(graded, written=graded.records.results)
                changes = ungraded_changes(graded.records, term.path)
                publish_grades(graded, changes)
                term.note_as_published(graded, changes)
        write_whole(term.path / TERM_TABLE, term_csv(term))
    write_links(term)


def term_csv(term: OpenTerm) -> bytes:
    """The contents of term.csv. An assignment's cell holds its score, "excused" or nothing."""
    before, after = ["student", "name"], ["slip_days_left", "percent", "section", "notes"]
    names = term.term.assignments
    rows = [before + [f"{it} (assignment)" if it in before + after else it for it in names] + after]
    for grade in term.grades():
        student, entries = grade.student, grade.entries.values()
        rows.append(
            [
                as_text(student.id),
                as_text(student.name),
                *(
                    "excused" if it["status"] == "excused" else show_number(it["score"])
                    for it in entries
                ),
                str(grade.slip_days_left),
                show_number(grade.percent),
                as_text("; ".join(student.sections)),
                as_text(" ".join(grade.notes)),
            ]
        )
    return for_a_spreadsheet(rows)


def write_records(graded: GradedClass, written: Collection[str] = ()) -> None:
    """Write class.json, and the results that are not `written` already.

    No decision changes them.
    """
    records, folder = graded.records, graded.folder.path
    write_json(folder / "class.json", _class_json(records))
    if graded.term:
        said = f"It must lie beside its term's term.sqlite, and be called {graded.folder.name}."
        write_whole(folder / IN_A_TERM, said + "\n")
    for id in records.results.keys() - set(written):
        result = to_json(records.results[id], id, records.assignment.scale)
        write_json(folder / "results" / f"{id}.json", result)


def _class_json(records: Records) -> dict[str, object]:
    assignment, roll = records.assignment, records.roll
    record = {
        "format": FORMAT,
        "assignment": assignment.name,
        "title": assignment.title,
        "questions": [asdict(question) for question in assignment.questions],
        "late": records.late and asdict(records.late),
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
