"""Settling, in one action, all the answers that are held for one cause."""

from collections import Counter
from collections.abc import Hashable

from flask import Blueprint, Response, abort, redirect, request, url_for
from werkzeug.wrappers import Response as Redirect

from ..._errors import UserError
from ..._gradebook.grade import Grade
from ..._gradebook.reviews import HeldAnswer, held_answers
from ..._model.decisions import Decision
from ..._model.words import counted, digest
from .. import visit

pages = Blueprint("reviews", __name__)

_ANSWERS_ON_A_PAGE = 50


@pages.get("/review/<id>")
def group(id: str) -> Response | Redirect:
    """Shows the group's code. Once the group is settled, it leads to the overview."""
    if not (everyone := _held(id)):
        return redirect(url_for("front.front"))
    assigned = _assigned(everyone)
    held = assigned or everyone
    return visit.page(
        "review.html",
        id=id,
        held=held,
        may_settle=bool(assigned),
        left_to_others=len(everyone) - len(held),
        by_question=_by_question(held),
        other_holds=Counter(other.sentence() for it in held for other in it.other_holds),
        alike=visit.paged(_alike(held), _ANSWERS_ON_A_PAGE),
        list_version=_version(held),
    )


@pages.post("/review/<id>")
def settle(id: str) -> Response:
    """Gives each answer the checks' points, or those typed for its question, as a mark."""
    everyone = _held(id)
    held = _assigned(everyone)
    if everyone and not held:
        abort(403, "These answers are not among your assigned work.")
    if visit.text("list") != _version(held):
        raise UserError("The list has changed since the page was loaded. Reload the page.")
    if "keep" in request.form:
        if any(visit.text(f"points:{it.question}") for it in held):
            raise UserError("Points are typed. Give those, or empty them to keep the checks'.")
        given = [(it, it.score) for it in held if it.score is not None]
        if not given:
            raise UserError("The checks gave none of these answers a score. Type the points.")
        done = (
            f"{', '.join(dict.fromkeys(it.question for it, _ in given))}: kept the checks' points"
        )
    else:
        typed = _typed_points(list(_by_question(held)))
        given = [(it, typed[it.question]) for it in held if it.question in typed]
        done = ", ".join(f"{name}: set to {points:g}" for name, points in typed.items())
    reason = visit.text("reason", "a reason, which the students will read")
    students = counted(len({it.grade.id for it, _ in given}), "student")
    said = f"It applies to {students}."
    if left := len(everyone) - len(given):
        said += f" Still held: {counted(left, 'answer')}."
    marks = [settling_mark(it.grade, it.question, points, reason) for it, points in given]
    return visit.decide(f"{done}, for {students} held for one cause. {reason}", marks, said)


def _held(id: str) -> list[HeldAnswer]:
    """`id` is a digest of the cause's id, which may hold any text."""
    groups = held_answers(visit.book())
    return next((held for cause, held in groups.items() if digest(cause) == id), [])


def _assigned(held: list[HeldAnswer]) -> list[HeldAnswer]:
    return [it for it in held if visit.may_mark(it.grade.id, it.question)]


def _by_question(held: list[HeldAnswer]) -> dict[str, list[HeldAnswer]]:
    """Group held answers by question, in the assignment's order."""
    names = visit.book().rules.assignment.by_id
    groups = {name: [it for it in held if it.question == name] for name in names}
    return {name: own for name, own in groups.items() if own}


def _alike(held: list[HeldAnswer]) -> list[list[HeldAnswer]]:
    """The sets of answers that look the same, so that each is read once. The commonest first."""
    sets: dict[Hashable, list[HeldAnswer]] = {}
    for it in held:
        code = it.answer["code"] if it.answer else ""
        # The detail may quote what lies outside the answer, such as a line that tampers.
        look = it.question, code or it.grade.id, it.score, it.hold.detail
        sets.setdefault(look, []).append(it)
    return sorted(sets.values(), key=len, reverse=True)


def _version(held: list[HeldAnswer]) -> str:
    """A version token for these answers. It changes with their list, code, scores or holds."""
    basis = visit.book().basis
    return digest(
        [(it.grade.id, it.question, it.score, basis(it.grade.id, it.question)) for it in held],
        [other.id for it in held for other in it.other_holds],
    )


def _typed_points(questions: list[str]) -> dict[str, float]:
    """The points that the form gives each question. Empty fields are left out."""
    typed = {}
    for name in questions:
        most = visit.book().rules.maxima[name]
        points = visit.number(f"points:{name}", f"The points for {name}", 0, most)
        if points is not None:
            typed[name] = points
    if not typed:
        raise UserError("Type the points to give.")
    return typed


def settling_mark(grade: Grade, question: str, points: float, reason: str) -> Decision:
    """Points for a held answer. A comment that staff had made on it is kept, above the reason."""
    earlier = grade.marks.get(question)
    comment = f"{earlier.given.comment}\n\n{reason}" if earlier else reason
    return visit.mark(grade.id, question, comment, points=points)
