"""extensions.csv, and extensions as people type them."""

from typing import Any
from zoneinfo import ZoneInfo

from .._errors import Faults, UserError
from .._model.decisions import EXTENSIONS_SHEET
from .._model.records import Records
from .._settings import LatePolicy
from .._sheets import read_sheet, to_number
from .._store.folder import ResultsFolder
from .._times import in_zone, read_typed_time
from .staff_sheet import Rows, StudentCells, create, last_imported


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
    imported = records.facts.get("rows", {}).get(EXTENSIONS_SHEET, {})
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
        if cells != last_imported(imported, student, ""):
            try:
                typed_extension(cells["days"], cells["until"], records.assignment.late)
            except UserError as error:
                faults.append(str(sheet.error(row, str(error))))
        faults.raise_any()

    sheet.each_row(read)
    return rows


def typed_extension(days: str, until: str, policy: LatePolicy | None) -> dict[str, Any]:
    """The `days` or the `until` of an `Extension`. An error's message lacks only its place."""
    if policy is None:
        raise UserError(
            "the assignment has no due time to extend. Give it a LatePolicy, or delete this."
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
