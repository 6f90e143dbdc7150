"""Moodle's download, and the names by which it takes feedback files back.

A team's folder looks like a person's, with the group's id in place of a participant's number.
"""

import re
from dataclasses import replace

from ..._model.students import Student
from ..._sheets import fold
from ..._submissions.attempts import Attempt, Author
from ..._submissions.files import SubmittedFile, entry_time
from ..system import TEAM_ID, Found

PREFIX = re.compile(r"(([^/]*?)(?:_([0-9]+))?)_assignsubmission_[a-z]+_?/?")


def read_download(files: list[SubmittedFile]) -> Found:
    attempts: dict[str, Attempt] = {}
    rest = []
    for file in files:
        if match := PREFIX.match(file.name):
            label, name, number = match.groups("")
            # Only the default group, of those who are in no group, has no number.
            author = Author(
                "moodle", number or name, "", name, {"moodle": number} if number else {}
            )
            attempt = attempts.setdefault(author.id, Attempt(label, [author]))
            attempt.files.append(replace(file, name=file.name[match.end() :]))
            # Moodle dates each entry of its zip by when the student uploaded the file.
            attempt.uploaded = max(attempt.uploaded, entry_time(file))
        else:
            rest.append(file)
    return list(attempts.values()), rest


def team_key(name: str) -> str:
    """Moodle escapes a group's name for HTML, and then drops what a file's name cannot hold."""
    return fold(re.sub(r"""amp;|lt;|gt;|[&<>"`|':\\/*?]""", "", name.replace("_", " ")))


def feedback_name(student: Student) -> str:
    standing = student.get("lms", {})
    name, number = student["name"], student["aliases"].get("moodle")
    if "team" in standing:
        name, number = standing["team"], student["aliases"].get(TEAM_ID)
    # Moodle splits the name at underscores, and goes by the number alone.
    name = " ".join(re.sub(r'[_/\\:*?"<>|.]', " ", name[:50]).split()) or "Participant"
    return f"{name}_{number}_assignsubmission_file_feedback.html" if number else ""
