"""The staff who may use the app, and which answer each has open."""

import getpass
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._errors import UserError
from .._model.decisions import NOT_PEOPLE
from .._store.database import transaction
from .._store.markers import Marker, Role, new_secret, put_marker, read_markers, rename_marker

_LONGEST_NAME = 60


class Team:
    """The staff who may use the app. It always has an instructor: at first, whoever started it."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self.refresh()
        if not any(marker.is_instructor for marker in self.markers):
            with self._changing() as connection:
                put_marker(connection, Marker(getpass.getuser(), role="instructor"))

    def refresh(self) -> None:
        with transaction(self._database) as connection:
            self._ever = read_markers(connection)
        self.markers = [marker for marker in self._ever if marker.role != "removed"]

    @property
    def host(self) -> Marker:
        """The instructor whose link `autograder mark` prints."""
        return next(marker for marker in self.markers if marker.is_instructor)

    def with_secret(self, secret: str) -> Marker | None:
        given = secret.encode(errors="replace")
        return next(
            (m for m in self.markers if secrets.compare_digest(m.secret.encode(), given)), None
        )

    def add(self, typed: str, role: Role) -> None:
        """Somebody who was removed comes back under their name, with a new link."""
        removed = {it.name.casefold(): it.name for it in self._ever if it.role == "removed"}
        name = removed.get(" ".join(typed.split()).casefold()) or self.check_name(typed)
        with self._changing() as connection:
            put_marker(connection, Marker(name, role=role))

    def change(self, marker: Marker, **fields: Any) -> Marker:
        changed = replace(marker, **fields)
        others = (it for it in self.markers if it.name != marker.name)
        if not any(it.is_instructor for it in (changed, *others)):
            raise UserError("The team needs an instructor. Make somebody else one first.")
        with self._changing() as connection:
            put_marker(connection, changed)
        return changed

    def renew(self, marker: Marker) -> Marker:
        return self.change(marker, secret=new_secret())

    def rename(self, marker: Marker, name: str) -> None:
        with self._changing() as connection:
            rename_marker(connection, marker.name, name)

    def check_name(self, typed: str, but: str = "") -> str:
        """Returns it tidied. It may be nobody's name `but` this one's."""
        name = " ".join(typed.split())
        if not 0 < len(name) <= _LONGEST_NAME:
            raise UserError(f"Give a name of up to {_LONGEST_NAME} characters.")
        taken = (*NOT_PEOPLE, *(marker.name for marker in self._ever if marker.name != but))
        if name.casefold() in map(str.casefold, taken):
            raise UserError(f"The team has or had somebody called {name}. Choose another name.")
        return name

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        with transaction(self._database, writes=True) as connection:
            yield connection
        self.refresh()


_SECONDS = 180
"""An open page renews its claim, but a browser lets a hidden tab do so only once a minute."""


class Claims:
    """Which answer each marker has open, so that two do not mark the same one. A claim expires."""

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
