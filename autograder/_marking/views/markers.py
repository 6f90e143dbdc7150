"""The team's pages: who is on it, their links and their assigned work."""

from flask import Blueprint, Response, abort, request, url_for

from ..._errors import UserError
from ..._store.markers import Marker, Role
from .. import visit
from ..state import handle

pages = Blueprint("markers", __name__)


@pages.get("/team")
def team() -> Response:
    visit.site().team.refresh()  # A folder may have joined the term, with its markers.
    return visit.page("team.html", team=visit.site().team, address=visit.shared().address)


@pages.post("/team")
@visit.for_instructors
def add() -> Response:
    visit.site().team.add(visit.text("name"), _role())
    return visit.done("Saved. Send them their link.")


@pages.get("/team/<key>")
@visit.for_instructors
def member(key: str) -> Response:
    site = visit.site()
    return visit.page(
        "member.html", member=_member(key), assignments=site.assignments, sections=site.sections
    )


@pages.post("/team/<key>")
@visit.for_instructors
def change(key: str) -> Response:
    site, member = visit.site(), _member(key)
    if (name := " ".join(visit.text("name").split())) != member.name:
        site.team.check_name(name, but=member.name)
    questions = {
        it: own for it in site.assignments if (own := request.form.getlist(f"question:{it}"))
    }
    site.team.change(
        member, role=_role(), sections=request.form.getlist("section"), questions=questions
    )
    if name != member.name:
        site.team.rename(member, name)
        site.reload()
    return visit.done("Saved.", next=url_for(".team"))


@pages.post("/team/<key>/renew")
@visit.for_instructors
def renew(key: str) -> Response:
    member = visit.site().team.renew(_member(key))
    own = {"leave": visit.shared().address.path_for(member)} if _is_self(member) else {}
    return visit.done("Saved. The old link no longer works.", **own)


@pages.post("/team/<key>/remove")
@visit.for_instructors
def remove(key: str) -> Response:
    if _is_self(member := _member(key)):
        raise UserError("You cannot remove yourself. Another instructor can.")
    visit.site().team.change(member, role="removed")
    said = f"Removed {member.name}. Their link no longer works, and their marks stay."
    return visit.done(said, next=url_for(".team"))


@pages.post("/names")
def hide_names() -> Response:
    hides = "hide" in request.form
    visit.site().team.change(visit.marker(), hides_names=hides)
    return visit.done("Names are hidden from you." if hides else "Names are shown.")


def _member(key: str) -> Marker:
    return next((it for it in visit.site().team.markers if handle(it.name) == key), None) or abort(
        404
    )


def _is_self(member: Marker) -> bool:
    return member.name == visit.marker().name


def _role() -> Role:
    return "instructor" if visit.text("role") == "instructor" else "marker"
