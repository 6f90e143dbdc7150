"""Runs a notebook and sends each test when it is due. After a hang, a new process starts over."""

import ast
import builtins
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..._adopted.homework import AdoptedHomework
from ..._adopted.public import PublicPart
from ..._adopted.suite import CaseVerdict, Suite
from ..._checks.findings import Finding
from ..._checks.source.names import Import, Names
from ..._checks.source.statements import module_name, split, without_magics
from ..._errors import Ungradable
from ..._explain.reference import functions_in
from ..._protocol.messages import CallbackRaised, CaseRan, CellsRan, Reached, RunNotebook, Watch
from ..._settings import Limits
from ..._submissions.choose import Work
from ..._submissions.files import SubmittedFile
from ..cell_report import CellReport, Sources
from ..environment import is_installed
from ..given_files import GivenFiles
from ..process import Cause, Lost, Process
from ..releases import Release
from ..warm import WarmServer
from ..workspace import MOST_FATAL_STATEMENTS, Workspace, explain_loss

_USUAL_IMPORTS = {"np": ["numpy"], "pd": ["pandas"], "math": ["math"]}


class AdoptedPlanner:
    """What the judge works out once for a class."""

    def __init__(self, homework: AdoptedHomework) -> None:
        self.homework = homework
        self.given = {statement.fingerprint for statement in homework.given}
        nodes = [statement.node for statement in homework.given if statement.node]
        self.given_functions = {ast.unparse(it) + "\n" for n in nodes for _, it in functions_in(n)}
        self.given_lines = {it.strip() for text in self.given_functions for it in text.split("\n")}
        self.handout_lines = {it.strip() for c in homework.handout for it in c.source.split("\n")}
        self.release = Release(homework.handout)
        self.relied_on = cache(self._relied_on)
        self.public_parts = {suite.stem: PublicPart(suite) for suite in homework.suites}

    def _relied_on(self, suite: Suite) -> list[str]:
        """What a test calls. A dot comes first where that starts at a name that students define."""
        code = (cell for cell in self.homework.cells if cell.is_code)
        given = [s for cell in code for s in split(cell.name, cell.source, without_magics)]
        asked = {name for it in given if not isinstance(it.node, Import) for name in it.binds}
        imports = dict(_USUAL_IMPORTS)
        for names in [*(each.names for each in given), *map(Names, suite.trees)]:
            imports |= names.imports
        support = set(map(module_name, self.homework.support_files))
        fixed = set(vars(builtins))
        for name, (path, *_) in imports.items():
            top = path.partition(".")[0]
            is_renamed = "." in path and not path.endswith(f".{name}")
            if (top in support or is_installed(top)) and not is_renamed:
                fixed.add(name)
        fixed -= asked
        return sorted(it if it.partition(".")[0] in fixed else f".{it}" for it in suite.calls)


_PATIENT_TIMEOUTS = 2


@dataclass
class TestRun:
    """One run of one question's test."""

    at: Reached | None
    """The statement that asked for it. None is the end of the notebook."""
    cases: dict[int, CaseRan] = field(default_factory=dict)
    """Those that ran, by their position in the test."""
    halt: Finding | None = None
    """Why the cases after these did not run."""


def verdicts(suite: Suite, run: TestRun) -> list[CaseVerdict]:
    stopped = CaseVerdict(False, output="stopped")
    return [
        suite.verdict(index, run.cases[index].examples) if index in run.cases else stopped
        for index in range(len(suite.cases))
    ]


