"""Who is in a class, what the LMS says of them, and which of their submissions counts."""

from typing import TypedDict


class Standing(TypedDict, total=False):
    """What the LMS says of one student's work. It has only the keys that the LMS tells."""

    time: str
    """When the work was handed in. ISO 8601, with no offset where the LMS gave no zone."""
    due: str
    """The student's own due time, with any override or extension."""
    is_override_unknown: bool
    """Whether `due` is only the assignment's, as the LMS would not tell of an override."""
    seconds_late: float
    """By the LMS's own count. It is 0 for work on time."""
    is_charged: bool
    """Whether the LMS takes off a late penalty of its own."""
    is_draft: bool
    is_excused: bool
    team: str


class Link(TypedDict):
    """The assignment that a download was pulled from, and that grades are pushed to."""

    name: str
    """Of the LMS."""
    url: str


class _Student(TypedDict):
    id: str
    """Unique in the class, even with letter case ignored, and safe as a file name."""
    name: str
    """Empty where nobody told us."""
    aliases: dict[str, str]
    """Other identifiers, by kind, such as `canvas`, `moodle`, `email` or `sis`."""
    handed_in: bool
    submitted_at: str | None
    """ISO 8601. It has no offset where the download gave no zone."""
    late_flag: bool
    notes: list[str]
    """What collecting had to say, such as which attempt counts."""


class Student(_Student, total=False):
    lms: Standing
    """From a pulled download, or from the LMS's sheet."""


class CountingAttempt(TypedDict):
    """The attempt of one student that counts, and what tells whether another is later."""

    digest: str
    earlier: list[str]
    """The digests of the student's other attempts."""
    lms: str
    order: list[float]
    """The time and the upload's number, as far as the LMS gives them."""
    saved: float
    """Where it gives neither, when its download was saved."""
