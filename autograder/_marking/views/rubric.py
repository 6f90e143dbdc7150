"""Changing a question's rubric while marking."""

import re
from collections import Counter
from typing import Any

from flask import Blueprint, Response, request

from ..._errors import UserError
from ..._gradebook.marks import highest_mark
from ..._gradebook.matters import counted
from ..._store.decisions import Key
from .. import visit
from ..state import Conflict

pages = Blueprint("rubric", __name__)

ANY_ITEM = ""


def holders(name: str) -> Counter[str]:
    """How many students have each item. `ANY_ITEM` counts all whose mark comes from the rubric."""
    marks = (grade.marks.get(name) for grade in visit.state().ledger.grades.values())
    from_rubric = (mark for mark in marks if mark and mark.unbounded is not None)
    return Counter(id for mark in from_rubric for id in (ANY_ITEM, *mark.chosen))


@pages.post("/rubric/<name>/add")
def add(name: str) -> Response:
    item, state = _typed_item(name), visit.state()
    # The form's token makes the id, so that a request that is sent twice adds one item.
    id = "added-" + re.sub(r"\W", "", visit.text("token", "the form's token"))[:32]
    values: dict[Key, Any] = {Key("item", name, topic=id): item}
    rubric = state.ledger.rubrics[name]
    adjusted = (
        mark
        for grade in state.ledger.grades.values()
        if (mark := grade.marks.get(name)) and mark.adjustment is not None and not mark.chosen
    )
    # The first item shows which way the rubric counts, unless a mark already depends on that.
    if not (rubric.items or state.decisions.value(Key("rules", name)) or any(adjusted)):
        rules = {"starts_full": item["points"] <= 0, "allows_extra": rubric.allows_extra}
        values[Key("rules", name)] = rules
    return visit.decide(f"{name}: added “{item['text']}” at {item['points']:+g}.", values)


@pages.post("/rubric/<name>/item/<id>")
def change(name: str, id: str) -> Response:
    visit.question_named(name, by_staff=True)
    if (old := visit.state().ledger.rubrics[name].items.get(id)) is None:
        raise UserError("This item has been removed. Reload the page.")
    if "remove" in request.form:
        item: dict[str, Any] = {"is_removed": True}
        summary = f"removed “{old.text}”, at {old.points:+g}."
    else:
        item = _typed_item(name)
        summary = (
            f"changed “{old.text}” at {old.points:+g} to “{item['text']}” at {item['points']:+g}."
        )
    said = _moves(holders(name)[id])
    return visit.decide(f"{name}: {summary}", {Key("item", name, topic=id): item}, said)


@pages.post("/rubric/<name>/rules")
def rules(name: str) -> Response:
    visit.question_named(name, by_staff=True)
    starts_full, allows_extra = visit.text("start") == "full", "extra" in request.form
    summary = (
        f"{name}: marks start from {'full points' if starts_full else 'zero'}, "
        f"{'with' if allows_extra else 'without'} extra credit."
    )
    value = {"starts_full": starts_full, "allows_extra": allows_extra}
    return visit.decide(summary, {Key("rules", name): value}, _moves(holders(name)[ANY_ITEM]))


def _typed_item(name: str) -> dict[str, Any]:
    most = highest_mark(visit.question_named(name, by_staff=True)["points"])
    points = visit.number("points", "An item's points", -most, most)
    if points is None:
        raise UserError("Give the item's points. They may be 0.")
    # A sign that was typed says more than a menu that was left as it was.
    if visit.text("way") == "deducts" and not visit.text("points").startswith("+"):
        points = -abs(points)
    return {"text": " ".join(visit.text("text", "the item's text").split()), "points": points + 0.0}


def _moves(count: int) -> str:
    """A change goes through only after the marker has been shown how many it moves."""
    students = counted(count, "student")
    if count != request.form.get("holders", type=int) and "overwrite" not in request.form:
        raise Conflict(f"This change would now apply to {students}.")
    return f"It applies to {students}."
