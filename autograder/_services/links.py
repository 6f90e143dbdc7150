"""Students' personal links. Whoever holds one acts as that student, so no password is stored."""

import hmac
import secrets
from collections.abc import Collection

from .._folders import taking_turns, write_whole
from .._model.serving import Links
from .._sheets import as_text, for_a_spreadsheet
from .._store.term_store import LINKS, put_row
from .term import OpenTerm

LINKS_FILE = "links.csv"
STUDENTS_PATH = "/s"
"""Students' pages lie under it, and then under the secret."""
USUAL_URL = "http://127.0.0.1:8642"


def start_links(term: OpenTerm, url: str = "") -> None:
    """Give every student a link, now and as they join. `url` moves all links to that address."""
    with term.store.writing() as connection:
        new = Links(url=USUAL_URL, key=secrets.token_hex(32), renewals={})
        links = term.store.rows.get(LINKS, new)
        put_row(connection, LINKS, links | {"url": url or links["url"]})
    # A term often lies in the course's repository, and holds everybody's link.
    if not (ignored := term.path / ".gitignore").exists():
        write_whole(ignored, "*\n")
    write_links(term)


def replace_links(term: OpenTerm, students: Collection[str]) -> None:
    """These students' links stop working at once, and they get new ones."""
    with term.store.writing() as connection:
        links = term.store.rows[LINKS]
        renewals = links["renewals"] | {id: secrets.token_hex(8) for id in students}
        put_row(connection, LINKS, links | {"renewals": renewals})
    write_links(term)


def secret_of(term: OpenTerm, student: str) -> str:
    """The secret in a student's link.

    It is derived and not stored, so somebody who joins by any route has one at once.
    """
    links: Links = term.store.rows[LINKS]
    renewals = links["renewals"]
    message = ascii((student, renewals.get(student, renewals.get("", ""))))
    return hmac.digest(links["key"].encode(), message.encode(), "sha256").hex()[:32]


def course_id(term: OpenTerm) -> str:
    """A public id for the course, by which a notebook keeps the links of two courses apart."""
    return hmac.digest(term.store.rows[LINKS]["key"].encode(), b"course", "sha256").hex()[:16]


def link_of(term: OpenTerm, student: str) -> str:
    return f"{term.store.rows[LINKS]['url']}{STUDENTS_PATH}/{secret_of(term, student)}"


def students_with_links(term: OpenTerm) -> list[str]:
    """The term's ids of those on the present roster. Somebody who withdraws loses their link."""
    students = term.term.enrolment.students if LINKS in term.store.rows else {}
    return sorted(id for id, student in students.items() if student.is_in_class)


def links_csv(term: OpenTerm) -> bytes:
    rows = [["student", "name", "link"]]
    for id in students_with_links(term):
        name = term.term.enrolment.students[id].name
        rows.append([as_text(id), as_text(name), link_of(term, id)])
    return for_a_spreadsheet(rows)


def write_links(term: OpenTerm) -> None:
    if LINKS in term.store.rows:
        with taking_turns(term.path / ".links-lock"):
            term.refresh()
            write_whole(term.path / LINKS_FILE, links_csv(term))
