"""Brightspace: a folder for each attempt, with the student and the time in its name."""

import re
from dataclasses import replace

from .._submissions.attempts import Attempt, Author
from .._submissions.submission import SubmittedFile
from .system import UNKNOWN_TIME, Found, Lms, read_time

_FIELD = r"(?:(?! - )[^/])*"
_BRIGHTSPACE = re.compile(rf"(([0-9]+)-\d+ - ([^/]+?) - ({_FIELD}\d{{4}}{_FIELD}))(?:/| - )(.*)")
_CLOCK = re.compile(r"(.*\d{4}.*)\s(\d{1,2})[_:.]?(\d\d)(\s*[AP]M)?", re.I)


def _read_download(files: list[SubmittedFile]) -> Found:
    attempts: dict[str, Attempt] = {}
    rest = []
    for file in files:
        if match := _BRIGHTSPACE.fullmatch(file.name):
            label, user, name, when, inner = match.groups()
            if label not in attempts:
                clock = _CLOCK.fullmatch(when)
                time = read_time("{} {}:{}{}".format(*clock.groups(""))) if clock else None
                author = Author("brightspace", user, "", name, {"brightspace": user})
                notes = [] if time else [UNKNOWN_TIME]
                attempts[label] = Attempt(label, [author], time=time, notes=notes)
            attempts[label].files.append(replace(file, name=inner))
        else:
            rest.append(file)
    return list(attempts.values()), rest


LMS = Lms("brightspace", _read_download, has_own_ids=True)
