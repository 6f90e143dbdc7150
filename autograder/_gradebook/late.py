"""Works out how late a submission is, and the penalty after extensions and slip days."""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from .._model.decisions import DaysLate, Extension
from .._model.records import Records, Standing, Student
from .._model.words import counted
from .._settings import LatePolicy
from .._times import in_zone, span_in_words

_DAY = timedelta(days=1)


class Lateness(NamedTuple):
    """How late one submission is, and the penalty for that."""

    days: int = 0
    """After any extension. Slip days cover some of them, and the rest cost `percent`."""
    percent: float = 0
    sentence: str = ""
    """Such as "2 days late: 20% off." It is empty for work on time."""
    is_undecided: bool = False
    """The LMS calls the work late, and there is no time, extension or count of days for it."""
    dispute: str = ""
    """Why staff should hold the late policy's verdict against the LMS."""

    costly_days: int = 0
    """The days that would cost something, were there no slip days."""
    slip_days: int = 0
    """The slip days that were spent on this submission."""


class Allowance(NamedTuple):
    """The extension and the slip days that protect one student from a late penalty."""

    extension: datetime | None = None
    """Their due time, if an extension or an accommodation gives them one of their own."""
    is_granted: bool = False
    """Whether staff gave an extension for this very assignment, and so know that it is late."""
    slip_days: int = 0
    max_slip_days: int | None = None


def extended_due(
    extension: Extension | None, policy: LatePolicy | None, extra_days: float = 0
) -> datetime | None:
    """The due time that an extension gives, on top of an accommodation's `extra_days`."""
    if policy is None or not (extension or extra_days):
        return None
    own = policy._due_at + extra_days * _DAY
    if extension is None:
        return own
    if extension.days is not None:
        return own + extension.days * _DAY
    # The course's own due time may have moved past it since.
    return max(in_zone(extension.until, own.tzinfo), own)


def extra_days_of(student: str, records: Records) -> float:
    """The days that accommodations add to a student's due time: the most in their group."""
    extra_days = records.term.extra_days if records.term else {}
    return max(extra_days.get(id, 0) for id in records.roll.group_of(student)) if extra_days else 0


def allowance_of(student: str, records: Records) -> Allowance:
    """A student's extension and slip days. Each member of a group spends their own slip days."""
    extension, term = records.log.get(Extension, student=student), records.term
    is_granted = extension is not None and records.late is not None
    if term is None:
        return Allowance(extended_due(extension, records.late), is_granted)
    due = extended_due(extension, records.late, extra_days_of(student, records))
    return Allowance(due, is_granted, term.slip_days_of(student), term.max_slip_days)


def slip_days_spent(costly_days: int, left: int, most: int | None) -> int:
    """How many slip days are spent on these late days. They are spent automatically."""
    return min(costly_days, left, costly_days if most is None else most)


def has_own_time(student: Student, policy: LatePolicy | None) -> bool:
    """Whether the days late can be counted. Otherwise staff may state them."""
    is_charged = student.get("lms", {}).get("is_charged", False)
    return is_charged or (policy is not None and student["submitted_at"] is not None)


def lateness(
    student: Student,
    policy: LatePolicy | None,
    allowance: Allowance,
    stated: DaysLate | None,
    upload: tuple[float, ...],
) -> Lateness:
    """How late a student is: by the LMS's own penalty, else by the clock, else as staff stated."""
    standing = student.get("lms", {})
    from_due = _counted_from_due(student["submitted_at"], standing)
    standing = standing | from_due
    seconds = standing.get("seconds_late", 0)
    is_flagged = student["late_flag"] or bool(from_due and seconds)
    by = f" ({span_in_words(seconds)})" if seconds else ""
    days = math.ceil(seconds / _DAY.total_seconds())
    if standing.get("is_charged"):
        sentence = f"Marked late by the LMS{by}, which takes its own penalty off this score."
        has_cover = allowance.slip_days or (allowance.extension and not allowance.is_granted)
        unused = "the LMS takes its own penalty, which no slip day or accommodation covers"
        return Lateness(days, 0, sentence, dispute=unused if has_cover else "")
    if policy is not None and student["submitted_at"] is not None:
        return _by_the_clock(student["submitted_at"], standing, policy, allowance)
    if stated:
        # A newer attempt is at least as late, so the days count until staff state them anew.
        is_newer = is_flagged and stated.upload not in ((), upload)
        return _as_stated(stated, policy, allowance)._replace(is_undecided=is_newer)
    if not is_flagged:
        return Lateness()
    flagged = f"Marked late by the LMS{by}; nothing is deducted here.{_until(allowance.extension)}"
    return Lateness(days, 0, flagged, not allowance.is_granted)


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


