"""Canvas: its download, its gradebook export and its API."""

from ..system import Lms
from .api import Canvas
from .download import PREFIX, read_download
from .gradebook import SHEET

LMS = Lms(
    "canvas",
    read_download,
    PREFIX,
    hides_groups=True,
    has_own_ids=True,
    sheet=SHEET,
    service=Canvas,
)
