"""An adopted assignment with what a course's assignment.py adds, as a `Source`."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from ..._adopted.homework import AdoptedHomework
from ..._authoring import assignment as authoring
from ..._authoring.folders import COURSE_FOLDERS, files_in, find_course
from ..._authoring.homework import load_assignment
from ..._authoring.model import DeclaredCheck
from ..._authoring.runner import course_errors, is_course_module
from ..._checks.checks import within_tolerance
from ..._errors import UserError
from ..._model.assignment import Assignment, Origin
from ..._model.results import Result
from ..._submissions.files import files_under
from .. import kind_named, kind_of_source
from ..adopted import AdoptedSource, ToolSource
from ..source import Command, Source, SourceOptions, file_digests
from . import KIND

_COURSE = "course"
"""The folder in a bundle that holds the course's own files."""


class GrownSource(AdoptedSource):
    """Another tool's assignment, extended by a course's assignment.py with checks and rubrics."""

    def __init__(self, base: AdoptedSource, added: authoring.Assignment, folder: Path) -> None:
        """`base` is the other tool's assignment.

        `folder` holds the assignment.py that made `added`.
        """
        super().__init__(base.homework, folder)
        self._base, self._added = base, added
        _add_to(base.homework, added)

    @classmethod
    @contextmanager
    def open(cls, command: Command, added: authoring.Assignment | None = None) -> Iterator[Source]:
        """Load the assignment. Pass `added` if its assignment.py has been imported already."""
        course = find_course(command.options.course).resolve()
        added = added or load_assignment(course, command.name)
        folder, settings = course / "assignments" / command.name, added._settings
        path = Path(os.path.normpath(folder / str(added._source)))
        with course_errors(str(folder / "assignment.py")):
            if not path.exists():
                raise UserError(f"its source, {path}, does not exist.")
            kind = kind_of_source(str(path))
            if not issubclass(base := kind.source_class(), ToolSource):
                raise UserError(f"its source, {path}, is no other tool's assignment.")
        flags = SourceOptions(
            limits={} if settings.limits is authoring.DEFAULT_LIMITS else asdict(settings.limits),
            solution=folder / added._solution if added._solution else None,
            slip_cost=settings.slip_cost or 0,
            grade_anyway=command.options.grade_anyway,
        )
        if earlier := command.earlier:  # assignment.py alone has the limits now.
            earlier = replace(earlier, source_settings=earlier.source_settings | {"limits": {}})
        inner = replace(command, name=str(path), options=flags, earlier=earlier)
        with tempfile.TemporaryDirectory(prefix="autograder-adopted-") as scratch:
            homework = base.read(inner, Path(scratch).resolve())
            _copy_course(folder, [path, flags.solution], homework.folder / _COURSE)
            homework.settle(homework.name, homework.settings | {"grown": [kind.name, command.name]})
            yield cls(base(homework, path), added, folder)

    @classmethod
    def from_bundle(cls, folder: Path, name: str) -> Source:
        kind, own_name = cls.settings_in(folder)["grown"]
        base = kind_named(kind).source_class().from_bundle(folder, name)
        assert isinstance(base, AdoptedSource)
        for part in COURSE_FOLDERS:
            (folder / _COURSE / part).mkdir(exist_ok=True)
        return cls(base, load_assignment(folder / _COURSE, own_name), Path())

    @cached_property
    def assignment(self) -> Assignment:
        base, settings = super().assignment, self._added._settings
        digest = hashlib.sha256(ascii([base.versions["assignment"], settings.seed]).encode())
        # A rubric or a late policy alone moves no result, and so regrades nobody.
        if self.homework.additions:
            for path in self._course_files.values():
                digest.update(path.read_bytes())
        versions = base.versions | {"assignment": digest.hexdigest()[:16]}
        return replace(
            base, title=settings.title, versions=versions, late=settings.late, takes_mistakes=True
        )

    @cached_property
    def _course_files(self) -> dict[str, Path]:
        files = files_under(self.homework.folder / _COURSE)
        return {f"{_COURSE}/{each.name}": each.path for each in files}

    @property
    def bundle(self) -> dict[str, Path]:
        return super().bundle | self._course_files

    @cached_property
    def origin(self) -> Origin:
        paths = [*files_in(self.path)]
        for original in self._base.originals:
            paths += [original, *(each.path for each in files_under(original))]
        names = {os.path.relpath(path, self.path) for path in paths}
        return {"kind": KIND.name, "path": str(self.path), "files": file_digests(self.path, names)}

    @property
    def originals(self) -> list[Path]:
        return [*super().originals, *self._base.originals]

    def student_files(self) -> dict[str, bytes]:
        return self._base.student_files()

    @property
    def masters(self) -> list[Path]:
        return [*self._base.masters, self.path / "assignment.py"]

    @property
    def warnings(self) -> list[str]:
        return self._base.warnings

    def hints(self, result: Result) -> list[str]:
        return self._base.hints(result)


def _copy_course(folder: Path, left_out: list[Path | None], copy: Path) -> None:
    """Copy the assignment's own files, and the course's modules that it imports, into `copy`."""
    course = folder.parent.parent
    modules = (module for name, module in sys.modules.items() if is_course_module(name))
    paths = {Path(file) for module in modules if (file := getattr(module, "__file__", None))}
    for path in files_in(folder):
        if not any(path.is_relative_to(each) for each in left_out if each):
            paths.add(path)
    for path in paths:
        (copy / path.relative_to(course)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy / path.relative_to(course))


def _add_to(homework: AdoptedHomework, added: authoring.Assignment) -> None:
    """Apply the rubrics and checks that assignment.py declares to the adopted assignment."""
    for name, changes in added._marking.items():
        with course_errors(changes["origin"], name):
            if name not in homework.by_staff:
                names = ", ".join(homework.by_staff) or "none"
                raise UserError(f"staff mark no such question. They mark: {names}.")
        homework.by_staff[name] = replace(homework.by_staff[name], **changes)
    homework.additions = list(added._additions.values())
    for question in homework.additions:
        with course_errors(question.origin, question.name):
            if not homework.solution:
                raise UserError("it needs the solution. Give `Assignment` a `solution`.")
            has_more = question.right_answers or question.terms or question.equivalent_mutants
            if has_more or not all(map(_is_hidden_match, question.declared)):
                raise UserError(
                    "a source's question takes `matches`, with hidden cases and no `via`, and "
                    "`mistake`. Put any other check into the source's own tests."
                )


def _is_hidden_match(check: DeclaredCheck) -> bool:
    return check.criterion is within_tolerance and not (check.function or check.via or check.public)
