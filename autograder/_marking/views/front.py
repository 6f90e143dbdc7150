"""The front page: the to-do list with what settles each, and the progress of marking."""

from collections import Counter
from copy import copy
from dataclasses import replace
from datetime import datetime, timezone

from flask import Blueprint, Response, request

from ..._checks.findings import Finding
from ..._errors import UserError
from ..._export.published import published_status
from ..._gradebook.matters import beneath_row, gone_rows, is_group_work, open_matters
from ..._gradebook.moves import moves
from ..._model.decisions import (
    TOTAL,
    CountedDraft,
    Decision,
    Dismissal,
    Excusal,
    question_label,
    withdrawal,
)
from ..._model.words import counted, digest
from ..._services.accept import suggestions_version
from ..._services.changes import course_changes, ungraded_changes
from ..._services.export import group_work_answer, may_hide_groups
from ..._services.lti import grades_line
from ..._services.staff_sheets import highest_mark
from ..._similar.pairs import open_pairs
from ..._similar.search import has_uncompared_work
from .. import visit
from ..state import handle
from . import term
from .code import unexplained_answers
from .push import sending_values
from .written import work_of_markers

pages = Blueprint("front", __name__)


@pages.get("/")
def front() -> Response:
    if not visit.is_in_an_assignment():
        return term.overview()
    matters, book = _open_matters(), visit.book()
    left = Counter(name for grade in book.grades.values() for name in grade.unmarked)
    by_marker = {name: work_of_markers(name, book.grades.values()) for name in book.rules.rubrics}
    return visit.page(
        "front.html",
        open_matters=matters,
        left=left,
        in_time=_still_in_time(),
        suggestions_version=suggestions_version(book),
        undiagnosed=unexplained_answers(),
        by_marker=by_marker,
        pairs=len(open_pairs(book.records)),
        is_uncompared=has_uncompared_work(book.records),
        published=published_status(book),
        sent_by_lti=_sent_by_lti(),
        may_hide_groups=may_hide_groups(book.records),
        is_group_work=is_group_work(book),
        **sending_values(),
    )


def _still_in_time() -> set[str]:
    """The students who can still hand in to the server without being late."""
    book, now = visit.book(), datetime.now(timezone.utc)
    if not (late := book.records.late) or "opening" not in book.records.facts:
        return set()
    return {id for id, it in book.grades.items() if now <= (it.extension or late._due_at)}


def _sent_by_lti() -> str:
    graded = visit.state().graded
    return grades_line(graded.term, graded.folder.name) if graded.term else ""


def _open_matters() -> list[list[Finding]]:
    state, records = visit.state(), copy(visit.book().records)
    changes = dict.fromkeys([*course_changes(records), *state.ungraded_changes])
    if matters := open_matters(state.book, list(changes)):
        return matters
    # Reading the downloads is slow. It is left to the publisher, until we would say "ready".
    with visit.unlocked():
        unread = ungraded_changes(records, state.folder.root)
    return open_matters(state.book, [change.sentence for change in unread])


@pages.post("/confirm")
def confirm() -> Response:
    """Gives marks again as they are, on the work as it is now, or else withdraws them."""
    withdraws, book, decisions = "withdraw" in request.form, visit.book(), list[Decision]()
    chosen = [each.split(" ", 2) for each in _chosen("mark")]
    for student, version, name in chosen:
        grade = visit.grade_at(student)
        if (mark := grade.marks.get(name)) is None:
            raise UserError("One of these marks has been withdrawn. Reload the page.")
        visit.check_version([grade.id], name, version)
        points, most = mark.given.points, book.rules.maxima[name]
        if withdraws:
            decisions.append(withdrawal(mark.given.key))
        elif points is not None and points > highest_mark(most):
            whose = f"{visit.who(grade.id)}: {question_label(name)}"
            raise UserError(f"{whose}: {points:g} is above the maximum of {most:g}. Change it.")
        else:
            basis, by = book.basis(grade.id, name), visit.marker().name
            decisions.append(replace(mark.given, by=by, basis=basis, shared_by=""))
    names = ", ".join(dict.fromkeys(question_label(decision.question) for decision in decisions))
    done = "Withdrew" if withdraws else "Kept"
    said = f"{done} {counted(len(decisions), 'mark')}."
    return visit.decide(f"{names}: {done.lower()} the mark.", decisions, said)


