"""The rules by which a grade leaves, in a sheet or through `push`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .._checks.findings import Finding, quoted
from .._errors import UserError
from .._gradebook import matters
from .._gradebook.grade import Grade, Gradebook
from .._model.records import Standing
from .._submissions.files import printable, some
from .wording import Who, Wording

_DRAFT = "Drafts that were never submitted"
_WAITING = {
    matters.UNMARKED.name: (
        "Answers are unmarked ({cases}). Mark them {say.where_to_mark}, "
        "or {say.allow_unmarked} to give the points so far."
    ),
    matters.SUGGESTED.name: (
        "Suggested scores wait for a marker ({cases}). Settle them {say.where_to_settle}, "
        "or {say.allow_unmarked} to give them as they are."
    ),
}


class NotReady(UserError):
    """Staff have something to do before any grade may leave. No push has failed."""


@dataclass(frozen=True)
class Options:
    """The choices that staff make when grades are exported, pushed or published."""

    changes: Sequence[str] = ()
    """What has changed in the course or the downloads, and is not graded yet."""
    allow_unmarked: bool = False
    as_graded: bool = False
    overwrite: bool = False
    is_read_first: bool = False
    """Whether a person reads the plan, with each changed grade, before anything is sent."""
    is_confirmed: Callable[[str], bool] = lambda question: True
    """Puts a question on the LMS's settings to the person who exports, if there is one."""
    wording: Wording = field(default_factory=Wording)


def told(text: str, advice: str = "") -> Finding:
    """Something that is true of some students, and what staff can do about it."""
    return quoted("outgoing", text).but(audience="staff", advice=advice)


class Remark(NamedTuple):
    """What staff are told of one student. A finding that holds says why they are left alone."""

    finding: Finding
    who: Who

    @property
    def is_left_alone(self) -> bool:
        return self.finding.effect == "hold"


