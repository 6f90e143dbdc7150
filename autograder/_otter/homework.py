"""An otter zip, unpacked: its tests, its questions and its handout."""

import ast
import contextlib
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypedDict

from .._authoring.environment import imported_in
from .._authoring.model import StaffQuestion
from .._checks.cells import Cell
from .._checks.source.statements import Statement, module_name, split, without_magics
from .._errors import UserError
from .._settings import Limits
from .._submissions.files import READ_ERRORS, confined, entry_name, files_under, is_litter
from .manual import Block, ManualQuestion, is_check, split_at_markers
from .readers import read_config
from .settings import Requirements, not_honoured, refuse_unusable
from .suite import Suite, read_suites


class OtterRecord(TypedDict):
    """What is kept between runs, for lack of a course folder. No flag must be given twice."""

    limits: dict[str, float]
    points: dict[str, float]
    """From --points."""
    handout: list[tuple[bool, str]]
    """Whether each cell is code, and its source."""
    learned_from: int | None
    """The number of submissions that stand in for the handout. None where it is the real one."""
    manual: list[ManualQuestion]


# Otter sets no limit on a cell. Gradescope gives a whole submission ten minutes.
LIMITS = Limits(cell_seconds=60, call_seconds=60, submission_seconds=600, memory_mb=4096)
DESCRIPTION = "otter.json"
NAMELESS = "otter"


class OtterHomework:
    """Its folder has the zip's contents under source/. `settle` adds what the zip does not say."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.support = folder, folder / "source" / "files"
        self.config, self._keys = read_config(folder / "source" / "otter_config.json")
        refuse_unusable(self.config)
        self._requirements = Requirements(folder / "source")
        self.support.mkdir(parents=True, exist_ok=True)
        self.suites = read_suites(folder / "source" / "tests", self.support)
        self.archive = Path()
        self.solution: Path | None = None

    def settle(self, name: str, record: OtterRecord) -> None:
        self.name, self.record = name, record
        (self.folder / DESCRIPTION).write_text(json.dumps(record))
        self.limits = replace(LIMITS, **record["limits"])  # type: ignore[arg-type]
        self.packages = self._requirements.installed
        self.cells = [Cell(n, *cell) for n, cell in enumerate(record["handout"], 1)]
        self.title = _heading(self.handout) or ("Assignment" if name == NAMELESS else name)
        blocks = split_at_markers(self.cells)[0]
        self.blocks: dict[str, Block] = {it["name"]: blocks[it["block"]] for it in record["manual"]}
        self.by_staff = {}
        for it in record["manual"]:
            points = record["points"].get(it["name"], 1 if it["points"] is None else it["points"])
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
        """In the handout's order. A test with no check cell follows the one named before it."""
        places = {name: block[0].number for name, block in self.blocks.items() if block}
        checked = self.check_cells
        places |= {it.name: checked[it.stem] for it in self.suites if it.stem in checked}
        every: list[Suite | StaffQuestion] = [*self.suites, *self.by_staff.values()]
        every.sort(key=lambda it: re.sub(r"\d+", lambda digits: digits[0].zfill(9), it.name))
        place = 0
        for question in every:
            place = places.setdefault(question.name, place)
        return sorted(every, key=lambda question: places[question.name])

    @cached_property
    def check_cells(self) -> dict[str, int]:
        """By a test's file name, the number of the handout's cell that checks it."""
        return {n: c.number for c in self.cells for s in _statements(c) for n in s.checked}

    @cached_property
    def autograded(self) -> dict[str, Suite]:
        return {it.name: it for it in self.questions if isinstance(it, Suite)}

    @property
    def handout(self) -> list[Cell]:
        """Empty where the real one is not known."""
        return self.cells if self.record["learned_from"] is None else []

    @property
    def asking_for_code(self) -> list[str]:
        blocks = self.blocks.items()
        return [name for name, cells in blocks if any(c.is_code and not is_check(c) for c in cells)]

    @cached_property
    def support_files(self) -> dict[str, Path]:
        return {file.name: file.path for file in files_under(self.support)}

    @cached_property
    def files(self) -> dict[str, Path]:
        """All that grading needs, by its path in the folder."""
        source = {f"source/{it.name}": it.path for it in files_under(self.folder / "source")}
        return source | {DESCRIPTION: self.folder / DESCRIPTION}

    @cached_property
    def libraries(self) -> list[str]:
        own = {module_name(name).partition(".")[0] for name in self.support_files}
        theirs = [path for path in self._imported if path.partition(".")[0] not in own]
        return self._requirements.worth_loading(theirs)

    @cached_property
    def warnings(self) -> list[str]:
        """What staff must hear before grading. It stops where a package is needed."""
        tested = imported_in(tree for suite in self.suites for tree in suite.trees)
        return [
            *not_honoured(self.config, self._keys),
            *self._requirements.check([*self._imported, *tested]),
            *self._unsure_points(),
        ]

    def _unsure_points(self) -> Iterator[str]:
        if unsure := [
            it["name"]
            for it in self.record["manual"]
            if not (it["is_declared"] or it["name"] in self.record["points"])
        ]:
            guesses = ", ".join(f"{name}={self.by_staff[name].points:g}" for name in unsure)
            yield (
                "The zip gives no points for the questions that staff mark, so each has what its "
                f"prompt states, or else 1: {guesses}. To set them, give --points "
                "NAME=N, or --notebook with a master that has them."
            ) + (
                " A name that ends in _manual is the marked part of a question with tests, and "
                "0 leaves it out."
            ) * any(name.endswith("_manual") for name in unsure)

    @cached_property
    def _imported(self) -> list[str]:
        """What the handout imports, itself or through a support file."""
        found = list(imported_in(s.node for c in self.cells for s in _statements(c) if s.node))
        for name, path in self.support_files.items():
            if name.endswith(".py") and module_name(name) in found:
                with contextlib.suppress(SyntaxError, ValueError):
                    tops = ast.parse(path.read_bytes()).body
                    found += imported_in(
                        n for n in tops if isinstance(n, ast.Import | ast.ImportFrom)
                    )
        return list(dict.fromkeys(found))


def _heading(cells: list[Cell]) -> str:
    first = next((cell.source for cell in cells if not cell.is_code), "")
    found = re.match(r"\s*#+ +([^<>\n]+)$", first, re.MULTILINE)
    return found[1].strip("*# \r") if found else ""


def _statements(cell: Cell) -> list[Statement]:
    return split(cell.name, cell.source, without_magics) if cell.is_code else []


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
