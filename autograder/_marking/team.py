"""The markers, and the secret in each one's link."""

import getpass
import secrets
from dataclasses import dataclass

from .._errors import UserError
from .._model.decisions import COURSE, EXTENSIONS_SHEET, MARKS_SHEET
from .._store.database import transaction
from .._store.folder import ResultsFolder

_LONGEST_NAME = 60


@dataclass(frozen=True)
class Marker:
    name: str
    secret: str
    hides_names: bool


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
        self.markers = [Marker(name, secret, bool(hides)) for name, secret, hides in rows]


def _new_secret() -> str:
    return secrets.token_hex(16)
