"""Marking written answers and plots, one question at a time."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from flask import Blueprint, Response, redirect, request, url_for
from werkzeug.wrappers import Response as Redirect

from ..._errors import UserError
from ..._gradebook.grade import Grade
from ..._gradebook.rules import FULL, NONE, Rubric
from ..._services.staff_sheets import highest_mark
from .. import turns, visit
from ..reading import laid_out
from ..selection import Selection, marker_of, sections_of
from ..state import handle
from .rubric import holders, item_keys

pages = Blueprint("written", __name__)

_ANSWERS_ON_A_PAGE = 40


@pages.get("/next/<name>")
def next_unmarked(name: str) -> Redirect:
    """Leads to the next answer that waits for a mark, and that no other marker has open."""
    visit.question_named(name, by_staff=True)
    if student := turns.claim_next(name):
        return redirect(url_for(".answer", name=name, student=handle(student)))
    return redirect(url_for(".answers", name=name))


@pages.get("/written/<name>")
def answer(name: str) -> Response | Redirect:
    question = visit.question_named(name, by_staff=True)
    if "student" not in request.args:
        return redirect(url_for(".next_unmarked", name=name))
    return visit.page(
        "marking.html",
        question=question,
        rubric=visit.book().rules.rubrics[name],
        holders=holders(name),
        keys=item_keys(name),
        laid_out=laid_out,
        token=secrets.token_hex(4),
        **turns.open_answer(name, visit.grade_at(request.args["student"])),
    )


@pages.post("/written/<name>")
def mark(name: str) -> Response:
    question, state = visit.question_named(name, by_staff=True), visit.state()
    students = turns.students_to_mark(name)
    rubric, most = state.book.rules.rubrics[name], highest_mark(question.points)
    items, adjustment = _chosen(rubric), visit.number("adjustment", "The adjustment", -most, most)
    total, typed = rubric.total(items, adjustment), None
    if total is None:  # Points that were typed elsewhere stay, until the rubric is used.
        total = typed = visit.number("points", "The points", 0, most)
    comment = visit.text("comment")
    marks = [
        visit.mark(student, name, comment, points=typed, items=items, adjustment=adjustment)
        for student in students
    ]
    given = "no points yet" if total is None else f"{rubric.bounded(total):g}"
    held = "".join(f" [{item.text}]" for item in rubric.held(items))
    whom, said = turns.alike_in_words(students)
    return visit.decide(f"{name}: gave {given}{whom}.{held} {comment}", marks, said)


@pages.get("/answers/<name>")
def answers(name: str) -> Response:
    question, state = visit.question_named(name, by_staff=True), visit.state()
    selection = Selection.asked_for()
    grades = [state.book.grades[student] for student in turns.in_order(name)]
    found = [it for it in selection.ordered(name, grades) if selection.holds(name, it)]
    return visit.page(
        "answers.html",
        question=question,
        rubric=state.book.rules.rubrics[name],
        holders=holders(name),
        laid_out=laid_out,
        selection=selection,
        kinds=_kinds(state.book.rules.rubrics[name]),
        sections=sections_of(grades),
        markers=work_of_markers(name, grades),
        found=len(found),
        sets=visit.paged(turns.alike_sets(name, found), _ANSWERS_ON_A_PAGE),
        left=turns.left_to_mark(name),
        others=sorted(set(visit.state().claims.of_others(visit.marker().name, name).values())),
        unfinished=[
            other
            for other in state.book.rules.rubrics
            if other != name and turns.left_to_mark(other)
        ],
    )


def _chosen(rubric: Rubric) -> tuple[str, ...]:
    chosen = request.form.getlist("item")
    if not set(chosen) <= {FULL, NONE, *rubric.items}:
        raise UserError("One of these rubric items has been removed. Reload the page.")
    return tuple([id for id in (FULL, NONE) if id in chosen][:1] or sorted(set(chosen)))


def _kinds(rubric: Rubric) -> list[tuple[str, str]]:
    """What a selection's `only` can be, each with its label."""
    states = [("", "All answers"), ("unmarked", "Unmarked"), ("changed", "Changed since marking")]
    items = [(id, item.text) for id, item in rubric.items.items()]
    return [*states, *items, (FULL, "Full marks"), (NONE, "No points")]


def work_of_markers(name: str, grades: Iterable[Grade]) -> dict[str, tuple[int, float]]:
    """For each marker, how many students have their mark, and the mean of those points."""
    given: dict[str, list[float]] = defaultdict(list)
    for grade in grades:
        if marker := marker_of(name, grade):
            given[marker].append(grade.marks[name].points or 0.0)
    return {marker: (len(points), fmean(points)) for marker, points in sorted(given.items())}
