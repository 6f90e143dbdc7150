"""Runs a notebook and sends each test when it is due. After a hang, a new process starts over."""

import contextlib
import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..._checks.findings import Finding
from ..._checks.source.outline import HandoutFacts
from ..._checks.source.statements import split, without_magics
from ..._errors import Ungradable
from ..._otter.homework import OtterHomework
from ..._otter.manual import find_marked
from ..._otter.suite import Suite
from ..._protocol.messages import (
    CallbackRaised,
    CaseRan,
    CellFailed,
    Checking,
    Failed,
    NotebookRan,
    Printed,
    Reached,
    RunNotebook,
)
from ..._settings import Limits
from ..._submissions.choose import Asked, Work
from ..._submissions.files import SubmittedFile, printable
from ..cell_report import Sources
from ..process import Cause, Lost, Process
from ..warm import WarmServer
from ..workspace import MOST_FATAL_STATEMENTS, Workspace, explain_loss


class OtterPlanner:
    def __init__(self, homework: OtterHomework) -> None:
        self.homework = homework
        names = sorted(set().union(*(suite.reads for suite in homework.suites)))
        code = (cell for cell in homework.handout if cell.is_code)
        given = [s.fingerprint for c in code for s in split(c.name, c.source, without_magics)]
        self.given = set(given)
        """The fingerprints of the handout's statements."""
        self.asked = Asked(
            homework.name,
            HandoutFacts(names, names, [], "", given, {}, {}, False),
            homework.cells,
            {Path(name).name for name in homework.support_files} | {"__zip_filename__"},
            lambda cells: find_marked(cells, homework.blocks, homework.cells),
            [name for name in homework.support_files if "/" not in name],
            needs_notebook=False,
        )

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
        config = self.homework.config
        return RunNotebook(cells, checks, config.seed, str(config.seed_variable or ""), {})

    def place_files(self, work: Work, folder: Path) -> None:
        """As under otter, a support file replaces the student's unless it lies in a folder."""
        for name, source in self.homework.support_files.items():
            target = folder / name
            if not (target.is_dir() or ("/" in name and target.exists())):
                # The student may have a file where a folder belongs.
                with contextlib.suppress(FileExistsError, NotADirectoryError):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, target)

    def _refuse_another_assignment(self, work: Work, stated: Any) -> None:
        # Otter also refuses a notebook with no name, but Colab loses that.
        if stated and (wanted := self.homework.config.assignment_name) and stated != wanted:
            raise Ungradable(
                f"{work.path.name} says that it is the assignment {printable(str(stated))[:80]}, "
                f"and this is {wanted}."
            )


def _metadata(holder: Any) -> dict[str, Any]:
    found = holder.get("metadata") if isinstance(holder, dict) else None
    return found if isinstance(found, dict) else {}


def _own(holder: Any) -> dict[str, Any]:
    found = _metadata(holder).get("otter")
    return found if isinstance(found, dict) else {}


_PATIENT_TIMEOUTS = 2


class Stop(NamedTuple):
    """Where a cell ended early: with an error, or else at a limit or a crash."""

    line: int
    failed: Failed | None
    loss: Finding | None


@dataclass
class TestRun:
    at: Reached | None
    """The statement that asked for it. None is the end of the notebook."""
    cases: list[list[Printed]] = field(default_factory=list)
    halt: Finding | None = None
    """Why the cases after these did not run."""


