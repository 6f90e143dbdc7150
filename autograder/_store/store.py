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
from .._model.decisions import Action, DecisionLog, Key
from .._model.records import Accepted, Facts, Records, Roll, Student
from .._model.result_json import from_json
from .database import LostDatabase, transaction


class News(NamedTuple):
    """What had been written since the records were last brought up to date."""

    is_class_new: bool = False
    results: Sequence[str] = ()
    keys: Sequence[Key] = ()
    students: Sequence[str] = ()
    """Those with a new submission, in a class that is otherwise as it was."""


@dataclass(frozen=True)
class _Rows:
    """The rows that are newer than the revision `since`, as they came from the database."""

    revision: int
    since: int
    tables: dict[str, list[tuple[Any, str]]]
    assignment: str = ""
    """It comes only if the class has changed, as do the field below and the submissions."""
    present: dict[str, set[str]] = field(default_factory=dict)
    """By table, every student who has a row there."""

    def parsed(self, table: str) -> Iterator[tuple[Any, Any]]:
        return ((key, _parsed(record)) for key, record in self.tables[table])


class Store:
    """Keeps `records` in step with the database, which other processes write to as well.

    with store.writing() as (writer, news):
        writer.add_action(action)
    """

    def __init__(self, path: Path, name: str = "", *, with_results: bool = True) -> None:
        """`name` is the assignment's in a term. A results folder's database has only one."""
        self.path, self._name, self._with_results = path, name, with_results
        self.records: Records | None = None
        """None until an assignment has been stored."""
        self._assignment = ""
        self.revision = 0
        """The assignment's revision when `records` were last brought up to date."""

    def read(self) -> News:
        with transaction(self.path) as connection:
            rows = self._fetch(connection)
        return self._take_in(rows)  # After the transaction, which keeps every writer waiting.

    @contextmanager
    def writing(self) -> Iterator[tuple["RecordWriter", News]]:
        """One transaction, in which nobody else can write. The next read fetches what it wrote."""
        with transaction(self.path, writes=True) as connection:
            news = self._take_in(self._fetch(connection))
            writer = RecordWriter(connection, self._name)
            try:
                yield writer, news
                writer.finish()
                connection.commit()
            except BaseException as error:
                if writer.has_written or not isinstance(error, UserError):
                    self.revision = 0  # The records may be ahead of the disk, so read them anew.
                raise

    def _fetch(self, connection: sqlite3.Connection) -> _Rows | None:
        """What has been written since the last read, or None if nothing has."""
        number, revision, class_revision = _head(connection, self._name)
        if revision in (0, self.revision):
            return None
        # A lower revision means that a backup has been put in its place.
        since = self.revision if revision > self.revision else 0

        def newer(table: str, key: str, than: int, by: str = "revision") -> list[tuple[Any, str]]:
            query = f"SELECT {key}, record FROM {table} WHERE assignment = ? AND {by} > ?"
            return connection.execute(query, [number, than]).fetchall()

        last_action = self.records.log.last_id if since and self.records else 0
        tables = {
            "results": newer("results", "student", since) if self._with_results else [],
            "accepted": newer("accepted", "student", since),
            "facts": newer("facts", "name", since),
            "actions": sorted(newer("actions", "id", last_action, by="id")),
        }
        if class_revision <= since:
            return _Rows(revision, since, tables)
        tables["submissions"] = newer("submissions", "student", since)
        query = "SELECT record FROM assignments WHERE id = ?"
        (assignment,) = connection.execute(query, [number]).fetchone()
        query = "SELECT student FROM {} WHERE assignment = ?"
        present = {
            table: {id for (id,) in connection.execute(query.format(table), [number])}
            for table in ("submissions", "results", "accepted")
        }
        return _Rows(revision, since, tables, assignment, present)

    def _take_in(self, rows: _Rows | None) -> News:
        if rows is None:
            return News()
        self.revision = 0
        try:
            news = self._update_records(rows)
        except (ValueError, KeyError, TypeError):
            raise LostDatabase(self.path, "is damaged") from None
        self.revision = rows.revision
        return news

    def _update_records(self, rows: _Rows) -> News:
        news = self._update_class(rows) if rows.assignment else News()
        assert self.records
        records, keys = self.records, []
        results = {id: from_json(result) for id, result in rows.parsed("results")}
        records.results.update(results)
        records.accepted.update(rows.parsed("accepted"))
        records.facts.update(cast(Facts, dict(rows.parsed("facts"))))
        for id, record in rows.parsed("actions"):
            action = _action(id, record)
            records.log.add(action)
            keys += records.log.keys_of(action)
        return news._replace(results=list(results), keys=keys)

    def _update_class(self, rows: _Rows) -> News:
        assignment = adapter(Assignment).validate_python(json.loads(rows.assignment))
        changed = _roll(rows.tables["submissions"])
        read_before, self._assignment = self._assignment, rows.assignment
        if not (rows.since and self.records):
            self.records = Records(assignment, changed)
            return News(is_class_new=True)
        records, present = self.records, rows.present["submissions"]
        is_new = rows.assignment != read_before or present != records.roll.students.keys()
        roll = Roll({}, {})
        for id in sorted(present):
            source = changed if id in changed.students else records.roll
            roll.students[id] = source.students[id]
            if id in source.attempts:
                roll.attempts[id] = source.attempts[id]
        # A group shares its accommodations, so both its old and its new members are concerned.
        concerned = {
            member
            for id in ([] if is_new else changed.students)
            for member in (*records.roll.group_of(id), *roll.group_of(id))
        }
        records.assignment, records.roll = assignment, roll
        # Students may have left the class, and their results with them.
        for table in ("results", "accepted"):
            held = getattr(records, table)
            for id in held.keys() - rows.present[table]:
                del held[id]
                is_new = True
        return News(is_new, students=sorted(concerned))


