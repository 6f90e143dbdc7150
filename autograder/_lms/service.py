"""What `pull` and `push` need of an LMS's web service."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import TYPE_CHECKING, ClassVar, NamedTuple
from urllib.parse import SplitResult

from .._errors import UserError
from .._model.students import Standing

if TYPE_CHECKING:
    from requests import Response

    from .connection import Connection

_FAILURES_IN_A_ROW = 8
_PAGE_NAME = re.compile(r"feedback-[0-9a-f]{12}\.html")


class Refused(UserError):
    """One request failed. Those about other students may still work."""


class Hiccup(Refused):
    """A request got no proper answer, so it may or may not have taken effect."""


class Streak:
    """Ends a run in which nothing works any more, as each failure takes its time."""

    def __init__(self) -> None:
        self._length = 0

    def note(self, failure: Refused | None) -> None:
        self._length = self._length + 1 if failure else 0
        if self._length >= _FAILURES_IN_A_ROW:
            raise UserError(f"It stopped after {_FAILURES_IN_A_ROW} failures in a row. {failure}")


class RemoteFile(NamedTuple):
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


def timing(time: float, due: float | None) -> Standing:
    """Both are in seconds since 1970."""
    standing: Standing = {"time": _iso(time)}
    if due:
        standing |= {"due": _iso(due), "seconds_late": max(round(time - due), 0)}
    return standing


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


class Page(NamedTuple):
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
            raise Refused(
                f"The reply is not one of {self.title}'s web service. Check the address, and "
                "whether the site can be reached without a VPN or a sign-in page."
            ) from None

    def _whole(self, file: RemoteFile, response: "Response") -> bytes:
        if not response.ok:
            raise Refused(f"{self.title} does not hand it out (HTTP {response.status_code}).")
        if len(content := response.content) != file.size:
            raise Refused(f"It came with {len(content):,} bytes, in place of {file.size:,}.")
        return content
