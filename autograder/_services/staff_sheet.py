"""What the sheets that staff edit have in common: their making, their students' ids, and
which of their rows have changed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._folders import write_whole
from .._lms.people import identifiers
from .._model.records import SheetRow
from .._model.students import Student
from .._sheets import Sheet, as_text, csv_text, fold, without_zeros

# What a spreadsheet would round, or take for a date or for another kind of number.
_FRAGILE = re.compile(r"'.*|\d{12,}|\d+e\d+|\d+[-., ][-\d., ]+|\d+%", re.I)


def create(path: Path, header: Sequence[str]) -> None:
    if not path.exists():
        # Without the mark, Excel neither reads nor saves the file as UTF-8.
        write_whole(path, csv_text([header]).encode("utf-8-sig"), durable=True)


Rows = dict[tuple[str, str], dict[str, Any]]
"""What each row that is filled in says, by student and question."""
Imported = dict[str, dict[str, SheetRow]]


def last_imported(imported: Imported, student: str, question: str) -> dict[str, Any] | None:
    """What a row said at its last import. A row that has gone and come back is no news."""
    row = imported.get(student, {}).get(question)
    return row["cells"] if row else None


def after_import(imported: Imported, rows: Mapping[tuple[str, str], dict[str, Any]]) -> Imported:
    """What to remember of a sheet. Rows that have gone stay, marked as such."""
    now: Imported = {}
    for student, own in imported.items():
        now[student] = {name: SheetRow(cells=it["cells"], is_gone=True) for name, it in own.items()}
    for (student, question), cells in rows.items():
        now.setdefault(student, {})[question] = SheetRow(cells=cells, is_gone=False)
    return now


class StudentCells:
    """A student's id as a cell that survives a spreadsheet, and the way back."""

    def __init__(self, students: Iterable[Student]) -> None:
        students = list(students)
        self._loosely: dict[str, set[str]] = defaultdict(set)
        self._by_alias: dict[str, set[str]] = defaultdict(set)
        for student in students:
            self._loosely[without_zeros(student["id"])].add(student["id"])
            for _, alias in identifiers(student["aliases"]):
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
