"""Reads what an LMS says of a launch or of a member, once it is known to come from there."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urlsplit

from ..._model.lti import CANVAS, MOODLE, LtiMember
from ..._submissions.files import printable

_CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
_GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
_IN_THE_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_STAFF = {"Instructor", "TeachingAssistant", "ContentDeveloper", "Administrator", "Manager"}
_VOUCHED = {MOODLE: "login", CANVAS: "sis"}
"""The id that a student cannot edit. Moodle lets them type their own ID number by default."""


@dataclass(frozen=True)
class Launch:
    """Who opened a link in the LMS, in which course and for which assignment."""

    user: str
    member: LtiMember
    is_staff: bool
    is_learner: bool
    course: str
    course_title: str
    assignment: str
    """As the link spells it, if it names one."""
    link_title: str
    roster_url: str
    column_url: str


def read_launch(claims: dict[str, Any], kind: str) -> Launch:
    def inner(claim: str, key: str) -> str:
        values = claims.get(claim)
        return _text(values.get(key)) if isinstance(values, dict) else ""

    target = parse_qs(urlsplit(_text(claims.get(f"{_CLAIM}target_link_uri"))).query)
    ids = {
        "lis_person_sourcedid": inner(f"{_CLAIM}lis", "person_sourcedid"),
        "ext_user_username": inner(f"{_CLAIM}ext", "user_username"),
    }
    roles = claims[f"{_CLAIM}roles"]
    return Launch(
        user=str(claims["sub"]),
        member=read_member(claims | ids, kind),
        is_staff=bool(_in_the_course(roles) & _STAFF),
        is_learner=is_learner(roles),
        course=inner(f"{_CLAIM}context", "id"),
        course_title=inner(f"{_CLAIM}context", "title"),
        assignment=inner(f"{_CLAIM}custom", "assignment") or target.get("assignment", [""])[0],
        link_title=inner(f"{_CLAIM}resource_link", "title"),
        roster_url=inner(_ROSTER, "context_memberships_url"),
        column_url=inner(_GRADES, "lineitem"),
    )


def read_member(fields: dict[str, Any], kind: str) -> LtiMember:
    found = {
        "sis": _text(fields.get("lis_person_sourcedid")),
        "login": _text(fields.get("ext_user_username")),
        "email": _text(fields.get("email")),
    }
    # A variable that the LMS cannot fill in comes as its own name, such as $Person.sourcedId.
    ids = {key: id for key, id in found.items() if id and not id.startswith("$")}
    parts = (_text(fields.get(it)) for it in ("given_name", "family_name"))
    return LtiMember(
        name=_text(fields.get("name")) or " ".join(parts).strip(),
        vouched={key: id for key, id in ids.items() if key == _VOUCHED.get(kind)},
        claimed=[id for key, id in ids.items() if key != _VOUCHED.get(kind)],
    )


def is_learner(roles: list[str]) -> bool:
    """Somebody who also teaches the course is none, and nor is Canvas's test student."""
    own = _in_the_course(roles)
    return "Learner" in own and not own & _STAFF and not any("#TestUser" in it for it in roles)


def _in_the_course(roles: list[str]) -> set[str]:
    """A role in the institution says nothing of this course. A bare name is one in the course."""
    return {it.rpartition("#")[2] for it in roles if it.startswith(_IN_THE_COURSE) or ":" not in it}


def _text(value: object) -> str:
    return printable(str(value)).strip() if isinstance(value, str | int) else ""
