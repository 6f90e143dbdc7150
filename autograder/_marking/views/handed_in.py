"""An assignment on the server: who has handed in, what they get wrong, and publishing."""

from flask import Blueprint, Response, abort, request

from ..._model.decisions import TOTAL, Key, Mark
from ..._model.records import Facts
from ..._model.serving import Opening, ReceivedAttempt
from ..._services.attempts import attempt_counts, attempts_of, choose_as_staff, queue_length
from ..._services.publication import BeforeDue, publish_class
from ..._web.summary import mistakes_across_questions, question_rates
from .. import visit
from ..state import Conflict, handle
from .notebook import attachment
from .sending import class_to_send, report

pages = Blueprint("handed_in", __name__)

_MISTAKES_SHOWN = 8


@pages.get("/handed-in")
def progress() -> Response:
    opening, state, book = _opening(), visit.state(), visit.book()
    grades = list(book.grades.values())
    if visit.marker().hides_names:
        grades.sort(key=lambda grade: handle(grade.id))
    fetched = book.records.facts.get("fetched", {})
    return visit.page(
        "handed_in.html",
        opening=opening,
        grades=grades,
        attempts=attempt_counts(state.folder),
        waiting=queue_length(state.folder),
        fetched={id: it == opening["handout"] for id, it in fetched.items()},
        mistakes=mistakes_across_questions(book)[:_MISTAKES_SHOWN],
        questions=[it for it in question_rates(book) if it.points and not it.question.by_staff],
    )


@pages.post("/handed-in/close")
@visit.for_instructors
def close() -> Response:
    state, is_closed = visit.state(), "reopen" not in request.form
    with state.graded.changing() as change:
        change.writer.put_facts(Facts(opening=_opening() | {"is_closed": is_closed}))
    state.publish_soon()
    said = "Only those whose due time is still to come can" if is_closed else "Students can again"
    return visit.done(f"Saved. {said} hand in.")


@pages.get("/student/<handle>/attempt/<int:index>")
def files(handle: str, index: int) -> Response:
    receipt = _attempt(handle, index).receipt
    if not (path := visit.state().folder.kept_zip(receipt.by, receipt.digest)).is_file():
        abort(404)
    return attachment(f"attempt-{index + 1}.zip", path.read_bytes())


@pages.post("/student/<handle>/attempt/<int:index>")
def choose(handle: str, index: int) -> Response:
    state, student, attempt = visit.state(), visit.grade_at(handle).id, _attempt(handle, index)
    visit.check_rights([Key(Mark.kind, TOTAL, student)])
    choose_as_staff(state.graded, student, attempt.id, visit.marker().name)
    state.publish_soon()
    return visit.done("Saved. The server now grades that attempt, and its time counts.")


@pages.post("/publish")
@visit.for_instructors
def publish() -> Response:
    _opening()
    graded, options = class_to_send()
    with visit.unlocked():
        try:
            done = publish_class(graded, options, before_due=options.overwrite)
        except BeforeDue as doubt:
            raise Conflict(f"Nothing was published yet. {doubt}") from None
    visit.state().publish_soon()
    return visit.done(done.summary, report=report("remarks.html", outgoing=done.outgoing))


def _attempt(handle: str, index: int) -> ReceivedAttempt:
    _opening()
    attempts = attempts_of(visit.state().graded, visit.grade_at(handle).id)
    return attempts[index] if index < len(attempts) else abort(404)


def _opening() -> Opening:
    return visit.book().records.facts.get("opening") or abort(404)
