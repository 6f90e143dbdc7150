"""The folder that `pull` makes: a folder for each piece of work, and a record of the class."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TypedDict

from .._errors import UserError
from .._model.students import Link, Standing
from .._submissions.attempts import Attempt, Author
from .._submissions.files import SubmittedFile
from .systems import SERVICES, is_named_by_an_lms

RECORD = "autograder-pull.json"
RECORD_FORMAT = 1


class PulledStudent(TypedDict):
    id: str
    name: str
    aliases: dict[str, str]
    standing: Standing
    attempt: int
    folder: str
    """Empty without work. A team's members name the same one."""
    fault: str
    """Why the work could not be fetched."""


class Pulled(TypedDict):
    format: int
    lms: Link
    is_complete: bool
    """False from the start of a pull until its end."""
    students: list[PulledStudent]


def read_pulled(path: Path) -> Pulled | None:
    """The record in this folder, or None where `pull` did not make the folder."""
    # The record names the host that gets the token, so one that a student handed in must not count.
    if not (path / RECORD).is_file() or is_named_by_an_lms(f"{path.resolve().name}/"):
        return None
    try:
        pulled: Pulled = json.loads((path / RECORD).read_bytes())
        if pulled["format"] > RECORD_FORMAT:
            raise UserError(f"{path} was pulled by a newer autograder. Upgrade to open it.")
        is_whole = pulled["lms"]["name"] in SERVICES and pulled["is_complete"]
    except (ValueError, KeyError, TypeError):
        is_whole = False
    if not is_whole:
        raise UserError(f"The pull into {path} did not finish. Run `autograder pull` again.")
    return pulled


def one_pulled(paths: Sequence[Path]) -> Pulled | None:
    found = {path.resolve(): pulled for path in paths if (pulled := read_pulled(path))}
    if len(found) > 1:
        raise UserError(
            f"{' and '.join(map(str, found))} were each pulled. Grade each into its own --out."
        )
    return next(iter(found.values()), None)


def pulled_attempts(pulled: Pulled, files: list[SubmittedFile]) -> list[Attempt]:
    """The folders of earlier attempts stay, but the record no longer names them."""
    by_folder = defaultdict(list)
    for file in files:
        folder, _, inner = file.name.partition("/")
        by_folder[folder].append(replace(file, name=inner))
    source = SERVICES[pulled["lms"]["name"]].id_kind
    attempts: dict[str, Attempt] = {}
    for student in pulled["students"]:
        if folder := student["folder"]:
            if folder not in attempts:
                time = datetime.fromisoformat(student["standing"]["time"])
                attempts[folder] = Attempt(
                    folder, [], by_folder[folder], time, student["attempt"], is_current=True
                )
                # With a file missing, the rest could earn a wrong grade.
                if student["fault"]:
                    attempts[folder].files, attempts[folder].notes = [], [student["fault"]]
            author = Author(source, student["id"], "", student["name"], student["aliases"])
            attempts[folder].authors.append(author)
    return list(attempts.values())
