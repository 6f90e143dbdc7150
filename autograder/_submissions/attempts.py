"""From everything that was found to one submission, and one safe id, for each student."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import cached_property, cmp_to_key
from pathlib import Path

from .._model.records import Student
from .._sheets import fold
from .files import SubmittedFile, some
from .unpack import digest

PLAIN = "plain"
LOOSE = "loose"
"""One student's file, named on the command line."""
ANONYMOUS = "anonymous"
"""The source of a download that hides its authors behind ids that no sheet has."""


@dataclass(frozen=True)
class Author:
    """Somebody who handed in work, as the download names them."""

    source: str
    id: str
    distinction: str = ""
    """What tells two people of one id apart: an address, or the path where the file lay."""
    name: str = field(default="", compare=False)
    aliases: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass
class Attempt:
    """One upload in a download: its files, its authors, and all that tells when it was made."""

    label: str
    authors: list[Author]
    files: list[SubmittedFile] = field(default_factory=list)
    time: datetime | None = None
    serial: int = 0
    """Higher for a later upload, where the LMS counts them."""
    uploaded: float = 0
    """When its last file was uploaded. That orders attempts, but is no time of submission."""
    late_flag: bool = False
    notes: list[str] = field(default_factory=list)
    download: tuple[float, str] = (0, "")
    """When the download was saved, and its name: the last resort for telling which is later."""
    path: Path = Path()
    """The path on the command line that holds it."""
    is_given_alone: bool = False
    """Whether that path is one file or folder out of an LMS's download."""
    is_current: bool = False
    """Whether the LMS says that it counts, even if it is earlier: a student may change teams."""
    team_id: str = ""
    """The id under which the download has it, where a sheet has since named its authors."""
    class_folder: Path | None = None
    """nbgrader's `submitted` folder, if it lies in one. The course's roster is beside that."""
    absent: tuple[str, ...] = ()
    """The ids that its download lists without any work."""

    @cached_property
    def digest(self) -> str:
        return digest(_files(self))

    @property
    def key(self) -> str:
        return attempt_key(self.team_id or self.authors[0].id, self.digest)

    @property
    def source(self) -> str:
        """The name of its LMS, or else `PLAIN`, `LOOSE` or `ANONYMOUS`."""
        return self.authors[0].source

    @property
    def order(self) -> list[float]:
        """The attempt's time and serial number, each 0 if unknown. It is empty if both are."""
        time = self.uploaded
        if self.time:
            time = self.time.replace(tzinfo=self.time.tzinfo or timezone.utc).timestamp()
        return [time, self.serial] if time or self.serial else []

    def is_later_than(self, order: list[float]) -> bool | None:
        """Compares it with another attempt's `order`. None means that the LMS does not tell."""
        for own, other in zip(self.order, order, strict=False):
            if own and other and own != other:
                return own > other
        return None

    def is_rival_of(self, other: "Attempt") -> bool:
        """Whether the two differ, and their LMS does not tell which is later."""
        is_untold = self.source == other.source and self.is_later_than(other.order) is None
        return is_untold and self.digest != other.digest


@dataclass(frozen=True)
class Submission:
    """The attempt that is graded for a student or a group, and those that it supersedes."""

    students: tuple[Student, ...]
    """Several for a group, who share one result."""
    attempt: Attempt
    passed_over: dict[str, list[Attempt]]
    """Each student's other attempts, by id, the latest last."""

    @property
    def files(self) -> tuple[SubmittedFile, ...]:
        return _files(self.attempt)


def attempt_key(owner: str, digest: str) -> str:
    """Whose an attempt is, and what it holds."""
    return f"{owner} {digest[:16]}"


def safe_id(text: str, distinction: str = "") -> str:
    """The text where it can be a file's name. Otherwise it is altered, and ends in a digest."""
    plain = unicodedata.normalize("NFC", text)
    safe = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.', "_", " ".join(plain.split()))
    safe = safe.encode()[:150].decode(errors="ignore")
    if safe and safe == plain and not distinction:
        return safe
    return f"{safe}~{hashlib.sha256(ascii((text, distinction)).encode()).hexdigest()[:8]}"


