"""An nbgrader assignment: its questions, its handout, and what runs of a submission."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .._adopted.homework import LIMITS, AdoptedHomework, Put
from .._adopted.public import withheld_files
from .._adopted.suite import Suite
from .._authoring.model import StaffQuestion
from .._checks.cells import Cell
from .._checks.written import FoundAnswer
from .._errors import UserError
from .._protocol.messages import RunCells, RunNotebook
from .._settings import Limits
from .._submissions.choose import Work
from .._submissions.files import files_under
from .config import FILE, Config
from .manual import find_answers, model_answer_of, prompt_of
from .notebooks import NamedCell, SourceCell, question_id, read_document, read_notebook
from .restoring import Restored, untouched_tests
from .submission import HandedIn, Notebooks, find_notebooks
from .suite import CellSuite

CONFIG = "config.json"


class NbgraderHomework(AdoptedHomework):
    """An nbgrader assignment, loaded from its scratch folder.

    Its folder also has the course's `Config`, as config.json.

    The notebooks under source/ have their header and footer, and assertions for their autotests.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.config = config = Config(**json.loads((folder / CONFIG).read_bytes()))
        paths = sorted((folder / "source").glob("*.ipynb"))
        self.notebooks = [read_notebook(path.name, read_document(path), config) for path in paths]
        self._labels = {it: it.name * (len(paths) > 1) for it in self.notebooks}
        self.cells = [
            NamedCell(cell.number, cell.is_code, cell.released, notebook=label)
            for notebook, label in self._labels.items()
            for cell in notebook.cells
        ]
        self._ids: dict[SourceCell, str] = {}
        self._questions: dict[str, Suite | StaffQuestion] = {}
        self._prompts: dict[str, str] = {}
        for notebook, label in self._labels.items():
            for cell in filter(lambda it: it.is_question, notebook.cells):
                self._ids[cell] = name = question_id(label, cell.grade_id)
                if name in self._questions:
                    raise UserError(f"Two graded cells would both be named {name}. Change one id.")
                if cell.role == "test":
                    self._questions[name] = CellSuite(name, cell, config)
                else:
                    model_answer = model_answer_of(cell, config)
                    self._questions[name] = StaffQuestion(name, cell.points, "", model_answer, None)
                    self._prompts[name] = prompt_of(notebook, cell, config)
        self.suites = [it for it in self.questions if isinstance(it, Suite)]
        self.by_staff = {it.name: it for it in self.questions if isinstance(it, StaffQuestion)}

    def settle(self, name: str, settings: dict[str, Any]) -> None:
        """A cell has as long as nbgrader gives it, unless a flag says otherwise."""
        super().settle(name, settings)
        seconds = self.config.timeout or LIMITS.submission_seconds
        in_all = max(LIMITS.submission_seconds, 2 * seconds)
        own = {"cell_seconds": seconds, "call_seconds": seconds, "submission_seconds": in_all}
        self.limits = replace(LIMITS, **own | settings["limits"])

    @property
    def questions(self) -> list[Suite | StaffQuestion]:
        return list(self._questions.values())

    @property
    def title(self) -> str:
        return super().title if len(self.notebooks) == 1 else self.name

    @property
    def asking_for_code(self) -> list[str]:
        return [name for cell, name in self._ids.items() if cell.role == "manual" and cell.is_code]

    @cached_property
    def files(self) -> dict[str, Path]:
        return super().files | {CONFIG: self.folder / CONFIG}

    @cached_property
    def support_files(self) -> dict[str, Path]:
        files = files_under(self.folder / "source")
        return {file.name: file.path for file in files if file.path.suffix != ".ipynb"}

    def prompt(self, question: str) -> str:
        return self._prompts[question]

    def choose(self, folder: Path, limits: Limits) -> Work:
        work = find_notebooks(folder, self.name, self.notebooks, limits)
        given = {*self.support_files, "timestamp.txt"}.difference(self.config.students_files)
        home = work.name.removesuffix(work.path.name)
        work.other_files = [it for it in work.other_files if it.removeprefix(home) not in given]
        for source in self.notebooks:
            notebook = work.handed_in.get(source)
            tests = untouched_tests(notebook) if notebook else source.cells
            work.unanswered |= {self._ids[cell] for cell in tests if cell.role == "test"}
            if notebook:
                work.notes += Restored(notebook, self._labels[source]).notes
        return work

    def find_written(self, cells: Sequence[Cell]) -> tuple[dict[str, FoundAnswer], FoundAnswer]:
        answers, unclaimed = {name: FoundAnswer() for name in self.by_staff}, FoundAnswer()
        for source, label in self._labels.items() if self.by_staff else ():
            own: list[Any] = [cell for cell in cells if getattr(cell, "notebook", "") == label]
            found, rest = find_answers(HandedIn(source, own), self.config)
            answers |= {self._ids[cell]: answer for cell, answer in found.items()}
            for cell in rest:
                unclaimed.add(cell)
        return answers, unclaimed

    def plan(self, work: Work) -> RunNotebook:
        assert isinstance(work, Notebooks)
        cells: dict[str, str] = {}
        checks: dict[str, list[str]] = {}
        starts = []
        for source, notebook in work.handed_in.items():
            steps = Restored(notebook, self._labels[source]).steps
            cells |= {step.name: step.code for step in steps}
            checks |= {step.name: [self._ids[step.test]] for step in steps if step.test}
            starts += [step.name for step in steps[:1]]
        # Nothing that runs after the last test can change a score.
        while cells and next(reversed(cells)) not in checks:
            cells.popitem()
        replaced = self.support_files.keys() - self.config.students_files
        own = {name: code for name, code in work.modules().items() if name not in replaced}
        plan = RunCells("adopted", cells, own, self.facts, [], {}, [], [])
        missing = sorted(self.autograded.keys() - {name for [name] in checks.values()})
        options = {"missing": missing, "ignored_stderr": self.config.ignored_stderr}
        return RunNotebook("nbgrader", plan, checks, options, [s for s in starts[1:] if s in cells])

    def place_files(self, work: Work, folder: Path, put: Put, public_only: bool) -> None:
        for name, source in self.support_files.items():
            if name not in self.config.students_files:
                put(source, folder / name)

    def place_preview_files(self, work: Work, folder: Path, put: Put) -> None:
        for name, source in self.released_files.items():
            if name not in self.config.students_files:
                put(source, folder / name)

    @cached_property
    def released_files(self) -> dict[str, Path]:
        """The support files that students get: all but those that only hidden tests use."""
        cells = [cell for notebook in self.notebooks for cell in notebook.cells]
        public = [cell.released for cell in cells] + [it.solved for it in cells if it.is_answer]
        tests = [cell.solved for cell in cells if not cell.is_answer]
        withheld = withheld_files(self.support_files, "\n".join(public), "\n".join(tests), False)
        return {name: path for name, path in self.support_files.items() if name not in withheld}

    def cautions(self) -> Iterator[str]:
        if unused := self.config.not_honoured:
            yield (
                f"These settings in {FILE} could change scores under nbgrader, and have no effect "
                f"here: {', '.join(unused)}. Only plain values are read, since the file is not run."
            )
