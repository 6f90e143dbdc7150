"""Changing term.toml from the app: the term's rules, due times and accommodations."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, Response, request

from ..._errors import UserError
from ..._folders import write_whole
from ..._model.words import digest
from ..._services.term_policy import POLICY_FILE, edited, read_policy, typed_settings
from ..._sheets import to_number
from .. import visit
from .term import student_at

pages = Blueprint("policy", __name__)

_OF_THE_TERM = ("slip_days", "drop_lowest", "percent_per_day", "max_slip_days", "zone")
_OF_THE_SERVER = ("scored_attempts", "regrade_days")
_OF_AN_ASSIGNMENT = ("due", "weight")


@pages.get("/term/policy")
def policy() -> Response:
    text = visit.term().policy_text
    typed = typed_settings(text)
    tables = {name.lower(): it for name, it in typed.get("assignments", {}).items()}
    return visit.page("policy.html", typed=typed, tables=tables, policy_version=digest(text))


@pages.post("/term/policy")
@visit.for_instructors
def change() -> Response:
    term = visit.term()
    if visit.text("version") != digest(term.policy_text):
        raise UserError("The policy has changed since the page was loaded. Reload the page.")
    headings = {it.lower(): it for it in typed_settings(term.policy_text).get("assignments", {})}
    changes: dict[tuple[str, ...], object] = {(key,): _value(key) for key in _OF_THE_TERM}
    changes |= {(key,): _value(key) for key in _OF_THE_SERVER if key in request.form}
    for name in request.form.getlist("assignment"):
        table = "assignments", headings.get(name.lower(), name)
        changes |= {(*table, key): _value(f"{key}:{name}") for key in _OF_AN_ASSIGNMENT}
        changes[(*table, "droppable")] = None if f"droppable:{name}" in request.form else False
    return _save(changes)


@pages.post("/term/student/<key>/accommodation")
@visit.for_instructors
def accommodate(key: str) -> Response:
    term, student = visit.term().term, student_at(key)
    changes: dict[tuple[str, ...], object] = {}
    for typed in term.policy.accommodations:  # It may stand under another of their ids.
        if term.student_called(typed) is student:
            changes |= {("accommodations", typed, name): None for name in ("days", "slip_days")}
    for name in ("days", "slip_days"):
        changes["accommodations", student.id, name] = _value(name) or None
    return _save(changes)


def _value(field: str) -> Any:
    """A number is written as one. The policy's reader says what is wrong with anything else."""
    if (number := to_number(typed := visit.text(field))) is None:
        return typed or None
    return int(number) if number.is_integer() else number


def _save(changes: Mapping[tuple[str, ...], object]) -> Response:
    site, term = visit.site(), visit.term()
    if site.policy_fault:
        raise UserError(f"Mend the file first. {site.policy_fault}")
    text = edited(term.policy_text, changes)
    read_policy(text)
    write_whole(term.path / POLICY_FILE, text, durable=True)
    site.refresh()
    return visit.done("Saved. A grade that was sent, and that this changes, is listed to accept.")
