"""The stored records of what an LMS says."""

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
