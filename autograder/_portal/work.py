"""One student's part of one assignment: all that their pages and their notebook may be told."""

from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from .._gradebook import serving
from .._gradebook.late import Allowance, Lateness
from .._gradebook.requests import Exchange, exchanges
from .._model.serving import Preview, Published, Receipt, ReceivedAttempt
from .._model.words import counted
from .._services.attempts import attempts_of, scored_attempts_left
from .._services.graded_class import GradedClass
from .._services.links import course_id


@dataclass(frozen=True)
class ShownAttempt:
    """An attempt as its student sees it.

    It has nothing that depends on a hidden input, unless a scored attempt was spent on it.
    """

    number: int
    """Among this student's, from 1."""
    id: int
    receipt: Receipt
    sender: str
    """The name of the member of their group who handed it in, unless they did themselves."""
    counts: bool
    late: Lateness
    preview: Preview | None
    is_scored: bool
    scores: dict[str, float | None] | None

    @property
    def passed(self) -> dict[str, bool]:
        return self.preview.passed if self.preview else {}


class StudentWork:
    """One student's part of one assignment: their attempts, due time and published grade."""

    def __init__(self, graded: GradedClass, student: str, now: datetime) -> None:
        assert graded.term
        self.graded, self.term, self.id, self.now = graded, graded.term, student, now
        self.name, self.title = graded.folder.name, graded.records.assignment.title
        self._records, term = graded.records, graded.term.term
        self.policy, self.late_policy = term.policy.of(self.name), graded.records.late
        self.opening = graded.records.facts["opening"]
        self._group = serving.group_of(student, graded.records, term, self.name)
        self._zone = self.late_policy.zone if self.late_policy else term.policy.zone

    def local(self, time: datetime | str) -> datetime:
        """Convert a time to the course's zone."""
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
        return time.astimezone(ZoneInfo(self._zone) if self._zone else timezone.utc)

    @property
    def partners(self) -> list[str]:
        return [self._name_of(id) for id in self._group[1:]]

    def _name_of(self, id: str) -> str:
        row = self._records.roll.students.get(id)
        return row["name"] if row and row["name"] else id

    @property
    def due(self) -> datetime | None:
        return serving.due_time(self._group, self._records)

    @property
    def allowance(self) -> Allowance:
        return serving.allowance_in(self._group, self._records)

    @property
    def cost_now(self) -> Lateness:
        """Of an attempt that is handed in now."""
        late = serving.lateness_at(self.now, self._group, self._records)
        if (taken := late.slip_days and late.slip_days - self._free_slip_days) <= 0:
            return late
        warning = (
            f"But you have already spent {counted(taken, 'slip day')} of these on work that was "
            "due later, which would then get its late penalty."
        )
        return late._replace(sentence=f"{late.sentence} {warning}")

    @property
    def _free_slip_days(self) -> int:
        """The slip days that no other assignment has taken.

        The earlier due time has first claim.
        """
        term = self.term.term
        student = term.enrolment.students[term.owners[self.name][self.id]]
        return self.term.slip_days_left(student) + self.graded.book.grades[self.id].late.slip_days

    @property
    def late_rule(self) -> str:
        """What lateness would cost them, in a sentence or two."""
        if (policy := self.late_policy) is None:
            return ""
        if not (policy.percent_per_day and policy.cap_percent):
            return "Late work costs nothing."
        cap = f", up to {policy.cap_percent:g}%" if policy.cap_percent < 100 else ""
        cost = f"{policy.percent_per_day:g}% of your score{cap}."
        left, most = self.allowance.slip_days, self.allowance.max_slip_days
        if usable := left if most is None else min(left, most):
            days = f"You can spend {counted(usable, 'slip day')} here, one for each late day."
            return f"{days} Each further day that has begun costs {cost}"
        return f"Each late day that has begun costs {cost}"

    @property
    def why_closed(self) -> str:
        return serving.why_closed(self._records, self._group, self.now)

    @property
    def has_old_handout(self) -> bool:
        """Whether staff have corrected it since this student fetched it."""
        handout = self.opening["handout"]
        fetched = self._records.facts.get("fetched", {}).get(self.id, handout)
        return bool(handout) and fetched != handout

    @cached_property
    def received(self) -> list[ReceivedAttempt]:
        return attempts_of(self.graded, self.id)

    @cached_property
    def attempts(self) -> list[ShownAttempt]:
        return [self._shown(number, it) for number, it in enumerate(self.received, 1)]

    def _shown(self, number: int, attempt: ReceivedAttempt) -> ShownAttempt:
        receipt = attempt.receipt
        group = [self.id, *(it for it in receipt.students if it != self.id)]
        return ShownAttempt(
            number,
            attempt.id,
            receipt,
            "" if receipt.by == self.id else self._name_of(receipt.by),
            serving.counts(attempt, self.id, self._records),
            serving.lateness_at(datetime.fromisoformat(receipt.at), group, self._records),
            attempt.preview,
            bool(attempt.scored_at),
            attempt.scores if attempt.scored_at else None,
        )

    @property
    def counting(self) -> ShownAttempt | None:
        return next((it for it in self.attempts if it.counts), None)

    @property
    def advice(self) -> str:
        """A warning if the counting attempt does worse than another, as the wrong file would."""
        if not (counting := self.counting) or not counting.preview or self.why_closed:
            return ""
        best = max(reversed(self.attempts), key=lambda it: sum(it.passed.values()))
        most, now = sum(best.passed.values()), sum(counting.passed.values())
        if most <= now:
            return ""
        return (
            f"Attempt {counting.number} counts, and passes the public checks of "
            f"{counted(now, 'question')}. Attempt {best.number} passed those of {most}. To let "
            "that one count, open it on your page and choose it."
        )

    @property
    def has_work_from_staff(self) -> bool:
        """Whether what counts is a file that staff have graded for them, as from an email."""
        return self.id in self._records.roll.attempts and not self.counting

    @property
    def scored_attempts_left(self) -> int:
        return scored_attempts_left(self.graded, self.received, self.now)

    @property
    def points(self) -> dict[str, float]:
        """The most for each autograded question."""
        return self._records.assignment.autograded

    @property
    def published(self) -> Published | None:
        return self._records.facts.get("published", {}).get(self.id)

    @property
    def regrade_deadline(self) -> datetime | None:
        return serving.regrade_deadline(self._records, self.id, self.policy.regrade_days)

    @property
    def open_to_regrade(self) -> list[str]:
        deadline = self.regrade_deadline
        is_in_time = deadline and self.now <= deadline
        return serving.open_to_regrade(self._records, self.id) if is_in_time else []

    @property
    def exchanges(self) -> list[Exchange]:
        return [it for it in exchanges(self._records) if it.request.student == self.id]

    def as_json(self) -> dict[str, Any]:
        """docs/server.md describes this form, and the next."""
        due = self.due
        return {
            "assignment": self.name,
            "course": course_id(self.term),
            "title": self.title,
            "student": self._name_of(self.id),
            "group": self.partners,
            "due": due and self.local(due).isoformat(),
            "slip_days": self.allowance.slip_days,
            "late_now": self.cost_now.sentence,
            "closed": self.why_closed,
            "handout": self.opening["handout"],
            "has_old_handout": self.has_old_handout,
            "correction": self.opening["correction"],
            "attempts": len(self.received),
            "has_work_from_staff": self.has_work_from_staff,
            "scored_attempts_left": self.scored_attempts_left,
        }

    def attempt_as_json(self, attempt: ShownAttempt) -> dict[str, Any]:
        receipt = attempt.receipt
        return {
            "assignment": self.name,
            "attempt": attempt.number,
            "receipt": {
                "id": attempt.id,
                "time": self.local(receipt.at).isoformat(),
                "sha256": receipt.files[0].sha256,
                "files": [vars(file) for file in receipt.files],
            },
            "counts": attempt.counts,
            "late": attempt.late.sentence,
            "advice": self.advice,
            "has_old_handout": self.has_old_handout,
            "status": "checked" if attempt.preview else "queued",
            "result": attempt.preview and _result_as_json(attempt, attempt.preview),
        }


def _result_as_json(attempt: ShownAttempt, preview: Preview) -> dict[str, Any]:
    questions = {
        name: {
            "passed": has_passed,
            "cause": preview.diagnoses.get(name, ""),
            "checks": [
                {"name": it["name"], "passed": it["passed"], "message": it["message"]}
                for it in preview.checks[name]
            ],
        }
        for name, has_passed in attempt.passed.items()
    }
    written = {
        name: {"text": it["text"], "figures": len(it["figures"])}
        for name, it in preview.written.items()
    }
    result = {"file": preview.work, "notes": preview.notes, "questions": questions}
    return result | {"written": written} | ({"scores": attempt.scores} if attempt.is_scored else {})
