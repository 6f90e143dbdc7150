"""`autograder push` in the app. The first press shows the plan, and the second sends that plan."""

import os

from flask import Blueprint, Response

from ..._errors import UserError
from ..._export.preview import preview_rows
from ..._export.status import sent_status
from ..._folders import held_alone
from ..._lms.systems import SERVICES
from .. import visit
from .sending import LABELS, class_to_send, report

pages = Blueprint("push", __name__)


def sending_values() -> dict[str, object]:
    """What sending.html shows on the overview."""
    link = visit.book().records.facts.get("link")
    service = SERVICES[link["name"]] if link else None
    has_token = service is not None and bool(os.environ.get(service.token_variable))
    return {
        "link": link,
        "service": service,
        "has_token": has_token,
        "sent": sent_status(visit.book()),
        "option_labels": LABELS,
    }


@pages.post("/push")
@visit.for_instructors
def push() -> Response:
    # These are slow to load, and the app should start without them.
    from rich.console import Console

    from ..._services.push import carry_out, link_of, planned_push

    kind = SERVICES[link_of(visit.state().graded)["name"]]
    if not (token := visit.text("token") or os.environ.get(kind.token_variable)):
        raise UserError(f"Give your token. {kind.token_help}")
    approved, sender = visit.text("plan"), visit.marker().name
    graded, options = class_to_send(is_read_first=True)
    with (
        visit.unlocked(),
        held_alone(graded.folder.path, "push"),
        planned_push(
            graded, options, token, Console(quiet=True), sender if approved else None
        ) as plan,
    ):
        if plan.changes and approved == plan.digest:
            message, shown, waiting = carry_out(plan, graded, sender), "", ""
        else:
            shown = report("push_plan.html", plan=plan, rows=preview_rows(plan))
            message, waiting = "Nothing is sent yet. Read the list, then send.", plan.digest
            if not plan.changes:
                carry_out(plan, graded, sender)  # It only records what the LMS was found to have.
                message, waiting = "There is nothing to send.", ""
            elif approved:
                message = f"Something changed after the list was made. {message}"
    return visit.done(message, report=shown, plan=waiting)
