"""An otter zip, unpacked: its tests, its questions and its handout."""

import ast
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from .._adopted.homework import AdoptedHomework, Put, statements_of
from .._adopted.public import withheld_files
from .._adopted.suite import Suite
from .._authoring.model import StaffQuestion
from .._checks.cells import Cell
from .._checks.written import FoundAnswer
from .._errors import Ungradable, UserError
from .._model.assignment import Scale
from .._model.words import natural_key
from .._protocol.messages import RunCells, RunNotebook
from .._submissions.choose import Work
from .._submissions.files import (
    READ_ERRORS,
    confined,
    entry_name,
    files_under,
    is_litter,
    printable,
)
from .manual import Block, find_marked, is_check, prompt_in, split_at_markers
from .readers import read_config
from .settings import not_honoured, refuse_unusable
from .suite import read_suites

NAMELESS = "otter"


class OtterHomework(AdoptedHomework):
    """An otter assignment, loaded from its scratch folder.

    Its folder has the zip's contents under source/. Its settings add what the zip does not say.

    points        those of --points
    handout       whether each cell is code, and its source
    learned_from  how many submissions stand in for the handout, or None where it is the real one
    manual        each `ManualQuestion`
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.support = folder / "source" / "files"
        self.config, self._keys = read_config(folder / "source" / "otter_config.json")
        refuse_unusable(self.config)
        self.support.mkdir(parents=True, exist_ok=True)
        self.suites = read_suites(folder / "source" / "tests", self.support)
        self.shows_hidden = bool(self.config.show_hidden)
        scale = self.config.points_possible, self.config.score_threshold
        if self.suites and scale != (None, None):
            self.scale = Scale(*scale)

    def settle(self, name: str, settings: dict[str, Any]) -> None:
        super().settle(name, settings)
        self.cells = [Cell(n, *cell) for n, cell in enumerate(settings["handout"], 1)]
        blocks = split_at_markers(self.cells)[0]
        self.blocks: dict[str, Block] = {
            it["name"]: blocks[it["block"]] for it in settings["manual"]
        }
        self.by_staff = {}
        for it in settings["manual"]:
            points = settings["points"].get(it["name"], 1 if it["points"] is None else it["points"])
            self.by_staff[it["name"]] = StaffQuestion(
                it["name"], points, "", it["model_answer"], None
            )
        if not (self.suites or self.by_staff):
            raise UserError(
                "The zip holds no tests. If they are in a notebook's metadata, name that notebook "
                "with --notebook."
            )

    @cached_property
    def questions(self) -> list[Suite | StaffQuestion]:
        """The questions in the handout's order.

        One with no check cell follows the one named before.
        """
        places = {name: block[0].number for name, block in self.blocks.items() if block}
        checked = self.check_cells
        places |= {it.name: checked[it.stem] for it in self.suites if it.stem in checked}
        every: list[Suite | StaffQuestion] = [*self.suites, *self.by_staff.values()]
        every.sort(key=lambda it: natural_key(it.name))
        place = 0
        for question in every:
            place = places.setdefault(question.name, place)
        return sorted(every, key=lambda question: places[question.name])

    @cached_property
    def check_cells(self) -> dict[str, int]:
        """The number of the handout's cell that checks each test, by the test's file name."""
        return {n: c.number for c in self.cells for s in statements_of(c) for n in s.checked}

    @property
    def checked_in_cells(self) -> list[str]:
        return list(self.check_cells)

    @property
    def title(self) -> str:
        return "Assignment" if super().title == NAMELESS else super().title

    @property
    def handout(self) -> Sequence[Cell]:
        return self.cells if self.settings["learned_from"] is None else []

    @property
    def asking_for_code(self) -> list[str]:
        blocks = self.blocks.items()
        return [name for name, cells in blocks if any(c.is_code and not is_check(c) for c in cells)]

    @cached_property
    def support_files(self) -> dict[str, Path]:
        return {file.name: file.path for file in files_under(self.support)}

    def prompt(self, question: str) -> str:
        return prompt_in(self.blocks[question])

    def find_written(self, cells: Sequence[Cell]) -> tuple[dict[str, FoundAnswer], FoundAnswer]:
        return find_marked(cells, self.blocks, self.cells)

    def plan(self, work: Work) -> RunNotebook:
        """Otter keeps some facts in metadata alone, so here it is read."""
        document = {} if work.is_script else json.loads(work.path.read_bytes())
        self._refuse_another_assignment(work, _own(document).get("assignment_name"))
        saved = dict(enumerate(document.get("cells") or [], 1))
        cells, checks = {}, {}
        for cell in work.cells:
            where, raw = work.path.name if work.is_script else cell.name, saved.get(cell.number)
            tests, tags = _own(raw).get("tests"), _metadata(raw).get("tags")
            if _own(raw).get("ignore") or (isinstance(tags, list) and "otter_ignore" in tags):
                continue
            if isinstance(tests, list):
                checks[where] = list(map(str, tests))
            if cell.is_code or where in checks:
                cells[where] = cell.source * cell.is_code
        own = {k: v for k, v in work.modules().items() if k not in self.support_files}
        plan = RunCells("adopted", cells, own, self.facts, [], {}, [], [])
        options = {"seed": self.config.seed, "seed_variable": str(self.config.seed_variable or "")}
        return RunNotebook("otter", plan, checks, options, [])

    def _refuse_another_assignment(self, work: Work, stated: Any) -> None:
        # Otter also refuses a notebook with no name, but Colab loses that.
        if stated and (wanted := self.config.assignment_name) and stated != wanted:
            raise Ungradable(
                f"{work.path.name} says that it is the assignment {printable(str(stated))[:80]}, "
                f"and this is {wanted}."
            )

    def place_files(self, work: Work, folder: Path, put: Put, public_only: bool) -> None:
        self._place(self.support_files, folder, put)

    def _place(self, names: Iterable[str], folder: Path, put: Put) -> None:
        """Copy support files in.

        As under otter, one replaces the student's unless it is in a folder.
        """
        for name in names:
            put(self.support_files[name], folder / name, replaces="/" not in name)

    def preview_plan(self, work: Work) -> RunNotebook:
        """The grader's seed is a secret. The notebook keeps its own, as under `grader.check`."""
        plan = self.plan(work)
        return plan._replace(options=plan.options | {"seed": None})

    def place_preview_files(self, work: Work, folder: Path, put: Put) -> None:
        self._place(
            [name for name in self.support_files if name not in self._withheld], folder, put
        )

    @cached_property
    def _withheld(self) -> set[str]:
        public = "\n".join([self.students_text, *(it.public_text for it in self.suites)])
        tests = "\n".join(ast.unparse(tree) for it in self.suites for tree in it.trees)
        return withheld_files(self.support_files, public, tests, bool(self.students_text))

    def cautions(self) -> Iterator[str]:
        yield from not_honoured(self.config, self._keys)
        if unsure := [
            it["name"]
            for it in self.settings["manual"]
            if not (it["is_declared"] or it["name"] in self.settings["points"])
        ]:
            guesses = ", ".join(f"{name}={self.by_staff[name].points:g}" for name in unsure)
            yield (
                "No points are set for these questions that staff mark, so each has what its "
                f"prompt states, or else 1: {guesses}. To set them, give --points "
                "NAME=N, or a master that has them."
            ) + (
                " A name that ends in _manual is the marked part of a question with tests, and "
                "0 leaves it out."
            ) * any(name.endswith("_manual") for name in unsure)


