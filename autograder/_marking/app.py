"""Puts the app together: its views, its templates, and what every answer carries."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from flask import Flask, Response, abort, g, request, url_for
from jinja2 import ChoiceLoader, Environment, FileSystemLoader
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from .._errors import UserError
from .._gradebook.rules import FULL, NONE
from .._model.words import digest
from .._report.html import source_html
from .._sheets import show_number
from .._times import in_zone
from .._web.pages import asset, environment, script_hash
from . import visit
from .guard import MARKER, Address, Application
from .site import Site
from .state import Conflict, handle
from .views import (
    code,
    exports,
    front,
    handed_in,
    lateness,
    links,
    markers,
    notebook,
    policy,
    push,
    regrades,
    report,
    reviews,
    roster,
    rubric,
    similar,
    student,
    students,
    suggestions,
    term,
    undo,
    written,
)

_TEMPLATES = Path(__file__).with_name("templates")
_VIEWS = (
    front,
    undo,
    written,
    rubric,
    suggestions,
    code,
    reviews,
    students,
    student,
    lateness,
    report,
    notebook,
    similar,
    exports,
    push,
    markers,
    term,
    roster,
    policy,
    handed_in,
    regrades,
    links,
)


def create_app(site: Site, address: Address) -> Flask:
    app = Flask(__name__, static_folder=None)
    script = _joined("saving.js", "*.js")
    # The templates that it shares with the static pages hold the same policy, less its last part.
    content_policy = (
        "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'self'",
        f"; script-src 'sha256-{script_hash(script)}'; connect-src 'self'; "
        "img-src 'self' data:; frame-src 'self'",
    )
    templates = _templates(app_script=Markup(script), app_policy=content_policy[1])
    shared = app.extensions["marking"] = visit.Shared(site, address, templates)
    for view in _VIEWS:
        app.register_blueprint(view.pages)

    @app.before_request
    def enter() -> None:
        shared.lock.acquire()
        request.environ["autograder.locked"] = True
        # They may have been removed, or given other work, while this request waited.
        request.environ[MARKER] = site.team.with_secret(visit.marker().secret) or abort(403)
        site.refresh()
        name = request.environ[visit.ASSIGNMENT]
        if name in site.assignments:
            g.state = site.state(name)
        elif name:
            abort(404)

    @app.teardown_request
    def leave(_: BaseException | None) -> None:
        if request.environ.pop("autograder.locked", False):
            shared.lock.release()

    @app.after_request
    def protect(response: Response) -> Response:
        headers = response.headers
        headers.setdefault(
            "Content-Security-Policy", "".join(content_policy) + "; frame-ancestors 'self'"
        )
        headers.setdefault("Cache-Control", "no-store")
        headers["Referrer-Policy"] = "same-origin"  # The address may hold the secret.
        headers["X-Content-Type-Options"] = "nosniff"
        return response

    app.register_error_handler(UserError, _refusal)
    app.register_error_handler(HTTPException, _refusal)
    app.wsgi_app = _by_assignment(app.wsgi_app)  # type: ignore[method-assign,assignment]
    return app


def _by_assignment(app: Application) -> Application:
    """Serves each assignment of a term under /in/NAME, so that its views need not know of that."""

    def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        root, path, name = environ["SCRIPT_NAME"], environ["PATH_INFO"], ""
        if found := re.fullmatch(r"/in/([^/]+)(.*)", path, re.DOTALL):
            name, path = found[1].encode("latin-1").decode(errors="replace"), found[2] or "/"
        inner = {"SCRIPT_NAME": root + visit.assignment_path(name), "PATH_INFO": path}
        return app(
            environ | inner | {visit.SITE_ROOT: root, visit.ASSIGNMENT: name}, start_response
        )

    return application


def _joined(first: str, others: str) -> str:
    """The scripts or the styles as one text. The others build on the `first`."""
    names = dict.fromkeys([first, *sorted(path.name for path in _TEMPLATES.glob(others))])
    return "".join(asset(name, _TEMPLATES) for name in names)


def _refusal(error: Exception) -> Response:
    message, status = str(error), 409 if isinstance(error, Conflict) else 400
    if isinstance(error, HTTPException):
        status = error.code or 500
        message = {
            404: "There is no such page. The class or the assignment may have changed.",
            500: "The app ran into a fault of its own. Its terminal shows the details.",
        }.get(status, error.description or error.name)
    if request.method == "POST":
        token = {"Conflict-Token": error.token} if isinstance(error, Conflict) else {}
        return Response(message, status, token, mimetype="text/plain")
    response = visit.page("refusal.html", message=message)
    response.status_code = status
    return response


def _templates(**values: Any) -> Environment:
    static = environment()
    assert static.loader
    loader = ChoiceLoader([FileSystemLoader(_TEMPLATES), static.loader])
    templates = static.overlay(loader=loader, trim_blocks=False)
    templates.globals = static.globals | values
    templates.globals.update(
        url=url_for,
        site_url=visit.site_url,
        who_in_term=visit.who_in_term,
        app_css=Markup(_joined("app.css", "*.css")),
        may_mark=visit.may_mark,
        version=visit.version,
        digest=digest,
        source_html=source_html,
        FULL=FULL,
        NONE=NONE,
    )
    templates.tests = static.tests | {
        "assigned": lambda finding: visit.may_mark(finding.student, finding.questions[0])
    }
    templates.filters = static.filters | {
        "handle": handle,
        "sentence": lambda finding: finding.sentence(),
        "who": visit.who,
        "typed": show_number,
        "cell_links": _cell_links,
        "course_time": _course_time,
        "local_time": lambda at: f"{datetime.fromisoformat(at).astimezone():%Y-%m-%d %H:%M}",
    }
    return templates


def _course_time(at: str) -> str:
    """Format a time in the late policy's zone, so that it can be compared with the due time."""
    time, policy = datetime.fromisoformat(at), visit.book().rules.assignment.late
    if policy:
        return f"{in_zone(time, ZoneInfo(policy.zone)):%Y-%m-%d %H:%M:%S}"
    return f"{time:%Y-%m-%d %H:%M:%S %Z}".strip()


def _cell_links(message: str, page: str = "") -> Markup:
    """A message in which each cell that it names leads to that cell."""
    html = environment().filters["inline_code"](message)
    link = Markup('<a href="{}#cell-{}">{}</a>')
    return Markup(re.sub(r"\b[Cc]ell (\d+)", lambda m: link.format(page, m[1], m[0]), html))
