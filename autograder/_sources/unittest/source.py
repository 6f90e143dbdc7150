"""A course's unittest or pytest tests as a `Source`, made from its files and its solution."""

import json
import re
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..._adopted.homework import LIMITS, put_file
from ..._adopted.requirements import Requirements
from ..._errors import UserError
from ..._model.assignment import Origin
from ..._submissions.files import files_under, is_litter
from ..._unittest.archive import extract
from ..._unittest.course import Course
from ..._unittest.handed_in import from_solution, refuse_to_guess
from ..._unittest.homework import LISTING, UnitHomework
from ..._unittest.layout import Layout
from ..._unittest.listing import list_tests
from ..adopted import ToolSource, copy_files, settings_for
from ..source import Command, file_digests
from . import KIND

_NAMELESS = "assignment"


class UnitSource(ToolSource):
    """An assignment that is given as a zip or a folder of unittest or pytest tests."""

    @classmethod
    def load(cls, folder: Path) -> UnitHomework:
        return UnitHomework(folder)

    @classmethod
    def read(cls, command: Command, folder: Path) -> UnitHomework:
        path, source = Path(command.name).resolve(), folder / "source"
        if command.options.notebook or command.options.points:
            raise UserError("--notebook and --points are for otter's assignments.")
        stated = re.sub(
            r"(?i)[-_ ]?autograder( ?\(\d+\))?$", "", path.stem if path.is_file() else path.name
        )
        name = re.sub(r"[^\w .-]+", "_", stated) or _NAMELESS
        settings = settings_for(command, name)
        solved = Path(settings["solution"]) if "solution" in settings else None
        if path.is_dir():
            _copy_folder(path, source, [*command.paths, command.out, *filter(None, [solved])])
        else:
            extract(path, source)
        course, requirements = Course(source), Requirements(source)
        list(requirements.check(course.code.imported))  # It stops at a missing package.
        cautions = _add_solution(course, solved, folder / "solution", command) if solved else []
        if not solved:
            refuse_to_guess(course)
        solution = {it.name: it.path for it in files_under(folder / "solution")}
        handed_in = list(dict.fromkeys([*course.recipe.named_files, *solution]))
        seconds = settings["limits"].get("submission_seconds", LIMITS.submission_seconds)
        listing = list_tests(Layout(course, handed_in), solution, requirements.installed, seconds)
        listing |= {"handed_in": handed_in, "cautions": cautions}
        (folder / LISTING).write_text(json.dumps(listing))
        homework = UnitHomework(folder, course)
        homework.settle(name, settings)
        return homework

    @property
    def is_named(self) -> bool:
        return self.homework.name != _NAMELESS

    @cached_property
    def origin(self) -> Origin:
        if self.path.is_dir():
            names = [it.name for it in files_under(self.homework.folder / "source")]
            files = file_digests(self.path, names)
        else:
            files = file_digests(self.path.parent, [self.path.name])
        return {"kind": KIND.name, "path": str(self.path), "files": files}


def _add_solution(course: Course, solved: Path, folder: Path, command: Command) -> list[str]:
    """Copy those files of the solution that students hand in. Returns warnings for staff."""
    with tempfile.TemporaryDirectory(prefix="autograder-solution-") as scratch:
        if solved.is_dir():
            _copy_folder(solved, Path(scratch), [*command.paths, command.out, Path(command.name)])
        else:
            copy_files(solved, Path(scratch))
        files, cautions = from_solution(course, Path(scratch))
        for name, path in files.items():
            put_file(path, folder / name)
    return cautions


def _copy_folder(original: Path, folder: Path, others: Sequence[Path]) -> None:
    """Copy a project's folder, without caches, virtual environments, results or `others`."""
    inside = [it.resolve() for it in others if original in it.resolve().parents]
    inside += [it.parent for it in original.glob("*/pyvenv.cfg")]
    inside += [it.parent for it in original.glob("*/marking.sqlite")]
    inside += [original / name for name in (".pytest_cache", ".hypothesis", ".mypy_cache")]
    for file in files_under(original):
        if not (is_litter(file.name) or any(map(file.path.is_relative_to, inside))):
            put_file(file.path, folder / file.name)
