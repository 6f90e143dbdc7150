"""The rules by which a grade leaves, in a sheet or through `push`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from .._errors import UserError
from .._gradebook.matters import open_matters
from .._gradebook.model import TOTAL, Grade, Gradebook
from .._store.lms import Standing
from .._submissions.listing import printable, some

_OF_THE_WORK, _OF_LATENESS = ("time", "is_draft"), ("seconds_late", "is_charged")
_LISTED = 30
_DRAFT = "Drafts that were never submitted"


@dataclass
class Outgoing:
    gradebook: Gradebook
    maximum: float | None
    """The LMS's."""
    takes_extra_credit: bool
    how_to_catch_up: str
    """What staff do about work that has changed in the LMS."""
    allow_unmarked: bool
    as_graded: bool
    lists: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Whom each remark concerns."""

    def remark(self, remark: str, who: str) -> None:
        self.lists[remark].append(who)

    def leave(self, why: str, who: str) -> None:
        reason, _, advice = why.partition(". ")
        self.remark(f"{reason}; left as they were. {advice}".strip(". "), who)

    def why_held(self, grade: Grade, now: Standing) -> str:
        """Why no score may go out, given what the LMS says of the work now."""
        known = grade.student.get("lms", {})
        if now.get("is_charged") and grade.penalty:
            return f"The LMS now charges for lateness too. {self.how_to_catch_up}"
        if not self.as_graded and self._has_changed(grade, known, now):
            return (
                f"The work or its lateness is not what was graded. {self.how_to_catch_up} "
                "Or add --as-graded"
            )
        if grade.is_draft_open:
            return f"{_DRAFT}. Decide in `autograder mark`"
        if now.get("is_draft") and not known.get("is_draft") and TOTAL not in grade.marks:
            return f"{_DRAFT}. {self.how_to_catch_up}"
        if grade.final_score is None:
            return "Need review" if grade.student["handed_in"] else "Handed in nothing"
        return ""

    def _has_changed(self, grade: Grade, known: Standing, now: Standing) -> bool:
        if now.keys() <= {"team"}:
            return False  # This sheet does not tell.
        if "lms" in grade.student or not grade.student["handed_in"]:
            times = (datetime.fromisoformat(it["time"]) for it in (known, now) if "time" in it)
            # A sheet's times have no zone, so they cannot be held against pulled ones.
            is_comparable = len({time.tzinfo is None for time in times}) < 2
            keys = _OF_THE_WORK + (() if now.get("is_override_unknown") else _OF_LATENESS)
            return is_comparable and any((known.get(k) or 0) != (now.get(k) or 0) for k in keys)
        is_uncounted = bool(now.get("seconds_late")) and not grade.lateness
        return is_uncounted and self.gradebook.record.get("late") is not None

    @property
    def scale(self) -> float:
        own = self.gradebook.max_score
        return self.maximum / own if self.maximum and own else 1.0

    def score(self, grade: Grade) -> float:
        """On the LMS's scale."""
        score = round((grade.final_score or 0) * self.scale, 2)
        return score if self.takes_extra_credit else min(score, self.maximum or score)

    def let_go(self, grades: Sequence[Grade], done: str) -> None:
        """Stop at what is out of date, and at unmarked answers of those who would get a score."""
        ids, lines = {grade.student["id"] for grade in grades}, []
        for matter in open_matters(self.gradebook):
            kind = matter.kind
            if kind in ("stale", "outdated") or (kind == "changed" and not self.as_graded):
                lines += matter.lines()
            elif kind == "unmarked" and not self.allow_unmarked:
                if items := [
                    str(i) for i in matter.items if i.grade and i.grade.student["id"] in ids
                ]:
                    lines.append(
                        f"Answers are unmarked ({some(items, 5)}). Mark them with `autograder "
                        "mark`, or add --allow-unmarked to give the points so far."
                    )
        if lines:
            raise UserError("\n".join([f"Nothing was {done}.", *lines]))
        for grade in grades:
            if grade.unmarked:
                self.remark("With unmarked answers, which add nothing", label(grade))
            if self.score(grade) < round((grade.final_score or 0) * self.scale, 2):
                self.remark("Cut to the maximum, as the LMS takes no more", label(grade))

    def lines(self) -> Iterator[str]:
        if abs(self.scale - 1) > 1e-9:
            yield (
                f"Scores are scaled: the assignment has {self.gradebook.max_score:g} points, "
                f"and the LMS's maximum is {self.maximum:g}."
            )
        for remark, who in self.lists.items():
            title, _, advice = remark.partition(". ")
            more = f"; and {len(who) - _LISTED} more" if len(who) > _LISTED else ""
            yield printable(f"{title} ({len(who)}): {'; '.join(who[:_LISTED])}{more}")
            if advice:
                yield f"  {advice}."

    def still_open(self) -> list[str]:
        lines = [line for matter in open_matters(self.gradebook) for line in matter.lines()]
        return ["", "Still open:", *lines] if lines else []


def label(grade: Grade) -> str:
    return who(grade.student["id"], grade.student["name"])


def who(id: str, name: str) -> str:
    return f"{id} ({name})" if name else id
