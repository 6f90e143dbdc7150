"""`autograder push` in the app. The first press shows the plan, and the second sends that plan."""

import os

from flask import Blueprint, Response, request
from rich.console import Console

from ..._errors import UserError
from ..._export.plan import Options, make_plan
from ..._export.push import carry_out, link_of
from ..._folders import held_alone
from ..._lms.connect import connected
from ..._lms.systems import SERVICES
from ..._web.pages import feedback_renderer
from .. import visit
from .exports import current_gradebook

pages = Blueprint("push", __name__)


@pages.post("/push")
def push() -> Response:
    folder = visit.state().folder
    link = link_of(folder)
    kind = SERVICES[link["name"]]
    if not (token := visit.text("token") or os.environ.get(kind.token_variable)):
        raise UserError(f"Give your token. {kind.token_help}")
    options = Options(*(it in request.form for it in ("allow_unmarked", "as_graded", "overwrite")))
    approved = visit.text("plan")
    with visit.unlocked(), held_alone(folder.path, "push"):
        gradebook = current_gradebook()
        with connected(link, token, Console(quiet=True)) as service:
            render = feedback_renderer(gradebook, folder)
            plan = make_plan(service, gradebook, render, folder, options)
            report, waiting = "\n".join(plan.lines()), ""
            if not plan.changes:
                message = "There is nothing to send."
            elif approved == plan.digest:
                message = report = carry_out(plan, folder)
            else:
                message, waiting = "Nothing is sent yet. Read the list, then send.", plan.digest
                if approved:
                    message = f"Something changed after the list was made. {message}"
    return visit.done(message, report=report, plan=waiting)
