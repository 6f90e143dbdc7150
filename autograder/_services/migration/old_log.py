"""What staff decided in format 1: the log in marking.sqlite, and the sheets beside it."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._gradebook.late import extended_due
from ..._model.decisions import COURSE, EXTENSIONS_SHEET, MARKS_SHEET, Action, Extension, Key
from ..._model.records import Records
from ..._model.words import digest
from ..imports import mark_summary
from ..staff_sheets import Rows, typed_extension


@dataclass
class OldLog:
    """Format 1's log. Each action gave JSON values to some keys, and None withdrew a value."""

    entries: list[tuple[Action, dict[Key, Any]]] = field(default_factory=list)
    markers: list[tuple[str, str, int]] = field(default_factory=list)
    _standing: dict[Key, list[tuple[Action, Any]]] = field(default_factory=dict)

    def add(self, action: Action, values: dict[Key, Any]) -> None:
        self.entries.append((action, values))
        action.id = len(self.entries)
        if action.undoes:
            for key in self.entries[action.undoes - 1][1]:
                self._standing[key].pop()
        for key, value in values.items():
            self._standing.setdefault(key, []).append((action, value))

    def source(self, key: Key) -> Action:
        return self._standing[key][-1][0]

    def rank(self, key: Key) -> int:
        """Of two decisions, the later has the higher rank. None has rank 0."""
        return self.source(key).id if self._standing.get(key) else 0

    def of_kind(self, kind: str) -> dict[Key, Any]:
        last = ((key, it[-1][1]) for key, it in self._standing.items() if it and key.kind == kind)
        return {key: value for key, value in last if value is not None}

    def differences(self, kind: str, now: dict[Key, Any]) -> dict[Key, Any]:
        """The values that would bring one kind of decision into line with `now`."""
        logged = self.of_kind(kind)
        return {k: it for k, it in (dict.fromkeys(logged) | now).items() if it != logged.get(k)}


def read_log(path: Path) -> OldLog:
    log = OldLog()
    if not path.exists():
        return log
    values: dict[int, dict[Key, Any]] = defaultdict(dict)
    with closing(sqlite3.connect(path)) as connection:
        for action, *key, value in connection.execute("SELECT * FROM entries ORDER BY rowid"):
            values[action][Key(*key)] = json.loads(value)
        for id, at, marker, summary, page, undoes in connection.execute("SELECT * FROM actions"):
            log.add(Action(marker, summary, page=page, undoes=undoes, at=at), values[id])
        log.markers = connection.execute("SELECT * FROM markers ORDER BY rowid").fetchall()
    return log


def add_unlogged(log: OldLog, records: Records, marks: Rows, extensions: Rows) -> None:
    """The sheets and the course counted as they stood, but only the app logged their changes."""
    rows = {
        Key("sheet_mark", question, student): {"points": it["points"], "comment": it["comment"]}
        for (student, question), it in sorted(marks.items())
    }
    for key, row in log.differences("sheet_mark", rows).items():
        summary = mark_summary(key.question, row) if row else f"{key.question}: deleted its row."
        log.add(Action(MARKS_SHEET, summary), {key: row})

    policy, times = records.assignment.late, {}
    for (student, _), it in extensions.items():
        due = extended_due(Extension(by="", **typed_extension(**it, policy=policy)), policy)
        times[Key("sheet_extension", "", student)] = f"{due:%Y-%m-%d %H:%M}"
    for key, time in log.differences("sheet_extension", times).items():
        summary = f"Gave an extension until {time}." if time else "Deleted its row."
        log.add(Action(EXTENSIONS_SHEET, summary), {key: time})

    held = {(key.question, id) for key, it in log.of_kind("mark").items() for id in it["items"]}
    items = {k: it for k, it in log.of_kind("declared").items() if (k.question, k.topic) in held}
    for question in records.assignment.questions:
        for text, points in question.rubric.items():
            items[Key("declared", question.id, "", digest(text))] = {"text": text, "points": points}
    for key, it in log.differences("declared", items).items():
        done = f"declared “{it['text']}” at {it['points']:+g}." if it else "removed an item."
        log.add(Action(COURSE, f"{key.question}: {done}"), {key: it})
