"""A file that a student handed in, still lying where the download has it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SubmittedFile:
    name: str
    """The relative POSIX path that the student gave it, with the LMS's prefix removed."""
    path: Path
    member: str | None = None
    """Its entry, where `path` is the download's zip."""
