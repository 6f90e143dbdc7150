"""What is stored of an assignment that students hand in to `autograder serve`.

Unless a field says otherwise, a student is named by their id in that assignment.
"""

from dataclasses import dataclass, field
from typing import TypedDict

from .results import CheckResult, WrittenAnswer
from .term import Entry

LOOPBACK = ("127.0.0.1", "localhost", "::1")
"""The names of this machine. Only to these may a secret travel in plain HTTP."""

SERVER = "server"
"""Stands in the place of an LMS's name, for work that was handed in here."""


class Opening(TypedDict):
    """The settings of an assignment that `autograder open` has put on the server.

    An assignment without them takes no attempts.
    """

    kind: str
    """The name of its `SourceKind`."""
    bundle: str
    """A digest of the copy of the assignment that the server grades with."""
    handout: str
    """A digest of the files that students get, or "" if there are none."""
    handout_from: str
    """The path that staff gave for it, or "" where it is made from the assignment."""
    correction: str
    """What staff tell those who fetched an earlier handout."""
    groups: dict[str, str]
    """By the term's id of each student who is in one, the group's name."""
    is_closed: bool
    """Whether staff have ended the handing in, for all whose due time has passed."""


@dataclass(frozen=True)
class ReceivedFile:
    """One file of an attempt, as its receipt lists it."""

    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Receipt:
    """The record of one attempt's arrival: when, from whom, and which files. It never changes."""

    at: str
    """When its last byte arrived, in ISO 8601. Lateness goes by this alone."""
    by: str
    students: tuple[str, ...]
    """All whose attempt it is: the sender's group, as that was then."""
    group: str
    files: tuple[ReceivedFile, ...]
    digest: str
    """A digest of the files' names and contents together. It names the zip that keeps them."""


@dataclass
class Preview:
    """The early feedback on an attempt.

    It holds only what grading knew before any hidden input was sent, so it may be shown at once.
    """

    notes: list[str] = field(default_factory=list)
    checks: dict[str, list[CheckResult]] = field(default_factory=dict)
    """By question, its public checks."""
    diagnoses: dict[str, str] = field(default_factory=dict)
    """By question, why its public checks fail."""
    written: dict[str, WrittenAnswer] = field(default_factory=dict)
    work: str = ""
    """The file that was graded. Empty where none could be chosen."""

    @property
    def passed(self) -> dict[str, bool]:
        """Whether all of its public checks passed, for each question that has some."""
        return {name: all(it["passed"] for it in own) for name, own in self.checks.items() if own}


@dataclass(frozen=True)
class ReceivedAttempt:
    """A receipt, and what has become of its attempt."""

    id: int
    """Unique in the term, and higher for one that was stored later."""
    receipt: Receipt
    is_waiting: bool
    """Whether it is in the queue. That depends on hidden inputs, so no student is told."""
    preview: Preview | None
    scores: dict[str, float | None] | None
    """What all checks gave, by question. None is held for review."""
    scored_at: str
    """When the student spent one of their scored attempts on it, if they did."""


class Published(TypedDict):
    """One student's grade as staff last published it. Students read this, and never the marks."""

    at: str
    since: str
    """When their time to ask for a regrade began. A reply to a request does not restart it."""
    page: str
    """A digest of their feedback page, or "" if they have none."""
    entry: Entry
    maximum: float
    points: dict[str, float | None]
    """By question, for those that count."""
    has_work: bool
    """Whether it shows hidden checks' results. They then cannot hand in again."""


class Links(TypedDict):
    """The address and the secret from which each student's personal link is derived."""

    url: str
    """Where students reach the server, with no slash at its end."""
    key: str
    renewals: dict[str, str]
    """By the term's id, a random word for each student whose link has been replaced.
    That of "" is for all others."""
