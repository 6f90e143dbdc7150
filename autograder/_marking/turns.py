"""Taking one question's answers in turn: their order, who has which open, and who shares a mark.

Written answers and suggested scores are both marked in this way.
"""

from typing import Any

from flask import request

from .._errors import UserError
from .._gradebook.grade import Grade
from .._model.words import counted
from . import visit
from .state import handle


def claim_next(name: str) -> str | None:
    """The next student whose answer waits, and is open with no other marker. This one takes it."""
    state, claims, marker = visit.state(), visit.state().claims, visit.marker().name
    students, taken = in_order(name), claims.of_others(marker, name)
    last = state.by_handle.get(request.args.get("after", ""))
    start = students.index(last) + 1 if last in students else 0
    for student in students[start:] + students[:start]:
        first = state.twins.of(name, student)[0]
        if name in state.book.grades[student].unmarked and first not in taken:
            claims.take(marker, name, first)
            return student
    claims.release(marker, name)
    return None


def open_answer(name: str, grade: Grade) -> dict[str, Any]:
    """Claim this student's answer if it is free. Returns what any page that marks it shows."""
    state, claims, marker = visit.state(), visit.state().claims, visit.marker()
    student, grades = grade.id, state.book.grades
    twins = state.twins.of(name, student)
    if not (open_with := claims.of_others(marker.name, name).get(twins[0])):
        claims.take(marker.name, name, twins[0])
    together = state.twins.together(name, student, grades)
    if "alone" in request.args:
        together = [student]
    elif "own" in request.args:
        together = [id for id in together if id in state.book.records.roll.group_of(student)]
    previous, following = _neighbours(name, student)
    return {
        "grade": grade,
        "together": [grades[id] for id in together],
        "twins": len(twins),
        "open_with": open_with,
        "previous": previous,
        "following": following,
        "left": left_to_mark(name),
    }


def students_to_mark(name: str) -> list[str]:
    """Those whom the form's mark is for, provided that their work is still what its page showed."""
    students = [visit.grade_at(it).id for it in request.form.get("students", "").split()]
    if not students:
        raise UserError("This mark is for no student. Reload the page.")
    visit.check_version(students, name, visit.text("version"))
    return students


def alike_in_words(students: list[str]) -> tuple[str, str]:
    """For a mark that several share: words for the history, and a sentence for the marker."""
    if len(students) == 1:
        return "", ""
    return f" to {len(students)} alike", f"It counts for {counted(len(students), 'student')}."


def left_to_mark(name: str) -> int:
    return sum(name in grade.unmarked for grade in visit.state().book.grades.values())


def in_order(name: str) -> list[str]:
    """With names hidden, the order of the ids would give them away."""
    students = visit.state().twins.students(name)
    return sorted(students, key=handle) if visit.marker().hides_names else students


def _neighbours(name: str, student: str) -> tuple[str | None, str | None]:
    """Alike answers stand once in the order, at the place of their first student."""
    state, students = visit.state(), in_order(name)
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
