"""The rules by which a grade leaves, in a sheet or through `push`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._errors import UserError
from .._gradebook.matters import open_matters
from .._gradebook.model import TOTAL, Grade, Gradebook
from .._model.students import Standing
from .._submissions.listing import printable, some

_DRAFT = "Drafts that were never submitted"


class Remark(NamedTuple):
    """What is true of some students, and what staff can do about it."""

    text: str
    advice: str = ""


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
    is_exact: bool = True
    """False for a sheet of a pulled class, whose times have no zone and no seconds."""
    lists: dict[Remark, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Whom each remark concerns."""

    def remark(self, text: str, who: str, advice: str = "") -> None:
        self.lists[Remark(text, advice)].append(who)

    def leave(self, why: Remark, who: str) -> None:
        self.remark(f"{why.text}; left as they were", who, why.advice)

    def why_held(self, grade: Grade, now: Standing) -> Remark | None:
        """Why no score may go out, given what the LMS says of the work now."""
        known, again = grade.student.get("lms", {}), self.how_to_catch_up
        if now.get("is_charged") and grade.penalty:
            return Remark("The LMS now charges for lateness too", again)
        if not self.as_graded and self._has_changed(grade, known, now):
            advice = f"{again} To give the grade as it is, add --as-graded."
            return Remark("The work or its lateness is not what was graded", advice)
        if grade.is_draft_open:
            return Remark(_DRAFT, "Count them or give a zero in `autograder mark`.")
        if now.get("is_draft") and not known.get("is_draft") and TOTAL not in grade.marks:
            return Remark(_DRAFT, again)
        if grade.final_score is None:
            return Remark("Need review" if grade.student["handed_in"] else "Handed in nothing")
        return None

    def _has_changed(self, grade: Grade, known: Standing, now: Standing) -> bool:
        if now.keys() <= {"team"}:
            return False  # This sheet does not tell.
        if "lms" not in grade.student and grade.student["handed_in"]:
            is_uncounted = bool(now.get("seconds_late")) and not grade.lateness
            return is_uncounted and self.gradebook.record.get("late") is not None
        keys = ["time", "is_draft"]
        if not now.get("is_override_unknown"):
            keys += ["seconds_late", "is_charged"] if self.is_exact else ["seconds_late"]
        pairs = ((known.get(key) or 0, now.get(key) or 0) for key in keys)
        return any(a != b if self.is_exact else bool(a) != bool(b) for a, b in pairs)

    @property
    def scale(self) -> float:
        own = self.gradebook.max_score
        return self.maximum / own if self.maximum and own else 1.0

    def score(self, grade: Grade) -> float:
        """On the LMS's scale."""
        score = round((grade.final_score or 0) * self.scale, 2)
        return score if self.takes_extra_credit else min(score, self.maximum or score)

    def stop_at_open_matters(self, done: str, grades: Sequence[Grade] = ()) -> None:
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

    def let_go(self, done: str, grades: Sequence[Grade]) -> None:
        """These grades go out, unless a matter stops them or there are none."""
        self.stop_at_open_matters(done, grades)
        if not grades:
            raise UserError("\n".join([f"Nothing was {done}: nobody gets a score.", *self.lines()]))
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
            yield printable(f"{remark.text} ({len(who)}): {'; '.join(who)}")
            if remark.advice:
                yield f"  {remark.advice}"

    def still_open(self) -> list[str]:
        lines = [line for matter in open_matters(self.gradebook) for line in matter.lines()]
        return ["", "Still open:", *lines] if lines else []


def label(grade: Grade) -> str:
    return who(grade.student["id"], grade.student["name"])


def who(id: str, name: str) -> str:
    return f"{id} ({name})" if name else id
