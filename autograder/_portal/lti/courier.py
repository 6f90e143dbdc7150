"""The server's thread that reads the LMS's roster, and sends it the published grades that it lacks.

It has its own view of the term, so it holds no lock and no transaction while it waits for the LMS.
"""

import logging
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from time import monotonic, sleep
from typing import TYPE_CHECKING, NamedTuple

from ..._errors import UserError
from ..._model.lti import LtiScore, SentScore, Tool
from ..._services.lti import grades_of, put_sent, require_the_library, sent_of, tool_of
from ..._services.lti_roster import note_fault, take_roster
from ..._services.term import OpenTerm
from .faults import Outage

if TYPE_CHECKING:
    from .protocol import Services

_LOOK_SECONDS, _ROSTER_SECONDS = 1, 600
_FIRST_WAIT, _LONGEST_WAIT = 2, 600
_AT_A_TIME = 20
"""So many scores go before it stores what was sent, and looks again at what is published."""
_log = logging.getLogger(__name__)


class _Retry(NamedTuple):
    at: float = 0
    wait: float = _FIRST_WAIT / 2

    def later(self) -> "_Retry":
        wait = min(2 * self.wait, _LONGEST_WAIT)
        return _Retry(monotonic() + wait, wait)


class Courier(threading.Thread):
    """The thread that reads the LMS's roster and sends it grades, and retries what fails."""

    def __init__(self, path: Path, on_change: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._path, self.on_change, self._is_asked = path, on_change, threading.Event()
        self._tool: Tool | None = None
        self._services: Services | None = None
        self._roster = _Retry()
        self._retries: dict[tuple[str, str], tuple[LtiScore, _Retry]] = {}
        """By assignment and user, the score that failed."""
        self._settled: object = None
        """The term's state when nothing was left to send."""

    def ask_again(self) -> None:
        """Read the roster now, and try at once whatever has failed."""
        self._is_asked.set()

    @cached_property
    def _term(self) -> OpenTerm:
        return OpenTerm(self._path, with_results=False)

    def run(self) -> None:
        retry = _Retry()
        while True:
            try:
                has_more = self._step()
            except Exception as error:  # Such as a full disk. The thread must outlive it.
                _log.error("LTI failed: %s", error, exc_info=not isinstance(error, UserError))
                retry = retry.later()
                sleep(retry.wait)
            else:
                retry = _Retry()
                sleep(0 if has_more else _LOOK_SECONDS)

    def _step(self) -> bool:
        """Returns whether it tried to send anything."""
        self._term.refresh()
        if not ((tool := tool_of(self._term)) and tool.platform and tool.course):
            return False
        if tool != self._tool or self._is_asked.is_set() or not self._services:
            require_the_library()
            from .protocol import Services

            self._is_asked.clear()
            self._services = Services(tool.platform, tool.private_key, tool.public_key)
            self._tool, self._roster, self._retries = tool, _Retry(), {}
        if tool.roster_url and monotonic() >= self._roster.at:
            self._read_roster(tool, self._services)
            return True
        return self._send_grades(tool, self._services)

    def _read_roster(self, tool: Tool, services: "Services") -> None:
        try:
            if not (members := services.learners(tool.roster_url, tool.course)):
                raise UserError("The LMS lists no students.")
        except UserError as error:
            self._roster = self._roster.later()
            note_fault(self._term, str(error))
        else:
            take_roster(self._term, tool.course, members)
            self._roster = _Retry(monotonic() + _ROSTER_SECONDS)
            self.on_change()

    def _send_grades(self, tool: Tool, services: "Services") -> bool:
        store = self._term.store
        if not tool.columns or (state := (store.heads, store.rows)) == self._settled:
            return False
        published, is_settled = store.facts_named("published"), True
        for name in tool.columns:
            due = grades_of(self._term, name, published.get(name, {})).due
            is_settled &= not due
            now = monotonic()
            if ready := {u: it for u, it in due.items() if self._retry(name, u, it).at <= now}:
                self._send(services, name, tool.columns[name].url, ready)
                return True
        if is_settled:
            self._settled, self._retries = state, {}
        self._term.close_classes()
        return False

    def _retry(self, name: str, user: str, score: LtiScore) -> _Retry:
        failed, retry = self._retries.get((name, user), (None, _Retry()))
        return retry if failed == score else _Retry()

    def _send(self, services: "Services", name: str, column: str, due: dict[str, LtiScore]) -> None:
        times, tried, outage = self._times_of_work(name), dict[str, SentScore](), ""
        for user, score in due.items():
            if not (fault := outage):
                if len(tried) == _AT_A_TIME:
                    break
                try:
                    services.send(column, user, score, times.get(user))
                except UserError as error:
                    fault = str(error)
                    outage = fault if isinstance(error, Outage) else ""
            if fault:
                self._retries[name, user] = score, self._retry(name, user, score).later()
            tried[user] = SentScore(score=score, fault=fault)
        with self._term.store.writing() as connection:
            tool = tool_of(self._term)
            if tool and name in tool.columns and tool.columns[name].url == column:
                put_sent(connection, name, sent_of(self._term, name) | tried)

    def _times_of_work(self, name: str) -> dict[str, str | None]:
        """When each user's counting attempt arrived."""
        rows = self._term.graded(name).records.roll.students
        return {
            it.lti_user: rows[it.known_as[name]]["submitted_at"]
            for it in self._term.term.enrolment.students.values()
            if it.known_as.get(name) in rows
        }
