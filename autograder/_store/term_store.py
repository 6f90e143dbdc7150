"""Reads and writes what a term's database holds beside its assignments' records."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from .._model.assignment import Assignment
from .._model.term import Enrolment
from .database import LostDatabase, transaction
from .store import adapter

POLICY, ENROLMENT, LINKS = "policy", "enrolment", "links"
"""Names of rows in the table `term`. Each assignment's summary has a row too."""
BACKED_UP, LAST_RECEIPT = "backed up", "last receipt"
"""The rows of a backup: its time, until it is restored, and then the last number given before."""
_OF_AN_ASSIGNMENT = ("submissions", "results", "accepted", "facts", "actions")


class Head(NamedTuple):
    """An assignment of the term, with the counters that tell whether its records have changed."""

    assignment: Assignment
    revision: int
    class_revision: int


class TermStore:
    """Keeps `heads` and `rows` in step with the database. It reads only what has changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.heads: dict[str, Head] = {}
        """By the assignment's name in the term."""
        self.rows: dict[str, Any] = {}
        self._revisions: dict[str, int] = {}

    def read(self) -> None:
        with transaction(self.path) as connection:
            self.read_from(connection)

    def read_from(self, connection: sqlite3.Connection) -> None:
        def record(table: str, name: str) -> Any:
            query = f"SELECT record FROM {table} WHERE name = ?"
            return json.loads(connection.execute(query, [name]).fetchone()[0])

        try:
            heads = {}
            query = "SELECT name, revision, class_revision FROM assignments"
            for name, revision, class_revision in connection.execute(query).fetchall():
                if (old := self.heads.get(name)) and old.class_revision == class_revision:
                    assignment = old.assignment
                else:
                    assignment = adapter(Assignment).validate_python(record("assignments", name))
                heads[name] = Head(assignment, revision, class_revision)
            revisions, rows = dict(connection.execute("SELECT name, revision FROM term")), {}
            for name, revision in revisions.items():
                if self._revisions.get(name) == revision:
                    rows[name] = self.rows[name]
                elif name == ENROLMENT:
                    rows[name] = adapter(Enrolment).validate_python(record("term", name))
                else:
                    rows[name] = record("term", name)
        except (ValueError, KeyError, TypeError):
            raise LostDatabase(self.path, "is damaged") from None
        self.heads, self.rows, self._revisions = heads, rows, revisions

    def origin_of(self, name: str) -> Path:
        """Where an assignment was last read from."""
        return Path(self.facts_named("origin").get(name, {}).get("path", ""))

    def facts_named(self, fact: str) -> dict[str, Any]:
        """One of the `Facts`, by the name of each assignment that has it."""
        query = (
            "SELECT assignments.name, facts.record FROM assignments "
            "JOIN facts ON assignment = id AND facts.name = ?"
        )
        with transaction(self.path) as connection:
            return {name: json.loads(record) for name, record in connection.execute(query, [fact])}

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, on current records."""
        with transaction(self.path, writes=True) as connection:
            self.read_from(connection)
            yield connection
        self.read()


def put_row(connection: sqlite3.Connection, name: str, record: Any) -> None:
    if isinstance(record, Enrolment):
        record = adapter(Enrolment).dump_python(record)
    connection.execute(
        "INSERT INTO term VALUES (?, 1, ?) ON CONFLICT (name) DO UPDATE "
        "SET revision = revision + 1, record = excluded.record WHERE record != excluded.record",
        [name, json.dumps(record)],
    )


def copy_assignment(source: sqlite3.Connection, term: sqlite3.Connection, name: str) -> None:
    """Copy all records of a results folder's one assignment into a term, under this name."""
    head = source.execute("SELECT record, revision, class_revision FROM assignments").fetchone()
    number = term.execute(
        "INSERT INTO assignments VALUES (NULL, ?, ?, ?, ?)", [name, *head]
    ).lastrowid
    for table in _OF_AN_ASSIGNMENT:
        rows = source.execute(f"SELECT * FROM {table}")  # Its first column is the assignment.
        places = ", ".join("?" * len(rows.description))
        term.executemany(
            f"INSERT INTO {table} VALUES ({places})", ((number, *row[1:]) for row in rows)
        )
