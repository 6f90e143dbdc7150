"""Puts students' app together: it admits them by their link, and words each refusal."""

import logging
from typing import Any

from flask import Flask, Response, abort, g, jsonify, request
from werkzeug.exceptions import HTTPException

from .._errors import DiskFull, UserError, is_out_of_space
from .._services.attempts import MOST_FILES, NotTaken, TooMany, not_stored
from .._services.links import STUDENTS_PATH
from . import views, visit
from .pages import CONTENT_POLICY, page

_NOT_VALID = "This link is not valid, or has been replaced. Ask the course staff for yours."
_log = logging.getLogger(__name__)


def create_app(portal: visit.Portal) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["portal"] = portal
    app.config["MAX_FORM_PARTS"] = 5 * MOST_FILES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.register_blueprint(views.pages, url_prefix=f"{STUDENTS_PATH}/<secret>")

    @app.url_value_preprocessor
    def admit(_: str | None, values: dict[str, Any] | None) -> None:
        if values and "secret" in values:
            g.secret = values.pop("secret")
            g.student = portal.classes.student_with(g.secret) or abort(403, _NOT_VALID)

    @app.url_defaults
    def with_the_secret(endpoint: str, values: dict[str, Any]) -> None:
        if app.url_map.is_endpoint_expecting(endpoint, "secret"):
            values["secret"] = g.secret

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = CONTENT_POLICY
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "no-referrer"  # The address holds the secret.
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    app.register_error_handler(Exception, _refusal)
    return app


def _refusal(error: Exception) -> Response:
    status, message = _status_and_message(error)
    if visit.wants_json():
        response = jsonify(error=message)
        response.status_code = status
    else:
        typed = request.form.get("text") if isinstance(error, NotTaken) else ""
        response = page("refused.html", status, message=message, typed=typed)
    if isinstance(error, TooMany):
        response.headers["Retry-After"] = str(error.seconds)
    return response


def _status_and_message(error: Exception) -> tuple[int, str]:
    """The HTTP status and the message that a student gets for an error.

    Only a `NotTaken` is worded for students. Any other error may name the server's files.
    """
    if isinstance(error, HTTPException):
        return error.code or 500, error.description or error.name
    if isinstance(error, NotTaken):
        return error.status, str(error)
    # Flask's own line would hold the address, and so the secret.
    _log.error(
        "%s failed: %s",
        request.endpoint,
        error,
        exc_info=not isinstance(error, UserError | OSError),
    )
    if request.method != "POST" or "is_stored" in g:
        return 500, "The server ran into a fault of its own. Reload the page, or tell the staff."
    is_full = isinstance(error, DiskFull) or is_out_of_space(error)
    return 507 if is_full else 500, not_stored(is_full=is_full)
