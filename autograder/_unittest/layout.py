"""Lays one submission and the instructor's files out as Gradescope's /autograder would be."""

import sys
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from .._adopted.homework import Put, put_file
from .._checks.cells import Cell
from .._checks.source.statements import without_magics
from .._errors import Ungradable
from .._folders import remove_tree
from .._notebook import read_cells
from .._submissions.choose import LARGEST_MODULE, Work, source_of
from .._submissions.files import some
from .code import is_test_file
from .course import Course
from .finding import Upload
from .handed_in import CODE, SETTINGS_FILES, instructors_files, is_among_tests

_MOST_MODULES = 100
_RUNNERS = {*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "gradescope_utils"}


@dataclass
class UnitWork(Work):
    """A submission's files with their places.

    `path` lies in the folder that `Layout.fill` makes.
    """

    placed: dict[str, str] = field(default_factory=dict)
    """By its place, the name that each of the student's files was handed in under."""
    own_modules: dict[str, str] = field(default_factory=dict)

    @property
    def converted(self) -> list[str]:
        """The places of the script that is made of a notebook."""
        return [at for at, name in self.placed.items() if _is_conversion(name, at)]

    def modules(self) -> dict[str, str]:
        return self.own_modules

    def texts(self) -> list[tuple[str, str]]:
        """The work's prose.

        In code cells, any local name would pass for an answer that was not run.
        """
        return [
            text for cell, text in zip(self.cells, super().texts(), strict=True) if not cell.is_code
        ]


