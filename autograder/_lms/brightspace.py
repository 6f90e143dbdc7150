"""Brightspace: a folder for each attempt, with the student and the time in its name."""

import re
from dataclasses import replace
from datetime import datetime

from .._errors import UserError
from .._submissions.attempts import Attempt, Author
from .._submissions.files import SubmittedFile
from .._times import read_typed_time
from .system import UNKNOWN_TIME, Found, Lms

_FIELD = r"(?:(?!- )[^/])*"
_DATE = rf"{_FIELD}(?<!\d)\d{{4}}(?!\d){_FIELD}"
_PREFIX = re.compile(rf"(([0-9]+)-\d+ - ([^/]+?) ?- ({_DATE}))(?:/| - )")
# A name cannot hold a colon, so 21:05 is written as 2105, 21_05, 21 h 05 or 905 p. m.
_CLOCK = re.compile(r"(.*\d{4}.*?)\s*(?<!\d)(\d\d?)\s?[_:.h]?\s?(\d\d)\s*(?:([ap])\W*m\W*)?", re.I)
_LANGUAGES = ["cy", "da", "de", "es", "fr", "it", "ja", "ko", "nl", "pt", "sv", "tr", "zh"]


def _read_download(files: list[SubmittedFile]) -> Found:
    attempts: dict[str, Attempt] = {}
    rest = []
    for file in files:
        if match := _PREFIX.match(file.name):
            label, user, name, when = match.groups()
            if label not in attempts:
                time = _read_time(when)
                author = Author("brightspace", user, "", name, {"brightspace": user})
                notes = [] if time else [UNKNOWN_TIME]
                attempts[label] = Attempt(label, [author], time=time, notes=notes)
            attempts[label].files.append(replace(file, name=file.name[match.end() :]))
        else:
            rest.append(file)
    return list(attempts.values()), rest


def _read_time(text: str) -> datetime | None:
    """Read the time in a folder's name.

    None if it is unreadable, or day and month are ambiguous.
    """
    if not (clock := _CLOCK.fullmatch(text)):
        return None
    date, hour, minute, half = clock.groups("")
    text = f"{date} {hour}:{minute} {half}m" if half else f"{date} {hour}:{minute}"
    try:
        return read_typed_time(text)
    except UserError:
        if re.search(r"\d[-_./]\d", date):
            return None  # The month has no name to translate.
    import dateparser  # It is slow to load, and English needs none of it.

    return dateparser.parse(
        text, languages=_LANGUAGES, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    )


LMS = Lms("brightspace", _read_download, _PREFIX, has_own_ids=True)
