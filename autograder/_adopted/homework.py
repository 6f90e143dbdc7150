"""An adopted assignment, as the judge needs it. Each tool has its own subclass."""

import ast
import contextlib
import json
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from .._authoring.environment import imported_in
from .._authoring.model import CodeQuestion, StaffQuestion
from .._checks.cells import Cell
from .._checks.source.outline import HandoutFacts
from .._checks.source.statements import Statement, module_name, split, without_magics
from .._checks.written import FoundAnswer
from .._errors import Ungradable
from .._model.assignment import Scale
from .._notebook import read_cells
from .._protocol.messages import RunNotebook
from .._settings import Limits
from .._submissions.choose import Asked, Work, choose_work
from .._submissions.files import SubmittedFile, files_under
from .requirements import Requirements
from .suite import Suite

# Other tools set few limits. Gradescope gives a whole submission ten minutes.
LIMITS = Limits(cell_seconds=60, call_seconds=60, submission_seconds=600, memory_mb=4096)
SETTINGS = "settings.json"


class Put(Protocol):
    """Places one of the instructor's files. It may be a link, so nothing may write to it."""

    def __call__(self, source: Path, target: Path, replaces: bool = True) -> None: ...


class AdoptedHomework(ABC):
    """An assignment that was written for another tool: its tests, questions and handout.

    It is loaded from a scratch folder, which is all that another machine needs of it.

    source/        a copy of the instructor's files
    solution/      the files of a submission that gets full marks, if there is one
    settings.json  the flags, and whatever else a tool's reader has worked out
    """

    suites: Sequence[Suite]
    """In the order in which those run that no cell asks for."""
    by_staff: dict[str, StaffQuestion]
    cells: Sequence[Cell] = ()
    """The handout's, as far as they are known."""
    shows_hidden = False
    """Whether the course shows students its hidden tests once they are graded."""
    has_hidden_files = False
    """Whether `place_files` puts hidden tests where students' code can read them."""
    scale: Scale | None = None
    additions: Sequence[CodeQuestion] = ()
    """What a course's assignment.py adds to single questions: hidden checks, and mistakes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.requirements = Requirements(folder / "source")

    def settle(self, name: str, settings: dict[str, Any]) -> None:
        """Complete it. `settings` are plain data, which the next run of `grade` gets back."""
        self.name, self.settings = name, settings
        (self.folder / SETTINGS).write_text(json.dumps(settings))
        self.limits = replace(LIMITS, **settings["limits"])
        self.slip_cost: float | None = settings.get("slip_cost")

    # What each tool must say

    @property
    @abstractmethod
    def support_files(self) -> dict[str, Path]:
        """The instructor's files that lie beside the student's code, by their path there."""

    @abstractmethod
    def plan(self, work: Work) -> RunNotebook:
        """What a process runs of one submission. Make its `RunCells` with `facts`."""

    # What a tool may say in its own way

    @property
    def questions(self) -> Sequence[Suite | StaffQuestion]:
        """Every question, in the handout's order."""
        return [*self.suites, *self.by_staff.values()]

    @property
    def handout(self) -> Sequence[Cell]:
        """The cells that students got. Empty where those are not known for sure."""
        return self.cells

    @cached_property
    def shareable_cells(self) -> set[str]:
        """The sources of the cells that may run once for the whole class."""
        return {cell.source for cell in self.handout if cell.is_code}

    @property
    def title(self) -> str:
        first = next((cell.source for cell in self.handout if not cell.is_code), "")
        found = re.match(r"\s*#+ +([^<>\n]+)$", first, re.MULTILINE)
        return (found[1].strip("*# \r") if found else "") or self.name

    @property
    def asking_for_code(self) -> Sequence[str]:
        """The questions that staff mark, and whose answers are code."""
        return []

    @property
    def checked_in_cells(self) -> Sequence[str]:
        """The tests that a cell of the handout asks for, and that run at the end without it."""
        return []

    def prompt(self, question: str) -> str:
        """Markdown, for staff who mark it."""
        return ""

    def find_written(self, cells: Sequence[Cell]) -> tuple[dict[str, FoundAnswer], FoundAnswer]:
        """Each staff-marked question's answer in the chosen cells, and what no question claims."""
        return {}, FoundAnswer()

    def choose(self, folder: Path, limits: Limits) -> Work:
        """Pick what to grade among a submission's files. Raises `Ungradable` if nothing will do."""
        return choose_work(folder, self.asked, limits)

    def place_files(self, work: Work, folder: Path, put: Put, public_only: bool) -> None:
        """Add the instructor's files to the student's. With `public_only`, no hidden test."""
        for name, source in self.support_files.items():
            put(source, folder / name)

    def preview_plan(self, work: Work) -> RunNotebook:
        """Like `plan`, with nothing that students may not know yet."""
        return self.plan(work)

    def place_preview_files(self, work: Work, folder: Path, put: Put) -> None:
        """Like `place_files`, with nothing that only hidden tests need."""
        self.place_files(work, folder, put, public_only=True)

    def cautions(self) -> Iterator[str]:
        """What staff must hear of this tool's settings before grading."""
        yield from ()

    # What follows from that

    @cached_property
    def autograded(self) -> dict[str, Suite]:
        return {it.name: it for it in self.questions if isinstance(it, Suite)}

    @cached_property
    def solution(self) -> list[SubmittedFile]:
        return files_under(self.folder / "solution")

    @cached_property
    def students_text(self) -> str:
        """The handout and the solution, which name the files that students' own code needs."""
        cells = list(self.cells)
        for file in self.solution:
            with contextlib.suppress(Ungradable):
                cells += read_cells(file.path) if file.name.endswith((".py", ".ipynb")) else []
        return "\n".join(cell.source for cell in cells)

    @cached_property
    def files(self) -> dict[str, Path]:
        """All that grading needs, by its path in the folder."""
        found: dict[str, Path] = {}
        for part in "source", "solution":
            found |= {f"{part}/{it.name}": it.path for it in files_under(self.folder / part)}
        return found | {SETTINGS: self.folder / SETTINGS}

    @cached_property
    def given(self) -> list[Statement]:
        """The top-level statements of the handout."""
        return [statement for cell in self.handout for statement in statements_of(cell)]

    @cached_property
    def facts(self) -> HandoutFacts:
        """The handout's facts for the runner.

        It lists no questions, as a test may read any name.
        """
        given = list(self.given)
        for name, path in self.support_files.items():
            if name.endswith(".py"):
                given += split(name, path.read_text("utf-8-sig", errors="replace"), str)
        return HandoutFacts([], [], [], "", [it.fingerprint for it in given], {}, {}, False, [])

    @cached_property
    def asked(self) -> Asked:
        names = sorted(set().union(*(suite.reads for suite in self.suites)))
        return Asked(
            self.name,
            self.facts._replace(questions=names, variables=names),
            self.cells,
            {Path(name).name for name in self.support_files} | {"__zip_filename__"},
            self.find_written,
            [name for name in self.support_files if "/" not in name],
            needs_notebook=False,
        )

    @cached_property
    def imported(self) -> list[str]:
        """What the handout imports, itself or through a support file."""
        nodes = (each.node for cell in self.cells for each in statements_of(cell))
        found = list(imported_in(filter(None, nodes)))
        for name, path in self.support_files.items():
            if name.endswith(".py") and module_name(name) in found:
                with contextlib.suppress(SyntaxError, ValueError):
                    tops = ast.parse(path.read_bytes()).body
                    found += imported_in(
                        node for node in tops if isinstance(node, ast.Import | ast.ImportFrom)
                    )
        return list(dict.fromkeys(found))

    @cached_property
    def libraries(self) -> list[str]:
        """The modules that the warm server imports for the whole class."""
        own = {module_name(name).partition(".")[0] for name in self.support_files}
        every = dict.fromkeys([*self.imported, *imported_in(self._solved_and_tested())])
        theirs = [path for path in every if path.partition(".")[0] not in own]
        return self.requirements.worth_loading(theirs)

    def _solved_and_tested(self) -> Iterator[ast.AST]:
        for file in self.solution:
            with contextlib.suppress(Ungradable):
                for cell in read_cells(file.path) if file.name.endswith((".py", ".ipynb")) else []:
                    yield from (each.node for each in statements_of(cell) if each.node)
        yield from (tree for suite in self.suites for tree in suite.trees)

    @cached_property
    def warnings(self) -> list[str]:
        """What staff must hear before grading. It stops where a package is needed."""
        tested = imported_in(tree for suite in self.suites for tree in suite.trees)
        return [*self.requirements.check([*self.imported, *tested]), *self.cautions()]


def statements_of(cell: Cell) -> list[Statement]:
    return split(cell.name, cell.source, without_magics) if cell.is_code else []


def put_file(source: Path, target: Path, replaces: bool = True) -> None:
    """Copy a file into a student's folder, unless they have a folder or a file in its way."""
    with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
        target.parent.mkdir(parents=True, exist_ok=True)
        if replaces and target.is_symlink():
            target.unlink()  # Writing would change the copy that all students share.
        if replaces or not target.exists():
            shutil.copyfile(source, target)
