"""Blackboard: `TITLE_USER_attempt_TIME_FILE`, with a receipt beside each attempt.

The word "attempt" is in the language of the person who downloads.
"""

import os
import re
from dataclasses import replace

from .._submissions.attempts import Attempt, Author
from .._submissions.files import READ_ERRORS, SubmittedFile, open_file, printable
from .system import UNKNOWN_TIME, Found, Lms, read_time

# A folder must say "attempt", since many end in a time, as gradebook_COURSE_TITLE_TIME does.
_PREFIX = re.compile(
    r"(([^/]+?_[^/]+?)_[^\d_/]+_(\d{4}(?:-\d\d){5}))(?:(\.txt$)|_|(?<=_attempt_.{19})/)"
)
_RECEIPT = re.compile(r"[^:\n]*: *(.*?) *\(([^()\n]+)\)\s*$", re.M)


def _read_download(files: list[SubmittedFile]) -> Found:
    matches = [(file, _PREFIX.match(file.name)) for file in files]
    # A receipt has no name of its own after the prefix.
    found = [(f, m[1], m[2], m[3], None if m[4] else f.name[m.end() :]) for f, m in matches if m]
    # The title and the username may both hold underscores. A receipt says where they part.
    names, titles = {}, set()
    for file, _, front, _, inner in found:
        if inner is None and (receipt := _RECEIPT.match(_first_lines(file))):
            name, user = receipt.groups()
            if front.endswith(f"_{user}"):
                names[front] = printable(name)
                titles.add(front.removesuffix(user))
    fronts = [*titles, *(front for _, _, front, _, _ in found)]
    shared = os.path.commonprefix(fronts)  # noqa: RUF071 (these are not paths)
    title = shared[: shared.rfind("_") + 1]

    attempts: dict[str, Attempt] = {}
    for file, label, front, stamp, inner in found:
        if label not in attempts:
            user = front.removeprefix(title)
            author = Author("blackboard", user, "", names.get(front, ""), {"login": user})
            time = read_time("{}-{}-{} {}:{}:{}".format(*stamp.split("-")))
            notes = [] if time else [UNKNOWN_TIME]
            if len(fronts) == 1 and front.count("_") > 1:
                notes.append(f"Of {front}, {user} is taken as the username.")
            attempts[label] = Attempt(label, [author], time=time, notes=notes)
        attempts[label].files.append(replace(file, name=file.name if inner is None else inner))
    return list(attempts.values()), [file for file, match in matches if not match]


def _first_lines(file: SubmittedFile) -> str:
    try:
        with open_file(file) as stream:
            return stream.read(1000).decode("utf-8-sig", "replace")
    except READ_ERRORS:
        return ""


LMS = Lms("blackboard", _read_download, _PREFIX)
