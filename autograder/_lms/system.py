"""What the rest of the autograder needs of one LMS: its download, sheet and web service.

The web service is what `pull` and `push` use.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import TYPE_CHECKING, ClassVar, NamedTuple
from urllib.parse import SplitResult

from dateutil import parser

from .._errors import UserError
from .._model.assignment import Assignment
from .._model.records import Standing, Student
from .._sheets import Sheet
from .._submissions.attempts import Attempt
from .._submissions.files import SubmittedFile

if TYPE_CHECKING:
    from requests import Response

    from .connection import Connection

_FAILURES_IN_A_ROW = 8
_PAGE_NAME = re.compile(r"feedback-[0-9a-f]{12}\.html")


class Refused(UserError):
    """One request failed. Those about other students may still work."""


class Hiccup(Refused):
    """A request got no proper answer, so it may or may not have taken effect."""


class WhichColumn(UserError):
    """A sheet has no one column for the grades. The caller tells how to name one."""

    def __init__(self, problem: str, choices: Sequence[str]) -> None:
        super().__init__(problem)
        self.choices = choices


class Streak:
    """Ends a run in which nothing works any more, as each failure takes its time."""

    def __init__(self) -> None:
        self._length = 0

    def note(self, failure: Refused | None) -> None:
        self._length = self._length + 1 if failure else 0
        if self._length >= _FAILURES_IN_A_ROW:
            raise UserError(f"It stopped after {_FAILURES_IN_A_ROW} failures in a row. {failure}")


class RemoteFile(NamedTuple):
    """A file that a student handed in, as the LMS lists it."""

    name: str
    stamp: str
    """It changes whenever the contents do."""
    size: int
    url: str = ""
    text: str = ""
    """The contents, where the student typed them into the LMS."""


def typed_file(name: str, text: str) -> RemoteFile:
    return RemoteFile(name, text, len(text.encode(errors="replace")), text=text)


@dataclass(frozen=True)
class Member:
    """A student of the course, with the attempt that counts."""

    id: str
    name: str
    aliases: dict[str, str]
    standing: Standing
    attempt: int = 0
    files: list[RemoteFile] = field(default_factory=list)
    graded_with: str = ""
    """The group to all of whom the LMS gives any grade that one of them gets."""
    score: float | None = None
    """The grade that the LMS's list shows."""
    unlisted_mates: dict[str, str] = field(default_factory=dict)
    """The names, by id, of those in `graded_with` whom the LMS does not list for this token."""
    sections: list[str] = field(default_factory=list)
    """Their names. It is empty where the LMS does not tell."""


def timing(time: float, due: float | None) -> Standing:
    """A `Standing` from the time of submission and the due time, in seconds since 1970."""
    standing: Standing = {"time": _iso(time)}
    if due:
        standing |= {"due": _iso(due), "seconds_late": max(round(time - due), 0)}
    return standing


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


class Page(NamedTuple):
    """A feedback page to upload."""

    name: str
    """It holds a digest, so the LMS's list of files tells whether the page is there."""
    content: bytes


def page_name(digest: str) -> str:
    return f"feedback-{digest[:12]}.html"


def is_page(name: str) -> bool:
    return _PAGE_NAME.fullmatch(name) is not None


@dataclass(frozen=True)
class Posted:
    """What the LMS holds for one student."""

    score: float | None
    """As it was entered, before any late penalty of the LMS's own."""
    pages: list[str]
    """The names of the feedback pages that `push` has sent."""
    is_visible: bool | None
    """Whether the student would see a change at once, if the LMS tells."""
    why_closed: str = ""
    unread: str = ""
    """Where there may be feedback that the service does not show: a stamp of its last change."""


