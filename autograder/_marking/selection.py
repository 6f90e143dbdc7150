"""Which of a question's answers a list shows, and in what order.

The choice is in the address. An answer that is opened from the list carries it along, so that the
arrow keys follow the list.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields

from flask import request

from .._gradebook.grade import Grade
from . import visit
from .searching import matches, names_of


@dataclass(frozen=True)
class Selection:
    """A list's search, filters and order, as the address gives them."""

    search: str = ""
    only: str = ""
    """The id of a rubric item, or else `unmarked` or `changed`."""
    by: str = ""
    """The name of the marker who gave the points."""
    section: str = ""
    order: str = ""
    """`lowest` or `highest` points first. Otherwise it is the order of marking."""

    @classmethod
    def asked_for(cls) -> "Selection":
        return cls(**{it.name: request.args.get(it.name, "").strip() for it in fields(cls)})

    @property
    def arguments(self) -> dict[str, str]:
        """The query arguments for an address that keeps this choice."""
        return {name: value for name, value in asdict(self).items() if value}

    def ordered(self, question: str, grades: Iterable[Grade]) -> list[Grade]:
        """Answers without points come last, either way."""
        if self.order not in ("lowest", "highest"):
            return list(grades)
        sign = 1 if self.order == "lowest" else -1

        def place(grade: Grade) -> float:
            mark = grade.marks.get(question)
            return float("inf") if mark is None or mark.points is None else sign * mark.points

        return sorted(grades, key=place)

    def holds(self, question: str, grade: Grade) -> bool:
        if self.section and self.section not in grade.student.get("sections", []):
            return False
        if self.by and self.by != marker_of(question, grade):
            return False
        if self.only and not self._is_among(question, grade):
            return False
        return not self.search or matches(self.search, _texts(question, grade))

    def _is_among(self, question: str, grade: Grade) -> bool:
        if self.only == "unmarked":
            return question in grade.unmarked
        if (mark := grade.marks.get(question)) is None:
            return False
        return bool(mark.outdated) if self.only == "changed" else self.only in mark.given.items


def marker_of(question: str, grade: Grade) -> str:
    """Who gave this answer its points, or "" if it has none."""
    mark = grade.marks.get(question)
    return mark.given.by if mark and mark.points is not None else ""


def sections_of(grades: Iterable[Grade]) -> list[str]:
    return sorted({section for it in grades for section in it.student.get("sections", [])})


def _texts(question: str, grade: Grade) -> list[str]:
    texts = [visit.who(grade.id)] if visit.marker().hides_names else names_of(grade.student)
    if answer := grade.result["written"].get(question) if grade.result else None:
        texts += [answer["text"], answer.get("unclaimed", "")]
    if mark := grade.marks.get(question):
        texts.append(mark.given.comment)
    return texts
