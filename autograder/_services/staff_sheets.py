"""marks.csv and extensions.csv, which staff own: reading their rows, and adding empty ones."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from .._errors import Faults, UserError
from .._folders import write_whole
from .._lms.identities import identifiers
from .._model.decisions import EXTENSIONS_SHEET, MARKS_SHEET, TOTAL, Extension, Key, Mark
from .._model.records import Records, SheetRow, Student
from .._settings import LatePolicy
from .._sheets import (
    Sheet,
    as_text,
    csv_text,
    fold,
    read_sheet,
    show_number,
    to_number,
    without_zeros,
)
from .._store.database import ResultsFolder
from .._times import in_zone, read_typed_time

# What a spreadsheet would round, or take for a date or for another kind of number.
_FRAGILE = re.compile(r"'.*|\d{12,}|\d+e\d+|\d+[-., ][-\d., ]+|\d+%", re.I)


def create(path: Path, header: Sequence[str]) -> None:
    if not path.exists():
        # Without the mark, Excel neither reads nor saves the file as UTF-8.
        write_whole(path, csv_text([header]).encode("utf-8-sig"), durable=True)


Rows = dict[tuple[str, str], dict[str, Any]]
"""What each row that is filled in says, by student and question."""
Imported = dict[str, dict[str, SheetRow]]


def last_imported(
    records: Records, sheet: str, student: str, question: str = ""
) -> dict[str, Any] | None:
    """A row's cells at its last import. None for a new row, or one back after staff settled it."""
    by_student, known = (
        records.facts.get("rows", {}).get(sheet, {}),
        records.roll.students.get(student),
    )
    ids = [student, *(known.get("former_ids", []) if known else [])]
    row = next((by_student[id][question] for id in ids if question in by_student.get(id, {})), None)
    if row is None or row["gone_after"] is None:
        return row["cells"] if row else None
    key = Key(Mark.kind if sheet == MARKS_SHEET else Extension.kind, question, student)
    source = records.log.source(key)
    is_as_it_was_left = source and source.id <= row["gone_after"] and records.log.holding(key)
    return row["cells"] if is_as_it_was_left else None


def after_import(imported: Imported, rows: Rows, last_action: int = 0) -> Imported:
    """What to remember of a sheet. Rows that have gone stay, marked as such."""
    now: Imported = defaultdict(dict)
    for student, own in imported.items():
        for question, row in own.items():
            gone_after = last_action if row["gone_after"] is None else row["gone_after"]
            now[student][question] = SheetRow(cells=row["cells"], gone_after=gone_after)
    for (student, question), cells in rows.items():
        now[student][question] = SheetRow(cells=cells, gone_after=None)
    return now


class StudentCells:
    """Converts students' ids to cells that survive a spreadsheet, and back."""

    def __init__(self, students: Iterable[Student]) -> None:
        students = list(students)
        self._loosely: dict[str, set[str]] = defaultdict(set)
        self._by_alias: dict[str, set[str]] = defaultdict(set)
        for student in students:
            self._loosely[without_zeros(student["id"])].add(student["id"])
            aliases = [alias for _, alias in identifiers(student["aliases"])]
            for alias in (*aliases, *student.get("former_ids", [])):
                self._by_alias[without_zeros(alias)].add(student["id"])
        ids = [student["id"] for student in students]
        self._exactly = {fold(id): id for id in ids} | {fold(self.cell(id)): id for id in ids}

    def cell(self, id: str) -> str:
        needs_zeros = id.startswith("0") and len(self._loosely[without_zeros(id)]) > 1
        return as_text(f"'{id}" if needs_zeros or _FRAGILE.fullmatch(id) else id)

    def candidates(self, cell: str) -> set[str]:
        if fold(cell) in self._exactly:
            return {self._exactly[fold(cell)]}
        key = without_zeros(cell.removeprefix("'"))
        return self._loosely.get(key) or self._by_alias.get(key, set())

    def student(self, sheet: Sheet, row: int) -> str:
        cell = sheet.cell(row, sheet.column("student"))
        found = sorted(self.candidates(cell))
        if not found:
            raise sheet.error(row, f"there is no student {cell!r}. Use an id from grades.csv.")
        if len(found) > 1:
            choices = " or ".join(map(self.cell, found))
            raise sheet.error(row, f"the student {cell!r} could be {choices}. Write one of these.")
        return found[0]


