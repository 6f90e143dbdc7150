"""The front page: the open matters with what settles each, and the progress of marking."""

import os
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, request, url_for

from ..._errors import UserError
from ..._gradebook.marks import highest_mark
from ..._gradebook.matters import counted, open_matters
from ..._gradebook.model import TOTAL
from ..._gradebook.similar import read_pairs
from ..._lms.systems import SERVICES
from ..._store.decisions import Key
from .. import visit
from ..command import grade_command
from .code import unexplained_answers

pages = Blueprint("front", __name__)


@pages.get("/")
def front() -> Response:
    state = visit.state()
    gradebook = replace(state.ledger.gradebook, changes=state.publisher.changes)
    service = SERVICES[gradebook.record["lms"]["name"]] if "lms" in gradebook.record else None
    by_marker: dict[str, Counter[str]] = defaultdict(Counter)
    left: Counter[str] = Counter()
    for grade in gradebook.grades:
        left.update(grade.unmarked)
        for name in state.ledger.rubrics:
            if (mark := grade.marks.get(name)) and mark.points is not None:
                by_marker[mark.by][name] += 1
    return visit.page(
        "front.html",
        matters=open_matters(gradebook),
        grades=gradebook.grades,
        left=left,
        undiagnosed=unexplained_answers(),
        by_marker=dict(sorted(by_marker.items())),
        pairs=len(read_pairs(state.folder)),
        command=grade_command(state),
        service=service,
        has_token=service and bool(os.environ.get(service.token_variable)),
    )


@pages.post("/confirm")
def confirm() -> Response:
    """Gives marks again as they are, on the work as it is now, or else withdraws them."""
    withdraws = "withdraw" in request.form
    values, maxima = dict[Key, Any](), visit.state().files.maxima
    for chosen in _chosen("mark"):
        handle, _, rest = chosen.partition(" ")
        then, _, name = rest.partition(" ")
        grade = visit.grade_at(handle)
        if (mark := grade.marks.get(name)) is None:
            raise UserError("One of these marks has been withdrawn. Reload the page.")
        visit.check_sight([grade.student["id"]], name, then)
        if withdraws:
            values |= visit.mark_value(grade.student["id"], name, "")
            continue
        typed = mark.points if mark.unbounded is None else None
        if typed is not None and typed > highest_mark(maxima[name]):
            raise UserError(f"A mark of {typed:g} is above the maximum of {name}. Change it.")
        parts = {"points": typed, "items": list(mark.chosen), "adjustment": mark.adjustment}
        values |= visit.mark_value(grade.student["id"], name, mark.comment, **parts)
    names = ", ".join(dict.fromkeys(key.question for key in values))
    done = "Withdrew" if withdraws else "Kept"
    said = f"{done} {counted(len(values), 'mark')}."
    return visit.decide(f"{names}: {done.lower()} the mark.", values, said)


@pages.post("/zero")
def zero() -> Response:
    reason = visit.text("reason", "a reason, which the students will read")
    values: dict[Key, Any] = {}
    for grade in map(visit.grade_at, _chosen("student")):
        if grade.student["handed_in"] and not grade.is_draft_open:
            raise UserError("One of these students has handed in meanwhile. Reload the page.")
        values |= visit.mark_value(grade.student["id"], TOTAL, reason, points=0.0)
    said = f"It applies to {counted(len(values), 'student')}."
    return visit.decide(f"{TOTAL}: set to 0. {reason}", values, said)


@pages.post("/drafts")
def drafts() -> Response:
    if "zero" in request.form:
        return zero()
    keys = [Key("draft", "", visit.grade_at(it).student["id"]) for it in _chosen("student")]
    said = f"It applies to {counted(len(keys), 'student')}."
    return visit.decide("Counted the draft as handed in.", dict.fromkeys(keys, True), said)


@pages.post("/note")
def note() -> Response:
    keys = [Key("noted", topic=topic) for topic in request.form.get("topics", "").split()]
    return visit.decide(f"Put away a notice: {visit.text('title')}", dict.fromkeys(keys, True))


@pages.post("/undo")
def undo() -> Response:
    """The page names the action, so that a request that is sent twice undoes only that."""
    state, id = visit.state(), request.form.get("change", 0, type=int)
    action = state.decisions.actions[id - 1] if 0 < id <= len(state.decisions.actions) else None
    if action is None or action.marker != visit.marker().name or action.undoes:
        raise UserError("You have nothing to undo.")
    if not action.is_undone:
        state.undo(action)
    return visit.done(f"Undone. {action.summary}", next=url_for(".front") + action.page)


def _chosen(field: str) -> list[str]:
    if not (chosen := request.form.getlist(field)):
        raise UserError(f"Tick at least one {field}.")
    return chosen