class WebService(ABC):
    """One assignment. Its methods raise `UserError`, and several threads may call them."""

    title: ClassVar[str]
    id_kind: ClassVar[str]
    """The key of a member's id among their aliases. It is the same in every assignment."""
    token_variable: ClassVar[str]
    token_help: ClassVar[str]
    example_url: ClassVar[str]
    takes_extra_credit: ClassVar[bool] = True

    name: str
    maximum: float
    takes_pages: bool = True
    why_no_grades: str = ""
    """Why the assignment takes no points from `push`."""
    to_show: str = ""
    """What staff do to show grades that are hidden."""

    def __init__(self, url: str, connection: "Connection") -> None:
        self.url, self.connection = url, connection
        self.notes: list[str] = []
        """After `members`: what staff should know of the class."""
        self.cautions: list[str] = []
        """What staff should know before they push."""

    @staticmethod
    @abstractmethod
    def address(url: SplitResult) -> str:
        """The assignment's own address, if this is one of its pages. Otherwise it is empty."""

    @abstractmethod
    def members(self) -> list[Member]: ...

    @abstractmethod
    def download(self, file: RemoteFile) -> bytes: ...

    @abstractmethod
    def posted(self, member: Member, page: Page, *, is_fresh: bool) -> Posted:
        """Unless `is_fresh`, it may tell what held when `members` was called."""

    @abstractmethod
    def send(self, member: Member, score: float, page: Page) -> None:
        """Change what the last `posted` found into this score and this one page."""

    def refused_token(self) -> UserError:
        return UserError(
            f"{self.title} does not accept the token. It may have expired. {self.token_help}"
        )

    @contextmanager
    def _expecting_replies(self) -> Iterator[None]:
        """A sign-in page or a firewall may answer in the service's place."""
        try:
            yield
        except (LookupError, ValueError, TypeError, AttributeError, OSError):
            raise self._strange_reply() from None

    def _strange_reply(self) -> Refused:
        return Refused(
            f"The reply is not one of {self.title}'s web service. Check the address, and "
            "whether the site can be reached without a VPN or a sign-in page."
        )

    def _whole(self, file: RemoteFile, response: "Response") -> bytes:
        if not response.ok:
            raise Refused(f"{self.title} does not hand it out (HTTP {response.status_code}).")
        if len(content := response.content) != file.size:
            raise Refused(f"It came with {len(content):,} bytes, in place of {file.size:,}.")
        return content


Found = tuple[list[Attempt], list[SubmittedFile]]
"""The attempts in a download, and the files that are left over."""
Columns = dict[str, int | None]
"""Where a sheet has each kind of id, and the `name`."""

TEAM_ID = "team_id"
"""The key, among a member's aliases, of the id under which the download has their team."""
UNKNOWN_TIME = "The time of this submission could not be read, so it is not counted as late."


@dataclass(frozen=True)
class GradeSheet:
    """The sheet that staff download, and upload again with the grades filled in."""

    title: str
    recognizes: Callable[[Sheet], bool]
    columns: Callable[[Sheet], Columns]
    """The columns that differ from a plain roster's. The LMS's own id goes under its name."""
    grade_column: Callable[[Sheet, Assignment, str | None], tuple[int, float | None]]
    """Where the grades go, and out of how many points, given the name that staff chose."""
    why_closed: Callable[[Sheet, int, int], str]
    """Why the cell at a row and column must stay as it is, or ""."""
    upload: Callable[[Sheet, int, Sequence[int]], list[list[str]]]
    """The rows to upload, given the grades' column and the rows that were filled in."""
    next_steps: Callable[[Sequence[Student]], list[str]]
    """What staff must know before they upload these students' grades."""
    own_id: Callable[[str], str] = str
    """The id in a cell of the LMS's own column."""
    standings: Callable[[Sheet, Sequence[str]], dict[int, Standing]] = lambda sheet, names: {}
    """What it says of each row's work, given the names that the LMS's download gave."""
    nobodies: tuple[str, ...] = ()
    """The folded names of rows that are no student's."""


@dataclass(frozen=True)
class Lms:
    """All that is particular to one LMS: how to read its download, its sheet and its service."""

    name: str
    """It is also the `source` of its authors, and the key of its id among their `aliases`."""
    read_download: Callable[[list[SubmittedFile]], Found]
    prefix: re.Pattern[str] | None = None
    """Matches what it surely wrote at the start of a name. A student chooses all that follows."""
    hides_groups: bool = False
    """Whether its download lists a group's work under one member, and says nothing of the rest."""
    has_own_ids: bool = False
    """Whether it numbers students itself. Its user 42 is then no other system's 42."""
    sheet: GradeSheet | None = None
    feedback_name: Callable[[Student], str] = lambda student: ""
    """A page's name in feedback.zip, where the LMS takes it back by name. A team has one."""
    team_key: Callable[[str], str] | None = None
    """Where a download names teams as if they were people: what such a name and a sheet's share."""
    without_time: str = ""
    """What to do about work of its download that has no time, if something can be done."""
    service: type[WebService] | None = None


def read_time(text: str) -> datetime | None:
    try:
        return parser.parse(text)
    except (ValueError, OverflowError):
        return None
