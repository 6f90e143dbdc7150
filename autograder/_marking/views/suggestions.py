"""Accepting or changing the suggested scores of answers that nothing explains."""

from flask import Blueprint, Response, redirect, request, url_for
from werkzeug.wrappers import Response as Redirect

from ..._errors import UserError
from ..._model.results import QuestionResult, Span
from ..._services.accept import accepting_suggestions, suggestions_version
from .. import turns, visit
from ..state import handle

pages = Blueprint("suggestions", __name__)

_DOUBTFUL = "The first value that the reference does not compute. It may still be right."


@pages.get("/suggested/<name>/next")
def next_waiting(name: str) -> Redirect:
    """Leads to the next suggestion that no other marker has open, or else to the overview."""
    visit.question_named(name, by_staff=False)
    if student := turns.claim_next(name):
        return redirect(url_for(".answer", name=name, student=handle(student)))
    return redirect(url_for("front.front"))


@pages.get("/suggested/<name>")
def answer(name: str) -> Response:
    question = visit.question_named(name, by_staff=False)
    grade = visit.grade_at(request.args.get("student", ""))
    suggested = _suggested(grade.id, name)
    doubtful: list[Span] = []
    if span := suggested.get("doubtful"):
        doubtful.append({**span, "note": span["note"] or _DOUBTFUL})
    return visit.page(
        "suggestion.html",
        question=question,
        answer=suggested,
        doubtful=doubtful,
        **turns.open_answer(name, grade),
    )


@pages.post("/suggested/<name>")
def mark(name: str) -> Response:
    """Gives the typed points, or else the suggested ones, and leads on to the next answer."""
    question, students = visit.question_named(name, by_staff=False), turns.students_to_mark(name)
    suggestion, points = _suggested(students[0], name)["score"], None
    if "accept" not in request.form:
        points = visit.number("points", "The points", 0, question.points)
    if points is None:
        points = suggestion
    comment, (whom, said) = visit.text("comment"), turns.alike_in_words(students)
    marks = [visit.mark(student, name, comment, points=points) for student in students]
    how = "as suggested" if points == suggestion else f"in place of the suggested {suggestion:g}"
    return visit.decide(
        f"{name}: gave {points:g}{whom}, {how}. {comment}",
        marks,
        f"You gave {points:g} of {question.points:g}. {said}",
        next=url_for(".next_waiting", name=name, after=handle(students[0])),
    )


@pages.post("/suggestions")
def accept_all() -> Response:
    if visit.text("list") != suggestions_version(visit.book()):
        raise UserError("The list has changed since the page was loaded. Reload the page.")
    action = accepting_suggestions(visit.book(), visit.marker().name)
    return visit.decide(action.summary, action.decisions, action.summary)


def _suggested(student: str, name: str) -> QuestionResult:
    """The answer as the engine gave it, before any cost that staff set."""
    if student not in visit.state().twins.students(name):
        raise UserError("This answer has no suggested score now. It may have been graded anew.")
    return visit.book().records.results[student]["questions"][name]
