"""The routes under `/lti/`. A learner's launch ends at their own link, and staff's at a status."""

import logging
import shlex
import threading
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from flask import Blueprint, Flask, Response, abort, current_app, jsonify, request
from werkzeug.exceptions import HTTPException

from ..._errors import UserError
from ..._model.lti import Column, Platform, Tool
from ..._services.links import link_of
from ..._services.lti import (
    LTI_PATH,
    address_of,
    change_tool,
    require_the_library,
    tool_of,
)
from ..._services.lti_roster import student_of, take_learner, take_staff
from ..._services.term import OpenTerm
from .. import visit
from ..pages import CONTENT_POLICY, page
from .claims import Launch
from .courier import Courier
from .faults import LaunchRefused

if TYPE_CHECKING:
    from .protocol import Launches

routes = Blueprint("lti", __name__)
_LARGEST_REQUEST = 200_000
_LOGIN_FIELDS = ("iss", "login_hint", "lti_message_hint")
_log = logging.getLogger(__name__)


class _Shared:
    """What all requests share."""

    def __init__(self, courier: Courier) -> None:
        self.courier, self._lock = courier, threading.Lock()
        self._launches: dict[Platform, Launches] = {}

    def launches(self) -> "Launches":
        if (platform := _tool().platform) is None:
            abort(404)
        from .protocol import Launches

        with self._lock:
            if platform not in self._launches:
                self._launches = {platform: Launches(platform)}
            return self._launches[platform]


def create_app(portal: visit.Portal, courier: Courier) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["portal"], app.extensions["lti"] = portal, _Shared(courier)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.register_blueprint(routes, url_prefix=LTI_PATH)
    app.register_error_handler(Exception, _refusal)
    app.after_request(_protect)
    return app


@routes.get("/keys")
def keys() -> Response:
    public_key = _tool().public_key
    from .protocol import key_set

    return jsonify(key_set(public_key))


@routes.route("/login", methods=["GET", "POST"])
def login() -> Response:
    launches = _shared().launches()
    with visit.portal().classes.term() as term:
        login_url, launch_url = address_of(term, "login"), address_of(term, "launch")
    if request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame"):
        # A frame may not keep our cookie, and students' pages refuse to be framed.
        fields = {it: request.values[it] for it in _LOGIN_FIELDS if it in request.values}
        return _page("Open in a new window", [], again=f"{login_url}?{urlencode(fields)}")
    return launches.login(launch_url)


@routes.post("/launch")
def launch() -> Response:
    launch = _shared().launches().launch()
    with visit.portal().classes.term() as term:
        tool = tool_of(term)
        assert tool
        if not tool.course or launch.course != tool.course:
            return _from_another_course(launch, tool, term)
        if launch.is_staff:
            return _for_staff(launch, term)
        if not launch.is_learner:
            raise LaunchRefused("Only the course's students can open this.")
        return Response(status=303, headers={"Location": _link_for(launch, term)})


def _from_another_course(launch: Launch, tool: Tool, term: OpenTerm) -> Response:
    """Answer a launch from a course that the term is not tied to.

    Any teacher of the LMS may launch, so only a command on the server ties the term.
    """
    if not (launch.is_staff and launch.course):
        raise LaunchRefused("The server is not tied to this course. Tell the course staff.")
    said = [
        f"The server is tied to {'another' if tool.course else 'no'} course, so nobody in "
        f"“{launch.course_title}” can use it.",
        "To tie it to this one, run this on the server. Then open this link again.",
    ]
    command = shlex.join(["autograder", "lti", term.name, f"--course={launch.course}"])
    return _page("Not tied to this course", said, 403, command=command)


