"""A term's connection to an LMS by LTI 1.3: its settings, and which grades the LMS lacks.

It is all in the term's database, so a backup holds it and a running server sees each change.
Nothing here calls the LMS, or needs the optional library.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from importlib.util import find_spec
from typing import NamedTuple
from urllib.parse import urlsplit

from .._errors import UserError
from .._model.lti import CANVAS, MOODLE, LtiListing, LtiScore, Platform, SentScore, Tool
from .._model.serving import LOOPBACK, Published
from .._model.words import counted
from .._store.store import adapter
from .._store.term_store import LINKS, put_row
from .._submissions.files import some
from .enrolment import enrolling_within
from .term import OpenTerm

LTI_PATH = "/lti"
TOOL, LISTING = "lti", "lti members"
"""Names of rows in the table `term`. Each assignment's sent scores have a row too."""
_NOBODY = LtiListing(members={}, staff=[], read_at="", fault="")


def require_the_library() -> None:
    if not find_spec("pylti1p3"):
        raise UserError('LTI needs a library. In the checkout, run `pip install ".[lti]"`.')


def tool_of(term: OpenTerm) -> Tool | None:
    row = term.store.rows.get(TOOL)
    return adapter(Tool).validate_python(row) if row else None


def listing_of(term: OpenTerm) -> LtiListing:
    return term.store.rows.get(LISTING, _NOBODY)


def sent_of(term: OpenTerm, name: str) -> dict[str, SentScore]:
    """The last try to send each user's score for an assignment."""
    return term.store.rows.get(_sent_row(name), {})


def put_sent(connection: sqlite3.Connection, name: str, sent: dict[str, SentScore]) -> None:
    put_row(connection, _sent_row(name), sent)


def _sent_row(name: str) -> str:
    return f"lti scores of {name}"


def address_of(term: OpenTerm, route: str) -> str:
    return f"{term.store.rows[LINKS]['url']}{LTI_PATH}/{route}"


def origin_of(url: str) -> tuple[str, str, int]:
    """A URL's scheme, host and port. It refuses an address at which a token would not be safe."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        is_safe = parts.scheme == "https" or (parts.scheme == "http" and host in LOOPBACK)
    except ValueError:
        is_safe = False
    if not (is_safe and host) or set(parts.netloc) & set("@\\ "):
        raise UserError(f"{url[:200]!r} is not an address that begins with https://.")
    return parts.scheme, host, port or {"http": 80, "https": 443}[parts.scheme]


def usual_platform(kind: str, site: str) -> Platform:
    """The LTI endpoints that Moodle or Canvas usually has, given the site's address."""
    site = site.rstrip("/")
    if kind == MOODLE:
        issuer, base = site, f"{site}/mod/lti"
        paths = "auth.php", "token.php", "certs.php"
    elif kind == CANVAS:
        issuer, base = "https://canvas.instructure.com", "https://sso.canvaslms.com"
        paths = "api/lti/authorize_redirect", "login/oauth2/token", "api/lti/security/jwks"
    else:
        return Platform(site=site)
    login, token, keys = (f"{base}/{path}" for path in paths)
    return Platform(kind, site, issuer, login_url=login, token_url=token, keys_url=keys)


def start_tool(term: OpenTerm, new_keys: Callable[[], tuple[str, str]]) -> None:
    with term.store.writing() as connection:
        if TOOL not in term.store.rows:
            put_row(connection, TOOL, asdict(Tool(*new_keys())))


def change_tool(term: OpenTerm, change: Callable[[Tool], Tool]) -> None:
    """Change the LTI settings.

    What was learned from another LMS, course or column is forgotten with it.
    """
    with term.store.writing() as connection:
        old = tool_of(term)
        assert old
        new = change(old)
        listing = listing_of(term)
        if old.platform and new.platform and old.platform.issuer != new.platform.issuer:
            # There, the same ids mean other people and another course.
            new, listing = replace(new, course="", trusts_usernames=False), _NOBODY
            with enrolling_within(connection, term) as enrolling:
                for student in enrolling.students.values():
                    student.lti_user = ""
        if new.course != old.course:
            new = replace(new, course_title="", roster_url="", columns={})
            put_row(connection, LISTING, listing | {"staff": [], "read_at": "", "fault": ""})
        for name in old.columns.keys() - new.columns.keys():
            put_sent(connection, name, {})
        put_row(connection, TOOL, asdict(new))
    term.refresh()


class Grades(NamedTuple):
    """One assignment's published grades, beside what the LMS has."""

    due: dict[str, LtiScore]
    """By user, what the LMS lacks."""
    students: dict[str, str]
    """By user, the term's id."""
    arrived: int
    strangers: list[str]
    """The term's ids of those with a published score whom the LMS does not list."""


def grades_of(term: OpenTerm, name: str, published: Mapping[str, Published]) -> Grades:
    """Compare an assignment's published grades with what was sent to the LMS.

    `published` is the stored fact of that name, and the only source of a score.
    """
    members, sent = listing_of(term)["members"], sent_of(term, name)
    # A score that is no longer published is taken back.
    wanted = {user: it["score"] | {"given": None} for user, it in sent.items() if user in members}
    students, strangers = {}, []
    for student in term.term.enrolment.students.values():
        own, user = published.get(student.known_as.get(name, "")), student.lti_user
        if user:
            students[user] = student.id
        if own is None or own["entry"]["score"] is None or own["entry"]["status"] == "excused":
            continue
        if user in members:
            wanted[user] = LtiScore(given=max(own["entry"]["score"], 0), maximum=own["maximum"])
        elif student.is_in_class:
            strangers.append(student.id)
    due = {
        user: score
        for user, score in wanted.items()
        if user not in sent or sent[user]["fault"] or sent[user]["score"] != score
    }
    arrived = sum(user not in due and it["given"] is not None for user, it in wanted.items())
    return Grades(due, students, arrived, sorted(strangers))


def grades_line(term: OpenTerm, name: str) -> str:
    """What was sent and what failed. It is empty for a term that is tied to no course."""
    if not ((tool := tool_of(term)) and tool.course):
        return ""
    if not (column := tool.columns.get(name)):
        return (
            f"No grade goes to the LMS, as {name} has no column there. Add a graded link that "
            f"names {name}, and open it once as a teacher."
        )
    grades = grades_of(term, name, term.store.facts_named("published").get(name, {}))
    sent, failed = sent_of(term, name), defaultdict(list)
    for user in grades.due:
        if user in sent and sent[user]["fault"]:
            failed[sent[user]["fault"]].append(grades.students.get(user, user))
    said = [f"{counted(grades.arrived, 'published grade')} sent to “{column.title}” in the LMS."]
    if waiting := len(grades.due) - sum(map(len, failed.values())):
        said.append(f"{waiting} yet to be sent by the server.")
    for fault, ids in failed.items():
        said.append(f"Failed for {some(sorted(ids), 10)}, and will be tried again: {fault}")
    if grades.strangers:
        said.append(f"Not sent, as nobody in the LMS is matched: {some(grades.strangers, 10)}.")
    return " ".join(said)
