"""Detects grades that have changed since staff accepted or sent them.

For each student we store the points that staff last saw. A grade that differs from those has
"moved", whatever the cause, and no grade is exported until somebody has seen the list.
"""

from dataclasses import replace

from .._model.decisions import TOTAL, Action, Price, question_label
from .._model.records import Accepted
from .._model.words import counted
from .grade import Grade, Gradebook
from .rules import Rules

Parts = dict[str, float | None]
_MAXIMUM, _LATENESS = "the maximum", "percent off for lateness"


def parts_of(grade: Grade, rules: Rules) -> Parts:
    """Every number that the final score is made of, by the name under which staff read it."""
    assignment, parts = rules.assignment, dict(grade.points)
    parts[TOTAL] = grade.total
    parts[_LATENESS] = grade.late.percent
    parts[_MAXIMUM] = assignment.maximum
    if assignment.scale:
        parts["the points that are scaled"] = sum(assignment.autograded.values())
        parts["the threshold"] = assignment.scale.score_threshold
    return parts


def differences(before: Parts, after: Parts) -> dict[str, str]:
    """Each part that differs, in words such as "nll 12 -> 9"."""
    return {
        name: f"{question_label(name)} {_number(before.get(name))} -> {_number(after.get(name))}"
        for name in before | after
        if before.get(name) != after.get(name)
    }


def moves(book: Gradebook) -> dict[str, str]:
    """How each grade has moved since staff accepted or sent it, by student."""
    found = {}
    for id, accepted in sorted(book.records.accepted.items()):
        grade = book.grades.get(id)
        # A grade that is out of date or held cannot leave, and is compared once it can.
        if grade is None or grade.final_score is None:
            continue
        if not (moved := _moved_parts(accepted, grade, book.rules)):
            continue
        parts, was, now = ", ".join(moved.values()), accepted["score"], grade.final_score
        if _LATENESS in moved and book.records.term and grade.late.days:
            parts += f", with {counted(grade.late.slip_days, 'slip day')} spent here now"
        if not accepted["is_sent"]:
            found[id] = f"{parts}."
        elif was is None:
            found[id] = f"It is now {now:g} ({parts})."
        elif was != now or _MAXIMUM in moved:
            found[id] = f"It was {was:g}, and is now {now:g} ({parts})."
    return found


def _moved_parts(accepted: Accepted, grade: Grade, rules: Rules) -> dict[str, str]:
    """Describe each part of a grade that differs from what staff accepted."""
    moved = differences(accepted["parts"], _watched(accepted, parts_of(grade, rules)))
    if grade.total is not None:  # No question counts, and the total is confirmed if one changes.
        return {name: said for name, said in moved.items() if name not in grade.points}
    if not accepted["is_sent"]:  # Dropping a question changes nothing that staff said of it.
        return {name: said for name, said in moved.items() if name not in rules.dropped}
    return moved


def _watched(accepted: Accepted, parts: Parts) -> Parts:
    """The parts in which a change counts as a move.

    All parts of a grade that was sent. Until then, only those that staff have decided.
    """
    if accepted["is_sent"]:
        return parts
    return {name: points for name, points in parts.items() if name in accepted["parts"]}


def as_sent(grade: Grade, rules: Rules) -> Accepted:
    """The record to store when this grade is exported or pushed."""
    return {"parts": parts_of(grade, rules), "score": grade.final_score, "is_sent": True}


def as_seen(book: Gradebook, student: str) -> Accepted:
    """The record to store once staff have seen this student's move."""
    accepted, grade = book.records.accepted[student], book.grades[student]
    parts = _watched(accepted, parts_of(grade, book.rules))
    return {"parts": parts, "score": grade.final_score, "is_sent": accepted["is_sent"]}


def accepted_by(action: Action, before: Grade, then: Parts, book: Gradebook) -> Accepted:
    """What staff accept by a decision: the points that it gives, and the moves that are its alone.

    So an extension does not hide that a regrade had moved a question, or a new policy the penalty.
    `before` is the student's grade without the action, and `then` its parts.
    """
    grade, old = book.grades[before.id], accepted_of(book, before.id)
    parts, now = dict(old["parts"]), parts_of(grade, book.rules)
    given = _newly_marked(before, grade)
    for price in action.decisions:
        if isinstance(price, Price) and price.cost is not None and grade.id in price.seen:
            given.add(price.question)
    if before.total != grade.total:  # It takes the questions' place, or gives it back.
        given.update(_watched(old, grade.points))
    if action.undoes:  # It only brings back what was there, and so settles no move.
        given -= parts.keys()
    given -= parts.keys() & book.rules.rulings.keys()  # A ruling gives these points.

    for name, points in now.items():
        has_moved = then[name] != points
        was_as_accepted = name in parts and parts[name] == then[name]
        if name in given or (has_moved and was_as_accepted):
            parts[name] = points
        # A question that is back with the checks is no longer something that staff accepted.
        if has_moved and not old["is_sent"] and not _is_decided(grade, name):
            parts.pop(name, None)
    if (original := book.records.log.original(action)).is_undone:
        parts |= original.settles.get(grade.id, {})

    if parts == old["parts"]:
        return old
    new = Accepted(parts=parts, score=grade.final_score, is_sent=old["is_sent"])
    return new | {"score": None} if _moved_parts(new, grade, book.rules) else new


def accepted_of(book: Gradebook, student: str) -> Accepted:
    return book.records.accepted.get(student) or Accepted(parts={}, score=None, is_sent=False)


def settled_moves(old: Accepted, new: Accepted, then: Parts) -> Parts:
    """The accepted points that had moved to `then`, and that a decision has now replaced."""
    moved = {name: it for name, it in old["parts"].items() if it != then.get(name)}
    return {name: it for name, it in moved.items() if it != new["parts"].get(name)}


def _newly_marked(earlier: Grade, grade: Grade) -> set[str]:
    """The questions to which a mark has just given points. A new comment gives none."""
    marked = set()
    for name, mark in grade.marks.items():
        new, old = mark.given, earlier.marks[name].given if name in earlier.marks else None
        if mark.points is None or new is old:
            continue
        if old is None or new != replace(old, by=new.by, comment=new.comment):
            marked.add(name)
    return marked


def _is_decided(grade: Grade, question: str) -> bool:
    return question in grade.marks or question in grade.prices


def _number(points: float | None) -> str:
    return "none" if points is None else f"{points:g}"
