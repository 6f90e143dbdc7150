"""Extensions, days late and excused work."""

from dataclasses import replace

from flask import Blueprint, Response, request

from ..._errors import UserError
from ..._gradebook.late import extended_due, extra_days_of
from ..._model.decisions import DaysLate, Excusal, Extension, Key, withdrawal
from ..._model.words import counted
from ..._services.staff_sheets import typed_extension
from ..._sheets import show_number
from .. import visit

pages = Blueprint("lateness", __name__)


@pages.post("/student/<handle>/extension")
def extend(handle: str) -> Response:
    students = visit.state().graded.partners_of(visit.grade_at(handle).id)
    policy = visit.book().rules.assignment.late
    if "withdraw" in request.form:
        keys = [Key(Extension.kind, student=id) for id in students]
        return visit.decide("Withdrew the extension.", [withdrawal(key) for key in keys])
    try:
        typed = typed_extension(visit.text("days"), visit.text("until"), policy)
    except UserError as error:
        raise UserError(str(error)[0].upper() + str(error)[1:]) from None
    extensions = [Extension(student=id, by=visit.marker().name, **typed) for id in students]
    due = extended_due(extensions[0], policy, extra_days_of(students[0], visit.book().records))
    summary = f"Gave an extension until {due:%Y-%m-%d %H:%M}. {visit.text('reason')}"
    return visit.decide(summary, extensions)


@pages.post("/student/<handle>/late")
def state_days_late(handle: str) -> Response:
    students, policy = visit.group_of(visit.grade_at(handle)), visit.book().rules.assignment.late
    if (days := visit.number("days", "The days late", 0, 366)) is None:
        keys = [Key(DaysLate.kind, student=id) for id in students]
        return visit.decide("Withdrew the days late.", [withdrawal(key) for key in keys])
    if days % 1:
        raise UserError("Give whole days. Each day that was started counts.")
    percent = policy.percent_per_day if policy else None
    if percent is None:
        percent = visit.number("percent", "The percent for each day", 0, 100)
    if percent is None and days:
        raise UserError("The assignment has no late policy, so give the percent that a day costs.")
    summary = f"Set {counted(int(days), 'day')} late, at {show_number(percent or 0)}% a day."
    roll, stated = visit.book().records.roll, DaysLate(days=int(days), percent_per_day=percent or 0)
    return visit.decide(
        summary, [replace(stated, student=id, upload=roll.upload_of(id)) for id in students]
    )


@pages.post("/student/<handle>/excusal")
@visit.for_instructors
def excuse(handle: str) -> Response:
    """Excuse one student, or withdraw that. It never covers the rest of their group."""
    id = visit.grade_at(handle).id
    if "withdraw" in request.form:
        return visit.decide("The work counts again.", [withdrawal(Key(Excusal.kind, student=id))])
    reason = visit.text("reason", "a reason")
    return visit.decide(f"Excused: {reason}", [Excusal(student=id, reason=reason)])