class RecordWriter:
    """Writes one assignment's records within a transaction. What is stored is not written again."""

    def __init__(self, connection: sqlite3.Connection, name: str = "") -> None:
        self.connection, self._name = connection, name
        self._number, revision, _ = _head(connection, name)
        self._revision = revision + 1
        self._changes_before = connection.total_changes

    @property
    def has_written(self) -> bool:
        return self.connection.total_changes > self._changes_before

    def roll(self) -> Roll:
        """The class as it is stored, without the time that its results take to load."""
        query = "SELECT student, record FROM submissions WHERE assignment = ?"
        return _roll(self.connection.execute(query, [self._number]))

    def log(self) -> DecisionLog:
        query = "SELECT id, record FROM actions WHERE assignment = ? ORDER BY id"
        log = DecisionLog()
        for id, record in self.connection.execute(query, [self._number]):
            log.add(_action(id, json.loads(record)))
        return log

    def put_class(self, assignment: Assignment, roll: Roll) -> None:
        """Store the assignment and its students."""
        record = json.dumps(adapter(Assignment).dump_python(assignment))
        changed = self.connection.execute(
            "INSERT INTO assignments VALUES (?, ?, ?, 0, 0) ON CONFLICT (id) "
            "DO UPDATE SET record = excluded.record WHERE record != excluded.record",
            [self._number, self._name or assignment.name, record],
        )
        if changed.rowcount:
            self._mark_class_as_new()
        self.put_roll(roll)

    def put_roll(self, roll: Roll) -> None:
        """Store the class list. Students who are not in `roll` leave the class."""
        self.put_students(roll)
        query = "SELECT student FROM submissions WHERE assignment = ?"
        stored = [id for (id,) in self.connection.execute(query, [self._number])]
        if gone := [id for id in stored if id not in roll.students]:
            self.forget(gone)
            self._mark_class_as_new()

    def put_students(self, some: Roll) -> None:
        """The rest of the class stays as it is."""
        changes, submissions = self.connection.total_changes, {}
        for id, student in some.students.items():
            rest = {key: value for key, value in student.items() if key not in ("id", "name")}
            name = _storable(student["name"])
            submissions[id] = rest | {"attempt": some.attempts.get(id), "name": name}
        self._put("submissions", submissions)
        if self.connection.total_changes > changes:
            self._mark_class_as_new()

    def _mark_class_as_new(self) -> None:
        query = "UPDATE assignments SET class_revision = ? WHERE id = ?"
        self.connection.execute(query, [self._revision, self._number])

    def forget(self, students: Iterable[str]) -> None:
        """Delete these students' submissions and results. Decisions are never deleted."""
        rows = [(self._number, id) for id in students]
        for table in ("submissions", "results", "accepted"):
            query = f"DELETE FROM {table} WHERE assignment = ? AND student = ?"
            self.connection.executemany(query, rows)

    def put_results(self, results: Mapping[str, Mapping[str, Any]]) -> None:
        """Store results by student, each in the form of results/STUDENT.json."""
        self._put("results", results)

    def put_accepted(self, accepted: Mapping[str, Accepted]) -> None:
        self._put("accepted", accepted)

    def put_facts(self, facts: Facts) -> None:
        self._put("facts", facts, "name")

    def next_action_id(self) -> int:
        query = "SELECT coalesce(max(id), 0) + 1 FROM actions WHERE assignment = ?"
        return self.connection.execute(query, [self._number]).fetchone()[0]

    def add_action(self, action: Action) -> None:
        record = adapter(Action).dump_python(action, exclude={"id", "is_undone"})
        self.connection.execute(
            "INSERT INTO actions VALUES (?, ?, ?)", [self._number, action.id, json.dumps(record)]
        )

    def finish(self) -> None:
        """Let readers see that there is news. Call it before the transaction ends."""
        if self.has_written:
            query = "UPDATE assignments SET revision = ? WHERE id = ?"
            self.connection.execute(query, [self._revision, self._number])

    def _put(self, table: str, records: Mapping[str, Any], key: str = "student") -> None:
        self.connection.executemany(
            f"INSERT INTO {table} VALUES (?, ?, ?, ?) ON CONFLICT (assignment, {key}) DO UPDATE "
            "SET revision = excluded.revision, record = excluded.record "
            "WHERE record != excluded.record",
            ((self._number, name, self._revision, json.dumps(it)) for name, it in records.items()),
        )


