"""Changing a question's rubric while marking."""

import re
from collections import Counter
from itertools import chain, repeat

from flask import Blueprint, Response, request

from ..._errors import UserError
from ..._model.decisions import COURSE, Decision, Mark, RubricItem, RubricRules, withdrawal
from ..._model.words import counted
from ..._services.staff_sheets import highest_mark
from .. import visit
from ..state import Conflict

pages = Blueprint("rubric", __name__)

ANY_ITEM = ""
_KEYS = "123456789bdghjmtvwx"
"""The digits, and then the letters that have no other use on the page, and look like no digit."""


def item_keys(name: str) -> dict[str, str]:
    """The key of each item by its id, in the order of the keys. Past the last key it is "".

    Items get keys in the order in which they were first made, and a removed item's key is not
    given again. So no change to the rubric alters what a key does under a marker's fingers.
    """
    book = visit.book()
    decisions = chain.from_iterable(it.decisions for it in book.records.log.actions.values())
    ever = dict.fromkeys(
        it.topic for it in decisions if isinstance(it, RubricItem) and it.question == name
    )
    keys = zip(ever, chain(_KEYS, repeat("")), strict=False)
    return {id: key for id, key in keys if id in book.rules.rubrics[name].items}


def holders(name: str) -> Counter[str]:
    """How many students have each item. `ANY_ITEM` counts all whose mark comes from the rubric."""
    marks = (grade.marks.get(name) for grade in visit.book().grades.values())
    from_rubric = (mark for mark in marks if mark and mark.rubric_sum is not None)
    return Counter(id for mark in from_rubric for id in (ANY_ITEM, *mark.given.items))


@pages.post("/rubric/<name>/add")
def add(name: str) -> Response:
    # The form's token makes the id, so that a request that is sent twice adds one item.
    id = "added-" + re.sub(r"\W", "", visit.text("token", "the form's token"))[:32]
    item = _typed_item(name, id)
    decisions: list[Decision] = [item]
    if _has_no_direction(name):
        decisions.append(RubricRules(question=name, starts_full=item.points <= 0))
    return visit.decide(f"{name}: added “{item.text}” at {item.points:+g}.", decisions)


@pages.post("/rubric/<name>/item/<id>")
def change(name: str, id: str) -> Response:
    visit.question_named(name, by_staff=True)
    if (old := visit.book().rules.rubrics[name].items.get(id)) is None:
        raise UserError("This item has been removed. Reload the page.")
    if "remove" in request.form:
        summary = f"{name}: removed “{old.text}”, at {old.points:+g}."
        return visit.decide(summary, [withdrawal(old.key)], _moves(holders(name)[id]))
    new = _typed_item(name, id)
    summary = f"{name}: changed “{old.text}” at {old.points:+g} to “{new.text}” at {new.points:+g}."
    return visit.decide(summary, [new], _moves(holders(name)[id]))


@pages.post("/rubric/<name>/rules")
def rules(name: str) -> Response:
    visit.question_named(name, by_staff=True)
    starts_full, allows_extra = visit.text("start") == "full", "extra" in request.form
    summary = (
        f"{name}: marks start from {'full points' if starts_full else 'zero'}, "
        f"{'with' if allows_extra else 'without'} extra credit."
    )
    decision = RubricRules(question=name, starts_full=starts_full, allows_extra=allows_extra)
    return visit.decide(summary, [decision], _moves(holders(name)[ANY_ITEM]))


def _has_no_direction(name: str) -> bool:
    """The first item shows which way a rubric counts, unless staff have settled that."""
    book = visit.book()
    source = book.records.log.source(RubricRules(question=name, starts_full=True).key)
    marks = (mark for mark in book.records.log.all(Mark) if mark.question == name)
    is_adjusted = any(mark.adjustment is not None and not mark.items for mark in marks)
    is_set = source is not None and source.marker != COURSE
    return not (book.rules.rubrics[name].items or is_set or is_adjusted)


def _typed_item(name: str, id: str) -> RubricItem:
    most = highest_mark(visit.question_named(name, by_staff=True).points)
    points = visit.number("points", "An item's points", -most, most)
    if points is None:
        raise UserError("Give the item's points. They may be 0.")
    # A sign that was typed says more than a menu that was left as it was.
    if visit.text("way") == "deducts" and not visit.text("points").startswith("+"):
        points = -abs(points)
    text = " ".join(visit.text("text", "the item's text").split())
    return RubricItem(question=name, topic=id, text=text, points=points + 0.0)


def _moves(count: int) -> str:
    """A change goes through only after the marker has been shown how many it applies to."""
    students = counted(count, "student")
    if count != request.form.get("holders", type=int) and "overwrite" not in request.form:
        raise Conflict(f"This change would now apply to {students}.")
    return f"It applies to {students}."
