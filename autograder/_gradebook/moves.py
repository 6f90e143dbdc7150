"""No grade moves unseen.

For each student we store what staff last accepted or sent. A grade that differs from that has
moved, whatever moved it, and no grade leaves until somebody has seen the list.
"""

from collections.abc import Collection

from .._model.decisions import TOTAL, Action, Mark, Price
from .._model.records import Accepted
from .grade import Grade, Gradebook
from .rules import Rules

Parts = dict[str, float | None]


def parts_of(grade: Grade, rules: Rules) -> Parts:
    """Every number that the final score is made of, by the name under which staff read it."""
    scale = rules.assignment.scale
    parts: Parts = {} if grade.total is not None else dict(grade.points)
    parts[TOTAL] = grade.total
    parts["percent off for lateness"] = grade.late.percent
    parts["the maximum"] = rules.assignment.maximum
    parts["the threshold"] = scale.score_threshold if scale else None
    return parts


def differences(before: Parts, after: Parts) -> dict[str, str]:
    """Each part that both have and that differs, in words such as "nll 12 -> 9"."""
    return {
        name: f"{name} {_number(points)} -> {_number(after[name])}"
        for name, points in before.items()
        if name in after and after[name] != points
    }


def moves(book: Gradebook) -> dict[str, str]:
    """How each grade has moved since staff accepted or sent it, by student."""
    found = {}
    for id, accepted in sorted(book.records.accepted.items()):
        grade = book.grades.get(id)
        # A grade that is out of date or held cannot leave, and is compared once it can.
        if grade is None or grade.final_score is None:
            continue
        moved = differences(accepted["parts"], parts_of(grade, book.rules))
        if not accepted["is_sent"]:
            # Dropping a question changes nothing that staff said of its answers.
            if parts := [said for name, said in moved.items() if name not in book.rules.dropped]:
                found[id] = f"{', '.join(parts)}."
        elif moved and (accepted["score"] != grade.final_score or "the maximum" in moved):
            scores = f"It was {_number(accepted['score'])}, and is now {grade.final_score:g}"
            found[id] = f"{scores} ({', '.join(moved.values())})."
    return found


def as_sent(grade: Grade, rules: Rules) -> Accepted:
    return {"parts": parts_of(grade, rules), "score": grade.final_score, "is_sent": True}


def as_seen(book: Gradebook, student: str) -> Accepted:
    """What is accepted once staff have seen this student's move."""
    accepted, grade = book.records.accepted[student], book.grades[student]
    now = parts_of(grade, book.rules)
    if not accepted["is_sent"]:
        now = {name: now[name] for name in accepted["parts"] if name in now}
    return {"parts": now, "score": grade.final_score, "is_sent": accepted["is_sent"]}


def accepted_by(
    action: Action,
    book: Gradebook,
    before: dict[str, Parts],
    named: Collection[str],
    reaches_unsent: bool,
) -> dict[str, Accepted]:
    """What staff accept by making a decision: the parts that it sets or moves, and no others.

    So an extension does not hide that a regrade had moved a question before it.

    `before` has the earlier parts of those whom the action reached. It counts for the `named`,
    and with `reaches_unsent` for all whose grade has not been sent, as a change to a rubric does.
    """
    decided: dict[str, set[str]] = {id: set() for id in before}
    for decision in action.decisions:
        if isinstance(decision, Mark) and decision.student in decided:
            decided[decision.student].add(decision.question)
        elif isinstance(decision, Price) and decision.cost is not None:
            for id in decided.keys() & decision.seen.keys():
                decided[id].add(decision.question)

    changed = {}
    for id, earlier in before.items():
        old = book.records.accepted.get(id) or Accepted(parts={}, score=None, is_sent=False)
        if not (id in named or (reaches_unsent and not old["is_sent"])):
            continue
        grade = book.grades[id]
        now, parts = parts_of(grade, book.rules), dict(old["parts"])
        for name, points in now.items():
            has_moved = name not in earlier or earlier[name] != points
            is_watched = old["is_sent"] or name in parts
            if (has_moved and is_watched) or (name in decided[id] and points is not None):
                parts[name] = points
            # A question that is back with the checks is no longer something that staff accepted.
            if has_moved and not old["is_sent"] and not _is_decided(grade, name):
                parts.pop(name, None)
        if parts != old["parts"]:
            score = old["score"] if differences(parts, now) else grade.final_score
            changed[id] = Accepted(parts=parts, score=score, is_sent=old["is_sent"])
    return changed


def _is_decided(grade: Grade, question: str) -> bool:
    return question in grade.marks or question in grade.prices


def _number(points: float | None) -> str:
    return "none" if points is None else f"{points:g}"