def settle(attempts: list[Attempt]) -> list[Submission]:
    """Each author's latest attempt, sorted by id."""
    history = defaultdict(list)
    for attempt in _joined(attempts):
        for author in dict.fromkeys(attempt.authors):
            history[author].append(attempt)
    for tried in history.values():
        tried.sort(key=cmp_to_key(_compare_ages))
    students = {author: _student(author, tried) for author, tried in history.items()}
    latest = {author: tried[-1] for author, tried in history.items()}

    namesakes = defaultdict(list)
    for author, student in students.items():
        namesakes[fold(student["id"])].append(author)
    for authors in namesakes.values():
        if len(authors) == 1:
            continue
        from_lms = [author for author in authors if author.source not in (PLAIN, LOOSE)]
        loose = [author for author in authors if author.source == LOOSE]
        if len(from_lms) == len(loose) == 1:
            # Staff named a file after a student in the download, to stand in for theirs.
            student, old, new = students[from_lms[0]], latest[from_lms[0]], latest.pop(loose[0])
            student["notes"].append(f"{new.label} was graded in place of {old.label}.")
            student["aliases"].pop("group", None)
            latest[from_lms[0]] = new
            authors.remove(loose[0])
        if len(authors) > 1:
            _keep_apart(authors, from_lms, students, latest)

    members = defaultdict(list)
    for author in sorted(latest, key=lambda author: students[author]["id"]):
        members[id(latest[author])].append(author)
    return [
        Submission(
            tuple(students[author] for author in group),
            latest[group[0]],
            {students[a]["id"]: [t for t in history[a] if t is not latest[a]] for a in group},
        )
        for group in members.values()
    ]


def _joined(attempts: list[Attempt]) -> list[Attempt]:
    """Files of one attempt that were each given alone, as by `submissions/*`, become one again."""
    whole = [attempt for attempt in attempts if not attempt.is_given_alone]
    parts = defaultdict(list)
    for attempt in sorted(attempts, key=lambda attempt: attempt.order):
        if attempt.is_given_alone:
            # Canvas, which numbers each file, has no name for the attempt.
            label = "" if attempt.serial else attempt.label
            parts[attempt.authors[0], attempt.path.parent, label].append(attempt)
    for same in parts.values():
        files = {file.name: file for part in same for file in part.files}
        whole.append(replace(same[-1], files=list(files.values())))
    return whole


def _compare_ages(one: Attempt, other: Attempt) -> int:
    """Positive if `one` is to count. Where the LMS does not tell, that is a guess."""
    is_later = one.is_later_than(other.order)
    if is_later is None:
        first, second = (
            (it.is_given_alone, it.download, it.order, it.label) for it in (one, other)
        )
        is_later = first > second
    return 1 if is_later else -1


def _files(attempt: Attempt) -> tuple[SubmittedFile, ...]:
    files = (file for file in attempt.files if file.name and not file.name.endswith("/"))
    return tuple(sorted(files, key=lambda file: file.name))


def _student(author: Author, tried: list[Attempt]) -> Student:
    latest = tried[-1]
    # Two downloads may hold the very same upload.
    tried = [it for it in tried if (it.label, it.digest) != (latest.label, latest.digest)]
    tried.append(latest)
    author = latest.authors[latest.authors.index(author)]
    notes, aliases = list(latest.notes), dict(author.aliases)
    if len(tried) > 1:
        several = len({attempt.download for attempt in tried}) > 1
        labels = [f"{a.label} in {a.download[1]}" if several else a.label for a in tried]
        which = "the latest"
        if any(latest.is_rival_of(other) for other in tried[:-1]):
            which = "the latest is not known, and this one"
        notes.append(
            f"Of {len(tried)} attempts {which} counts: {labels[-1]}. "
            f"Not graded: {some(labels[:-1])}."
        )
    if others := [other.name or other.id for other in latest.authors if other != author]:
        aliases["group"] = latest.label
        notes.append(f"Handed in with {some(others)}.")
    return Student(
        id=safe_id(author.id),
        name=author.name,
        aliases=aliases,
        handed_in=True,
        submitted_at=latest.time.isoformat() if latest.time else None,
        late_flag=latest.late_flag,
        notes=notes,
    )


def _keep_apart(
    authors: list[Author],
    from_lms: list[Author],
    students: dict[Author, Student],
    latest: dict[Author, Attempt],
) -> None:
    # Paths count from where they part, so that moving the whole lot changes no id.
    paths = [Path(author.distinction) for author in authors if author not in from_lms]
    root = os.path.commonpath(paths) if paths else ""
    for author in authors:
        if from_lms == [author]:
            continue
        where = author.distinction
        if author not in from_lms:
            where = os.path.relpath(where, root)
        attempt = latest[author]
        students[author]["id"] = safe_id(author.id, f"{author.source} {where}")
        students[author]["notes"].append(
            f"Another submission is also called {author.id}, so this one "
            f"({attempt.label} in {attempt.download[1]}) has an id of its own."
        )
