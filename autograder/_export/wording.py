"""How `push` and `export` name students and options: in a terminal, or in the app."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from .._checks.findings import Finding
from .._gradebook import matters
from .._gradebook.grade import Grade


class Who(NamedTuple):
    """A student of ours, or somebody whom only the LMS lists."""

    id: str
    name: str

    @classmethod
    def of(cls, grade: Grade) -> "Who":
        return cls(grade.id, grade.student["name"])


def _id_and_name(who: Who) -> str:
    return f"{who.id} ({who.name})" if who.name else who.id


@dataclass(frozen=True)
class Wording:
    """The defaults are the terminal's. Each text is a part of a sentence.

    f"To replace it, {wording.overwrite}."
    """

    allow_unmarked: str = "add --allow-unmarked"
    as_graded: str = "add --as-graded"
    overwrite: str = "add --overwrite"
    column: str = "--column"
    group_work: str = "add --group-work if a whole group gets one grade, or else --no-group-work"
    roster: str = "--roster"
    where_to_mark: str = "with `autograder mark`"
    where_to_settle: str = "with `autograder mark` or `autograder accept --suggestions`"
    student: Callable[[Who], str] = _id_and_name
    case: Callable[[Finding], str] = matters.case_in_words
    """One case of an item on the to-do list, with its student."""
    item: Callable[[list[Finding]], list[str]] = matters.matter_lines
    """The lines for a whole item on that list."""
