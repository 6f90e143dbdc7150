"""`autograder push` in the app. The first press shows the plan, and the second sends that plan."""

import os

from flask import Blueprint, Response

from ..._errors import UserError
from ..._folders import held_alone
from ..._lms.systems import SERVICES
from .. import visit
from .exports import class_to_send

pages = Blueprint("push", __name__)


def sending_values() -> dict[str, object]:
    """What sending.html shows on the overview."""
    link = visit.book().records.facts.get("link")
    service = SERVICES[link["name"]] if link else None
    has_token = service is not None and bool(os.environ.get(service.token_variable))
    return {"link": link, "service": service, "has_token": has_token}


@pages.post("/push")
@visit.for_instructors
def push() -> Response:
    # These are slow to load, and the app should start without them.
    from rich.console import Console

    from ..._services.push import carry_out, link_of, planned_push

    kind = SERVICES[link_of(visit.state().graded)["name"]]
    if not (token := visit.text("token") or os.environ.get(kind.token_variable)):
        raise UserError(f"Give your token. {kind.token_help}")
    approved = visit.text("plan")
    graded, options = class_to_send(is_read_first=True)
    with (
        visit.unlocked(),
        held_alone(graded.folder.path, "push"),
        planned_push(graded, options, token, Console(quiet=True)) as plan,
    ):
        report, waiting = "\n".join(plan.lines()), ""
        if not plan.changes:
            message = "There is nothing to send."
        elif approved == plan.digest:
            message = report = carry_out(plan, graded)
        else:
            message, waiting = "Nothing is sent yet. Read the list, then send.", plan.digest
            if approved:
                message = f"Something changed after the list was made. {message}"
    return visit.done(message, report=report, plan=waiting)
