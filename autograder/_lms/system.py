"""What the rest of the autograder needs to know about one LMS."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from dateutil import parser

from .._model.assignment import Assignment
from .._model.students import Standing, Student
from .._sheets import Sheet
from .._submissions.attempts import Attempt
from .._submissions.files import SubmittedFile
from .service import WebService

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
    """Those that differ from a plain roster's. The LMS's own id goes under its name."""
    grade_column: Callable[[Sheet, Assignment, str | None], tuple[int, float | None]]
    """Where the grades go, and out of how many points, given `--column`. Raises `UserError`."""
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