def _as_stated(stated: DaysLate, policy: LatePolicy | None, allowance: Allowance) -> Lateness:
    """The lateness from the days that staff stated, less any extension."""
    if policy is None:
        return _charged(stated.days, stated.percent_per_day, 100, allowance)
    granted = round((allowance.extension - policy._due_at) / _DAY) if allowance.extension else 0
    days = max(stated.days - granted, 0)
    return _charged(days, policy.percent_per_day, policy.cap_percent, allowance)


def _by_the_clock(
    submitted_at: str, standing: Standing, policy: LatePolicy, allowance: Allowance
) -> Lateness:
    """The lateness from the time of submission.

    The latest due time counts: the policy's, staff's extension, or the student's in the LMS.
    """
    zone, granted = policy._due_at.tzinfo, allowance.extension
    own = in_zone(standing["due"], zone) if "due" in standing else policy._due_at
    due, time = max(policy._due_at, own, granted or own), in_zone(submitted_at, zone)
    past, late = time.timestamp() - due.timestamp(), Lateness()
    if past > 60 * policy.grace_minutes:
        # By the wall clock, so that a day ends at the due hour when the clocks have changed too.
        days = max(1, math.ceil((time.replace(tzinfo=None) - due.replace(tzinfo=None)) / _DAY))
        extension = due if due - policy._due_at >= timedelta(minutes=1) else None
        allowance = allowance._replace(extension=extension)
        late = _charged(days, policy.percent_per_day, policy.cap_percent, allowance)
    if (seconds := standing.get("seconds_late")) is None or granted:
        return late
    if late.days and standing.get("is_override_unknown"):
        return late._replace(dispute="the LMS would not tell whether they have an override")
    if late.days and not seconds:
        cost = f"{late.percent:g}% off" if late.percent else f"{counted(late.days, 'day')} late"
        return late._replace(dispute=f"on time in the LMS, but {cost} here")
    if seconds > 60 * (policy.grace_minutes + 1) and past <= 0:
        return late._replace(dispute=f"{span_in_words(seconds)} late in the LMS, but on time here")
    return late


def _charged(days: int, percent_per_day: float, cap: float, allowance: Allowance) -> Lateness:
    """The penalty for so many late days once slip days are spent, with a sentence on it."""
    if not days:
        return Lateness()
    costly_days = days if percent_per_day and cap else 0
    spent = slip_days_spent(costly_days, allowance.slip_days, allowance.max_slip_days)
    percent = min((days - spent) * percent_per_day, cap)
    cost = f"{percent:g}% off"
    if spent:
        used = f"{counted(spent, 'slip day')} used ({allowance.slip_days - spent} left)"
        rest = "no penalty" if spent == days else f"{cost} for {counted(days - spent, 'day')}"
        cost = f"{used}, and {rest}"
    sentence = f"{days} {'day' if days == 1 else 'days'} late: {cost}.{_until(allowance.extension)}"
    return Lateness(days, percent, sentence, costly_days=costly_days, slip_days=spent)


def _until(extension: datetime | None) -> str:
    return f" Extension until {extension:%Y-%m-%d %H:%M}." if extension else ""