class Layout:
    """Puts the instructor's and a student's files where the course's tests expect them."""

    def __init__(self, course: Course, handed_in: list[str]) -> None:
        self.course, self.recipe, self.handed_in = course, course.recipe, handed_in
        course.convert_imported(handed_in)
        self.instructors = instructors_files(course, handed_in)
        self._modules = {at.removesuffix(".py") for at in self.instructors if at.endswith(".py")}
        self._folders = {str(it) for at in self.instructors for it in PurePosixPath(at).parents}
        places = [*course.files, *(at for name in handed_in for at in self.recipe.places_of(name))]
        paths = (at.removesuffix(".py") for at in places if at.endswith(".py"))
        self.own_names = {part for path in paths for part in path.split("/")[1:]}
        """What an import may name that is the course's or the student's, and no library."""

    def choose(self, folder: Path) -> UnitWork:
        """Find the student's files in the folder, and give each its places."""
        upload = Upload(folder, self.handed_in, self.course.code.mentioned)
        if not upload.names:
            raise Ungradable("Nothing was handed in: the submission is empty.")
        others = {name: it for name, it in upload.others.items() if self._is_harmless(name)}
        placed = self.recipe.copied({f"submission/{k}": v for k, v in others.items()})
        # Only the notebook that was asked for is run.
        if any(name.endswith(".ipynb") for name in upload.found):
            placed = {at: name for at, name in placed.items() if not _is_conversion(name, at)}
        placed |= self.recipe.copied({f"submission/{k}": v for k, v in upload.found.items()})
        placed = {at: name for at, name in placed.items() if at not in self.instructors}
        names = [*upload.found.values(), *others.values(), *upload.names]
        code = (it for it in names if it.endswith(CODE) and not it.endswith("__init__.py"))
        work = UnitWork(folder / self.recipe.folder / "work", next(code, names[0]), [], True)
        work.placed, work.notes = placed, self._notes(upload)
        if work.converted:
            work.name, work.is_script = placed[work.converted[-1]], False
            work.cells = read_cells(folder / work.name)
        for at, name in sorted(placed.items(), key=lambda it: it[1] not in upload.found.values()):
            path = self.recipe.from_folder(at)
            is_copy = self.recipe.folder == "." and at.startswith("submission/")
            if path and at.endswith(".py") and at not in work.converted and not is_copy:
                fits = (folder / name).stat().st_size <= LARGEST_MODULE
                if fits and len(work.own_modules) < _MOST_MODULES:
                    work.own_modules[path] = source_of(folder / name)
        work.other_files = [name for name in upload.names if name != work.name]
        return work

    def _is_harmless(self, name: str) -> bool:
        """Whether a file that nobody asked for leaves the tests and their imports as they are."""
        path, places = PurePosixPath(name), self.recipe.places_of(name)
        if path.name in SETTINGS_FILES or path.suffix in (".pyc", ".so", ".pth"):
            return False
        if path.suffix != ".py":
            return True
        if is_test_file(name) or is_among_tests(self.course, places) or name == "__init__.py":
            return False
        # A package would be imported in place of a module of its name, and a module in place of
        # a plain folder.
        packages = {str(it) for place in places for it in PurePosixPath(place).parents}
        is_in_the_way = not packages.isdisjoint(self._modules) or any(
            place.removesuffix(".py") in self._folders for place in places
        )
        return not is_in_the_way and path.parts[0].removesuffix(".py") not in _RUNNERS

    def _notes(self, upload: Upload) -> list[str]:
        found = upload.found
        notes = [
            f"{it} was graded as {name}." for name, it in found.items() if it != upload.top + name
        ]
        if missing := [
            name for name in self.handed_in if name not in found and self._matters(name)
        ]:
            notes.append(f"Not handed in: {some(missing)}. A test that needs such a file fails.")
        return notes

    def _matters(self, name: str) -> bool:
        last = PurePosixPath(name).name
        is_asked_for = name in self.recipe.named_files or last in self.course.code.mentioned
        return is_asked_for or (name.endswith(CODE) and last != "__init__.py")

    def fill(
        self,
        work: UnitWork,
        root: Path,
        texts: Mapping[str, str],
        left_out: Collection[str] = (),
        put: Put = put_file,
    ) -> None:
        """Rearrange `root`, which holds the upload.

        `texts` replace some of the instructor's files, and those `left_out` are not placed.
        """
        uploaded = list(root.iterdir())
        aside = Path(tempfile.mkdtemp(dir=root))
        for path in uploaded:
            path.rename(aside / path.name)
        for folder in "source", "submission", "results", self.recipe.folder:
            (root / folder).mkdir(parents=True, exist_ok=True)
        (root / "pytest.ini").touch()  # pytest looks no higher for its settings.
        by_original = {self.course.files[place]: text for place, text in texts.items()}
        for place, path in self.instructors.items():
            if place in left_out:
                continue
            if path not in by_original:
                put(path, root / place)
            else:  # The script may have copied it to several places.
                put_file(path, root / place)
                (root / place).write_text(by_original[path], encoding="utf-8")
        for place, name in work.placed.items():
            put_file(aside / name, root / place)
        for place in work.converted:
            if (root / place).is_file():
                (root / place).write_text(_as_script(work.cells), "utf-8", errors="replace")
        remove_tree(aside)

    def options(self, work: UnitWork) -> dict[str, Any]:
        """What the process that runs the tests is told of this layout."""
        modules = [at for at in work.placed if at.endswith(".py")]
        beside = {work.placed[at]: at for at in modules if self.recipe.from_folder(at)}
        expected = [place for name in self.handed_in for place in self.recipe.places_of(name)]
        paths = (self.recipe.from_folder(at) or "" for at in [*expected, *self.instructors])
        tops = {
            path.removesuffix("/__init__.py").removesuffix(".py")
            for path in paths
            if path.endswith(".py")
        }
        return self.recipe.options() | {
            "instructors": [at for at in self.instructors if at.endswith(".py")],
            "copies": {
                at: beside[work.placed[at]]
                for at in modules
                if work.placed[at] in beside and at.startswith("submission/")
            },
            "converted": work.converted,
            "own_modules": sorted(it for it in tops if it.isidentifier() and it != "autograder"),
            "expected": sorted({part for place in expected for part in place.split("/")[1:]}),
        }


def _is_conversion(name: str, place: str) -> bool:
    return name.lower().endswith(".ipynb") and place.endswith(".py")


def _as_script(cells: list[Cell]) -> str:
    """A notebook's code as one script, for a test that reads its text and for listing the tests."""
    return "\n\n".join(without_magics(cell.source) for cell in cells if cell.is_code) + "\n"
