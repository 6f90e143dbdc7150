"""The class as the app holds it in memory, kept in step with the folder."""

import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from .._errors import UserError
from .._gradebook.build import ClassFiles, Ledger
from .._gradebook.mark_memory import digest
from .._gradebook.model import EXTENSIONS_SHEET, MARKS_SHEET
from .._store.decisions import Action, Key, read_decisions, store_actions
from .._store.folder import ResultsFolder
from .._store.records import Result
from .publisher import Publisher
from .twins import Twins

_WATCHED = ("class.json", "marked.json", MARKS_SHEET, EXTENSIONS_SHEET)
_SECONDS_BETWEEN_RESULTS = 3
"""A running `grade` writes results all the time, and reading them for each key would be slow."""
_ALSO_SET_BY = {"mark": "sheet_mark", "extension": "sheet_extension", "item": "declared"}


class Conflict(UserError):
    """Something has changed that the marker has not seen. They may save all the same."""


class State:
    """One thread at a time may use it."""

    files: ClassFiles
    ledger: Ledger
    twins: Twins
    by_handle: dict[str, str]

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder = folder
        self.decisions = read_decisions(folder)
        self.publisher = Publisher(folder)
        self.fault = ""
        """Why the folder cannot be read just now. What was read last stays in use."""
        self._results: dict[str, tuple[object, Result | None]] = {}
        self._stamps, self._read_at = self._stamp_folder(), time.monotonic()
        self._read()

    def refresh(self) -> None:
        stamps = self._stamp_folder()
        is_recent = time.monotonic() - self._read_at < _SECONDS_BETWEEN_RESULTS
        if stamps == self._stamps or (stamps[:-1] == self._stamps[:-1] and is_recent):
            return
        if stamps[0] != self._stamps[0]:
            self.publisher.changes = []  # `grade` has run, so they must be looked for anew.
        try:
            self._read()
            self.fault = ""
        except UserError as error:
            self.fault = str(error)
        self._stamps, self._read_at = stamps, time.monotonic()

    def decide(self, action: Action, seen: int | None) -> None:
        """`seen` counts the actions that the marker's page knew of. None overwrites any."""
        values = {key: value for key, value in action.values.items() if self._is_news(key, value)}
        for key in values if seen is not None else ():
            for other in map(self.decisions.last_touch, _with_outside(key)):
                if other and other.id > (seen or 0):
                    raise Conflict(f"{other.marker} changed this meanwhile. {other.summary}")
        if values:
            self._apply(action)

    def last_action(self, marker: str) -> Action | None:
        own = (it for it in reversed(self.decisions.actions) if it.marker == marker)
        return next((it for it in own if not (it.undoes or it.is_undone)), None)

    def undo(self, action: Action) -> None:
        for key in action.values:
            for later in map(self.decisions.source, _with_outside(key)):
                if later and later.id > action.id:
                    raise UserError(
                        f"That cannot be undone, since {later.marker} has changed it. "
                        + later.summary
                    )
        self._apply(Action(action.marker, f"Undid this. {action.summary}", undoes=action.id))

    def _is_news(self, key: Key, value: Any) -> bool:
        """The same value is news where it confirms a total, or takes a sheet's place again."""
        ranks = [self.decisions.rank(each) for each in _with_outside(key)]
        grade = self.ledger.grades.get(key.student) if key.kind == "mark" else None
        mark = grade.marks.get(key.question) if grade else None
        is_confirmed = bool(mark and mark.outdated)
        return value != self.decisions.value(key) or max(ranks) > ranks[0] or is_confirmed

    def _apply(self, action: Action) -> None:
        store_actions(self.folder, self.decisions, [action])
        self.ledger.follow(self.decisions.keys_of(action))
        self.publisher.soon()

    def _read(self) -> None:
        files = ClassFiles(self.folder, self._result)
        store_actions(self.folder, self.decisions, files.news(self.decisions))
        self.files, self.ledger = files, Ledger(files, self.decisions)
        self.twins = Twins(files)
        self.by_handle = {handle(id): id for id in files.students}
        self.publisher.soon()

    def _result(self, student: str) -> Result | None:
        stamp = _stamp(self.folder.path / "results" / f"{student}.json")
        if student not in self._results or self._results[student][0] != stamp:
            self._results[student] = stamp, self.folder.read_result(student)
        return self._results[student][1]

    def _stamp_folder(self) -> list[object]:
        return [_stamp(self.folder.path / name) for name in (*_WATCHED, "results")]


@lru_cache(maxsize=100_000)
def handle(student: str) -> str:
    """Stands for a student in addresses and forms, so that hidden names stay out of sight."""
    return digest(student)[:10]


def _with_outside(key: Key) -> list[Key]:
    outside = _ALSO_SET_BY.get(key.kind)
    return [key, key._replace(kind=outside)] if outside else [key]


def _stamp(path: Path) -> object:
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size
