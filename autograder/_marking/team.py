"""The markers: their links, the guard that admits only those, and which answer each has open."""

import getpass
import secrets
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from werkzeug.wrappers import Response

from .._errors import UserError
from .._model.decisions import COURSE, EXTENSIONS_SHEET, MARKS_SHEET
from .._store.database import ResultsFolder, transaction

_LONGEST_NAME = 60


@dataclass(frozen=True)
class Marker:
    name: str
    secret: str
    hides_names: bool
    is_instructor: bool = False
    sections: tuple[str, ...] = ()
    """Those whose students they mark. With none, they mark everyone."""
    questions: dict[str, list[str]] = field(default_factory=dict)
    """By assignment, those that they mark. Where it has none, they mark every question."""

    def is_assigned(self, assignment: str, question: str, sections: Collection[str] | None) -> bool:
        """Whether they mark this question for a student in these sections. "" and None fit all."""
        own = self.questions.get(assignment)
        if own and question and question not in own:
            return False
        return sections is None or not self.sections or not set(sections).isdisjoint(self.sections)


class Team:
    def __init__(self, folder: ResultsFolder) -> None:
        self._folder = folder
        self._run("SELECT 1")
        if not self.markers:
            self.add(getpass.getuser())

    @property
    def host(self) -> Marker:
        """Whoever started the app. Only they see and make links."""
        return self.markers[0]

    def with_secret(self, secret: str) -> Marker | None:
        given = secret.encode(errors="replace")
        return next(
            (m for m in self.markers if secrets.compare_digest(m.secret.encode(), given)), None
        )

    def add(self, name: str) -> None:
        name = " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME:
            raise UserError(f"Give the marker a name of up to {_LONGEST_NAME} characters.")
        taken = (MARKS_SHEET, EXTENSIONS_SHEET, COURSE, *(marker.name for marker in self.markers))
        if name.casefold() in map(str.casefold, taken):
            raise UserError(f"There is a marker called {name} already. Choose another name.")
        self._run("INSERT INTO markers (name, secret) VALUES (?, ?)", name, _new_secret())

    def renew(self, name: str) -> None:
        self._run("UPDATE markers SET secret = ? WHERE name = ?", _new_secret(), name)

    def hide_names(self, name: str, hides: bool) -> None:
        self._run("UPDATE markers SET hides_names = ? WHERE name = ?", hides, name)

    def _run(self, statement: str, *values: object) -> None:
        with transaction(self._folder.database, writes=True) as connection:
            connection.execute(statement, values)
            rows = connection.execute("SELECT * FROM markers ORDER BY rowid").fetchall()
        self.markers = [Marker(it[0], it[1], bool(it[2]), it is rows[0]) for it in rows]


def _new_secret() -> str:
    return secrets.token_hex(16)


_SECONDS = 180
"""An open page renews its claim, but a browser lets a hidden tab do so only once a minute."""


class Claims:
    def __init__(self) -> None:
        self._held: dict[tuple[str, str], tuple[str, float]] = {}

    def take(self, marker: str, question: str, answer: str) -> None:
        self._held[marker, question] = answer, time.monotonic() + _SECONDS

    def release(self, marker: str, question: str) -> None:
        self._held.pop((marker, question), None)

    def of_others(self, marker: str, question: str) -> dict[str, str]:
        """Each answer that another marker has open, with that marker's name."""
        return {
            answer: name
            for (name, asked), (answer, until) in self._held.items()
            if name != marker and asked == question and until > time.monotonic()
        }


MARKER = "autograder.marker"
"""Where the request's environment holds its marker."""
LOOPBACK = ("127.0.0.1", "localhost", "::1")

_Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


def guarded(app: _Application, team: Team, hosts: Collection[str]) -> _Application:
    """Lets a request through only with a marker's secret, and only from the app's own pages.

    The secret is the path's first part. A cookie would go to every port of the machine.
    """

    def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        secret, _, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
        if _name_of(host) not in hosts:
            why = "The app does not answer under this host name. Use the link that it printed."
        elif origin not in (None, f"http://{host}", f"https://{host}"):
            why = "This request came from another site, so it is refused."
        elif (marker := team.with_secret(secret)) is None:
            why = "This link is not valid. Use the one that the app printed, or ask for yours."
        else:
            inner = {"SCRIPT_NAME": f"/{secret}", "PATH_INFO": f"/{rest}", MARKER: marker}
            return app(environ | inner, start_response)
        return Response(why, 403, mimetype="text/plain")(environ, start_response)

    return application


def _name_of(host: str) -> str | None:
    """The port is left out, since a tunnel may have another."""
    try:
        return None if set(host) & set("@/\\?#") else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
