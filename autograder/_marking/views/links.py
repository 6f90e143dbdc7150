"""Students' personal links, which only an instructor may see or replace."""

from flask import Blueprint, Response, abort

from ..._services.links import LINKS_FILE, links_csv, replace_links, students_with_links
from .. import visit
from ..state import Conflict
from .notebook import attachment
from .term import student_at

pages = Blueprint("links", __name__)


@pages.get(f"/term/{LINKS_FILE}")
@visit.for_instructors
def download() -> Response:
    return attachment(LINKS_FILE, links_csv(visit.term()))


@pages.post("/term/student/<key>/link")
@visit.for_instructors
def replace_one(key: str) -> Response:
    if (id := student_at(key).id) not in students_with_links(visit.term()):
        abort(404)
    replace_links(visit.term(), [id])
    return visit.done("Saved. Their old link no longer works. Send them the new one.")


@pages.post("/term/links")
@visit.for_instructors
def replace_all() -> Response:
    students = students_with_links(visit.term()) or abort(404)
    if not visit.text("overwrite"):
        raise Conflict("Nobody could then hand in with their link, until you send the new ones.")
    replace_links(visit.term(), students)
    return visit.done(f"Saved. No old link works. The new ones are in {LINKS_FILE}.")
