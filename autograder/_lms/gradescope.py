"""Each LMS's names. A reader returns the attempts that it finds, and the files left over."""

import os
import re
from dataclasses import replace
from datetime import datetime
from typing import Any

import yaml
from dateutil import parser

from .._errors import UserError
from .._submissions.attempts import Attempt, Author
from .._submissions.listing import printable
from .._submissions.storage import READ_ERRORS, open_file
from .._submissions.submission import SubmittedFile

Found = tuple[list[Attempt], list[SubmittedFile]]

GRADESCOPE_METADATA = "submission_metadata.yml"

_MOODLE = re.compile(r"(([^/]*?)_([0-9]+))_assignsubmission_[a-z]+_?/?(.*)")
_BLACKBOARD = re.compile(r"(([^/]+?)_attempt_(\d{4}(?:-\d\d){5}))(?:\.txt|[_/](.*))")
_RECEIPT = re.compile(r"[^:\n]*: *(.*?) *\(([^()\n]+)\)\s*$", re.M)
_FIELD = r"(?:(?! - )[^/])*"
_BRIGHTSPACE = re.compile(rf"(([0-9]+)-\d+ - ([^/]+?) - ({_FIELD}\d{{4}}{_FIELD}))(?:/| - )(.*)")
_CLOCK = re.compile(r"(.*\d{4}.*)\s(\d{1,2})[_:.]?(\d\d)(\s*[AP]M)?", re.I)
_NULLS = (None, "", "~", "null", "Null", "NULL")
_UNKNOWN_TIME = "The time of this submission could not be read, so it is not counted as late."


def read_moodle(files: list[SubmittedFile]) -> Found:
    attempts: dict[str, Attempt] = {}
    rest = []
    for file in files:
        if match := _MOODLE.fullmatch(file.name):
            label, name, number, inner = match.groups()
            author = Author("moodle", number, "", name, {"moodle": number})
            attempt = attempts.setdefault(number, Attempt(label, [author]))
            attempt.files.append(replace(file, name=inner))
        else:
            rest.append(file)
    return list(attempts.values()), rest


def read_brightspace(files: list[SubmittedFile]) -> Found:
    attempts: dict[str, Attempt] = {}
    rest = []
    for file in files:
        if match := _BRIGHTSPACE.fullmatch(file.name):
            label, user, name, when, inner = match.groups()
            if label not in attempts:
                clock = _CLOCK.fullmatch(when)
                time = _time("{} {}:{}{}".format(*clock.groups(""))) if clock else None
                author = Author("brightspace", user, "", name, {"brightspace": user})
                notes = [] if time else [_UNKNOWN_TIME]
                attempts[label] = Attempt(label, [author], time=time, notes=notes)
            attempts[label].files.append(replace(file, name=inner))
        else:
            rest.append(file)
    return list(attempts.values()), rest


def read_blackboard(files: list[SubmittedFile]) -> Found:
    matches = [(file, _BLACKBOARD.fullmatch(file.name)) for file in files]
    found = [(file, m[1], m[2], m[3], m[4]) for file, m in matches if m]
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
            time = _time("{}-{}-{} {}:{}:{}".format(*stamp.split("-")))
            notes = [] if time else [_UNKNOWN_TIME]
            attempts[label] = Attempt(label, [author], time=time, notes=notes)
        attempts[label].files.append(replace(file, name=file.name if inner is None else inner))
    return list(attempts.values()), [file for file, match in matches if not match]


def _first_lines(file: SubmittedFile) -> str:
    try:
        with open_file(file) as stream:
            return stream.read(1000).decode("utf-8-sig", "replace")
    except READ_ERRORS:
        return ""


def read_gradescope(files: list[SubmittedFile]) -> Found:
    metadata = next((file for file in files if file.name == GRADESCOPE_METADATA), None)
    if metadata is None:
        return [], files
    try:
        with open_file(metadata) as stream:
            # This loader makes only text, lists and dicts. The others read 0042 as octal.
            documents = yaml.load_all(stream, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
            attempts = {
                label: _gradescope_attempt(label, details)
                for document in documents
                for label, details in (document or {}).items()
            }
    except (*READ_ERRORS, yaml.YAMLError, AttributeError, TypeError) as error:
        where = f"{metadata.member} in {metadata.path}" if metadata.member else metadata.path
        raise UserError(
            f"{where} is damaged ({' '.join(str(error).split())}). Export it from Gradescope again."
        ) from None
    rest = []
    for file in files:
        label, slash, inner = file.name.partition("/")
        if label not in attempts and slash and label.startswith("submission_"):
            attempts[label] = _gradescope_attempt(label, {})
        if label in attempts:
            attempts[label].files.append(replace(file, name=inner if slash else label))
        elif file is not metadata:
            rest.append(file)
    return list(attempts.values()), rest


def _gradescope_attempt(label: str, details: Any) -> Attempt:
    details = details or {}
    number = re.search(r"[0-9]+", label)
    attempt = Attempt(label, [], serial=int(number[0]) if number else 0)
    attempt.time = _time(_text(details, ":created_at"))
    submitters = details.get(":submitters")
    for person in [] if submitters in _NULLS else submitters:
        name, sid, email = (_text(person, key) for key in (":name", ":sid", ":email"))
        aliases = {kind: value for kind, value in [("sis", sid), ("email", email)] if value}
        # Gradescope's accounts are by address: two of them may carry one sid.
        author = Author("gradescope", sid or email or label, email.lower() or name, name, aliases)
        attempt.authors.append(author)
    if not attempt.authors:
        attempt.authors.append(Author("gradescope", label))
        attempt.notes.append(f"Gradescope names no student for {label}.")
    elif attempt.time is None:
        attempt.notes.append(_UNKNOWN_TIME)
    return attempt


def _text(record: Any, key: str) -> str:
    value = record.get(key)
    return "" if value in _NULLS else printable(value.strip())


def _time(text: str) -> datetime | None:
    try:
        return parser.parse(text)
    except (ValueError, OverflowError):
        return None
