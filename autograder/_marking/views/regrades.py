"""Students' requests for a regrade: the marker's queue of them, and each reply."""

from flask import Blueprint, Response, abort

from ..._errors import UserError
from ..._gradebook.grade import Grade
from ..._gradebook.requests import exchanges
from ..._model.decisions import Decision, RegradeReply, RegradeRequest
from ..._services.publication import publish_after_reply
from .. import visit
from ..state import Conflict
from .student import whom

pages = Blueprint("regrades", __name__)

_ON_A_PAGE = 20
_CHANGED = "Changed after a request for a regrade."


@pages.get("/regrades")
def queue() -> Response:
    """First those that this marker can answer, then the others that wait, then the answered."""
    book = visit.book()
    listed = sorted(
        exchanges(book.records),
        key=lambda it: (
            bool(it.reply),
            not visit.may_mark(it.request.student, it.request.question),
        ),
    )
    waiting = sum(it.reply is None for it in listed)
    return visit.page("regrades.html", exchanges=visit.paged(listed, _ON_A_PAGE), waiting=waiting)


@pages.post("/regrades/<handle>")
def reply(handle: str) -> Response:
    """Stores the reply, with new points if it has any, and shows the student their grade."""
    grade, name, topic = visit.grade_at(handle), visit.text("question"), visit.text("topic")
    if not visit.book().records.log.get(RegradeRequest, name, grade.id, topic):
        abort(404)
    text = visit.text("reply", "a reply, which the student will read")
    answer = RegradeReply(student=grade.id, question=name, topic=topic, text=text)
    marks = _new_marks(grade, name)
    summary = f"{name}: replied to a request for a regrade. {text}"
    visit.decide(summary, [answer, *marks])

    group = visit.book().records.roll.group_of(grade.id)
    if why := publish_after_reply(visit.state().graded, group):
        said = f"They can read the reply, but their published grade stays as it was. {why}"
    else:
        score = visit.book().grades[grade.id].final_score or 0
        said = f"They can read the reply, and their grade of {score:g}."
    return visit.done(f"Saved. {said}")


def _new_marks(grade: Grade, name: str) -> list[Decision]:
    book = visit.book()
    if visit.text("points").startswith(("+", "-")):
        raise UserError(f"Give the points that {name} is to have in all, and not the change.")
    points = visit.number("points", f"The points for {name}", 0, book.rules.maxima.get(name, 0))
    if points is None or points == grade.points[name]:
        return []
    if points < (had := grade.points[name] or 0) and not visit.text("overwrite"):
        raise Conflict(f"That would lower {name} from {had:g} to {points:g}.")
    visit.check_version([grade.id], name, visit.text("version"))
    marks = []
    for id in whom(grade):
        old = book.grades[id].marks.get(name)
        earlier = old.given.comment.removeprefix(_CHANGED).strip() if old else ""
        marks.append(visit.mark(id, name, f"{_CHANGED}\n\n{earlier}".strip(), points=points))
    return marks
