"""What every view needs: the marker, the form's fields, and the ways to answer."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar
from urllib.parse import quote, urlencode

from flask import Response, abort, current_app, g, jsonify, request
from jinja2 import Environment

from .._errors import UserError
from .._gradebook.grade import Grade, Gradebook
from .._model.assignment import Question
from .._model.decisions import (
    TOTAL,
    Action,
    Decision,
    Excusal,
    Key,
    Mark,
    RegradeReply,
    Ruling,
    withdrawal,
)
from .._model.term import TermStudent
from .._model.words import digest
from .._services.history import redoable, undoable
from .._services.term import OpenTerm
from .._sheets import to_number
from .._store.markers import Marker
from .._web.pages import shared_values
from .guard import MARKER, Address
from .site import Site
from .state import State, handle

SITE_ROOT, ASSIGNMENT = "autograder.root", "autograder.assignment"
"""Where the request's environment holds the app's own path, and the assignment's name."""
_LONGEST_TEXT = 10_000
_FOR_INSTRUCTORS = "Only an instructor can do this."
_Arguments = ParamSpec("_Arguments")
_Reply = TypeVar("_Reply")


@dataclass
class Shared:
    """What all requests share. Each holds the lock, unless it steps out for slow work."""

    site: Site
    address: Address
    templates: Environment
    lock: threading.Lock = field(default_factory=threading.Lock)


def shared() -> Shared:
    return current_app.extensions["marking"]


def site() -> Site:
    return shared().site


def term() -> OpenTerm:
    return site().term or abort(404)


def is_in_an_assignment() -> bool:
    """False on the pages of a whole term."""
    return "state" in g


def state() -> State:
    """The class of the assignment that this request is about."""
    return g.get("state") or abort(404)


def site_url(endpoint: str, assignment: str = "", /, **values: Any) -> str:
    """The address of a page of the whole term, or of one of its assignments."""
    root = request.environ[SITE_ROOT] + assignment_path(assignment)
    return current_app.url_map.bind("", root or "/").build(endpoint, values)


def assignment_path(name: str) -> str:
    return f"/in/{quote(name, safe='')}" if name else ""


def book() -> Gradebook:
    return state().book


def marker() -> Marker:
    return request.environ[MARKER]


def may_mark(student: str = "", question: str = "") -> bool:
    """Whether this is among the marker's assigned work. "" stands for no one in particular."""
    roll, sections = book().records.roll, None
    if marker().sections and student in roll.students:
        # A group's work is marked as a whole, whichever of its members is the marker's.
        members = (roll.students[id] for id in roll.group_of(student))
        sections = [section for it in members for section in it.get("sections", [])]
    # What concerns a student's whole work, such as an extension, is like their total.
    return marker().is_assigned(state().name, question or (student and TOTAL), sections)


def check_rights(keys: Iterable[Key]) -> None:
    """Refuse a decision that is not this marker's to make, or to take back."""
    for key in keys:
        if key.kind in (Excusal.kind, Ruling.kind) and not marker().is_instructor:
            abort(403, _FOR_INSTRUCTORS)
        if not may_mark(key.student, key.question):
            abort(403, "This is not among your assigned work. An instructor can change that.")


