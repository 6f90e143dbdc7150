"""marks.csv, which staff own: reading its rows, and adding the empty ones that it lacks."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from .._errors import Faults
from .._folders import write_whole
from .._model.decisions import MARKS_SHEET, TOTAL
from .._model.records import Records
from .._sheets import Sheet, as_text, fold, read_sheet, show_number, to_number
from .._store.folder import ResultsFolder
from .staff_sheet import Rows, StudentCells, create, last_imported

_HEADER = ("student", "name", "question", "max_points", "points", "comment")
_NEEDED = {"student", "question", "points", "comment"}


def highest_mark(maximum: float) -> float:
    """No points set no limit: a bonus has none, and a dropped question keeps its earlier marks."""
    return maximum or math.inf


def read_marks(folder: ResultsFolder, records: Records, maxima: Mapping[str, float]) -> Rows:
    """The rows that hold points or a comment. One error names every faulty row."""
    if (sheet := _sheet(folder)) is None:
        return {}
    students = StudentCells(records.roll.students.values())
    imported = records.facts.get("rows", {}).get(MARKS_SHEET, {})
    # Two questions may differ in letter case alone, so the exact name goes first.
    spellings = {"total": TOTAL} | {fold(id): id for id in maxima} | {id: id for id in maxima}
    names = ("question", "points", "comment", "max_points", "for")
    columns = [sheet.column(name) for name in names]
    rows: Rows = {}
    first_row: dict[tuple[str, str], int] = {}

    def read(row: int) -> None:
        name, number, comment, stated, whom = (sheet.cell(row, column) for column in columns)
        if not number and not comment:
            return
        faults, student, wrong = Faults(), "", []
        with faults.gathered():
            student = students.student(sheet, row)
        question, points = spellings.get(name) or spellings.get(fold(name)), to_number(number)
        if number and points is None:
            wrong.append(f"the points {number!r} are not a number, such as 2 or 1.5.")
        if fold(whom) not in ("", "student", "group"):
            wrong.append(f"under `for`, write student or group, not {whom!r}.")
        if question is None:
            wrong.append(f"there is no question {name!r}. Use one of: {', '.join(maxima)}.")
        else:
            cells: dict[str, Any] = {"points": points, "comment": "\n".join(comment.splitlines())}
            cells |= {"max_points": to_number(stated), "for": fold(whom)}
            # A row that was right when it was imported is confirmed if the maximum changes.
            is_known = cells == last_imported(imported, student, question)
            limit = highest_mark(maxima[question])
            if points is not None and not is_known and not _is_within(points, limit):
                end = f"to the maximum of {limit:g}" if limit < math.inf else "upwards"
                wrong.append(f"{question} takes from 0 {end}, not {number}.")
            if question not in records.assignment.written and not comment:
                wrong.append(f"an override of {question} needs a reason, under comment.")
            if student and (first := first_row.setdefault((student, question), row)) != row:
                wrong.append(f"row {first + 1} marks {question} for {student} too. Keep one.")
            rows[student, question] = cells
        faults += [str(sheet.error(row, message)) for message in wrong]
        faults.raise_any()

    sheet.each_row(read)
    return rows


def add_empty_rows(folder: ResultsFolder, records: Records) -> None:
    """Give each answer that staff mark a row, if it has none. No cell is changed."""
    create(folder.path / MARKS_SHEET, _HEADER)
    sheet, students = _sheet(folder), StudentCells(records.roll.students.values())
    assert sheet
    columns = [sheet.column(name) for name in _HEADER]
    present = {
        (student, fold(sheet.cell(row, columns[2])))
        for row in sheet.body
        for student in students.candidates(sheet.cell(row, columns[0]))
    }
    rows = []
    for question in records.assignment.questions:
        if not question.by_staff or question.is_dropped:
            continue
        most = show_number(question.points).replace(".", sheet.decimal_mark)
        for id, student in records.roll.students.items():
            if student["handed_in"] and (id, fold(question.id)) not in present:
                values = students.cell(id), as_text(student["name"]), question.id, most
                by_column = dict(zip(columns, values, strict=False))
                rows.append([by_column.get(column, "") for column in range(len(sheet.header))])
    if rows:
        write_whole(sheet.path, sheet.with_more(rows), durable=True)


def drop_empty_rows(folder: ResultsFolder, records: Records, leaving: Collection[str]) -> None:
    """For students who leave the class, and whose rows hold no mark."""
    if sheet := _sheet(folder):
        students, at = StudentCells(records.roll.students.values()), sheet.column("student")
        kept = []
        for row, cells in enumerate(sheet.rows):
            found = students.candidates(sheet.cell(row, at)) if row > sheet.header_index else set()
            if not (found and found.issubset(leaving)):
                kept.append(cells)
        write_whole(sheet.path, sheet.rewritten(kept), durable=True)


def _is_within(points: float, limit: float) -> bool:
    """A maximum of 2/3 is printed as 0.67 or 0.6667, and so comes back as that."""
    return 0 <= points <= max(limit, *(round(limit, digits) for digits in range(2, 13)))


def _sheet(folder: ResultsFolder) -> Sheet | None:
    if not (path := folder.path / MARKS_SHEET).exists():
        return None
    return read_sheet(path, _NEEDED.issubset, "student, question, points and comment")
