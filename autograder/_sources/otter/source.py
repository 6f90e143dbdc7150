"""An otter master or zip as a `Source`, with the flags and what an earlier run stored."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..._adopted.homework import LIMITS
from ..._errors import UserError
from ..._lms.downloads import collect
from ..._model.assignment import Origin
from ..._model.results import Result
from ..._otter.handout import (
    SAMPLE,
    Notebooks,
    cells_in,
    common_cells,
    find_notebooks,
    notebooks_of,
    student_notebook_of,
    write_metadata_tests,
)
from ..._otter.homework import NAMELESS, OtterHomework, extract, stated_name
from ..._otter.manual import manual_questions
from ..._otter.master import for_students, hints, named_files, require_imports, unpack_master
from ..._submissions.attempts import settle
from ..._submissions.files import contents_of
from ..adopted import ToolSource, copy_files, settings_for
from ..source import Command, NoHandout
from . import KIND, master_digests, names_a_notebook, zips_like


class OtterSource(ToolSource):
    """An assignment that is given as an otter master notebook or an autograder zip."""

    @classmethod
    def load(cls, folder: Path) -> OtterHomework:
        return OtterHomework(folder)

    @classmethod
    def read(cls, command: Command, folder: Path) -> OtterHomework:
        path, flags, earlier = Path(command.name), command.options, command.earlier
        master = None
        if not names_a_notebook(path):
            extract(path, folder / "source")
            notebooks = find_notebooks(path, flags.notebook, folder)
        elif flags.notebook:
            raise UserError("--notebook goes with a zip. A master holds its own handout.")
        else:
            master = unpack_master(path, folder)
            notebooks = notebooks_of(master)
        _add_metadata_tests(folder / "source", notebooks)
        homework = OtterHomework(folder)
        name = homework.config.assignment_name or stated_name(path) or notebooks.name
        name = re.sub(r"[^\w .-]+", "_", str(name))
        # An assignment that was graded before keeps its name, its flags and its handout.
        if earlier and "handout" in earlier.source_settings:
            if not name or earlier.name == NAMELESS:
                name = earlier.name
        name = name or NAMELESS
        settings: dict[str, Any] = {"points": {}, "handout": [], "learned_from": 0, "manual": []}
        settings |= settings_for(command, name)
        settings["points"] |= flags.points
        settings.pop("named_files", None)
        if master:
            settings["named_files"] = named_files(master)
        _learn_handout(settings, homework, notebooks, name, command)
        names = [question["name"] for question in settings["manual"]]
        if unknown := flags.points.keys() - names:
            raise UserError(
                f"--points names {min(unknown)}, but the questions that staff mark are: "
                f"{', '.join(names) or 'none'}."
            )
        if "solution" in settings:
            copy_files(Path(settings["solution"]), folder / "solution")
        elif found := notebooks.solution:
            # Around a master's solution lie only the files that it says students make.
            for each in [found.parent] if master else [found, *found.parent.glob("*.py")]:
                copy_files(each, folder / "solution")
        homework.settle(name, settings)
        return homework

    @property
    def is_named(self) -> bool:
        return self.homework.name != NAMELESS

    @cached_property
    def origin(self) -> Origin:
        named = self.homework.settings.get("named_files")
        files = zips_like(self.path) if named is None else master_digests(self.path, named)
        return {"kind": KIND.name, "path": str(self.path), "files": files}

    @property
    def warnings(self) -> list[str]:
        said = super().warnings  # First, since it knows the versions that the course asks for.
        if names_a_notebook(self.path):
            require_imports(self.homework, self.path)
        return said

    def student_files(self) -> dict[str, bytes]:
        if names_a_notebook(self.path):
            return for_students(self.path)
        if notebook := student_notebook_of(self.path):
            return contents_of(notebook.parent)
        raise NoHandout("the zip does not say which of its files are for students")

    @property
    def must_pass(self) -> bool:
        """Whether a failing solution stops the run.

        A solution that only lay beside the zip may be out of date, so its failure only warns.
        """
        is_named = names_a_notebook(self.path) or "solution" in self.homework.settings
        return is_named and super().must_pass

    def hints(self, result: Result) -> list[str]:
        return hints(self.homework, result)


def _add_metadata_tests(source: Path, notebooks: Notebooks) -> None:
    """Where the zip has no test files, write them from the tests in a notebook's metadata."""
    if not any((source / "tests").glob("*.py")):
        inside = sorted(source.rglob("*.ipynb"))
        candidates = [*inside, notebooks.solution, notebooks.student]
        if (used := write_metadata_tests(candidates, source / "tests")) in inside:
            used.unlink()  # As a support file, it would show students the hidden tests.


def _learn_handout(
    settings: dict[str, Any],
    homework: OtterHomework,
    notebooks: Notebooks,
    name: str,
    command: Command,
) -> None:
    """Put the handout's cells and its manual questions into `settings`.

    They come from the student notebook if there is one, or else from the cells that a sample of the
    submissions has in common. A stored handout is kept unless this run has a larger sample.
    """
    if notebooks.student:
        cells, settings["learned_from"] = cells_in(notebooks.student), None
    elif (known := settings["learned_from"]) is not None and known < SAMPLE:
        every = settle(collect(command.paths, name, skip=command.out)[0])
        step = max(len(every) // SAMPLE, 1)
        sample = [submission.files for submission in every[::step][:SAMPLE]]
        if len(sample) <= known:
            return
        cells = common_cells(sample, replace(LIMITS, **settings["limits"]))
        if not cells:
            return
        settings["learned_from"] = len(sample)
    else:
        return
    settings["handout"] = [(cell.is_code, cell.source) for cell in cells]
    tests, solution = [suite.name for suite in homework.suites], cells_in(notebooks.solution)
    settings["manual"] = manual_questions(
        cells, solution, notebooks.settings, settings["manual"], tests
    )
