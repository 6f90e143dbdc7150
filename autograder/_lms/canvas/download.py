"""Canvas's download.

A file is called `NAME[_LATE]_USER_ATTACHMENT_FILE`, and a student chooses FILE. Canvas takes
`_12_` out of NAME, so USER is the first number, or the second after a name such as `team_1`.
"""

import math
import re
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from ..._submissions.attempts import ANONYMOUS, Attempt, Author
from ..._submissions.files import SubmittedFile
from ..system import Found

PREFIX = re.compile(
    r"(LATE_)?(anon_[0-9A-Za-z]{5}|[^/ A-Z]*?(_LATE)?_[1-9][0-9]{2,})_[1-9][0-9]{2,}_(?=[^/]+$)"
)
_AFTER_NAME = re.compile(r"_(?=([0-9]+)_(?:([0-9]+)_(.+)|((?:text|link)\.html)$))")
# Otter's exports, for one, are called hw2_2031_02_03T21_05_00.zip.
_DATE = re.compile(r"_(19|20)\d\d_(0?\d|1[0-2])_[0-3]?\d(?!\d)")
_CLASH_SUFFIX = re.compile(r"(-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})+(?=\.py$)", re.I)
_ANONYMOUS = re.compile(r"(LATE_)?anon_([0-9A-Za-z]{5})_(?:([0-9]+)_([^/]+)|((?:text|link)\.html))")
_QUIZ = re.compile(r"([^/]*?)([0-9]+)_question_[0-9]+_([0-9]+)_([^/]+)")


class _Reading(NamedTuple):
    name: str
    late: bool
    user: str
    attachment: str
    file: str


class _Numbers(NamedTuple):
    user: int
    attachment: int


def read_download(files: list[SubmittedFile]) -> Found:
    # Older versions put the user's id where the anonymous one is now.
    hidden = (_ANONYMOUS.fullmatch(file.name) for file in files)
    is_anonymous = any(match and not match[2].isdigit() for match in hidden)
    read = _anonymous_readings if is_anonymous else _readings
    readings = [(file, read(file.name)) for file in files]
    certain = [found[0] for _, found in readings if len(found) == 1 and found[0].attachment]
    usual = None
    if certain and not is_anonymous:
        usual = _Numbers(
            user=median_low(int(it.user) for it in certain),
            attachment=median_low(int(it.attachment) for it in certain),
        )

    attempts: dict[tuple[str, str], Attempt] = {}
    chosen = [(_choose(found, usual), file, found) for file, found in readings if found]
    for reading, file, found in sorted(chosen, key=lambda item: int(item[0].attachment or 0)):
        kind = ANONYMOUS if is_anonymous else "canvas"
        author = Author(kind, reading.user, "", reading.name, {kind: reading.user})
        attempt = attempts.setdefault((reading.user, reading.name), Attempt(file.name, [author]))
        attempt.files.append(replace(file, name=reading.file))
        attempt.serial = int(reading.attachment or 0)
        attempt.late_flag |= reading.late
        if len(found) > 1:
            attempt.notes.append(
                f"Of the numbers in {file.name}, {reading.user} is taken as the id."
            )
    if len({user for user, _ in attempts}) < len(attempts):
        # Canvas gives one user one name. These are files such as ida_101_2_hw and bo_101_2_hw.
        return [], files
    for attempt in attempts.values():
        names = with_module_names([file.name for file in attempt.files])
        attempt.files = [replace(f, name=n) for f, n in zip(attempt.files, names, strict=True)]
    return list(attempts.values()), [file for file, found in readings if not found]


def _choose(readings: list[_Reading], usual: _Numbers | None) -> _Reading:
    """Goes by the first two numbers alone, since a student may have chosen any that follow."""
    first, last = readings[0], readings[-1]
    if first is last:
        return first
    if usual is None:
        return last if len(first.user) < 3 else first

    def distance(number: int) -> float:
        """Of the second number from this one, in orders of magnitude."""
        return abs(math.log10(int(last.user) + 1) - math.log10(number + 1))

    is_short = len(first.user) < len(str(usual.user))
    return last if is_short and distance(usual.user) < distance(usual.attachment) else first


def _readings(name: str) -> list[_Reading]:
    """One reading, and a second where the first number may be the end of the name."""
    if "/" in name:
        return []
    # An assignment's file may have "question" in its own name, but only after both numbers.
    if (quiz := _QUIZ.fullmatch(name)) and not _AFTER_NAME.search(f"{quiz[1]}{quiz[2]}_question"):
        return [_Reading(quiz[1].rstrip("_"), False, quiz[2], quiz[3], quiz[4])]
    first = _AFTER_NAME.search(name)
    if not first or _DATE.match(name, first.start()):
        return []
    if len(first[1]) < 3 and _DATE.match(name, first.end(1)):
        return []  # As in hw_2_2031_02_03.
    readings = [_reading(first)]
    second = _AFTER_NAME.match(name, first.end(1))
    if second and not readings[0].late:
        readings.append(_reading(second))
    return readings


def _reading(match: re.Match[str]) -> _Reading:
    before = match.string[: match.start()]
    who = "anon" if before == "LATE_anon" else before.removesuffix("_LATE")
    user, attachment, file, entry = match.groups("")
    return _Reading("" if who == "anon" else who, who != before, user, attachment, file or entry)


def _anonymous_readings(name: str) -> list[_Reading]:
    if not (match := _ANONYMOUS.fullmatch(name)):
        return []
    late, user, attachment, file, entry = match.groups("")
    return [_Reading("", bool(late), user, attachment, file or entry)]


def with_module_names(uploaded: list[str]) -> list[str]:
    """Canvas calls a second upload helpers-1.py, which `import helpers` would not find."""
    names = list(uploaded)
    for index in reversed(range(len(names))):
        if (name := _CLASH_SUFFIX.sub("", names[index])) not in names:
            names[index] = name
    return names
