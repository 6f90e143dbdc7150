"""Canvas: `NAME[_LATE]_USER_ATTACHMENT_FILE`, where NAME and FILE may hold numbers too."""

import re
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from .._submissions.attempts import Attempt, Author
from .._submissions.submission import SubmittedFile

_AFTER_NAME = re.compile(r"_(?=([0-9]+)_(?:([0-9]+)_(.+)|((?:text|link)\.html)$))")
# Otter's exports, for one, are called hw2_2031_02_03T21_05_00.zip.
_DATE = re.compile(r"_(19|20)\d\d_(0?\d|1[0-2])_[0-3]?\d(?!\d)")
_CLASH_SUFFIX = re.compile(r"(-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})+(?=\.py$)", re.I)


class _Reading(NamedTuple):
    name: str
    late: bool
    user: str
    attachment: str
    file: str


def read_canvas(files: list[SubmittedFile]) -> tuple[list[Attempt], list[SubmittedFile]]:
    readings = [(file, _readings(file.name)) for file in files]
    certain = [found[0] for _, found in readings if len(found) == 1 and found[0].attachment]
    user_digits = median_low([len(reading.user) for reading in certain] or [0])
    attachment_digits = median_low([len(reading.attachment) for reading in certain] or [0])

    def oddness(reading: _Reading) -> tuple[int, ...]:
        """Numbers from one Canvas are about as long as each other, and a team's is short."""
        if not certain:
            return not reading.late, len(reading.user) < 3, 0
        attachment = abs(len(reading.attachment) - attachment_digits) if reading.attachment else 0
        return not reading.late, attachment, abs(len(reading.user) - user_digits)

    attempts: dict[tuple[str, str], Attempt] = {}
    chosen = [(min(found, key=oddness), file, found) for file, found in readings if found]
    for reading, file, found in sorted(chosen, key=lambda item: int(item[0].attachment or 0)):
        author = Author("canvas", reading.user, "", reading.name, {"canvas": reading.user})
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
        _restore_module_names(attempt.files)
    return list(attempts.values()), [file for file, found in readings if not found]


def _readings(name: str) -> list[_Reading]:
    if "/" in name:
        return []
    readings = []
    for match in _AFTER_NAME.finditer(name):
        if _DATE.match(name, match.start()):
            break
        before = name[: match.start()]
        who = "anon" if before == "LATE_anon" else before.removesuffix("_LATE")
        user, attachment, file, entry = match.groups("")
        shown = "" if who == "anon" else who
        readings.append(_Reading(shown, who != before, user, attachment, file or entry))
    return readings


def _restore_module_names(files: list[SubmittedFile]) -> None:
    """Canvas calls a second upload helpers-1.py, which `import helpers` would not find."""
    names = {file.name for file in files}
    for index, file in reversed(list(enumerate(files))):
        if (name := _CLASH_SUFFIX.sub("", file.name)) not in names:
            names.add(name)
            files[index] = replace(file, name=name)
