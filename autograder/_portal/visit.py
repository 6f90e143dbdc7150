"""What every view for students needs: who asks, and their own part of an assignment."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from flask import abort, current_app, g, request

from .._model.term import TermStudent
from .._services.term import OpenTerm
from .classes import Classes
from .connections import ARRIVED
from .queue import Queue
from .work import StudentWork

_MOST_WAITING = 32


@dataclass
class Portal:
    """What all requests share."""

    classes: Classes
    queue: Queue
    title: str
    upload_mb: float
    waiting: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(_MOST_WAITING))
    """Those who wait for a result must leave threads for those who hand in."""


def portal() -> Portal:
    return current_app.extensions["portal"]


def student() -> TermStudent:
    return g.student


def now() -> datetime:
    """When this request arrived, in whole seconds, as a receipt shows it."""
    return datetime.fromisoformat(request.environ[ARRIVED]).replace(microsecond=0)


def works(term: OpenTerm) -> dict[str, StudentWork]:
    """Each assignment that this student hands in here, by name."""
    return {name: _work(term, name) for name in _names(term)}


@contextmanager
def work(name: str) -> Iterator[StudentWork]:
    """This student's part of one assignment. It holds the lock, so do nothing slow within it."""
    with portal().classes.term() as term:
        names = _names(term)
        found = next((it for it in names if it.casefold() == name.casefold()), None)
        if found is None:
            abort(404, f"No such assignment is open. These are: {', '.join(names) or 'none'}.")
        yield _work(term, found)


def _names(term: OpenTerm) -> list[str]:
    return [name for name in term.openings() if name in student().known_as]


def _work(term: OpenTerm, name: str) -> StudentWork:
    return StudentWork(term.graded(name), student().known_as[name], now())


def wait_for_preview(id: int, seconds: float) -> None:
    if seconds and portal().waiting.acquire(blocking=False):
        try:
            portal().queue.wait_for_preview(id, seconds)
        finally:
            portal().waiting.release()


def wants_json() -> bool:
    return request.accept_mimetypes.best_match(["application/json", "text/html"]) != "text/html"
