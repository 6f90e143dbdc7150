"""marks.csv, which staff own: reading it, and adding the rows that it lacks."""

import math
from typing import NamedTuple

from .._errors import Faults
from .._folders import write_whole
from .._sheets import Sheet, as_text, fold, read_sheet, show_number, to_number
from .._store.folder import ResultsFolder
from .._store.records import ClassRecord, is_dropped, total
from .model import MARKS_SHEET, TOTAL
from .staff_sheet import StudentCells, create

_HEADER = ("student", "name", "question", "max_points", "points", "comment")
_NEEDED = {"student", "question", "points", "comment"}


class Row(NamedTuple):
    points: float | None
    comment: str
    max_points: float | None


def maxima(record: ClassRecord) -> dict[str, float]:
    most = {question["id"]: question["points"] for question in record["questions"]}
    return most | {TOTAL: total(record)}


def highest_mark(maximum: float) -> float:
    """No points set no limit: a bonus has none, and a dropped question keeps its earlier marks."""
    return maximum or math.inf


def read_rows(folder: ResultsFolder, record: ClassRecord) -> dict[str, dict[str, Row]]:
    """The rows that hold points or a comment, by student and then by question."""
    if (sheet := _sheet(folder)) is None:
        return {}
    most, cells = maxima(record), StudentCells(record["students"])
    by_staff = {question["id"] for question in record["questions"] if question["by_staff"]}
    limits = {id: highest_mark(points) for id, points in most.items()}
    if not all(most.values()):
        # A total may be from before a question lost its points. Staff are asked to change it.
        limits[TOTAL] = math.inf
    # Two questions may differ in letter case alone, so the exact name goes first.
    spellings = {"total": TOTAL} | {fold(id): id for id in most} | {id: id for id in most}
    columns = [sheet.column(name) for name in ("question", "points", "comment", "max_points")]
    rows: dict[str, dict[str, Row]] = {}
    first_row: dict[tuple[str, str], int] = {}

    def read(row: int) -> None:
        name, number, comment, stated = (sheet.cell(row, column) for column in columns)
        if not number and not comment:
            return
        faults, student, wrong = Faults(), "", []
        with faults.gathered():
            student = cells.student(sheet, row)
        question, points = spellings.get(name) or spellings.get(fold(name)), to_number(number)
        if number and points is None:
            wrong.append(f"the points {number!r} are not a number, such as 2 or 1.5.")
        if question is None:
            wrong.append(f"there is no question {name!r}. Use one of: {', '.join(most)}.")
        else:
            limit = limits[question]
            if points is not None:
                # A maximum of 2/3 is printed as 0.67 or 0.6667, and so comes back as that.
                if not 0 <= points <= max(limit, *(round(limit, n) for n in range(2, 13))):
                    end = f"to the maximum of {limit:g}" if limit < math.inf else "upwards"
                    wrong.append(f"{question} takes from 0 {end}, not {number}.")
                points = min(points, limit)
            if question not in by_staff and not comment:
                wrong.append(f"an override of {question} needs a reason, under comment.")
            if student and (first := first_row.setdefault((student, question), row)) != row:
                wrong.append(f"row {first + 1} marks {question} for {student} too. Keep one.")
            typed = Row(points, "\n".join(comment.splitlines()), to_number(stated))
            rows.setdefault(student, {})[question] = typed
        faults += [str(sheet.error(row, message)) for message in wrong]
        faults.raise_any()

    sheet.each_row(read)
    return rows


def complete_sheet(folder: ResultsFolder, record: ClassRecord) -> None:
    create(folder.path / MARKS_SHEET, _HEADER)
    if sheet := _sheet(folder):
        _add_missing_rows(sheet, record, StudentCells(record["students"]))


def drop_empty_rows(folder: ResultsFolder, record: ClassRecord, students: set[str]) -> None:
    """For students who leave the class, and whose rows hold no mark."""
    if sheet := _sheet(folder):
        cells, at = StudentCells(record["students"]), sheet.column("student")
        theirs = {
            row
            for row in sheet.body
            if (found := cells.candidates(sheet.cell(row, at))) and found <= students
        }
        rows = (cells for row, cells in enumerate(sheet.rows) if row not in theirs)
        write_whole(sheet.path, sheet.rewritten(rows), durable=True)


def _sheet(folder: ResultsFolder) -> Sheet | None:
    if not (path := folder.path / MARKS_SHEET).exists():
        return None
    return read_sheet(path, _NEEDED.issubset, "student, question, points and comment")


def _add_missing_rows(sheet: Sheet, record: ClassRecord, cells: StudentCells) -> None:
    columns = [sheet.column(name) for name in _HEADER]
    present = {
        (student, fold(sheet.cell(row, columns[2])))
        for row in sheet.body
        for student in cells.candidates(sheet.cell(row, columns[0]))
    }
    rows = []
    for question in (it for it in record["questions"] if it["by_staff"] and not is_dropped(it)):
        most = show_number(question["points"]).replace(".", sheet.decimal_mark)
        for student in record["students"]:
            if student["handed_in"] and (student["id"], fold(question["id"])) not in present:
                values = cells.cell(student["id"]), as_text(student["name"]), question["id"], most
                by_column = dict(zip(columns, values, strict=False))
                rows.append([by_column.get(column, "") for column in range(len(sheet.header))])
    if rows:
        write_whole(sheet.path, sheet.with_more(rows), durable=True)
