"""Where an assignment was read from, so that a later change to its files can be noticed."""

from typing import TypedDict


class Origin(TypedDict):
    kind: str
    """The name of a `SourceKind`, such as "course" or "otter"."""
    path: str
    """The course's folder, or the zip. Empty where that is not known."""
    files: dict[str, str]
    """Each file's digest, by its path in the course or its name beside the zip."""