@pages.post("/rows")
def settle_gone_rows() -> Response:
    """Withdraws what rows of a sheet gave before they went, or else makes it the marker's own."""
    chosen, withdraws = set(_chosen("row")), "withdraw" in request.form
    decisions = list[Decision]()
    for it in gone_rows(visit.book().records):
        if f"{handle(it.student)} {it.question}" in chosen:
            kept = replace(it, by=visit.marker().name)
            decisions.append(beneath_row(it, visit.book().records.log) if withdraws else kept)
    done = "Withdrew" if withdraws else "Kept"
    said = f"{done} {counted(len(decisions), 'row')}."
    return visit.decide(f"{done} what a row gave, which is gone from its sheet.", decisions, said)


@pages.post("/moves")
@visit.for_instructors
def accept_moves() -> Response:
    state = visit.state()
    with state.graded.changing() as change:
        moved = moves(state.book)
        if visit.text("list") != digest(list(moved), list(moved.values())):
            raise UserError("The list has changed since the page was loaded. Reload the page.")
        change.accept_moves(visit.marker().name, moved)
    state.publish_soon()
    return visit.done(f"Saved. You accepted {counted(len(moved), 'change')}.")


@pages.post("/import")
def import_sheets() -> Response:
    count = visit.state().import_sheets()
    return visit.done(f"Saved. Took in {counted(count, 'new or edited row')}.")


@pages.post("/zero")
def zero() -> Response:
    if "excuse" in request.form:
        return _excuse()
    book, decisions = visit.book(), list[Decision]()
    if may_hide_groups(book.records) and is_group_work(book) is not False:
        if (answer := visit.text("group_work")) not in ("yes", "no"):
            raise UserError("Say whether this is group work. A zero could reach a whole group.")
        action = group_work_answer(visit.marker().name, answer == "yes")
        if answer == "yes":
            said = "Nobody gets a zero: Canvas gives each member their group's grade."
            return visit.decide(action.summary, action.decisions, said)
        decisions += action.decisions
    reason = visit.text("reason", "a reason, which the students will read")
    grades = [visit.grade_at(student) for student in _chosen("student")]
    for grade in grades:
        if grade.student["handed_in"] and not grade.is_draft_open:
            raise UserError("One of these students has handed in meanwhile. Reload the page.")
        decisions.append(visit.mark(grade.id, TOTAL, reason, points=0.0))
    said = f"It applies to {counted(len(grades), 'student')}."
    return visit.decide(f"Total: set to 0. {reason}", decisions, said)


def _excuse() -> Response:
    reason = visit.text("reason", "a reason")
    decisions = [Excusal(student=visit.grade_at(it).id, reason=reason) for it in _chosen("student")]
    return visit.decide(
        f"Excused: {reason}", decisions, f"It applies to {counted(len(decisions), 'student')}."
    )


@pages.post("/drafts")
def drafts() -> Response:
    if "zero" in request.form:
        return zero()
    decisions = [CountedDraft(student=visit.grade_at(it).id) for it in _chosen("student")]
    said = f"It applies to {counted(len(decisions), 'student')}."
    return visit.decide("Counted the draft as handed in.", decisions, said)


@pages.post("/dismiss")
def dismiss() -> Response:
    decisions = [Dismissal(topic=topic) for topic in request.form.get("topics", "").split()]
    return visit.decide(f"Put away a notice: {visit.text('title')}", decisions)


def _chosen(field: str) -> list[str]:
    if not (chosen := request.form.getlist(field)):
        raise UserError(f"Tick at least one {field}.")
    return chosen
