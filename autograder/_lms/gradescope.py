"""Gradescope's export: a folder for each submission, and a YAML file of who handed it in."""

import re
from dataclasses import replace
from typing import Any

import yaml

from .._errors import UserError
from .._submissions.attempts import Attempt, Author
from .._submissions.files import READ_ERRORS, SubmittedFile, open_file, printable
from .system import UNKNOWN_TIME, Found, Lms, read_time

_METADATA = "submission_metadata.yml"
_NULLS = (None, "", "~", "null", "Null", "NULL")


def _read_download(files: list[SubmittedFile]) -> Found:
    metadata = next((file for file in files if file.name == _METADATA), None)
    if metadata is None:
        return [], files
    try:
        with open_file(metadata) as stream:
            # This loader makes only text, lists and dicts. The others read 0042 as octal.
            documents = yaml.load_all(stream, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
            attempts = {
                label: _attempt(label, details)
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
            attempts[label] = _attempt(label, {})
        if label in attempts:
            attempts[label].files.append(replace(file, name=inner if slash else label))
        elif file is not metadata:
            rest.append(file)
    return list(attempts.values()), rest


def _attempt(label: str, details: Any) -> Attempt:
    details = details or {}
    number = re.search(r"[0-9]+", label)
    attempt = Attempt(label, [], serial=int(number[0]) if number else 0)
    attempt.time = read_time(_text(details, ":created_at"))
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
        attempt.notes.append(UNKNOWN_TIME)
    return attempt


def _text(record: Any, key: str) -> str:
    value = record.get(key)
    return "" if value in _NULLS else printable(value.strip())


LMS = Lms("gradescope", _read_download)
