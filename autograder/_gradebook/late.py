"""extensions.csv, and what lateness costs."""

import math
import re
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from dateutil import parser

from .._errors import Faults, UserError
from .._settings import LatePolicy
from .._sheets import read_sheet, to_number
from .._store.folder import ResultsFolder
from .._store.records import Student
from .model import EXTENSIONS_SHEET
from .staff_sheet import StudentCells, create

_HEADER = ("student", "days", "until", "reason")
_DAY = timedelta(days=1)


class Lateness(NamedTuple):
    days: int = 0
    percent: float = 0
    sentence: str = ""
    is_undecided: bool = False
    """The LMS calls the work late, and there is no time or extension to go by."""


def create_extensions(folder: ResultsFolder) -> None:
    create(folder.path / EXTENSIONS_SHEET, _HEADER)


def read_extensions(
    folder: ResultsFolder, students: list[Student], policy: LatePolicy | None
) -> dict[str, datetime]:
    """The due time of each student who has their own."""
    if not (path := folder.path / EXTENSIONS_SHEET).exists():
        return {}
    sheet = read_sheet(
        path,
        lambda headings: "student" in headings and bool(headings & {"days", "until"}),
        "student, and days or until",
    )
    cells = StudentCells(students)
    due: dict[str, datetime] = {}
    first_row: dict[str, int] = {}

    def read(row: int) -> None:
        faults, student = Faults(), ""
        with faults.gathered():
            student = cells.student(sheet, row)
            if first_row.setdefault(student, row) != row:
                raise sheet.error(
                    row, f"an earlier row gives {student} an extension too. Keep one."
                )
        with faults.gathered():
            days, until = (sheet.cell(row, sheet.column(name)) for name in ("days", "until"))
            try:
                due[student] = extended_due(days, until, policy)
            except UserError as error:
                raise sheet.error(row, str(error)) from None
        faults.raise_any()

    sheet.each_row(read)
    return due


def extended_due(days: str, until: str, policy: LatePolicy | None) -> datetime:
    """The due time that a person typed. An error's message lacks only its place."""
    if policy is None:
        raise UserError(
            "the assignment has no due time to extend. Give it a LatePolicy, or delete this."
        )
    if bool(days) == bool(until):
        raise UserError("fill in either days or until.")
    if until:
        due = _read_time(until, ZoneInfo(policy.zone))
    elif (number := to_number(days)) is not None and 0 <= number <= 366:
        due = policy._due_at + number * _DAY
    else:
        raise UserError(f"the days {days!r} are not a number from 0 to 366.")
    if due < policy._due_at:
        raise UserError(f"{until} is before the due time, {policy.due}.")
    return due


def _read_time(text: str, zone: ZoneInfo) -> datetime:
    def named_zone(name: str | None, offset: int | None) -> tzinfo:
        # CST is in China and in Chicago, and dateutil reads UTC+1 as an hour behind.
        if (name and offset is None) or re.search(r"(UTC|GMT)\s*[+-]", text):
            raise ValueError(name)
        return zone if offset is None else timezone(timedelta(seconds=offset))

    def read(default: datetime, dayfirst: bool) -> datetime:
        return parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=named_zone)

    # Dates with dots start with the day, and those that start with the year go on with the month.
    orders = [False, True]
    if re.match(r"\d{4}|\d\d?\.\d", text):
        orders = [not text[:4].isdigit()]
    fix = "Write it as 2031-02-05 23:59, or give days instead."
    try:
        # What the text leaves out comes from the default, so a second default shows it.
        times = {read(datetime(2000, 1, 1), dayfirst) for dayfirst in orders}
        other = read(datetime(2004, 3, 2, 23), orders[0])
    except (ValueError, OverflowError):
        raise UserError(f"the time {text!r} is not readable. {fix}") from None
    if len(times) > 1:
        raise UserError(f"{text!r} could start with the day or with the month. {fix}")
    time = times.pop()
    if time.date() != other.date():
        raise UserError(f"{text!r} is not a whole date. {fix}")
    if time.hour != other.hour:
        time = time.replace(hour=23, minute=59, second=59)
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def has_own_time(student: Student, policy: LatePolicy | None) -> bool:
    """Whether the days late can be counted. Otherwise staff may state them."""
    return policy is not None and student["submitted_at"] is not None


def lateness(
    student: Student,
    policy: LatePolicy | None,
    extension: datetime | None,
    stated: dict[str, Any] | None = None,
) -> Lateness:
    """`stated` holds staff's count of the `days`, and `percent_per_day` for want of a policy."""
    extended = f"Extension until {extension:%Y-%m-%d %H:%M}." if extension else ""
    if policy is None or student["submitted_at"] is None:
        if stated and policy:
            granted = round((extension - policy._due_at) / _DAY) if extension else 0
            days = max(stated["days"] - granted, 0)
            return _charged(days, policy.percent_per_day, policy.cap_percent, extended)
        if stated:
            return _charged(stated["days"], stated["percent_per_day"], 100, extended)
        flagged = f"Marked late by the LMS; nothing is deducted here. {extended}".strip()
        return Lateness(0, 0, flagged, extension is None) if student["late_flag"] else Lateness()
    due = extension or policy._due_at
    time = datetime.fromisoformat(student["submitted_at"])
    time = time.astimezone(due.tzinfo) if time.tzinfo else time.replace(tzinfo=due.tzinfo)
    if time.timestamp() - due.timestamp() <= 60 * policy.grace_minutes:
        return Lateness()
    # By the wall clock, so that a day ends at the due hour when the clocks have changed too.
    days = max(1, math.ceil((time.replace(tzinfo=None) - due.replace(tzinfo=None)) / _DAY))
    return _charged(days, policy.percent_per_day, policy.cap_percent, extended)


def _charged(days: int, percent_per_day: float, cap: float, extended: str) -> Lateness:
    if not days:
        return Lateness()
    percent = min(days * percent_per_day, cap)
    sentence = f"{days} {'day' if days == 1 else 'days'} late: {percent:g}% off. {extended}"
    return Lateness(days, percent, sentence.strip())
