"""Moodle: its download, its grading worksheet and its web services."""

from ..system import Lms
from .api import Moodle
from .download import PREFIX, feedback_name, read_download, team_key
from .worksheet import SHEET

LMS = Lms(
    "moodle",
    read_download,
    PREFIX,
    has_own_ids=True,
    sheet=SHEET,
    feedback_name=feedback_name,
    team_key=team_key,
    without_time="Only Moodle's grading worksheet tells of teams, drafts and lateness. Download a "
    "fresh one in English (add &lang=en to the page's address), and grade with it as --roster.",
    service=Moodle,
)
