"""Runs a notebook and sends each test when it is due. After a hang, a new process starts over."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._checks.findings import Finding
from ..._errors import Ungradable
from ..._otter.suite import Suite
from ..._protocol.messages import (
    CaseRan,
    CellFailed,
    Checking,
    Failed,
    NotebookRan,
    Printed,
    Reached,
    Refused,
)
from ..._settings import Limits
from ..._submissions.submission import SubmittedFile
from ..cell_report import Sources
from ..process import Cause, Lost, Process
from ..warm import WarmServer
from ..workspace import MOST_FATAL_STATEMENTS, Workspace, explain_loss
from .plan import OtterPlanner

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
                    process.channel.send(Refused("There is no such test."))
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
