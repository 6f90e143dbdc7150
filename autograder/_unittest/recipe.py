"""How a course runs its tests: which files go where, and what is then started.

A *place* is a path from Gradescope's /autograder, such as source/tests/test_a.py.
"""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from .._errors import UserError
from .._sandbox.adopted.unit.imports import ROOT

_File = TypeVar("_File")


class NotUnderstood(Exception):
    """A line of the course's scripts may matter to scores, and cannot be followed here."""


def refusal(file: str, number: int, line: str, why: NotUnderstood) -> UserError:
    return UserError(
        f"Line {number} of {file} may matter to scores, and cannot be followed here, since "
        f"{why}:\n    {line.strip()[:200]}\nTake it out of a copy of the assignment. With no "
        "run_autograder and no run_tests.py, the tests are found and run in the usual way."
    )


@dataclass(frozen=True)
class Copy:
    """One `cp` of a file, a folder or a glob."""

    pattern: str
    target: str
    is_into: bool
    """Whether the target is a folder that takes it in, and not its new name."""
    suffix: str = ""
    """The one that it gets, where nbconvert makes a script of it."""

    def place_for(self, place: str) -> str | None:
        wanted, parts = self.pattern.split("/"), place.split("/")
        if len(parts) < len(wanted) or not all(map(fnmatchcase, parts, wanted)):
            return None
        path = posixpath.normpath(posixpath.join(self.target, *parts[len(wanted) - self.is_into :]))
        return posixpath.splitext(path)[0] + self.suffix if self.suffix else path


@dataclass
class Recipe:
    """A course's run_autograder as data: the files it copies, and the tests it starts."""

    framework: str = ""
    """Either "unittest" or "pytest"."""
    folder: str = "."
    """The working folder."""
    copies: list[Copy] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    """The instructor's files that the script deletes."""
    environment: dict[str, str] = field(default_factory=dict)
    import_path: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    """The arguments of pytest, or the names that unittest loads. With none, unittest discovers."""
    discover: tuple[str, str, str] = (".", "test*.py", "")
    """The start, the pattern and the top level."""
    visibility: str = "visible"
    """The visibility of a test which states none."""
    cautions: list[str] = field(default_factory=list)

    def place(self, path: str) -> str:
        """Where a path in a script leads, from the working folder as it now is."""
        whole = posixpath.normpath(posixpath.join(ROOT, self.folder, path))
        if not f"{whole}/".startswith(f"{ROOT}/"):
            raise NotUnderstood(f"it uses a path outside {ROOT}")
        return posixpath.relpath(whole, ROOT)

    def from_folder(self, place: str) -> str | None:
        """A place's path from the working folder, if it lies in that."""
        path = posixpath.relpath(f"/{place}", f"/{self.folder}")
        return None if path.startswith("../") else path

    def copied(self, files: Mapping[str, _File]) -> dict[str, _File]:
        """These files by their places, and again at each place that they are copied to."""
        placed = dict(files)
        for copy in self.copies:
            placed |= {to: file for at, file in placed.items() if (to := copy.place_for(at))}
        return placed

    def places_of(self, name: str) -> list[str]:
        """Where a file of a submission gets to. The first is in submission/."""
        return list(self.copied({f"submission/{name}": name}))

    @property
    def named_files(self) -> list[str]:
        """The files of a submission that the script asks for by name."""
        patterns = (it.pattern for it in self.copies if it.pattern.startswith("submission/"))
        names = (it.removeprefix("submission/") for it in patterns if not is_glob(it))
        return list(dict.fromkeys(name for name in names if posixpath.splitext(name)[1]))

    def options(self) -> dict[str, Any]:
        """The recipe's part of the options that `CourseImports` and a `Framework` are given."""
        names = "framework", "folder", "environment", "import_path", "arguments", "discover"
        return {name: getattr(self, name) for name in names}


def is_glob(pattern: str) -> bool:
    return any(mark in pattern for mark in "*?[")