class OtterSession(Workspace):
    def __init__(
        self,
        planner: OtterPlanner,
        server: WarmServer,
        files: Sequence[SubmittedFile],
        limits: Limits,
    ) -> None:
        super().__init__(server, planner.asked, files, limits)
        self.runs: dict[str, TestRun] = {}
        """By question, the last one. As under otter, that counts."""
        self.stops: dict[str, Stop] = {}
        self.planner = planner
        self._suites = {suite.stem: suite for suite in planner.homework.suites}
        self._halts: dict[tuple[str, int], tuple[int, Finding]] = {}
        """By a question and the number of its run, the fatal case and what it did."""
        self._fatal_cells: dict[str, Stop] = {}
        self._finished: set[object] = set()
        """The cells and the cases that some process got through."""
        self._testing: tuple[tuple[str, int], TestRun] | None = None
        self._seconds = limits.cell_seconds
        """What the running cell or case was allowed."""
        self._timeouts = self._losses = 0

    def run(self) -> None:
        self.plan = self.planner.plan(self.work)
        self.sources = Sources(self.plan.cells)
        while True:
            self.runs, self.stops, self._counts = {}, dict(self._fatal_cells), Counter[str]()
            self._at, self._testing = Reached("", 0), None
            process = self._start(self.planner.place_files)
            try:
                self._run_cells(process)
                for suite in self._suites.values():
                    if suite.name not in self.runs:
                        self._test(process, suite, None)
                return
            except Lost as lost:
                self.close()
                self._skip_next_time(lost.cause)

    def _run_cells(self, process: Process) -> None:
        process.channel.send(self.plan)
        ends = process.used + self._allow("", self.limits.cell_seconds)
        first_began, follows_slow_cells = process.used, False
        while True:
            try:
                said = process.reply(
                    ends - process.used, Reached, CellFailed, Checking, NotebookRan
                )
            except Lost as lost:
                if not (lost.cause == "time" and follows_slow_cells and process.gives_up(self._at)):
                    raise
                self._skip_next_time(lost.cause)
                self.stops[self._at.cell] = self._fatal_cells[self._at.cell]
                ends = process.used + self._allow(self._at.cell, self.limits.cell_seconds)
                continue
            match said:
                case Reached(cell) as now if cell in self.plan.cells:
                    if cell != self._at.cell:
                        follows_slow_cells = process.used - first_began > self.slow_seconds
                        self._finished.add(self._at.cell)
                        ends = process.used + self._allow(cell, self.limits.cell_seconds)
                    self._at = now
                case CellFailed(failed):
                    self._note_a_full_disk([failed])
                    self.stops.setdefault(self._at.cell, Stop(self._at.line, failed, None))
                case Checking(stem) if stem in self._suites:
                    began, seconds = process.used, self._seconds
                    self._test(process, self._suites[stem], self._at)
                    ends, self._seconds = ends + process.used - began, seconds
                case Checking():
                    process.channel.send(CallbackRaised("There is no such test."))
                case NotebookRan(declined):
                    self._finished.add(self._at.cell)
                    self.declined = [cell for cell in self.plan.cells if cell in declined]
                    return
                case _:
                    raise Lost("nonsense")

    def _test(self, process: Process, suite: Suite, at: Reached | None) -> None:
        self._counts[suite.name] += 1
        key = suite.name, self._counts[suite.name]
        count, halt = self._halts.get(key, (len(suite.examples), None))
        run = TestRun(at, halt=halt)
        self._testing = key, run
        process.channel.send(suite.request(count))
        for index, examples in enumerate(suite.examples[:count]):
            said = process.reply(self._allow((key, index), self.limits.call_seconds), CaseRan)
            if len(said.examples) != (1 if suite.source else len(examples)):
                raise Lost("nonsense")
            self._note_a_full_disk([each.failed for each in said.examples])
            self._finished.add((key, index))
            run.cases.append(said.examples)
        self._testing, self.runs[suite.name] = None, run

    def _allow(self, step: object, limit: float) -> float:
        """One endless function can hang every cell that calls it, so patience runs out."""
        is_patient = self._timeouts < _PATIENT_TIMEOUTS or step in self._finished
        self._seconds = limit if is_patient else limit / 10
        return self._seconds

    def _skip_next_time(self, cause: Cause) -> None:
        loss, (cell, line) = explain_loss(cause, self.limits, self._seconds), self._at
        self._losses += 1
        self._timeouts += cause == "time"
        if cause == "total_time" or self._losses > MOST_FATAL_STATEMENTS:
            raise Ungradable(f"The notebook could not be run: the code {loss.sentence()}.")
        if self._testing:
            key, run = self._testing
            self._halts[key] = len(run.cases), loss
        else:
            self.plan.fatal.setdefault(cell, []).append(line)
            self._fatal_cells.setdefault(cell, Stop(line, None, loss))