def for_instructors(view: Callable[_Arguments, _Reply]) -> Callable[_Arguments, _Reply]:
    """Put it beneath the decorator of a route that markers may not use."""

    @wraps(view)
    def checked(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Reply:
        if not marker().is_instructor:
            abort(403, _FOR_INSTRUCTORS)
        return view(*arguments, **named)

    return checked


@contextmanager
def unlocked() -> Iterator[None]:
    """Release the app's lock during slow work that leaves the state alone."""
    shared().lock.release()
    try:
        yield
    finally:
        shared().lock.acquire()


def group_of(grade: Grade) -> list[str]:
    """A student's id, and the ids of all who handed in with them."""
    return book().records.roll.group_of(grade.id)


def question_named(name: str, by_staff: bool | None = None) -> Question:
    """The question as the course has it, with its points even if staff dropped it. Or a 404."""
    question = book().records.assignment.by_id.get(name)
    if question is None or by_staff not in (None, question.by_staff):
        abort(404)
    return question


def grade_at(handle: str) -> Grade:
    if handle not in state().by_handle:
        abort(404)
    return book().grades[state().by_handle[handle]]


def who(student: str) -> str:
    """A student as this marker may see them."""
    if marker().hides_names:
        return f"Student {handle(student)[:5]}"
    known = book().records.roll.students.get(student)
    return f"{known['name']} ({student})" if known and known["name"] else student


def who_in_term(student: TermStudent) -> str:
    if marker().hides_names:
        return f"Student {handle(student.id)[:5]}"
    return f"{student.name} ({student.id})" if student.name else student.id


def text(name: str, needed_as: str = "") -> str:
    """A field of the form. `needed_as` names one that may not be empty."""
    value = request.form.get(name, "").replace("\r\n", "\n").strip()
    if len(value) > _LONGEST_TEXT:
        raise UserError(
            f"A text may have {_LONGEST_TEXT:,} characters, and this has {len(value):,}."
        )
    if needed_as and not value:
        raise UserError(f"Give {needed_as}.")
    return value


def number(name: str, what: str, least: float, most: float) -> float | None:
    """Read a number within these bounds from the form. None for an empty field."""
    if not (typed := text(name)):
        return None
    value = to_number(typed)
    # A maximum of 2/3 is shown as 0.67, and so comes back as that.
    if value is None or not least <= value <= max(most, round(most, 2), round(most, 4)):
        end = f"to {most:g}" if most < math.inf else "upwards"
        span = f" from {least:g} {end}" if least > -math.inf else ""
        raise UserError(f"{what} must be a number{span}, not “{typed[:40]}”.")
    return min(value, most)


def version(students: list[str], question: str) -> str:
    """A token for a form, which tells on saving whether the work is still what the page showed."""
    return digest([book().basis(student, question) for student in students])


def check_version(students: list[str], question: str, then: str) -> None:
    if version(students, question) != then:
        raise UserError(
            "This work was graded anew, or marked, after the page was loaded. Reload the page."
        )


def mark(student: str, question: str, comment: str, **parts: Any) -> Decision:
    """This marker's mark on the work as it is now. `parts` are more of its fields."""
    basis = book().basis(student, question)
    empty = Mark(student=student, question=question, by=marker().name, basis=basis)
    given = replace(empty, comment=comment, **parts)
    return withdrawal(empty.key) if given == empty else given


def decide(summary: str, decisions: Sequence[Decision], said: str = "", **more: str) -> Response:
    """Store an action. The page says that it is saved only on this answer. `more` goes with it."""
    check_rights(decision.key for decision in decisions)
    for decision in decisions:
        # It would take the place of a decision that must count again unchanged.
        is_reply = isinstance(decision, RegradeReply)
        if book().rules.is_dropped_by_course(decision.question) and not is_reply:
            raise UserError(
                f"{decision.question} does not count, so nothing about it can be changed until "
                "the course gives it points again."
            )
    seen = None if "overwrite" in request.form else request.form.get("seen", 0, type=int)
    state().decide(Action(marker().name, summary.strip(), [*decisions], page=text("page")), seen)
    return done(f"Saved. {said}".strip(), **more)


def done(message: str, **more: str) -> Response:
    if not is_in_an_assignment():
        return jsonify(message=message, **more)
    log = book().records.log
    last = undoable(log, marker().name)
    return jsonify(message=message, seen=log.last_id, undo=last.id if last else 0, **more)


def page(template: str, **values: Any) -> Response:
    common: dict[str, object] = {
        "site": site(),
        "term": term().term if site().term else None,
        "marker": marker(),
        "section": request.blueprint,
    }
    if is_in_an_assignment():
        log, name = book().records.log, marker().name
        common |= shared_values(book()) | {"state": state(), "rules": book().rules}
        common |= {
            "seen": log.last_id,
            "undoable": undoable(log, name),
            "redoable": redoable(log, name),
        }
    else:
        common |= {"state": None, "seen": 0, "assignment": {"title": site().title}}
    values = common | values
    return Response(
        shared().templates.get_template(template).render(values).encode(errors="replace")
    )


class Paged(NamedTuple):
    """One page of a long list, with the addresses of its neighbours."""

    items: list[Any]
    total: int
    earlier: str
    """The address of the page before, if there is one."""
    later: str


def paged(items: list[Any], size: int) -> Paged:
    """The part of a long list that this request asks for."""
    start = max(request.args.get("start", 0, type=int), 0)

    def address(start: int) -> str:
        return "?" + urlencode(request.args.to_dict() | {"start": max(start, 0)})

    earlier = address(start - size) if start else ""
    later = address(start + size) if start + size < len(items) else ""
    return Paged(items[start : start + size], len(items), earlier, later)
