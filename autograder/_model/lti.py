"""What a term stores of the LMS that launches its server by LTI 1.3.

An LMS's `user` is the id that it signs as `sub`. It never changes, and no student can edit it.
"""

from dataclasses import dataclass, field
from typing import TypedDict

MOODLE, CANVAS, OTHER = "Moodle", "Canvas", "The LMS"


@dataclass(frozen=True)
class Platform:
    """The LMS's LTI endpoints and ids, as staff gave them. The server calls no other address."""

    kind: str = OTHER
    site: str = ""
    issuer: str = ""
    client_id: str = ""
    deployment: str = ""
    login_url: str = ""
    token_url: str = ""
    keys_url: str = ""


@dataclass(frozen=True)
class Column:
    """An assignment's line item in the LMS's gradebook."""

    url: str
    title: str


@dataclass(frozen=True)
class Tool:
    """The server's own LTI settings: its key pair, and the LMS course that it is linked to."""

    private_key: str
    public_key: str
    platform: Platform | None = None
    course: str = ""
    """The id of the LMS's one course that may launch. Only a command sets it."""
    course_title: str = ""
    roster_url: str = ""
    columns: dict[str, Column] = field(default_factory=dict)
    """By assignment."""
    trusts_usernames: bool = False
    """Whether staff have said that nobody chooses their own username in Moodle."""


class LtiMember(TypedDict):
    """A learner of the course, as the LMS describes them."""

    name: str
    vouched: dict[str, str]
    """By kind, the ids that only the institution can change."""
    claimed: list[str]
    """The ids that a student may have typed. They can suggest a match, and never make one."""


class LtiListing(TypedDict):
    """The course's members, as the LMS last listed them."""

    members: dict[str, LtiMember]
    """By user: those of the last whole list, and those who have launched since."""
    staff: list[str]
    """Users whose last launch was as staff. Moodle lists a non-editing teacher as a learner."""
    read_at: str
    fault: str
    """Why the last reading failed, if it did."""


class LtiScore(TypedDict):
    """One student's score, as it is sent to the LMS's gradebook."""

    given: float | None
    """None clears the cell."""
    maximum: float


class SentScore(TypedDict):
    """The last try to send one user's score."""

    score: LtiScore
    fault: str
    """With one, the LMS may or may not have the score."""