_HEADER = ("student", "name", "question", "max_points", "points", "comment")
_NEEDED = {"student", "question", "points", "comment"}


def highest_mark(maximum: float) -> float:
    """The most that a mark may give on a question with this maximum.

    No points set no limit: a bonus has none, and a dropped question keeps its earlier marks.
    """
    return maximum or math.inf


def read_marks(folder: ResultsFolder, records: Records, maxima: Mapping[str, float]) -> Rows:
    """The rows that hold points or a comment. One error names every faulty row."""
    if (sheet := _sheet(folder)) is None:
        return {}
    students = StudentCells(records.roll.students.values())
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
            is_known = cells == last_imported(records, MARKS_SHEET, student, question)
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
    """Remove from marks.csv the rows of students who leave the class. They hold no mark."""
    if sheet := _sheet(folder):
        students, at = StudentCells(records.roll.students.values()), sheet.column("student")
        kept = []
        for row, cells in enumerate(sheet.rows):
            found = students.candidates(sheet.cell(row, at)) if row > sheet.header_index else set()
            if not (found and found.issubset(leaving)):
                kept.append(cells)
        write_whole(sheet.path, sheet.rewritten(kept), durable=True)


def _is_within(points: float, limit: float) -> bool:
    """Whether points lie between 0 and the limit, allowing for a rounded limit.

    A maximum of 2/3 is printed as 0.67 or 0.6667, and so comes back as that.
    """
    return 0 <= points <= max(limit, *(round(limit, digits) for digits in range(2, 13)))


def _sheet(folder: ResultsFolder) -> Sheet | None:
    if not (path := folder.path / MARKS_SHEET).exists():
        return None
    return read_sheet(path, _NEEDED.issubset, "student, question, points and comment")


def create_extensions(folder: ResultsFolder) -> None:
    create(folder.path / EXTENSIONS_SHEET, ("student", "days", "until", "reason"))


def read_extensions(folder: ResultsFolder, records: Records) -> Rows:
    """Each row's `days` and `until`, as typed. One error names every faulty row."""
    if not (path := folder.path / EXTENSIONS_SHEET).exists():
        return {}
    sheet = read_sheet(
        path,
        lambda headings: "student" in headings and bool(headings & {"days", "until"}),
        "student, and days or until",
    )
    students = StudentCells(records.roll.students.values())
    rows: Rows = {}

    def read(row: int) -> None:
        faults, student = Faults(), ""
        with faults.gathered():
            student = students.student(sheet, row)
            if (student, "") in rows:
                raise sheet.error(
                    row, f"an earlier row gives {student} an extension too. Keep one."
                )
        cells = {name: sheet.cell(row, sheet.column(name)) for name in ("days", "until")}
        rows[student, ""] = cells
        # The due time may have moved past a row that was right when it was imported.
        if cells != last_imported(records, EXTENSIONS_SHEET, student):
            try:
                typed_extension(cells["days"], cells["until"], records.late)
            except UserError as error:
                faults.append(str(sheet.error(row, str(error))))
        faults.raise_any()

    sheet.each_row(read)
    return rows


def typed_extension(days: str, until: str, policy: LatePolicy | None) -> dict[str, Any]:
    """The `days` or the `until` of an `Extension`. An error's message lacks only its place."""
    if policy is None:
        raise UserError(
            "the assignment has no due time to extend. Give it a LatePolicy or a due time in "
            "term.toml, or delete this."
        )
    if bool(days) == bool(until):
        raise UserError("fill in either days or until.")
    if days:
        if (number := to_number(days)) is None or not 0 <= number <= 366:
            raise UserError(f"the days {days!r} are not a number from 0 to 366.")
        return {"days": number}
    try:
        due = in_zone(read_typed_time(until), ZoneInfo(policy.zone))
    except UserError as error:
        raise UserError(f"{error} Write it as 2031-02-05 23:59, or give days instead.") from None
    if due < policy._due_at:
        raise UserError(f"{until} is before the due time, {policy.due}.")
    return {"until": due.isoformat()}