class AdoptedSession(Workspace):
    """One submission to another tool's assignment, with what each of its tests did."""

    def __init__(
        self,
        planner: AdoptedPlanner,
        server: WarmServer,
        files: Sequence[SubmittedFile],
        limits: Limits,
        watch: Callable[[Suite], Watch | None],
    ) -> None:
        """`watch` says what to record while a test runs."""
        super().__init__(server, planner.homework.asked, files, limits)
        self._watch, self.given_cells = watch, planner.homework.shareable_cells
        self.runs: dict[str, TestRun] = {}
        """By question, the last one. As under otter, that counts."""
        self.has_sent_hidden = False
        """If so, the process may repeat a hidden case in any text that it gives."""
        self.planner, self.homework, self.release = planner, planner.homework, planner.release
        self._suites = {suite.stem: suite for suite in planner.homework.suites}
        self._halts: dict[tuple[str, int], tuple[int, Finding]] = {}
        """By a question and the number of its run, the fatal case and what it did."""
        self._finished: set[object] = set()
        """The cells and the cases that some process got through."""
        self._timeouts, self._is_public_only = 0, False

    def _pick(self, folder: Path) -> Work:
        return self.homework.choose(folder, self.limits)

    def _request(self) -> RunNotebook:
        return self.homework.plan(self.work)

    def _place_files(self, work: Work, folder: Path, given: GivenFiles) -> None:
        self.homework.place_files(work, folder, given.put, self._is_public_only)

    def run(self, chance: int = 0) -> None:
        self.request = self._request()._replace(chance=chance)
        self.plan = self.request.plan
        self.sources = Sources(self.plan.modules | self.plan.cells)
        self.report = CellReport(self.plan, self._run_all(), self.sources)

    def run_in_public(self) -> dict[str, TestRun]:
        """Run it all again with no hidden case, so that what it prints and raises can be shown."""
        runs, notes, self._is_public_only = self.runs, list(self.notes), True
        self.close()
        try:
            self.report = CellReport(self.plan, self._run_all(), self.sources)
            return self.runs
        except Ungradable:
            return {}
        finally:
            self.runs, self.notes = runs, notes

    def afresh(self, cells: dict[str, str]) -> "AdoptedSession":
        """The same work with other cells, none of which asks for a test."""
        other = self._copy_for(self.plan._replace(cells=cells, fatal={}, definitions_only=[]))
        other.request = self.request._replace(plan=other.plan, checks_after={}, restarts=[])
        other._suites, other._is_public_only, other._timeouts = {}, False, 0
        return other

    def ensure_process(self) -> Process:
        """The live process. If there is none, this starts one and runs the cells in it."""
        if self._process is None:
            self._run_all()
        assert self._process
        return self._process

    def _run_all(self) -> CellsRan:
        while True:
            self.runs, self._counts = {}, Counter[str]()
            may_hide = not (self.homework.shows_hidden or self._is_public_only)
            self.has_sent_hidden = self.homework.has_hidden_files and may_hide
            process = self._start(self.request, self._place_files)
            if said := self._run_cells(process, self.request):
                if self.has_sent_hidden:
                    failed = [(*at, why and why._replace(message="")) for *at, why in said.failed]
                    said = said._replace(failed=failed)  # type: ignore[arg-type]
                unchecked = [it for it in self._suites.values() if it.name not in self.runs]
                if all(self._test(process, suite, None) for suite in unchecked):
                    return said

    def _run_test(self, process: Process, test: str) -> bool:
        if test in self._suites:
            return self._test(process, self._suites[test], self._at)
        process.channel.send(CallbackRaised("There is no such test."))
        return True

    def _test(self, process: Process, suite: Suite, at: Reached | None) -> bool:
        """Returns whether the process lives on."""
        self._counts[suite.name] += 1
        key = suite.name, self._counts[suite.name]
        cases = suite.cases
        count, halt = self._halts.get(key, (len(cases), None))
        sent = [at for at in range(count) if not (self._is_public_only and cases[at].is_hidden)]
        if not (self.homework.shows_hidden or self._is_public_only):
            self.has_sent_hidden |= any(
                cases[i].is_hidden or cases[i].has_hidden_part for i in sent
            )
        request = suite.request(sent, self._is_public_only)._replace(
            relies_on=[] if self._is_public_only else self.planner.relied_on(suite),
            watch=None if self._is_public_only else self._watch(suite),
        )
        run, index, seconds = TestRun(at, halt=halt), 0, self.limits.call_seconds
        try:
            process.channel.send(request)
            for index in sent:
                seconds = self._allow((key, index), self.limits.call_seconds)
                said = process.reply(seconds, CaseRan)
                if len(said.examples) != cases[index].examples:
                    raise Lost("nonsense")
                self._note_a_full_disk([each.failed for each in said.examples])
                self._finished.add((key, index))
                run.cases[index] = said
        except Lost as lost:
            self.close()
            loss = explain_loss(lost.cause, self.limits, seconds)
            if lost.cause == "total_time" or len(self._halts) >= MOST_FATAL_STATEMENTS or not sent:
                raise Ungradable(f"The tests could not run: the code {loss.sentence()}.") from None
            self._timeouts += lost.cause == "time"
            self._halts[key] = index, loss
            return False
        self.runs[suite.name] = run
        return True

    def _allow(self, step: object, limit: float) -> float:
        """One endless function can hang every cell that calls it, so patience runs out."""
        is_patient = self._timeouts < _PATIENT_TIMEOUTS or step in self._finished
        return limit if is_patient else limit / 10

    def _seconds_for(self, cell: str) -> float:
        return self._allow(cell, self.limits.cell_seconds)

    def _has_finished(self, cell: str) -> None:
        self._finished.add(cell)

    def _skip_next_time(self, cause: Cause, seconds: float) -> None:
        self._timeouts += cause == "time"
        super()._skip_next_time(cause, seconds)
