"""The rules of handing in to the server: with whom, until when, and at what cost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import cast

from .._model.decisions import RegradeRequest
from .._model.records import Records, Roll, Standing, Student
from .._model.serving import SERVER, Published, ReceivedAttempt
from .._model.term import Summary, TermStudent
from .late import Allowance, Lateness, allowance_of, lateness
from .term import Term, TermGrade

_OF_THE_WORK = ("time", "seconds_late", "is_draft", "is_charged")


def group_of(student: str, records: Records, term: Term, assignment: str) -> list[str]:
    """The student, and then all who would share an attempt that they handed in now."""
    groups = records.facts["opening"]["groups"]
    if (group := groups.get(term.owners[assignment][student])) is None:
        return [student]
    members = (term.enrolment.students.get(id) for id, it in groups.items() if it == group)
    ids = (it.known_as.get(assignment) for it in members if it and it.is_in_class)
    return [student, *sorted(id for id in ids if id is not None and id != student)]


def counts(attempt: ReceivedAttempt, student: str, records: Records) -> bool:
    """Whether this attempt is the one that is graded. Staff may have put a file in its place."""
    counting = records.roll.attempts.get(student)
    if counting is None or counting["digest"] != attempt.receipt.digest:
        return False
    return counting["lms"] == SERVER and counting["order"][1] == attempt.id


def as_received(student: Student, at: str | None) -> Student:
    """The student's row once an attempt on the server counts.

    What the LMS said of their work there is dropped, since it describes another submission.
    """
    row = student | {"handed_in": True, "submitted_at": at, "late_flag": False}
    if "lms" in row:
        own = {key: it for key, it in row["lms"].items() if key not in _OF_THE_WORK}
        row["lms"] = cast(Standing, own)
    return row


def allowance_in(group: Sequence[str], records: Records) -> Allowance:
    """The allowance that the first of these students would have, if they handed in together."""
    rows = {
        id: records.roll.students[id] | {"aliases": {"group": "together"}}
        for id in group
        if id in records.roll.students
    }
    return allowance_of(group[0], replace(records, roll=Roll(rows, {})))


def due_time(group: Sequence[str], records: Records) -> datetime | None:
    """The due time of the group's first student, with any extension or accommodation."""
    if records.late is None:
        return None
    return allowance_in(group, records).extension or records.late._due_at


def lateness_at(time: datetime, group: Sequence[str], records: Records) -> Lateness:
    """What an attempt that arrives at this time costs the first student, if it counts."""
    row = as_received(records.roll.students[group[0]], time.isoformat())
    return lateness(row, records.late, allowance_in(group, records), None, ())


def why_closed(records: Records, group: Sequence[str], now: datetime) -> str:
    """Why the first student can neither hand in nor choose an attempt, or "" if they can."""
    allowance = allowance_in(group, records)
    if allowance.is_granted and allowance.extension and now <= allowance.extension:
        return ""  # It is how staff let somebody hand in again after publication.
    published = records.facts.get("published", {})
    for id in group:
        if id in published and published[id]["has_work"]:
            whose = "Your" if id == group[0] else "Your group's"
            return f"{whose} grade is published, so the attempt that counts can no longer change."
    is_in_time = records.late and not lateness_at(now, group, records).days
    if records.facts["opening"]["is_closed"] and not is_in_time:
        advice = " If you need more time, ask them for an extension." if records.late else ""
        return f"Staff have ended the handing in.{advice}"
    return ""


def published_grade(
    student: TermStudent, published: Mapping[str, Published], term: Term
) -> TermGrade:
    """A student's term grade, counting only the assignments that are `published` to them."""
    summaries = {
        name: cast(
            Summary, {"maximum": it["maximum"], "entries": {student.known_as[name]: it["entry"]}}
        )
        for name, it in published.items()
    }
    so_far = Term(term.policy, term.enrolment, {name: term.late[name] for name in published})
    return so_far.grade_of(student, summaries)


def regrade_deadline(records: Records, student: str, days: float) -> datetime | None:
    """Until when a student may ask for a regrade.

    None if they have no published grade, or the course takes no requests.
    """
    published = records.facts.get("published", {}).get(student)
    if not (published and days):
        return None
    return datetime.fromisoformat(published["since"]) + timedelta(days=days)


def open_to_regrade(records: Records, student: str) -> list[str]:
    """The published questions on which a student may still ask for a regrade."""
    published = records.facts["published"][student]
    return [
        name
        for name in published["points"]
        if not records.log.get(RegradeRequest, name, student, published["since"])
    ]
