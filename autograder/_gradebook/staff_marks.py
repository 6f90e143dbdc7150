"""One student's marks: those from the app and those from marks.csv, of which the later holds."""

from dataclasses import replace
from typing import Any

from .._store.decisions import Decisions, Key
from .._store.records import Result
from .mark_memory import answer_digests, blank_answers, blanks_beneath, scores_beneath, why_outdated
from .model import MARKS_SHEET, TOTAL, Mark
from .rubric import Rubric


def shown(result: Result | None, maxima: dict[str, float]) -> dict[str, dict[str, Any]]:
    """For each question and `TOTAL`, what a marker has in front of them."""
    answers, scores = answer_digests(result), scores_beneath(result)
    blanks = blank_answers(result)
    return {
        name: {"answer": answers.get(name), "score": scores.get(name), "maximum": most}
        | blanks_beneath(name, blanks)
        for name, most in maxima.items()
    }


def staff_marks(
    decisions: Decisions,
    student: str,
    typed: dict[str, Mark],
    rubrics: dict[str, Rubric],
    now: dict[str, dict[str, Any]],
) -> dict[str, Mark]:
    """`now` is what `shown` gives for this student."""
    marks = {
        name: replace(mark, rank=decisions.rank(Key("sheet_mark", name, student)))
        for name, mark in typed.items()
    }
    for key in (key for name in now if decisions.value(key := Key("mark", name, student))):
        name = key.question
        own, row = _from_app(decisions, key, now[name], rubrics.get(name)), marks.get(name)
        marks[name] = _combined(*sorted([own, row], key=lambda it: it.rank)) if row else own
    return {name: mark for name, mark in marks.items() if mark.points is not None or mark.comment}


def _from_app(decisions: Decisions, key: Key, now: dict[str, Any], rubric: Rubric | None) -> Mark:
    value, action = decisions.value(key), decisions.source(key)
    assert action
    basis, points, held, total = value["basis"], value["points"], [], None
    if rubric and points is None:
        held, total = rubric.held(value), rubric.total(value)
        points = None if total is None else rubric.bounded(total)
    return Mark(
        points,
        value["comment"],
        basis["answer"] != now["answer"],
        why_outdated(key.question, points, basis, now, not rubric and key.question != TOTAL),
        by=action.marker,
        rank=action.id,
        items=tuple(held),
        chosen=tuple(value["items"]),
        adjustment=value["adjustment"],
        unbounded=total,
    )


def _combined(earlier: Mark, later: Mark) -> Mark:
    if later.by != MARKS_SHEET:
        return later
    if later.points is None:  # A row that holds only a comment takes no points away.
        return replace(earlier, comment="\n\n".join(filter(None, [earlier.comment, later.comment])))
    is_other = earlier.points not in (None, later.points)
    return replace(later, replaced=f"{earlier.by}'s {earlier.points:g}" if is_other else "")
