"""The staff of a results folder or a term, as the database holds them."""

import json
import secrets
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

Role = Literal["instructor", "marker", "removed"]
"""Somebody who was removed keeps their row, so that nobody else is taken for them."""


def new_secret() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Marker:
    """A member of staff, with their link's secret, their role and their assigned work."""

    name: str
    secret: str = field(default_factory=new_secret)
    hides_names: bool = False
    role: Role = "marker"
    sections: list[str] = field(default_factory=list)
    """The sections whose students they mark. With none, they mark everyone."""
    questions: dict[str, list[str]] = field(default_factory=dict)
    """The questions that they mark, by the assignment's name in a term, or "". Empty means all."""

    @property
    def is_instructor(self) -> bool:
        return self.role == "instructor"

    def is_assigned(self, assignment: str, question: str, sections: Collection[str] | None) -> bool:
        """Whether they mark this question for a student in these sections. "" and None fit all."""
        if self.is_instructor:
            return True
        own = self.questions.get(assignment)
        if own and question and question not in own:
            return False
        return sections is None or not self.sections or not set(sections).isdisjoint(self.sections)


def read_markers(connection: sqlite3.Connection) -> list[Marker]:
    """Every member of staff, in the order in which they were added."""
    rows = connection.execute("SELECT * FROM markers ORDER BY rowid")
    return [
        Marker(name, secret, bool(hides_names), role, **json.loads(duties))
        for name, secret, hides_names, role, duties in rows
    ]


def put_marker(connection: sqlite3.Connection, marker: Marker) -> None:
    duties = json.dumps({"sections": marker.sections, "questions": marker.questions})
    connection.execute(
        "INSERT INTO markers VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (name) "
        "DO UPDATE SET secret = ?2, hides_names = ?3, role = ?4, duties = ?5",
        [marker.name, marker.secret, marker.hides_names, marker.role, duties],
    )


def rename_marker(connection: sqlite3.Connection, old: str, new: str) -> None:
    """Rename a marker, in their actions and marks too. Whoever holds a log must read it anew."""
    connection.execute("UPDATE markers SET name = ? WHERE name = ?", [new, old])
    query = "SELECT rowid, record FROM actions WHERE instr(record, ?)"
    for row, text in connection.execute(query, [json.dumps(old)]).fetchall():
        action = json.loads(text)
        for record, key in [(action, "marker"), *((it, "by") for it in action["decisions"])]:
            if record.get(key) == old:
                record[key] = new
        connection.execute(
            "UPDATE actions SET record = ? WHERE rowid = ?", [json.dumps(action), row]
        )


def copy_markers(source: sqlite3.Connection, term: sqlite3.Connection, assignment: str) -> None:
    """Add those whom the term lacks, with new links: an old one opened a single assignment."""
    known = {marker.name.casefold() for marker in read_markers(term)}
    for marker in read_markers(source):
        if marker.name.casefold() not in known:
            role: Role = "marker" if known and marker.is_instructor else marker.role
            questions = {assignment: marker.questions[""]} if marker.questions else {}
            put_marker(term, replace(marker, secret=new_secret(), role=role, questions=questions))
