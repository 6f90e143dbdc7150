"""A file that a student handed in, still lying where the download has it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SubmittedFile:
    name: str
    """The relative POSIX path that the student gave it, with the LMS's prefix removed."""
    path: Path
    member: str | None = None
    """Its entry, where `path` is the download's zip or tar file."""


def files_under(folder: Path) -> list[SubmittedFile]:
    """The files at any depth, in order. Links are left out."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink()]
    return [SubmittedFile(path.relative_to(folder).as_posix(), path) for path in paths]


def decode_name(name: bytes, legacy: str) -> str:
    """A name in an archive that does not say how it is encoded. Most are in UTF-8."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode(legacy)
