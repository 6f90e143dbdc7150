"""Reads one assignment's records from the database, and writes them back."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class _Rows:
    """The rows that are newer than the revision `since`, as they came from the database."""

    revision: int
    since: int
    tables: dict[str, list[tuple[Any, str]]]
    assignment: str = ""
    """It comes only if the class has changed, as do the fields below and all submissions."""
    names: dict[str, str] = field(default_factory=dict)
    present: dict[str, set[str]] = field(default_factory=dict)
    """By table, every student who has a row there."""

    def parsed(self, table: str) -> Iterator[tuple[Any, Any]]:
        return ((key, json.loads(record)) for key, record in self.tables[table])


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
            rows = self._fetch(connection)
        return self._take_in(rows)  # After the transaction, which keeps every writer waiting.

    @contextmanager
    def writing(self) -> Iterator[tuple["RecordWriter", News]]:
        """One transaction, in which nobody else can write. The next read fetches what it wrote."""
        with transaction(self.path, writes=True) as connection:
            news = self._take_in(self._fetch(connection))
            writer = RecordWriter(connection, self._revision + 1)
            try:
                yield writer, news
                writer.commit()
            except BaseException as error:
                if writer.has_written or not isinstance(error, UserError):
                    self._revision = 0  # The records may be ahead of the disk, so read them anew.
                raise

    def _fetch(self, connection: sqlite3.Connection) -> _Rows | None:
        """What has been written since the last read, or None if nothing has."""
        head = connection.execute(
            "SELECT revision, class_revision, record FROM assignments WHERE id = ?", [_ASSIGNMENT]
        ).fetchone()
        if head is None or head[0] == self._revision:
            return None
        revision, class_revision, assignment = head
        # A lower revision means that a backup has been put in its place.
        since = self._revision if revision > self._revision else 0

        def newer(table: str, key: str, than: int, by: str = "revision") -> list[tuple[Any, str]]:
            query = f"SELECT {key}, record FROM {table} WHERE assignment = ? AND {by} > ?"
            return connection.execute(query, [_ASSIGNMENT, than]).fetchall()

        last_action = self.records.log.last_id if since and self.records else 0
        tables = {
            "results": newer("results", "student", since),
            "accepted": newer("accepted", "student", since),
            "facts": newer("facts", "name", since),
            "actions": sorted(newer("actions", "id", last_action, by="id")),
        }
        if class_revision <= since:
            return _Rows(revision, since, tables)
        tables["submissions"] = newer("submissions", "student", 0)
        names = dict(connection.execute("SELECT id, name FROM students"))
        query = "SELECT student FROM {} WHERE assignment = ?"
        present = {
            table: {id for (id,) in connection.execute(query.format(table), [_ASSIGNMENT])}
            for table in ("results", "accepted")
        }
        return _Rows(revision, since, tables, assignment, names, present)

    def _take_in(self, rows: _Rows | None) -> News:
        if rows is None:
            return News()
        self._revision = 0
        try:
            news = self._update_records(rows)
        except (ValueError, KeyError, TypeError):
            raise LostDatabase(self.path, "is damaged") from None
        self._revision = rows.revision
        return news

    def _update_records(self, rows: _Rows) -> News:
        if rows.assignment:
            assignment = _adapter(Assignment).validate_python(json.loads(rows.assignment))
            roll = _roll(dict(rows.parsed("submissions")), rows.names)
            if not (rows.since and self.records):
                self.records = Records(assignment, roll)
            self.records.assignment, self.records.roll = assignment, roll
            # Students may have left the class, and their results with them.
            for table, students in rows.present.items():
                held = getattr(self.records, table)
                for id in held.keys() - students:
                    del held[id]
        assert self.records
        records, keys = self.records, []
        results = {id: from_json(result) for id, result in rows.parsed("results")}
        records.results.update(results)
        records.accepted.update(rows.parsed("accepted"))
        records.facts.update(cast(Facts, dict(rows.parsed("facts"))))
        for id, record in rows.parsed("actions"):
            action = _adapter(Action).validate_python(record | {"id": id})
            records.log.add(action)
            keys += records.log.keys_of(action)
        return News(bool(rows.assignment), list(results), keys)


class RecordWriter:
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


def _roll(submissions: dict[str, Any], names: dict[str, str]) -> Roll:
    roll = Roll({}, {})
    for id, record in sorted(submissions.items()):
        if attempt := record.pop("attempt"):
            roll.attempts[id] = attempt
        roll.students[id] = cast(Student, {"id": id, "name": names[id], **record})
    return roll
