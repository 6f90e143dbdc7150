"""Taking one question's answers in turn: their order, who has which open, and who shares a mark.

Written answers and suggested scores are both marked in this way.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

from flask import request

from .._errors import UserError
from .._gradebook.grade import Grade
from .._model.decisions import Mark
from .._model.words import counted
from . import visit
from .selection import Selection
from .state import handle

_COMMENTS_TO_PICK_FROM = 200


def claim_next(name: str) -> str | None:
    """The next student whose answer waits, and is open with no other marker. This one takes it."""
    state, claims, marker = visit.state(), visit.state().claims, visit.marker().name
    students, taken = in_order(name), claims.of_others(marker, name)
    grades = state.book.grades
    last = state.by_handle.get(request.args.get("after", ""))
    start = students.index(last) + 1 if last in students else 0
    for student in students[start:] + students[:start]:
        first = state.twins.of(name, student)[0]
        if first not in taken and _waits(name, grades[student]):
            claims.take(marker, name, first)
            return student
    claims.release(marker, name)
    return None


def open_answer(name: str, grade: Grade) -> dict[str, Any]:
    """Claim this student's answer if it is free. Returns what any page that marks it shows."""
    state, claims, marker = visit.state(), visit.state().claims, visit.marker()
    student, grades = grade.id, state.book.grades
    twins, is_own = state.twins.of(name, student), visit.may_mark(student, name)
    open_with = claims.of_others(marker.name, name).get(twins[0])
    if is_own and not open_with:
        claims.take(marker.name, name, twins[0])
    together = state.twins.together(name, student, grades)
    together = [id for id in together if visit.may_mark(id, name) == is_own]
    if "alone" in request.args:
        together = [student]
    elif "own" in request.args:
        together = [id for id in together if id in state.book.records.roll.group_of(student)]
    selection = Selection.asked_for()
    previous, following = _neighbours(name, grade, selection)
    return {
        "grade": grade,
        "together": [grades[id] for id in together],
        "twins": len(twins),
        "is_own": is_own,
        "open_with": open_with,
        "selection": selection,
        "comments": _comments_given(name),
        "previous": previous,
        "following": following,
        "left": left_to_mark(name),
    }


def students_to_mark(name: str) -> list[str]:
    """The students whom the form's mark is for, if their work is still what was shown."""
    students = [visit.grade_at(it).id for it in request.form.get("students", "").split()]
    if not students:
        raise UserError("This mark is for no student. Reload the page.")
    visit.check_version(students, name, visit.text("version"))
    return students


def alike_in_words(students: list[str]) -> tuple[str, str]:
    """Words for the history, and a sentence for the marker, on a mark that several share."""
    if len(students) == 1:
        return "", ""
    return f" to {len(students)} alike", f"It counts for {counted(len(students), 'student')}."


def left_to_mark(name: str) -> int:
    """How many of this marker's students wait for them."""
    grades = visit.book().grades
    return sum(_waits(name, grades[student]) for student in visit.state().twins.students(name))


def alike_sets(name: str, grades: Iterable[Grade]) -> list[list[Grade]]:
    """Group these students so that one mark by this marker would cover each group."""
    twins, sets = visit.state().twins, dict[Hashable, list[Grade]]()
    for grade in grades:
        key = twins.set_of(name, grade), visit.may_mark(grade.id, name)
        sets.setdefault(key, []).append(grade)
    return list(sets.values())


def in_order(name: str) -> list[str]:
    """The students in the order of marking. With names hidden, that is not the order of ids."""
    students = visit.state().twins.students(name)
    return sorted(students, key=handle) if visit.marker().hides_names else students


def _waits(name: str, grade: Grade) -> bool:
    """Whether an answer is this marker's, and has no mark or has changed since it got one."""
    if name not in grade.unmarked:
        mark = grade.marks.get(name)
        if not (mark and mark.outdated) or name in visit.book().rules.dropped:
            return False
    return visit.may_mark(grade.id, name)


def _neighbours(name: str, grade: Grade, selection: Selection) -> tuple[str | None, str | None]:
    """The answers before and after this one, of those in the selection that are this marker's.

    Alike answers stand once in the order, at the place of their first student. The open answer
    keeps its place even if it is not in the selection, as after it was marked anew.
    """
    twins, grades = visit.state().twins, visit.book().grades
    own, before = twins.set_of(name, grade), None
    seen: set[Hashable] = set()
    for other in selection.ordered(name, (grades[id] for id in in_order(name))):
        key = twins.set_of(name, other)
        if key in seen:
            continue
        if other is grade or (selection.holds(name, other) and visit.may_mark(other.id, name)):
            if own in seen:
                return before, other.id
            seen.add(key)
            if key != own:
                before = other.id
    return before if own in seen else None, None


def _comments_given(name: str) -> list[tuple[str, int]]:
    """This question's comments, each with its count of students: the commonest, then the newest."""
    marks = reversed(visit.book().records.log.all(Mark))
    comments = Counter(it.comment for it in marks if it.question == name and it.comment)
    return comments.most_common(_COMMENTS_TO_PICK_FROM)