@cache
def adapter(kind: Any) -> Any:
    """Turns this type into plain data, and checks it on the way back."""
    from pydantic import TypeAdapter  # It is slow to load, and a first run can start without it.

    return TypeAdapter(kind)


def _parsed(record: str) -> Any:
    """Pydantic's parser is the quicker, and keeps one copy of each text that a class repeats."""
    from pydantic_core import from_json

    try:
        return from_json(record)
    except ValueError:  # It refuses a lone surrogate, which a student's text may hold.
        return json.loads(record)


def _head(connection: sqlite3.Connection, name: str) -> tuple[int, int, int]:
    """An assignment's number, its revision and that of its class. A new one has revision 0."""
    query = "SELECT id, revision, class_revision FROM assignments WHERE ? IN (name, '')"
    if head := connection.execute(query, [name]).fetchone():
        return head
    return connection.execute("SELECT coalesce(max(id), 0) + 1, 0, 0 FROM assignments").fetchone()


def _action(id: int, record: dict[str, Any]) -> Action:
    return adapter(Action).validate_python(record | {"id": id})


def _storable(text: str) -> str:
    """A download's names may hold stray bytes, which no page or sheet could show."""
    return text.encode(errors="backslashreplace").decode()


def _roll(submissions: Iterable[tuple[str, str]]) -> Roll:
    roll = Roll({}, {})
    for id, text in sorted(submissions):
        record = json.loads(text)
        if attempt := record.pop("attempt"):
            roll.attempts[id] = attempt
        roll.students[id] = cast(Student, {"id": id, "name": record.pop("name"), **record})
    return roll
