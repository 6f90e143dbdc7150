"""Marking written answers and plots, one question at a time."""

import secrets

from flask import Blueprint, Response, redirect, request, url_for
from werkzeug.wrappers import Response as Redirect

from ..._errors import UserError
from ..._gradebook.grade import Grade
from ..._gradebook.rules import FULL, NONE, Rubric
from ..._model.words import counted
from ..._services.staff_sheets import highest_mark
from .. import visit
from ..state import handle
from .rubric import holders

pages = Blueprint("written", __name__)

_ANSWERS_ON_A_PAGE = 40


@pages.get("/next/<name>")
def next_unmarked(name: str) -> Redirect:
    """Leads to the next answer that has no mark, and that no other marker has open."""
    visit.question_named(name, by_staff=True)
    state, claims, marker = visit.state(), visit.shared().claims, visit.marker().name
    students, taken = _in_order(), claims.of_others(marker, name)
    last = state.by_handle.get(request.args.get("after", ""))
    start = students.index(last) + 1 if last in students else 0
    for student in students[start:] + students[:start]:
        first = state.twins.of(name, student)[0]
        if name in state.book.grades[student].unmarked and first not in taken:
            claims.take(marker, name, first)
            return redirect(url_for(".answer", name=name, student=handle(student)))
    claims.release(marker, name)
    return redirect(url_for(".answers", name=name))


@pages.get("/written/<name>")
def answer(name: str) -> Response | Redirect:
    question = visit.question_named(name, by_staff=True)
    if "student" not in request.args:
        return redirect(url_for(".next_unmarked", name=name))
    grade, state = visit.grade_at(request.args["student"]), visit.state()
    student, grades = grade.id, state.book.grades
    twins, claims, marker = state.twins.of(name, student), visit.shared().claims, visit.marker()
    if not (open_with := claims.of_others(marker.name, name).get(twins[0])):
        claims.take(marker.name, name, twins[0])
    together = state.twins.together(name, student, grades)
    if "alone" in request.args:
        together = [student]
    elif "own" in request.args:
        together = [id for id in together if id in state.book.records.roll.group_of(student)]
    previous, following = _neighbours(name, student)
    return visit.page(
        "marking.html",
        question=question,
        rubric=state.book.rules.rubrics[name],
        holders=holders(name),
        grade=grade,
        together=[grades[id] for id in together],
        twins=len(twins),
        open_with=open_with,
        token=secrets.token_hex(4),
        previous=previous,
        following=following,
        left=_unmarked(name),
    )


@pages.post("/written/<name>")
def mark(name: str) -> Response:
    question, state = visit.question_named(name, by_staff=True), visit.state()
    students = [visit.grade_at(it).id for it in request.form.get("students", "").split()]
    if not students:
        raise UserError("This mark is for no student. Reload the page.")
    visit.check_version(students, name, visit.text("version"))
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
    whom, said = "", ""
    if len(students) > 1:
        whom, said = (
            f" to {len(students)} alike",
            f"It counts for {counted(len(students), 'student')}.",
        )
    return visit.decide(f"{name}: gave {given}{whom}.{held} {comment}", marks, said)


@pages.get("/answers/<name>")
def answers(name: str) -> Response:
    question, state = visit.question_named(name, by_staff=True), visit.state()
    words, only = request.args.get("search", "").casefold().split(), request.args.get("only", "")
    grades = (state.book.grades[student] for student in _in_order())
    found = [it for it in grades if _is_among(it, name, only) and _holds(it, name, words)]
    sets = state.twins.sets(name, found)
    return visit.page(
        "answers.html",
        question=question,
        rubric=state.book.rules.rubrics[name],
        holders=holders(name),
        search=request.args.get("search", ""),
        only=only,
        found=len(found),
        sets=visit.paged(sets, _ANSWERS_ON_A_PAGE),
        left=_unmarked(name),
        others=sorted(set(visit.shared().claims.of_others(visit.marker().name, name).values())),
        unfinished=[
            other for other in state.book.rules.rubrics if other != name and _unmarked(other)
        ],
    )


def _in_order() -> list[str]:
    """With names hidden, the order of the ids would give them away."""
    students = visit.state().twins.students
    return sorted(students, key=handle) if visit.marker().hides_names else students


def _neighbours(name: str, student: str) -> tuple[str | None, str | None]:
    """Alike answers stand once in the order, at the place of their first student."""
    state, students = visit.state(), _in_order()
    if student not in students:
        return None, None
    places = {id: place for place, id in enumerate(students)}

    firsts: dict[str, int] = {}

    def first_place(id: str) -> int:
        if id not in firsts:
            alike = state.twins.together(name, id, state.book.grades)
            firsts.update(dict.fromkeys(alike, min(map(places.__getitem__, alike))))
        return firsts[id]

    own = first_place(student)
    before, after = (
        next((id for id in side if first_place(id) == places[id]), None)
        for side in (reversed(students[:own]), students[own + 1 :])
    )
    return before, after


def _unmarked(name: str) -> int:
    return sum(name in grade.unmarked for grade in visit.state().book.grades.values())


def _chosen(rubric: Rubric) -> tuple[str, ...]:
    chosen = request.form.getlist("item")
    if not set(chosen) <= {FULL, NONE, *rubric.items}:
        raise UserError("One of these rubric items has been removed. Reload the page.")
    return tuple([id for id in (FULL, NONE) if id in chosen][:1] or sorted(set(chosen)))


def _is_among(grade: Grade, name: str, only: str) -> bool:
    mark = grade.marks.get(name)
    if only == "unmarked":
        return name in grade.unmarked
    return not only or (mark is not None and only in mark.given.items)


def _holds(grade: Grade, name: str, words: list[str]) -> bool:
    if not words:
        return True
    answer = grade.result["written"].get(name) if grade.result else None
    texts = [answer["text"], answer.get("unclaimed", "")] if answer else []
    texts += [grade.marks[name].given.comment] if name in grade.marks else []
    if not visit.marker().hides_names:
        texts += [grade.id, grade.student["name"]]
    whole = " ".join(texts).casefold()
    return all(word in whole for word in words)
