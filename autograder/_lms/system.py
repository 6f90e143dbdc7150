"""What the rest of the autograder needs to know about one LMS."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from dateutil import parser

from .._sheets import Sheet
from .._store.records import ClassRecord, Student
from .._submissions.attempts import Attempt
from .._submissions.submission import SubmittedFile

Found = tuple[list[Attempt], list[SubmittedFile]]
"""The attempts in a download, and the files that are left over."""
Columns = dict[str, int | None]
"""Where a sheet has each kind of id, and the `name`."""

UNKNOWN_TIME = "The time of this submission could not be read, so it is not counted as late."


@dataclass(frozen=True)
class GradeSheet:
    """The sheet that staff download, and upload again with the grades filled in."""

    title: str
    recognizes: Callable[[Sheet], bool]
    columns: Callable[[Sheet], Columns]
    """Those that differ from a plain roster's. The LMS's own id goes under its name."""
    grade_column: Callable[[Sheet, ClassRecord, str | None], tuple[int, float | None]]
    """Where the grades go, and out of how many points, given `--column`. Raises `UserError`."""
    why_closed: Callable[[Sheet, int, int], str]
    """Why the cell at a row and column must stay as it is, or ""."""
    own_id: Callable[[str], str] = str
    """The id in a cell of the LMS's own column."""
    headings: tuple[str, ...] = ()
    """Some that mark its header row, if it has none of a plain roster's, such as "id"."""


@dataclass(frozen=True)
class Lms:
    name: str
    """It is also the `source` of its authors, and the key of its id among their `aliases`."""
    read_download: Callable[[list[SubmittedFile]], Found]
    has_own_ids: bool = False
    """Whether it numbers students itself. Its user 42 is then no other system's 42."""
    sheet: GradeSheet | None = None
    feedback_name: Callable[[Student], str] | None = None
    """A page's name in feedback.zip, where the LMS takes pages back by name."""


def read_time(text: str) -> datetime | None:
    try:
        return parser.parse(text)
    except (ValueError, OverflowError):
        return None
