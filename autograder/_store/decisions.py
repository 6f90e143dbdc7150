"""marking.sqlite: every decision that staff made in the app, in order. No row is ever changed.

What holds now, the history and undo all come from replaying it. docs/results.md lists the kinds.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, NamedTuple

from .._errors import UserError
from .folder import ResultsFolder
from .records import FORMAT

_FILE = "marking.sqlite"
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, at TEXT NOT NULL, marker TEXT NOT NULL, summary TEXT NOT NULL,
    page TEXT NOT NULL, undoes INTEGER REFERENCES actions
);
CREATE TABLE entries (
    action INTEGER NOT NULL REFERENCES actions, kind TEXT NOT NULL, question TEXT NOT NULL,
    student TEXT NOT NULL, topic TEXT NOT NULL, value TEXT NOT NULL
);
CREATE TABLE markers (
    name TEXT PRIMARY KEY, secret TEXT NOT NULL, hides_names INTEGER NOT NULL DEFAULT 0
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Key(NamedTuple):
    """What a decision is about."""

    kind: str
    question: str = ""
    student: str = ""
    topic: str = ""


@dataclass
class Action:
    """One thing that a marker did. A value of None withdraws the decision on its key."""

    marker: str
    summary: str
    values: dict[Key, Any] = field(default_factory=dict)
    page: str = ""
    """Where in the app it was done, so that undo can lead there."""
    undoes: int | None = None
    id: int = 0
    at: str = field(default_factory=lambda: f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%S+00:00}")
    is_undone: bool = False


class Decisions:
    def __init__(self) -> None:
        self.actions: list[Action] = []
        """An action's id is its place here, from 1."""
        self._standing: dict[Key, list[Action]] = {}
        self._touched: dict[Key, Action] = {}
        self._keys: dict[str, list[Key]] = defaultdict(list)

    def add(self, action: Action) -> None:
        self.actions.append(action)
        action.id = len(self.actions)
        if action.undoes:
            undone = self.actions[action.undoes - 1]
            undone.is_undone = True
            for key in undone.values:
                self._standing[key].pop()
        for key in action.values:
            if key not in self._standing:
                self._keys[key.kind].append(key)
            self._standing.setdefault(key, []).append(action)
        self._touched.update(dict.fromkeys(self.keys_of(action), action))

    def keys_of(self, action: Action) -> list[Key]:
        return list((self.actions[action.undoes - 1] if action.undoes else action).values)

    def source(self, key: Key) -> Action | None:
        """The action that gave the key its present value."""
        standing = self._standing.get(key)
        return standing[-1] if standing else None

    def value(self, key: Key) -> Any:
        standing = self._standing.get(key)
        return standing[-1].values[key] if standing else None

    def rank(self, key: Key) -> int:
        """Of two decisions, the later has the higher rank. None has rank 0."""
        standing = self._standing.get(key)
        return standing[-1].id if standing else 0

    def last_touch(self, key: Key) -> Action | None:
        """Like `source`, but an undo counts too."""
        return self._touched.get(key)

    def of_kind(self, kind: str) -> dict[Key, Any]:
        """Those that hold, in the order in which each was first made."""
        return {key: value for key in self._keys[kind] if (value := self.value(key)) is not None}

    def differences(self, kind: str, now: Mapping[Key, Any]) -> Iterator[tuple[Key, Any]]:
        """The values that would bring one kind of decision into line with `now`."""
        for key, value in (dict.fromkeys(self.of_kind(kind)) | dict(now)).items():
            if value != self.value(key):
                yield key, value


@contextmanager
def database(folder: ResultsFolder) -> Iterator[sqlite3.Connection]:
    """One transaction, which is on the disk when the block ends."""
    path = folder.path / _FILE
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection, connection:
            connection.execute("PRAGMA synchronous = EXTRA")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise UserError(f"{path} was written by a newer autograder. Upgrade to open it.")
            if not version:
                connection.executescript(_TABLES)
            yield connection
    except sqlite3.Error as error:
        raise UserError(f"Could not use {path}, which holds staff's marks: {error}.") from None


def read_decisions(folder: ResultsFolder) -> Decisions:
    decisions = Decisions()
    if not (folder.path / _FILE).exists():
        return decisions
    with database(folder) as connection:
        connection.execute("BEGIN")  # Both tables as of one moment, while markers go on.
        entries = connection.execute("SELECT * FROM entries ORDER BY rowid").fetchall()
        actions = connection.execute("SELECT * FROM actions ORDER BY id").fetchall()
    values: dict[int, dict[Key, Any]] = defaultdict(dict)
    for action, *key, value in entries:
        values[action][Key(*key)] = json.loads(value)
    for id, at, marker, summary, page, undoes in actions:
        decisions.add(Action(marker, summary, values[id], page, undoes, at=at))
    return decisions


def store_actions(folder: ResultsFolder, decisions: Decisions, actions: list[Action]) -> None:
    """Write the actions, and only then let them count."""
    with database(folder) as connection:
        for id, action in enumerate(actions, len(decisions.actions) + 1):
            connection.execute(
                "INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?)",
                (id, action.at, action.marker, action.summary, action.page, action.undoes),
            )
            connection.executemany(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)",
                ((id, *key, json.dumps(value)) for key, value in action.values.items()),
            )
    for action in actions:
        decisions.add(action)
