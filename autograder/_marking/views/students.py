"""The list of an assignment's students."""

from flask import Blueprint, Response, request

from .. import visit

pages = Blueprint("students", __name__)

_STUDENTS_ON_A_PAGE = 200


@pages.get("/students")
def everyone() -> Response:
    search, grades = request.args.get("search", ""), list(visit.book().grades.values())
    if visit.marker().hides_names:
        grades.sort(key=lambda grade: visit.who(grade.id))
    words = search.casefold().split()
    found = [it for it in grades if all(word in visit.who(it.id).casefold() for word in words)]
    return visit.page(
        "students.html", search=search, grades=visit.paged(found, _STUDENTS_ON_A_PAGE)
    )
