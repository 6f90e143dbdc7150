"""What one student handed in, still lying where the download has it."""

from dataclasses import dataclass
from pathlib import Path

from .._store.records import Student


@dataclass(frozen=True)
class SubmittedFile:
    name: str
    """The relative POSIX path that the student gave it, with the LMS's prefix removed."""
    path: Path
    member: str | None = None
    """Its entry, where `path` is the download's zip."""


@dataclass(frozen=True)
class Submission:
    students: tuple[Student, ...]
    """Several for a group, who share one result."""
    files: tuple[SubmittedFile, ...]
