"""The `Source` interface, which every kind of assignment implements."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from .._checks.cells import Cell
from .._model.assignment import Assignment, Origin, QuestionVersion
from .._settings import MEGABYTE, Limits

if TYPE_CHECKING:
    from .._judge.engine import StartGrading
    from .._judge.warm import WarmServer
    from .._runners.graders import Grader

_LARGE_FILE = 10 * MEGABYTE


@dataclass(frozen=True)
class SourceOptions:
    """The flags of `grade` that concern the assignment. A source refuses another's."""

    course: Path | None = None
    notebook: Path | None = None
    limits: dict[str, float] = field(default_factory=dict)
    points: dict[str, float] = field(default_factory=dict)
    solution: Path | None = None
    slip_cost: float | None = None
    """0 turns partial credit off again."""
    grade_anyway: bool = False


@dataclass(frozen=True)
class Command:
    """A run of `autograder grade NAME PATHS --out OUT`. `open_source` describes the fields."""

    name: str
    options: SourceOptions
    paths: Sequence[Path]
    out: Path
    earlier: Assignment | None


@dataclass(frozen=True)
class Handout:
    """What the search for similar work must know of the assignment."""

    cells: Sequence[Cell]
    """The cells that students got."""
    plots: Sequence[str]
    """The questions that staff mark and that ask for code."""
    outputs_tell: bool
    """Whether it means anything that two wrong answers have the same outputs."""


class NoHandout(Exception):
    """Raised where the files that students get are not known.

    The message ends a sentence on why.
    """


class Source(ABC):
    """One assignment, loaded and ready to grade.

    Slow work belongs in cached properties, so that the warm server can be started first.
    """

    limits: Limits
    packages: Sequence[str]
    """The pip requirements without which right answers would fail."""

    @classmethod
    @abstractmethod
    def open(cls, command: Command) -> AbstractContextManager["Source"]:
        """Load the assignment for the `grade` command."""

    @classmethod
    @abstractmethod
    def from_bundle(cls, folder: Path, name: str) -> "Source":
        """Load the assignment from a folder that holds a copy of `bundle`."""

    @property
    @abstractmethod
    def assignment(self) -> Assignment: ...

    @property
    @abstractmethod
    def origin(self) -> Origin: ...

    @property
    @abstractmethod
    def handout(self) -> Handout: ...

    def question_versions(self) -> dict[str, QuestionVersion]:
        """Each question's version, or none if every change must regrade them all."""
        return {}

    @property
    def is_named(self) -> bool:
        """Whether the assignment states a name. If not, it has only a placeholder."""
        return True

    @property
    def warnings(self) -> list[str]:
        """What staff must hear before grading. It raises `UserError` if grading cannot begin."""
        return []

    @property
    @abstractmethod
    def bundle(self) -> dict[str, Path]:
        """The files that another machine needs to grade, by their path in its copy."""

    def student_files(self) -> dict[str, bytes]:
        """The files that students fetch from the server, by path. They are the same on each run.

        Raises `NoHandout` wherever a guess might give away a solution or a hidden test.
        """
        raise NoHandout("the tests do not say what students start from")

    @abstractmethod
    def solutions_among(self, files: Mapping[str, bytes]) -> list[str]:
        """The names among `files` that are copies of the solution or of the hidden checks."""

    @property
    @abstractmethod
    def secrets(self) -> list[Path]:
        """The files that students' code must be unable to read."""

    @abstractmethod
    def start_server(self, sandbox: bool, hidden: Sequence[Path]) -> "WarmServer":
        """Start the server of students' processes, which hides `hidden` and this source's files."""

    @abstractmethod
    def prepare(self) -> "StartGrading":
        """Do the work that all submissions share. Returns the function that starts on one."""

    @abstractmethod
    def try_solution(self, grader: "Grader") -> str:
        """Grade the solution, so that a fault of this machine costs no student a point.

        Returns a warning for staff, or "". Raises `UserError` if nobody should be graded here.
        """


@dataclass(frozen=True)
class SourceKind:
    """Describes one kind of assignment, such as otter's, without the slow work of loading one."""

    name: str
    accepts: Callable[[str], bool]
    """Whether the first argument of `grade` names an assignment of this kind."""
    source_class: Callable[[], type[Source]]
    """Imports the class."""
    changes_since: Callable[[Origin, str], list[str]]
    grade_arguments: Callable[[Origin, str], list[str]]


def file_digest(path: Path) -> str:
    return sha256_of(path).hex()[:16]


def sha256_of(path: Path) -> bytes:
    """A large file, such as a course's data, is read in pieces, and again only if it changes."""
    state = path.stat()
    if state.st_size < _LARGE_FILE:
        return hashlib.sha256(path.read_bytes()).digest()
    return _sha256_in_pieces(path, (state.st_size, state.st_mtime_ns, state.st_ctime_ns))


@lru_cache(maxsize=1024)
def _sha256_in_pieces(path: Path, state: tuple[int, ...]) -> bytes:
    whole = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(MEGABYTE):
            whole.update(piece)
    return whole.digest()


def file_digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """The `files` of an `Origin`. A name that is no file in the folder is left out."""
    return {name: file_digest(folder / name) for name in sorted(names) if (folder / name).is_file()}


def changed_files(folder: Path, before: Mapping[str, str]) -> list[str]:
    """The names in `before` whose files are gone from the folder, or have other digests now."""
    now = file_digests(folder, before)
    return [name for name in before if now.get(name) != before[name]]
