"""Who is in the term: its roster, withdrawals, sections, and students who are listed twice."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import time

from flask import Blueprint, Response, request, url_for
from werkzeug.utils import secure_filename

from ..._errors import UserError
from ..._lms.roster import read_roster, sections_in
from ..._services.enrolment import Enrolling, enrolling
from ..._services.links import students_with_links
from .. import visit
from ..state import handle
from .term import student_at

pages = Blueprint("roster", __name__)


@pages.get("/term/roster")
def roster() -> Response:
    enrolment = visit.term().term.enrolment
    students = [enrolment.students[id] for id in sorted(enrolment.students)]
    return visit.page(
        "roster.html",
        students=students,
        has_roster=enrolment.has_roster,
        has_links=bool(students_with_links(visit.term())),
    )


@pages.post("/term/roster")
@visit.for_instructors
def upload() -> Response:
    if not (file := request.files.get("roster")) or not file.filename:
        raise UserError("Choose the roster's file.")
    with tempfile.TemporaryDirectory(prefix="autograder-") as scratch:
        path = Path(scratch, secure_filename(file.filename)[-100:] or "roster.csv")
        file.save(path)
        try:
            listed = read_roster(path, None)._replace(saved=time())
        except UserError as error:
            raise UserError(str(error).replace(scratch + os.sep, "")) from None
    with _changing() as change:
        change.take_roster(listed, visit.term().graded_assignments())
    return visit.done("\n".join(["Saved the roster.", *change.said]))


@pages.post("/term/student/<key>/enrolment")
@visit.for_instructors
def enrol(key: str) -> Response:
    id, withdraws = student_at(key).id, "withdraw" in request.form
    with _changing() as change:
        change.students[id].is_withdrawn = withdraws
        change.enrolment.roster_saved = time()  # The roster that they are on must not undo this.
    return visit.done("Saved. Their grades are kept." if withdraws else "Saved.")


@pages.post("/term/student/<key>/sections")
@visit.for_instructors
def set_sections(key: str) -> Response:
    id = student_at(key).id
    with _changing() as change:
        change.students[id].sections = sections_in(visit.text("sections"))
    return visit.done("Saved.")


@pages.post("/term/student/<key>/merge")
@visit.for_instructors
def merge(key: str) -> Response:
    duplicate, typed = student_at(key), visit.text("same", "the other student's id or email")
    student = visit.term().term.student_called(typed)
    if student is None or student is duplicate:
        raise UserError(f"“{typed[:60]}” must be the id or email of one other student.")
    with _changing() as change:
        change.merge(change.students[duplicate.id], change.students[student.id])
    page = url_for("term.student", key=handle(student.id))
    return visit.done("Saved. The work now counts for this student.", next=page)


@pages.post("/term/student/<key>/separate")
@visit.for_instructors
def separate(key: str) -> Response:
    student, name = student_at(key), visit.text("assignment")
    if name not in student.unproven:
        raise UserError("This work is no longer theirs. Reload the page.")
    with _changing() as change:
        other = change.separate(change.students[student.id], name)
    page = url_for("term.student", key=handle(other.id))
    return visit.done("Saved. The work now stands alone. Say here whose it is.", next=page)


@contextmanager
def _changing() -> Iterator[Enrolling]:
    with enrolling(visit.term()) as change:
        yield change
    visit.site().publisher.soon()
