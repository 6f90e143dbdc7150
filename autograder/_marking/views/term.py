"""The term's pages: its overview, its table of grades, and each student's term."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import mean

from flask import Blueprint, Response, abort

from ..._model.term import Summary, TermStudent
from ..._services.links import link_of, students_with_links
from ..._services.publish import term_csv
from ..._services.term import TERM_TABLE
from .. import visit
from ..state import handle
from .notebook import attachment

pages = Blueprint("term", __name__)

_MISTAKES_SHOWN = 10


@dataclass
class Recurring:
    """One mistake, over the term."""

    label: str
    students: dict[str, list[str]] = field(default_factory=dict)
    """By assignment, the term's ids of those who made it."""

    @property
    def repeaters(self) -> list[str]:
        """The students who made this mistake in more than one assignment."""
        counts = Counter(id for own in self.students.values() for id in own)
        return sorted(id for id, count in counts.items() if count > 1)


def overview() -> Response:
    term = visit.term()
    summaries, grades = term.summaries(), term.grades()
    means = {}
    for name, summary in summaries.items():
        scores = [it["score"] for it in summary["entries"].values() if it["status"] == "graded"]
        means[name] = mean(it or 0 for it in scores) if scores else None
    return visit.page(
        "term.html",
        summaries=summaries,
        means=means,
        grades=[it for it in grades if not it.student.is_withdrawn],
        doubts=term.doubts() if visit.marker().is_instructor else [],
        mistakes=_recurring(summaries)[:_MISTAKES_SHOWN],
    )


@pages.get("/term/students")
def table() -> Response:
    term = visit.term()
    grades = term.grades()
    if visit.marker().hides_names:
        grades.sort(key=lambda grade: handle(grade.student.id))
    return visit.page("term_table.html", grades=grades, summaries=term.summaries())


@pages.get(f"/term/{TERM_TABLE}")
@visit.for_instructors
def download() -> Response:
    visit.term().import_policy()
    return attachment(TERM_TABLE, term_csv(visit.term()))


@pages.get("/term/student/<key>")
def student(key: str) -> Response:
    term, student = visit.term(), student_at(key)
    summaries = term.summaries()
    shows_link = visit.marker().is_instructor and student.id in students_with_links(term)
    return visit.page(
        "term_student.html",
        grade=term.term.grade_of(student, summaries, term.not_due()),
        link=link_of(term, student.id) if shows_link else "",
        summaries=summaries,
        accommodation=term.term.accommodations.get(student.id),
        mistakes=[it for it in _recurring(summaries) if student.id in it.repeaters],
    )


def student_at(key: str) -> TermStudent:
    students = visit.term().term.enrolment.students.values()
    return next((it for it in students if handle(it.id) == key), None) or abort(404)


def _recurring(summaries: dict[str, Summary]) -> list[Recurring]:
    """The mistakes that were made in more than one assignment, the commonest first."""
    owners, found = visit.term().term.owners, dict[str, Recurring]()
    for name, summary in summaries.items():
        for mistake in summary["mistakes"]:
            students = [owners[name][id] for id in mistake["students"] if id in owners[name]]
            found.setdefault(mistake["key"], Recurring(mistake["label"])).students[name] = students
    recurring = [it for it in found.values() if len(it.students) > 1]
    return sorted(recurring, key=lambda it: -sum(map(len, it.students.values())))