def _metadata(holder: Any) -> dict[str, Any]:
    found = holder.get("metadata") if isinstance(holder, dict) else None
    return found if isinstance(found, dict) else {}


def _own(holder: Any) -> dict[str, Any]:
    found = _metadata(holder).get("otter")
    return found if isinstance(found, dict) else {}


_MARKS = ("run_autograder", "otter_config.json", "run_otter.py")
_SUFFIX = re.compile(r"(?i)[-_ ]?autograder(_\d{4}_\w+)?( ?\(\d+\))?$")


def stated_name(archive: Path) -> str:
    """The assignment's name in the zip's, such as hw01. It is empty for autograder.zip."""
    return _SUFFIX.sub("", archive.stem)


def extract(archive: Path, folder: Path) -> None:
    """Unpack the zip if it is otter's. Its tests are programs, and will be trusted."""
    if not archive.is_file():
        raise UserError(f"{archive} does not exist.")
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = {confined(entry_name(it)): it for it in opened.infolist() if not it.is_dir()}
            entries = {name: it for name, it in entries.items() if not is_litter(name)}
            top = _top(list(entries))
            if not any(top + mark in entries for mark in _MARKS):
                raise UserError(
                    f"{archive} is not a zip from `otter assign` or `otter generate`: it has no "
                    "run_autograder. Give that zip first, and then the submissions."
                )
            for name, entry in entries.items():
                entry.filename = name.removeprefix(top)
                opened.extract(entry, folder)
    except READ_ERRORS as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(f"{archive} is damaged, or is not a zip. Make it again.") from None
    (folder / "tests").mkdir(exist_ok=True)


def _top(names: list[str]) -> str:
    """The one folder that holds everything, as after the zip was unpacked and packed again."""
    tops = {name.partition("/")[0] + "/" for name in names}
    return tops.pop() if len(tops) == 1 and all("/" in name for name in names) else ""
