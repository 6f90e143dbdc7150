"""What lateness costs."""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from .._model.decisions import DaysLate, Extension
from .._model.records import Standing, Student
from .._settings import LatePolicy
from .._times import in_zone, span_in_words

_DAY = timedelta(days=1)


class Lateness(NamedTuple):
    days: int = 0
    percent: float = 0
    sentence: str = ""
    """Such as "2 days late: 20% off." It is empty for work on time."""
    is_undecided: bool = False
    """The LMS calls the work late, and there is no time, extension or count of days for it."""
    dispute: str = ""
    """Why staff should hold the late policy's verdict against the LMS."""


def extended_due(extension: Extension | None, policy: LatePolicy | None) -> datetime | None:
    """The due time that an extension gives. The course's own may have moved past it since."""
    if extension is None or policy is None:
        return None
    if extension.days is not None:
        return policy._due_at + extension.days * _DAY
    return max(in_zone(extension.until, policy._due_at.tzinfo), policy._due_at)


def has_own_time(student: Student, policy: LatePolicy | None) -> bool:
    """Whether the days late can be counted. Otherwise staff may state them."""
    is_charged = student.get("lms", {}).get("is_charged", False)
    return is_charged or (policy is not None and student["submitted_at"] is not None)


def lateness(
    student: Student,
    policy: LatePolicy | None,
    extension: datetime | None,
    stated: DaysLate | None,
    upload: tuple[float, ...],
) -> Lateness:
    """How late a student is: by the LMS's own penalty, else by the clock, else as staff stated."""
    standing = student.get("lms", {})
    counted = _counted_from_due(student["submitted_at"], standing)
    standing = standing | counted
    seconds = standing.get("seconds_late", 0)
    is_flagged = student["late_flag"] or bool(counted and seconds)
    by = f" ({span_in_words(seconds)})" if seconds else ""
    if standing.get("is_charged"):
        sentence = f"Marked late by the LMS{by}, which takes its own penalty off this score."
        return Lateness(math.ceil(seconds / _DAY.total_seconds()), 0, sentence)
    if policy is not None and student["submitted_at"] is not None:
        return _by_the_clock(student["submitted_at"], standing, policy, extension)
    if stated:
        # A newer attempt is at least as late, so the days count until staff state them anew.
        is_newer = is_flagged and stated.upload not in ((), upload)
        return _as_stated(stated, policy, extension)._replace(is_undecided=is_newer)
    if not is_flagged:
        return Lateness()
    flagged = f"Marked late by the LMS{by}; nothing is deducted here.{_until(extension)}"
    return Lateness(math.ceil(seconds / _DAY.total_seconds()), 0, flagged, extension is None)


def _counted_from_due(submitted_at: str | None, standing: Standing) -> Standing:
    """The seconds late, where the LMS gives a due time and the download gives the time of the work.

    It is empty where the LMS has counted them itself, or where one of the times has no zone.
    """
    if submitted_at is None or "due" not in standing or "time" in standing:
        return {}
    time, due = datetime.fromisoformat(submitted_at), datetime.fromisoformat(standing["due"])
    if not (time.tzinfo and due.tzinfo):
        return {}
    return {"seconds_late": max(math.ceil((time - due).total_seconds()), 0)}


def _as_stated(stated: DaysLate, policy: LatePolicy | None, extension: datetime | None) -> Lateness:
    if policy is None:
        return _charged(stated.days, stated.percent_per_day, 100, extension)
    granted = round((extension - policy._due_at) / _DAY) if extension else 0
    days = max(stated.days - granted, 0)
    return _charged(days, policy.percent_per_day, policy.cap_percent, extension)


def _by_the_clock(
    submitted_at: str, standing: Standing, policy: LatePolicy, granted: datetime | None
) -> Lateness:
    """The latest due time counts: the policy's, staff's extension, or the student's in the LMS."""
    zone = policy._due_at.tzinfo
    own = in_zone(standing["due"], zone) if "due" in standing else policy._due_at
    due, time = max(policy._due_at, own, granted or own), in_zone(submitted_at, zone)
    past, late = time.timestamp() - due.timestamp(), Lateness()
    if past > 60 * policy.grace_minutes:
        # By the wall clock, so that a day ends at the due hour when the clocks have changed too.
        days = max(1, math.ceil((time.replace(tzinfo=None) - due.replace(tzinfo=None)) / _DAY))
        extension = due if due - policy._due_at >= timedelta(minutes=1) else None
        late = _charged(days, policy.percent_per_day, policy.cap_percent, extension)
    if (seconds := standing.get("seconds_late")) is None or granted:
        return late
    if late.days and standing.get("is_override_unknown"):
        return late._replace(dispute="the LMS would not tell whether they have an override")
    if late.days and not seconds:
        return late._replace(dispute=f"on time in the LMS, but {late.percent:g}% off here")
    if seconds > 60 * (policy.grace_minutes + 1) and past <= 0:
        return late._replace(dispute=f"{span_in_words(seconds)} late in the LMS, but on time here")
    return late


def _charged(days: int, percent_per_day: float, cap: float, extension: datetime | None) -> Lateness:
    if not days:
        return Lateness()
    percent = min(days * percent_per_day, cap)
    sentence = f"{days} {'day' if days == 1 else 'days'} late: {percent:g}% off."
    return Lateness(days, percent, sentence + _until(extension))


def _until(extension: datetime | None) -> str:
    return f" Extension until {extension:%Y-%m-%d %H:%M}." if extension else ""
