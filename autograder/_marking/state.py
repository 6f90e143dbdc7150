"""The class as the app holds it in memory, kept in step with the database."""

import gc
import shlex
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from .._errors import UserError
from .._gradebook.grade import Gradebook
from .._model.decisions import Action, Withdrawal
from .._model.words import digest
from .._services.graded_class import GradedClass
from .._services.imports import import_sheets
from .._sources import grade_arguments
from .publisher import Publisher
from .team import Claims
from .twins import Twins


class Conflict(UserError):
    """Something has changed that the marker has not seen. They may go on all the same."""

    def __init__(self, message: str, token: str = "") -> None:
        """The page sends `token` back, to show which list the marker has read."""
        super().__init__(message)
        self.token = token


class State:
    """One thread at a time may use it."""

    twins: Twins
    by_handle: dict[str, str]

    def __init__(self, graded: GradedClass, publisher: Publisher) -> None:
        self.folder, self.publisher = graded.folder, publisher
        self.name = graded.folder.name if graded.term else ""
        """Its name in the term, if it is in one."""
        self.claims = Claims()
        self.filled_sheets: dict[str, tuple[str, bytes]] = {}
        """Each marker's last export, with its file name."""
        self.sheet_fault = ""
        """Why marks.csv or extensions.csv could not be imported, when that was last tried."""
        self.take_over(graded)
        with suppress(UserError):  # Every page shows it.
            self.import_sheets()

    def take_over(self, graded: GradedClass) -> None:
        self.graded, self._results_version = graded, -1
        self.refresh()
        gc.freeze()  # Otherwise the collector walks through every result, while a marker waits.

    def publish_soon(self) -> None:
        self.publisher.soon(self.name)

    @property
    def ungraded_changes(self) -> list[str]:
        """What had changed in the course or the downloads when the files were last written."""
        return self.publisher.changes.get(self.name, [])

    @property
    def book(self) -> Gradebook:
        return self.graded.book

    def refresh(self) -> None:
        """Take in what other processes have stored, such as the results of a running `grade`."""
        self.graded.refresh()
        if self._results_version != self.graded.results_version:
            self._results_version = self.graded.results_version
            self.twins = Twins(self.book)
            self.by_handle = {handle(id): id for id in self.book.grades}
            self.publisher.changes[
                self.name
            ] = []  # `grade` has run, so they must be looked for anew.
            self.publish_soon()

    def import_sheets(self) -> int:
        """Returns how many rows had changed."""
        try:
            count = import_sheets(self.graded)
        except UserError as error:
            self.sheet_fault = str(error)
            raise
        self.sheet_fault = ""
        if count:
            self.publish_soon()
        return count

    def decide(self, action: Action, seen: int | None) -> None:
        """`seen` is the last action that the marker's page knew of. None overwrites any."""
        with self.graded.changing() as change:
            log, is_news = self.graded.records.log, False
            for decision in action.decisions:
                if log.holding(decision.key) != (
                    None if isinstance(decision, Withdrawal) else decision
                ):
                    is_news, other = True, log.last_touch(decision.key)
                    if other and seen is not None and other.id > seen:
                        raise Conflict(f"{other.marker} changed this meanwhile. {other.summary}")
            if is_news:
                change.decide(action)
                self.publish_soon()

    def grade_command(self) -> str:
        """The command that grades this folder again. An unknown path gets a placeholder."""
        records = self.graded.records
        downloads = [path for path in records.facts.get("downloads", {}) if Path(path).exists()]
        name, *flags = grade_arguments(records.facts["origin"], records.assignment.name)
        out = ["--out", str(self.folder.path.absolute())]
        if self.folder.term:
            out = ["--term", str(self.folder.term.absolute()), "--name", self.name]
        if not (downloads or "opening" in records.facts):
            downloads = ["DOWNLOAD"]
        return shlex.join(["autograder", "grade", name, *downloads, *out, *flags])


@lru_cache(maxsize=100_000)
def handle(student: str) -> str:
    """Stands for a student in addresses and forms, so that hidden names stay out of sight."""
    return digest(student)[:10]
