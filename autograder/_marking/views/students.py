"""The list of an assignment's students."""

from flask import Blueprint, Response, request

from ..._gradebook.grade import Grade
from .. import visit
from ..searching import matches, names_of
from ..selection import sections_of

pages = Blueprint("students", __name__)

_STATUSES = {
    "to_mark": "Answers to mark",
    "graded": "Graded",
    "needs_review": "Needs review",
    "missing": "Missing",
    "excused": "Excused",
    "late": "Late",
}


@pages.get("/students")
def everyone() -> Response:
    """The list of students, on one page, so that the table sorts and filters them all."""
    search, status, section = (request.args.get(it, "") for it in ("search", "status", "section"))
    grades = list(visit.book().grades.values())
    if visit.marker().hides_names:
        grades.sort(key=lambda grade: visit.who(grade.id))
    found = [
        grade
        for grade in grades
        if matches(search, _names(grade))
        and (not status or _has_status(grade, status))
        and (not section or section in grade.student.get("sections", []))
    ]
    return visit.page(
        "students.html",
        grades=found,
        names=_names,
        search=search,
        status=status,
        statuses=_STATUSES,
        chosen_section=section,
        sections=sections_of(grades),
    )


def _names(grade: Grade) -> list[str]:
    return [visit.who(grade.id)] if visit.marker().hides_names else names_of(grade.student)


def _has_status(grade: Grade, status: str) -> bool:
    if status == "to_mark":
        return bool(grade.unmarked)
    return bool(grade.late.days) if status == "late" else grade.status == status
