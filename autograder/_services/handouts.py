"""The zip that students fetch from the server."""

from pathlib import Path

from .._sources import Source


def handout_zip(source: Source, name: str, given: Path | None) -> bytes:
    """It is empty where there is none. `name` is the assignment's in the term."""
    from .._release.release import zipped  # It loads nbconvert, which `grade` has no use for.

    files = source.student_files()
    return zipped(files) if files else b""
