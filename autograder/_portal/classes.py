"""The term, as students' requests and the queue share it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .._errors import UserError
from .._model.term import TermStudent
from .._services.graded_class import GradedClass
from .._services.links import secret_of, students_with_links
from .._services.term import OpenTerm
from .._store.term_store import LINKS


class Classes:
    """The open term that students' requests and the queue share.

    It has its own lock, so no slow page of staff's holds up a receipt. It loads no result, so it is
    small, and has no unpublished score that a page could let slip.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._term = OpenTerm(path, with_results=False)
        self._secrets: dict[str, str] = {}
        self._secrets_made_from: tuple[object, ...] = ()
        for name in self._term.term.assignments:
            self._term.graded(name)

    @contextmanager
    def term(self) -> Iterator[OpenTerm]:
        """The term as it is now, for this thread alone."""
        with self._lock:
            self._term.refresh()
            with suppress(UserError):  # The policy before it counts, and staff's pages say why.
                self._term.import_policy()
            yield self._term

    @contextmanager
    def graded(self, name: str) -> Iterator[GradedClass]:
        with self.term() as term:
            yield term.graded(name)

    def student_with(self, secret: str) -> TermStudent | None:
        with self.term() as term:
            enrolment = term.term.enrolment
            if self._secrets_made_from != (now := (enrolment, term.store.rows.get(LINKS))):
                self._secrets = {secret_of(term, id): id for id in students_with_links(term)}
                self._secrets_made_from = now
            return enrolment.students[self._secrets[secret]] if secret in self._secrets else None
