"""The attempts that students have handed in to the server. Those that wait are its queue."""

import json
import sqlite3
from collections.abc import Sequence

from .._model.serving import Preview, Receipt, ReceivedAttempt
from .store import adapter
from .term_store import LAST_RECEIPT

_SELECT = "SELECT id, receipt, is_waiting, preview, scores, scored_at FROM attempts"


class Attempts:
    """One assignment's, within a transaction."""

    def __init__(self, connection: sqlite3.Connection, assignment: str) -> None:
        self._connection = connection
        query = "SELECT id FROM assignments WHERE name = ?"
        (self._assignment,) = connection.execute(query, [assignment]).fetchone()

    def of(self, student: str) -> list[ReceivedAttempt]:
        """A student's own and their groups', in the order in which they were stored."""
        own = "SELECT attempt FROM attempt_students WHERE assignment = ? AND student = ?"
        return self._select(f"id IN ({own})", [self._assignment, student])

    def all(self) -> list[ReceivedAttempt]:
        return self._select("assignment = ?", [self._assignment])

    def with_id(self, id: int) -> ReceivedAttempt:
        return self._select("id = ?", [id])[0]

    def counts(self) -> dict[str, int]:
        """How many attempts each student has, if they have any."""
        query = "SELECT student, count(*) FROM attempt_students WHERE assignment = ? GROUP BY 1"
        return dict(self._connection.execute(query, [self._assignment]))

    def waiting(self) -> list[int]:
        query = "SELECT id FROM attempts WHERE assignment = ? AND is_waiting ORDER BY id"
        return [id for (id,) in self._connection.execute(query, [self._assignment])]

    def add(self, receipt: Receipt) -> ReceivedAttempt:
        id = self._connection.execute(
            "INSERT INTO attempts (id, assignment, receipt) VALUES (?, ?, ?)",
            [highest_receipt(self._connection) + 1, self._assignment, _as_json(receipt)],
        ).lastrowid
        assert id
        self._connection.executemany(
            "INSERT INTO attempt_students VALUES (?, ?, ?)",
            [(self._assignment, student, id) for student in receipt.students],
        )
        return self.with_id(id)

    def put_preview(self, id: int, preview: Preview) -> None:
        self._set(id, preview=_as_json(preview))

    def put_scores(self, id: int, scores: dict[str, float | None]) -> None:
        """The attempt then leaves the queue."""
        self._set(id, scores=json.dumps(scores), is_waiting=False)

    def put_in_queue(self, id: int, is_waiting: bool = True) -> None:
        self._set(id, is_waiting=is_waiting)

    def put_scored_at(self, id: int, at: str) -> None:
        self._set(id, scored_at=at)

    def _set(self, id: int, **values: object) -> None:
        columns = ", ".join(f"{name} = ?" for name in values)
        query = f"UPDATE attempts SET {columns} WHERE id = ?"
        self._connection.execute(query, [*values.values(), id])

    def _select(self, condition: str, values: Sequence[object]) -> list[ReceivedAttempt]:
        rows = self._connection.execute(f"{_SELECT} WHERE {condition} ORDER BY id", values)
        return [
            ReceivedAttempt(
                id,
                adapter(Receipt).validate_python(json.loads(receipt)),
                bool(is_waiting),
                Preview(**json.loads(preview)) if preview else None,
                json.loads(scores) if scores else None,
                scored_at,
            )
            for id, receipt, is_waiting, preview, scores, scored_at in rows
        ]


def highest_receipt(connection: sqlite3.Connection) -> int:
    """The highest number that the term has given, also to an attempt that a restore lost."""
    (stored,) = connection.execute("SELECT max(id) FROM attempts").fetchone()
    lost = connection.execute("SELECT record FROM term WHERE name = ?", [LAST_RECEIPT]).fetchone()
    return max(stored or 0, int(lost[0]) if lost else 0)


def _as_json(record: Receipt | Preview) -> str:
    # Unlike pydantic's own, this encoder takes the stray bytes that a student's text may hold.
    return json.dumps(record, default=vars)