def _for_staff(launch: Launch, term: OpenTerm) -> Response:
    """Handle a launch by staff: learn the link's column and roster, and show a status page.

    It shows nothing of any student. Staff's app has its own links.
    """
    name = _assignment(launch, term)

    def learn(tool: Tool) -> Tool:
        columns, urls = tool.columns, {it.url for it in tool.columns.values()}
        # The first stays, as a copied link names the same assignment until somebody edits it.
        if name and launch.column_url and name not in columns and launch.column_url not in urls:
            columns = columns | {name: Column(launch.column_url, launch.link_title or name)}
        roster_url = launch.roster_url or tool.roster_url
        new = replace(tool, course_title=launch.course_title, roster_url=roster_url)
        return replace(new, columns=columns) if tool.course == launch.course else tool

    change_tool(term, learn)
    take_staff(term, launch.course, launch.user)
    _shared().courier.ask_again()
    tool = tool_of(term)
    assert tool
    said = [_about_the_link(launch, name, tool)]
    if tool.roster_url:
        said.append("The server now reads this course's roster.")
    else:
        said.append("The LMS offers no roster, so each student joins when they first open a link.")
    said.append("To mark, use your own link. To see what was sent, run this on the server.")
    return _page("This link works", said, command=shlex.join(["autograder", "lti", term.name]))


def _about_the_link(launch: Launch, name: str, tool: Tool) -> str:
    if not launch.assignment:
        return "It takes students to the list of their assignments. It gets no grades."
    if not name:
        return (
            f"It names “{launch.assignment}”, which is not open on the server, so it gets no "
            "grades. Correct the name or open the assignment, and then open this link again."
        )
    if not launch.column_url:
        return f"It takes students to {name}. It gets no grades, as the LMS gives it no column."
    if name in tool.columns and tool.columns[name].url == launch.column_url:
        return f"It takes students to {name}, and gets the grades that you publish."
    other = next((it for it, own in tool.columns.items() if own.url == launch.column_url), name)
    return (
        f"It takes students to {name}, but does not get its grades, as those of {other} go to "
        f"“{tool.columns[other].title}”. To change that, run `autograder lti` with --untie "
        f"{other}, and open this link again."
    )


def _link_for(launch: Launch, term: OpenTerm) -> str:
    if take_learner(term, launch.course, launch.user, launch.member):
        _shared().courier.on_change()
    if (student := student_of(term, launch.user)) is None:
        raise LaunchRefused(
            "The course staff must first confirm who you are on their roster. Tell them."
        )
    if not student.is_in_class:
        raise LaunchRefused("You are not on this course's roster. Tell the course staff.")
    name = _assignment(launch, term)
    place = f"work/{quote(name)}" if name in student.known_as else ""
    return f"{link_of(term, student.id)}/{place}"


def _assignment(launch: Launch, term: OpenTerm) -> str:
    return next((it for it in term.openings() if it.casefold() == launch.assignment.casefold()), "")


def _shared() -> _Shared:
    return current_app.extensions["lti"]


def _tool() -> Tool:
    with visit.portal().classes.term() as term:
        tool = tool_of(term) or abort(404)
    require_the_library()
    return tool


def _page(heading: str, said: list[str], status: int = 200, **more: str) -> Response:
    values = {"command": "", "again": ""} | more
    return page("lti.html", status, heading=heading, said=said, **values)


def _refusal(error: Exception) -> Response:
    if isinstance(error, LaunchRefused):
        said = [str(error), "To try again, reload the course's page and open the link there."]
        return _page("This launch was refused", said, error.status)
    if isinstance(error, HTTPException):
        said = ["Open the link in your course. If it leads here, staff have yet to set up LTI."]
        return _page(error.name, said, error.code or 500)
    _log.error("%s failed: %s", request.endpoint, error, exc_info=not isinstance(error, UserError))
    return _page("That did not work", ["The server ran into a fault. Tell the course staff."], 500)


def _protect(response: Response) -> Response:
    # An LMS may frame these pages: none has a secret, or a button that changes anything.
    response.headers["Content-Security-Policy"] = CONTENT_POLICY.replace(
        "frame-ancestors 'none'", "frame-ancestors *"
    )
    response.headers["Cache-Control"] = "no-store"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
