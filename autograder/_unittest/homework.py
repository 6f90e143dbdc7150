"""A course of unittest or pytest tests, ready to grade."""

import ast
import json
import re
import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .._adopted.homework import AdoptedHomework, Put, statements_of
from .._adopted.public import withheld_files, without_leftovers
from .._authoring.environment import imported_in
from .._checks.source.statements import module_name
from .._errors import UserError
from .._model.words import natural_key
from .._notebook import read_cells
from .._protocol.messages import RunCells, RunNotebook
from .._sandbox.adopted.unit.framework import module_for
from .._settings import Limits
from .._submissions.choose import Work
from .._submissions.files import some
from .code import CourseCode, is_test_file
from .course import Course
from .ids import question_ids
from .layout import Layout, UnitWork
from .listing import ListedTest, missing_package
from .suite import UnitSuite

LISTING = "tests.json"
_START_PROGRAMS = {"subprocess", "multiprocessing", "pexpect", "testbook", "nbclient"}
_HOOK = re.compile(r"def pytest_(terminal_summary|sessionfinish|runtest_(make|log)report)\b")
_POINTS = re.compile(r"score|weight|points", re.IGNORECASE)


class UnitHomework(AdoptedHomework):
    """An assignment of unittest or pytest tests, loaded from its scratch folder.

    Its folder also has tests.json, so that no other machine need list the tests again.

    handed_in  the names of the files that students hand in
    tests      each `ListedTest`
    learned    further options for the process that runs them
    cautions   what staff must hear of how the solution was read
    """

    suites: list[UnitSuite]

    def __init__(self, folder: Path, course: Course | None = None) -> None:
        super().__init__(folder)
        self.course = course = course or Course(folder / "source")
        self._listing = json.loads((folder / LISTING).read_bytes())
        self.layout = Layout(course, self._listing["handed_in"])
        self.by_staff = {}
        tests = [ListedTest(**each) for each in self._listing["tests"]]
        hidden = {
            it.key for it in tests if (it.visibility or course.recipe.visibility) != "visible"
        }
        self._public_texts = course.code.without(
            [spot for it in tests if it.key in hidden for spot in it.spots],
            [spot for it in tests if it.key not in hidden for spot in it.spots],
        )
        self.has_hidden_files = bool(hidden)
        texts = course.code.texts | self._public_texts
        # gradescope-utils gives a test with no weight no points.
        self._has_weights = any(it.weight is not None for it in tests)
        usual = 0.0 if self._has_weights and course.recipe.framework == "unittest" else 1.0
        self.suites = []
        for name, test in zip(question_ids(tests, hidden), tests, strict=True):
            points = usual if test.weight is None else test.weight
            text = texts.get(test.file, "")
            self.suites.append(UnitSuite(name, test, points, test.key in hidden, course.code, text))

    @cached_property
    def questions(self) -> list[UnitSuite]:
        """The tests by their numbers, as Gradescope shows them.

        They run in the order of `suites`.
        """

        def order(suite: UnitSuite) -> tuple[bool, str]:
            number = suite.test.number
            return not number, natural_key(number)

        return sorted(self.suites, key=order)

    @cached_property
    def support_files(self) -> dict[str, Path]:
        paths = {
            self.course.recipe.from_folder(at): it for at, it in self.layout.instructors.items()
        }
        return {name: path for name, path in paths.items() if name}

    @cached_property
    def files(self) -> dict[str, Path]:
        return super().files | {LISTING: self.folder / LISTING}

    def choose(self, folder: Path, limits: Limits) -> Work:
        return self.layout.choose(folder)

    @cached_property
    def shareable_cells(self) -> set[str]:
        """None, since its cells run as a module that the tests import."""
        return set()

    def place_files(self, work: Work, folder: Path, put: Put, public_only: bool) -> None:
        self._fill(work, folder, put, self._public_texts if public_only else {}, ())

    def place_preview_files(self, work: Work, folder: Path, put: Put) -> None:
        self._fill(work, folder, put, self._preview_texts, self._withheld)

    def _fill(
        self, work: Work, folder: Path, put: Put, texts: dict[str, str], left_out: Collection[str]
    ) -> None:
        assert isinstance(work, UnitWork)
        root = [folder, *folder.parents][len(Path(self.course.recipe.folder).parts)]
        self.layout.fill(work, root, texts, left_out, put)

    @cached_property
    def _preview_texts(self) -> dict[str, str]:
        modules = {module_name(name) for name in self.support_files if name.endswith(".py")}
        modules |= {name.rpartition(".")[2] for name in modules}
        return without_leftovers(self.course.code.texts, self._public_texts, modules)

    @cached_property
    def _withheld(self) -> set[str]:
        """The places of the instructor's files that no preview gets."""
        whole, files = self.course.code.texts, self.course.files
        tests = {name for name in whole if is_test_file(name)}
        tests |= {file for suite in self.suites for file, _ in suite.test.spots}
        public = [self.students_text, *(self._preview_texts.get(it, whole[it]) for it in tests)]
        hidden = [whole[name] for name in self._preview_texts]
        kept = {files[name] for name in tests}
        others = {at: path for at, path in self.layout.instructors.items() if path not in kept}
        return withheld_files(others, "\n".join(public), "\n".join(hidden), bool(self.solution))

    def plan(self, work: Work) -> RunNotebook:
        assert isinstance(work, UnitWork)
        cells = {cell.name: cell.source for cell in work.cells if cell.is_code}
        plan = RunCells("adopted", cells, work.modules(), self.facts, [], {}, [], [])
        options: dict[str, Any] = self.layout.options(work) | self._listing["learned"]
        return RunNotebook("unittest", plan, {}, options, [])

    @cached_property
    def imported(self) -> list[str]:
        """The libraries that the tests and the solution import."""
        found = self.course.code.imported + list(
            imported_in(CourseCode({it.name: it.path for it in self.solution}).trees.values())
        )
        for file in self.solution:
            for cell in read_cells(file.path) if file.name.endswith(".ipynb") else []:
                found += imported_in(it.node for it in statements_of(cell) if it.node)
        own = self.layout.own_names
        return [path for path in dict.fromkeys(found) if path.partition(".")[0] not in own]

    @cached_property
    def libraries(self) -> list[str]:
        runner = [
            module_for(self.course.recipe.framework),
            "gradescope_utils.autograder_utils.files",
        ]
        plugins = self._listing["learned"].get("plugins", [])
        plugins = [*plugins, *(it for it in self.imported if it.startswith("hypothesis"))]
        return [*runner, *plugins, *super().libraries]

    def cautions(self) -> Iterator[str]:
        self._refuse_missing_packages()
        yield from self.course.recipe.cautions
        yield from self._listing["cautions"]
        texts = self.course.code.texts
        hooks = [text for name, text in texts.items() if name.endswith("/conftest.py")]
        if not self._has_weights:
            if any(_HOOK.search(text) and _POINTS.search(text) for text in hooks):
                raise UserError(
                    "conftest.py seems to give the tests their points, which cannot be read here. "
                    "Put gradescope_utils's `@weight(N)` on the tests. If each is worth 1 point, "
                    "`@weight(1)` on one of them says so."
                )
            yield "No test has a `@weight`, so each is worth 1 point."
        if any(re.search(r"results\.json|score|weight", text) for text in hooks):
            yield "conftest.py seems to work out scores of its own. Those are not honoured."
        if used := sorted(_START_PROGRAMS.intersection(self.course.code.imported)):
            yield (
                f"The tests import {some(used)}. The sandbox lets no code start a process, so a "
                "test that does so needs --no-sandbox."
            )

    def _refuse_missing_packages(self) -> None:
        """Listing the tests has not met an import that stands inside one."""
        bodies = (node for suite in self.suites for tree in suite.trees for node in tree.body)
        imports = [node for node in bodies if isinstance(node, ast.Import | ast.ImportFrom)]
        tops = {path.partition(".")[0] for path in imported_in(imports)} - self.layout.own_names
        for top in sorted(tops) if self.solution else []:
            if top not in sys.modules and not find_spec(top):
                raise UserError(missing_package(top))
