"""Reads one assignment's records from the database, and writes them back."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

from .._errors import UserError
from .._model.assignment import Assignment
from .._model.decisions import Action, Key
from .._model.records import Accepted, Facts, Records, Roll, Student
from .._model.result_json import from_json
from .database import LostDatabase, transaction

_ASSIGNMENT = 1
"""A results folder holds one assignment, although the tables have room for a term's."""


class News(NamedTuple):
    """What had been written since the records were last brought up to date."""

    is_class_new: bool = False
    results: Sequence[str] = ()
    keys: Sequence[Key] = ()


class Store:
    """Keeps `records` in step with the database, which other processes write to as well.

    with store.writing() as (writer, news):
        writer.add_action(action)
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.records: Records | None = None
        """None until an assignment has been stored."""
        self._revision = 0

    def read(self) -> News:
        with transaction(self.path) as connection:
            return self._catch_up(connection)

    @contextmanager
    def writing(self) -> Iterator[tuple["Writer", News]]:
        """One transaction, in which nobody else can write. The next read fetches what it wrote."""
        with transaction(self.path, writes=True) as connection:
            news = self._catch_up(connection)
            writer = Writer(connection, self._revision + 1)
            try:
                yield writer, news
                writer.commit()
            except BaseException as error:
                if writer.has_written or not isinstance(error, UserError):
                    self._revision = 0  # The records may be ahead of the disk, so read them anew.
                raise

    def _catch_up(self, connection: sqlite3.Connection) -> News:
        row = connection.execute(
            "SELECT revision, class_revision, record FROM assignments WHERE id = ?", [_ASSIGNMENT]
        ).fetchone()
        if row is None or row[0] == self._revision:
            return News()
        # A lower revision means that a backup has been put in its place.
        since = self._revision if row[0] > self._revision else 0
        self._revision = 0
        try:
            news = self._read_since(connection, since, row[2] if row[1] > since else None)
        except (ValueError, KeyError, TypeError):
            raise LostDatabase(self.path, "is damaged") from None
        self._revision = row[0]
        return news

    def _read_since(
        self, connection: sqlite3.Connection, since: int, new_assignment: str | None
    ) -> News:
        def rows(table: str, key: str = "student", since: int = since) -> Iterator[tuple[str, Any]]:
            query = f"SELECT {key}, record FROM {table} WHERE assignment = ? AND revision > ?"
            for name, record in connection.execute(query, [_ASSIGNMENT, since]):
                yield name, json.loads(record)

        if new_assignment:
            assignment = _adapter(Assignment).validate_python(json.loads(new_assignment))
            roll = _roll(dict(rows("submissions", since=0)), connection)
            if not (since and self.records):
                self.records = Records(assignment, roll)
            self.records.assignment, self.records.roll = assignment, roll
            # Students may have left the class, and their results with them.
            self._forget_deleted(connection, "results", self.records.results)
            self._forget_deleted(connection, "accepted", self.records.accepted)
        assert self.records
        records, keys = self.records, []
        results = {id: from_json(result) for id, result in rows("results")}
        records.results.update(results)
        records.accepted.update(rows("accepted"))
        records.facts.update(cast(Facts, dict(rows("facts", "name"))))
        query = "SELECT id, record FROM actions WHERE assignment = ? AND id > ? ORDER BY id"
        for id, record in connection.execute(query, [_ASSIGNMENT, records.log.last_id]):
            action = _adapter(Action).validate_python(json.loads(record) | {"id": id})
            records.log.add(action)
            keys += records.log.keys_of(action)
        return News(bool(new_assignment), list(results), keys)

    @staticmethod
    def _forget_deleted(connection: sqlite3.Connection, table: str, held: dict[str, Any]) -> None:
        query = f"SELECT student FROM {table} WHERE assignment = ?"
        for id in held.keys() - {id for (id,) in connection.execute(query, [_ASSIGNMENT])}:
            del held[id]


class Writer:
    """Writes within one transaction. What is stored already is not written again."""

    def __init__(self, connection: sqlite3.Connection, revision: int) -> None:
        self.connection, self._revision = connection, revision

    @property
    def has_written(self) -> bool:
        return self.connection.total_changes > 0

    def put_class(self, assignment: Assignment, roll: Roll) -> None:
        """Store the assignment and its students. Those who are not in `roll` leave the class."""
        changes = self.connection.total_changes
        self.connection.execute(
            "INSERT INTO assignments VALUES (?, ?, ?, 0, 0) ON CONFLICT (id) "
            "DO UPDATE SET record = excluded.record WHERE record != excluded.record",
            [
                _ASSIGNMENT,
                assignment.name,
                json.dumps(_adapter(Assignment).dump_python(assignment)),
            ],
        )
        self.connection.executemany(
            "INSERT INTO students VALUES (?, ?) ON CONFLICT (id) "
            "DO UPDATE SET name = excluded.name WHERE name != excluded.name",
            [(id, _storable(student["name"])) for id, student in roll.students.items()],
        )
        submissions = {}
        for id, student in roll.students.items():
            rest = {key: value for key, value in student.items() if key not in ("id", "name")}
            submissions[id] = rest | {"attempt": roll.attempts.get(id)}
        self._put("submissions", submissions)
        query = "SELECT student FROM submissions WHERE assignment = ?"
        stored = [id for (id,) in self.connection.execute(query, [_ASSIGNMENT])]
        self.forget(id for id in stored if id not in roll.students)
        if self.connection.total_changes > changes:
            query = "UPDATE assignments SET class_revision = ? WHERE id = ?"
            self.connection.execute(query, [self._revision, _ASSIGNMENT])

    def forget(self, students: Iterable[str]) -> None:
        """Delete these students' submissions and results. Decisions are never deleted."""
        rows = [(_ASSIGNMENT, id) for id in students]
        for table in ("submissions", "results", "accepted"):
            query = f"DELETE FROM {table} WHERE assignment = ? AND student = ?"
            self.connection.executemany(query, rows)

    def put_results(self, results: Mapping[str, Mapping[str, Any]]) -> None:
        """By student, each in the form of results/STUDENT.json."""
        self._put("results", results)

    def put_accepted(self, accepted: Mapping[str, Accepted]) -> None:
        self._put("accepted", accepted)

    def put_facts(self, facts: Facts) -> None:
        self._put("facts", facts, "name")

    def next_action_id(self) -> int:
        return self.connection.execute("SELECT coalesce(max(id), 0) + 1 FROM actions").fetchone()[0]

    def add_action(self, action: Action) -> None:
        record = _adapter(Action).dump_python(action, exclude={"id", "is_undone"})
        self.connection.execute(
            "INSERT INTO actions VALUES (?, ?, ?)", [action.id, _ASSIGNMENT, json.dumps(record)]
        )

    def commit(self) -> None:
        if self.has_written:
            query = "UPDATE assignments SET revision = ? WHERE id = ?"
            self.connection.execute(query, [self._revision, _ASSIGNMENT])
        self.connection.commit()

    def _put(self, table: str, records: Mapping[str, Any], key: str = "student") -> None:
        self.connection.executemany(
            f"INSERT INTO {table} VALUES (?, ?, ?, ?) ON CONFLICT (assignment, {key}) DO UPDATE "
            "SET revision = excluded.revision, record = excluded.record "
            "WHERE record != excluded.record",
            ((_ASSIGNMENT, name, self._revision, json.dumps(it)) for name, it in records.items()),
        )


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # It is slow to load, and a first run can start without it.

    return TypeAdapter(kind)


def _storable(text: str) -> str:
    """SQLite takes only valid Unicode, and a download's names may hold stray bytes."""
    return text.encode(errors="backslashreplace").decode()


def _roll(submissions: dict[str, Any], connection: sqlite3.Connection) -> Roll:
    names = dict(connection.execute("SELECT id, name FROM students"))
    roll = Roll({}, {})
    for id, record in sorted(submissions.items()):
        if attempt := record.pop("attempt"):
            roll.attempts[id] = attempt
        roll.students[id] = cast(Student, {"id": id, "name": names[id], **record})
    return roll
