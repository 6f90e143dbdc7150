"""The team's page, and each marker's own setting."""

from flask import Blueprint, Response, request

from ..._errors import UserError
from .. import visit
from ..team import Team

pages = Blueprint("markers", __name__)


@pages.get("/team")
def team() -> Response:
    shared = visit.shared()
    return visit.page("team.html", team=shared.team, address=shared.address)


@pages.post("/team")
def add() -> Response:
    _as_host().add(visit.text("name"))
    return visit.done("Saved. Send the new link to its marker.")


@pages.post("/team/renew")
def renew() -> Response:
    team, name = _as_host(), visit.text("name")
    if name not in (marker.name for marker in team.markers):
        raise UserError("There is no such marker.")
    team.renew(name)
    own = {"leave": f"/{team.host.secret}/team"} if name == team.host.name else {}
    return visit.done("Saved. The old link no longer works.", **own)


@pages.post("/names")
def hide_names() -> Response:
    hides = "hide" in request.form
    visit.shared().team.hide_names(visit.marker().name, hides)
    return visit.done("Names are hidden from you." if hides else "Names are shown.")


def _as_host() -> Team:
    team = visit.shared().team
    if visit.marker().name != team.host.name:
        raise UserError(f"Only {team.host.name}, who started the app, can make links.")
    return team