@dataclass
class Outgoing:
    """Decides which grades may leave and at what score, and gathers the remarks for staff."""

    book: Gradebook
    options: Options
    maximum: float | None
    """The LMS's."""
    takes_extra_credit: bool
    how_to_catch_up: str
    """What staff do about work that has changed in the LMS."""
    is_exact: bool = True
    """False for a sheet of a pulled class, whose times have no zone and no seconds."""
    remarks: list[Remark] = field(default_factory=list)

    def tell(self, finding: Finding, who: Who) -> None:
        self.remarks.append(Remark(finding, who))

    def leave(self, why: Finding, who: Who) -> None:
        self.tell(why.but(effect="hold"), who)

    def why_held(self, grade: Grade, now: Standing) -> Finding | None:
        """Why no score may go out, given what the LMS says of the work now."""
        known, again = grade.student.get("lms", {}), self.how_to_catch_up
        if grade.excuse and not known.get("is_excused"):
            return told("Excused by staff", "Excuse them in the LMS too.")
        if now.get("is_charged") and grade.penalty:
            return told("The LMS now charges for lateness too", again)
        if not self.options.as_graded and self._has_changed(grade, known, now):
            advice = f"{again} To give the grade as it is, {self.options.wording.as_graded}."
            return told("The work or its lateness is not what was graded", advice)
        if grade.is_draft_open:
            return told(_DRAFT, f"Count them or give a zero {self.options.wording.where_to_mark}.")
        if now.get("is_draft") and not known.get("is_draft") and grade.total is None:
            return told(_DRAFT, again)
        if grade.final_score is None:
            return told("Need review" if grade.student["handed_in"] else "Handed in nothing")
        return None

    def _has_changed(self, grade: Grade, known: Standing, now: Standing) -> bool:
        if now.keys() <= {"team"}:
            return False  # This sheet does not tell.
        if "lms" not in grade.student and grade.student["handed_in"]:
            is_uncounted = bool(now.get("seconds_late")) and not grade.late.sentence
            return is_uncounted and self.book.rules.assignment.late is not None
        keys = ["time", "is_draft"]
        if not now.get("is_override_unknown"):
            keys += ["seconds_late", "is_charged"] if self.is_exact else ["seconds_late"]
        pairs = ((known.get(key) or 0, now.get(key) or 0) for key in keys)
        return any(a != b if self.is_exact else bool(a) != bool(b) for a, b in pairs)

    @property
    def scale(self) -> float:
        return self.maximum / self.book.maximum if self.maximum and self.book.maximum else 1.0

    def score(self, grade: Grade) -> float:
        """On the LMS's scale."""
        score = round((grade.final_score or 0) * self.scale, 2)
        return score if self.takes_extra_credit else min(score, self.maximum or score)

    def stop_at_open_matters(self, done: str, grades: Sequence[Grade] = ()) -> None:
        """Stop at each to-do item that keeps every grade back. Only `grades` must be marked."""
        options, say, lines = self.options, self.options.wording, []
        is_allowed = {
            matters.CHANGED.name: options.as_graded,
            matters.MOVED.name: options.is_read_first,
            matters.UNMARKED.name: options.allow_unmarked,
            matters.SUGGESTED.name: options.allow_unmarked,
        }
        for matter in self._matters:
            if matter[0].effect != "stop" or is_allowed.get(matter[0].name):
                continue
            if matter[0].name not in matters.FOR_A_MARKER:
                lines += say.item(matter)
                continue
            ids = {grade.id for grade in grades}
            if cases := [say.case(it) for it in matter if it.student in ids]:
                lines.append(_WAITING[matter[0].name].format(cases=some(cases, 5), say=say))
        if lines:
            raise NotReady("\n".join([f"Nothing was {done}.", *lines]))

    def let_go(self, done: str, grades: Sequence[Grade]) -> None:
        """Release these grades. Raises `NotReady` if a to-do item stops them, or there are none."""
        self.stop_at_open_matters(done, grades)
        if not grades:
            raise NotReady("\n".join([f"Nothing was {done}: nobody gets a score.", *self.lines()]))
        for grade in grades:
            if grade.suggested:
                self.tell(told("With suggested scores, which no marker has seen"), Who.of(grade))
            if grade.unmarked != grade.suggested:
                self.tell(told("With unmarked answers, which add nothing"), Who.of(grade))
            if self.score(grade) < round((grade.final_score or 0) * self.scale, 2):
                self.tell(told("Cut to the maximum, as the LMS takes no more"), Who.of(grade))

    @property
    def scaling(self) -> list[str]:
        """A sentence on it, if the scores are scaled."""
        if abs(self.scale - 1) <= 1e-9:
            return []
        return [
            f"Scores are scaled: the assignment has {self.book.maximum:g} points, "
            f"and the LMS's maximum is {self.maximum:g}."
        ]

    def alike_remarks(self) -> list[list[Remark]]:
        """The remarks, with those together that say the same."""
        groups: dict[tuple[str, str, bool], list[Remark]] = {}
        for it in self.remarks:
            key = it.finding.sentence(), it.finding.advice, it.is_left_alone
            groups.setdefault(key, []).append(it)
        return list(groups.values())

    def lines(self) -> Iterator[str]:
        yield from self.scaling
        student = self.options.wording.student
        for group in self.alike_remarks():
            first = group[0].finding
            heading = first.sentence() + ("; left as they were" if group[0].is_left_alone else "")
            cases = (", ".join(filter(None, [student(it.who), it.finding.detail])) for it in group)
            yield printable(f"{heading} ({len(group)}): {'; '.join(cases)}")
            if first.advice:
                yield f"  {first.advice}"

    def changes_to_accept(self) -> dict[str, str]:
        """How each grade has changed unseen, by student. To send it is to accept that."""
        items = (matter for matter in self._matters if matter[0].name == matters.MOVED.name)
        return {it.student: it.detail for matter in items for it in matter}

    def still_to_do(self) -> list[str]:
        """The to-do list, for a terminal. The app has it on the same page."""
        lines = []
        for matter in self._matters:
            if matter[0].name == matters.MOVED.name:  # To send is to accept, so each one is shown.
                whole = [it.but(advice="Sending accepts these changes.") for it in matter]
                lines += matters.matter_lines(whole, most=None)
            else:
                lines += matters.matter_lines(matter)
        return ["", "Still to do:", *lines] if lines else []

    @cached_property
    def _matters(self) -> list[list[Finding]]:
        return matters.open_matters(self.book, self.options.changes)
