"""What the LMS has of an assignment's grades, by the record of its pushes and filled-in sheets.

The record is the fact `last_push`. Nothing here calls the LMS, so a grade that somebody changes
there is known only after the next push.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Literal, TypedDict, cast

from .._gradebook.grade import Grade, Gradebook
from .._model.records import Facts
from .._model.words import counted

Fate = Literal["pushed", "in_sheet", "unconfirmed", "theirs"]
"""`pushed` was read back. `theirs` was held back, as the LMS had somebody else's grade."""


class Sent(TypedDict):
    """The score of one student that last left, out of the assignment's maximum at that time."""

    score: float | None
    maximum: float
    fate: Fate


class Sending(TypedDict):
    """One push, or the filling in of one sheet."""

    at: str
    """ISO 8601, in UTC."""
    by: str
    lms: str
    """Its title, such as "Canvas"."""
    is_sheet: bool


class Failure(Sending):
    """A push that failed, or that has not ended."""

    cause: str
    """It names no student. It is empty until the push ends, and so stays empty after a kill."""
    students: dict[str, str]
    """Why single students' grades did not arrive."""


class SentRecord(TypedDict):
    """The stored record of which grades have left for the LMS."""

    grades: dict[str, Sent]
    """By student."""
    last: Sending | None
    """The last by which any grade left."""
    failure: Failure | None
    """Only a push that succeeds clears it."""


def record_in(facts: Facts) -> SentRecord:
    return cast(
        SentRecord, facts.get("last_push") or SentRecord(grades={}, last=None, failure=None)
    )


def sending_now(by: str, lms: str, *, is_sheet: bool = False) -> Sending:
    at = datetime.now(timezone.utc).isoformat(timespec="seconds")
    return Sending(at=at, by=by, lms=lms, is_sheet=is_sheet)


def failure_of(sending: Sending, cause: str, students: Mapping[str, str] | None = None) -> Failure:
    return {**sending, "cause": cause, "students": dict(students or {})}


def as_left(grade: Grade, book: Gradebook, fate: Fate) -> Sent:
    return Sent(score=grade.final_score, maximum=book.maximum, fate=fate)


@dataclass(frozen=True)
class SentStatus:
    """What the LMS has of each student's grade, as far as the record tells.

    Each student who has a score, or was sent one, is in exactly one of the lists.
    """

    record: SentRecord
    pushed: list[str]
    """The LMS had their present score when it was last read."""
    in_sheet: list[str]
    """Their present score was filled into a sheet, which may not have been uploaded."""
    changed: list[str]
    unconfirmed: list[str]
    """A push began to send their grade, and did not read it back."""
    theirs: list[str]
    never_sent: list[str]
    is_unrecorded: bool
    """Whether grades left before this record was kept. The lists are then empty."""

    @property
    def failure(self) -> Failure | None:
        return self.record["failure"]

    @property
    def is_behind(self) -> bool:
        """Whether grades have left, or tried to, and something remains to be sent."""
        rest = self.changed or self.unconfirmed or self.never_sent
        return bool(self.failure or (self.record["last"] and rest))

    @property
    def sentence(self) -> str:
        """All of it in one line, which names nobody."""
        if not self.failure:
            return self.counts
        ending = "failed" if self.failure["cause"] else "has not finished"
        return f"The last push {ending}. {self.counts}"

    @property
    def counts(self) -> str:
        """Such as "Canvas has 40 current grades; 3 changed since; 2 never sent."."""
        if self.is_unrecorded:
            return "Grades were sent, but there is no record of which."
        sending = self.record["last"] or self.failure
        if not sending or not self.record["grades"]:
            return "No grades have been sent."
        parts = []
        if self.pushed or not sending["is_sheet"]:
            parts.append(f"{sending['lms']} has {counted(len(self.pushed), 'current grade')}")
        if self.in_sheet or sending["is_sheet"]:
            count = counted(len(self.in_sheet), "current grade")
            parts.append(f"{count} filled into a sheet for {sending['lms']}")
        others = {
            "changed since": self.changed,
            "not confirmed": self.unconfirmed,
            "graded there by somebody else": self.theirs,
            "never sent": self.never_sent,
        }
        parts += [f"{len(ids):,} {words}" for words, ids in others.items() if ids]
        return "; ".join(parts) + "."


def sent_status(book: Gradebook) -> SentStatus:
    """Compare each student's score with the one that last left."""
    record = record_in(book.records.facts)
    has_left = any(accepted["is_sent"] for accepted in book.records.accepted.values())
    is_unrecorded = has_left and not record["grades"] and "published" not in book.records.facts
    status = SentStatus(record, [], [], [], [], [], [], is_unrecorded)
    if is_unrecorded:
        return status
    maximum = book.maximum
    for id, grade in book.grades.items():
        sent = record["grades"].get(id)
        if sent is None:
            if grade.final_score is not None and not grade.excuse:
                status.never_sent.append(id)
        elif sent["fate"] == "unconfirmed":
            status.unconfirmed.append(id)
        elif sent["fate"] == "theirs":
            status.theirs.append(id)
        elif (sent["score"], sent["maximum"]) != (grade.final_score, maximum):
            status.changed.append(id)
        elif sent["fate"] == "pushed":
            status.pushed.append(id)
        else:
            status.in_sheet.append(id)
    return status
