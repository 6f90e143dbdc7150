"""One submission's stay: its folder, its process, and a new process whenever one is lost."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._authoring.homework import Homework
from .._checks.outcomes import AnswerRaised, attribute
from .._checks.values import copied
from .._errors import Ungradable
from .._notebook import Cell
from .._settings import Limits
from .._submissions.choose import choose_work
from .._submissions.submission import SubmittedFile
from .._submissions.unpack import unpack
from .cell_report import Finding, Sources, read_report
from .plan import Planner
from .process import Cause, Lost, Process
from .warm import WarmServer

_MOST_FATAL_STATEMENTS = 25


def explain_loss(cause: Cause, limits: Limits, seconds: float) -> str:
    return {
        "time": f"did not finish in {seconds:g} s",
        "total_time": f"passed the submission's limit of {limits.submission_seconds:g} s",
        "memory": f"needed more than the limit of {limits.memory_mb:g} MB of memory",
        "disk": f"wrote more than the limit of {limits.unpacked_mb:g} MB or "
        f"{limits.unpacked_entries} files",
        "threads": "started too many threads",
        "ended": "exited or crashed its process",
        "nonsense": "sent the grader something too large or unreadable",
    }[cause]


class Session:
    def __init__(
        self,
        server: WarmServer,
        homework: Homework,
        planner: Planner,
        files: Sequence[SubmittedFile],
        limits: Limits,
    ) -> None:
        self.limits = limits
        self.is_in_free_check = False
        self.notes: list[str] = []
        self.cells: list[Cell] = []
        self.findings: dict[str, Finding] = {}
        self._server, self._homework, self._planner, self._files = server, homework, planner, files
        self._scratch: Path | None = None
        self._process: Process | None = None
        self._used, self._is_short_of_time = 0.0, False
        self._quick: set[str] = set()

    def open(self) -> None:
        scratch, self.notes = self._unpack()
        work = choose_work(scratch, self._homework)
        self.cells, self._folder = work.cells, work.path.parent.relative_to(scratch)
        self.notes += work.notes
        self._plan = self._planner.plan(work)
        self.sources = Sources(self._plan["modules"] | self._plan["cells"])
        self.process()
        self._refuse_other_homework(work.path.name)

    def process(self) -> Process:
        """The live process, in which the cells have run."""
        while self._process is None:
            scratch = self._scratch or self._unpack()[0]
            _place_data(self._homework, scratch / self._folder)
            self._process = Process(
                self._server, scratch, scratch / self._folder, self.limits, self._proxy, self._used
            )
            self._run_cells(self._process)
        return self._process

    def close(self) -> None:
        """The next process, if there is one, starts from a fresh copy of the files."""
        if self._process:
            self._used = self._process.used
            self._process.kill()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
        self._process = self._scratch = None

    def ask(self, *request: Any) -> Any:
        process = self.process()
        process.send(*request)
        return self.value_of(process.reply(self.limits.call_seconds))

    def value_of(self, reply: list[Any]) -> Any:
        if reply[0] == "value":
            return reply[1]
        fatal: dict[str, Cause] = {"MemoryError": "memory", "SystemExit": "ended"}
        if reply[1] in fatal or reply[1] == "oversized":
            raise Lost(fatal.get(reply[1], "nonsense"))
        raise AnswerRaised(self.sources.raised(*reply[1:]))

    def _proxy(self, _: int) -> "Remote":
        return Remote(self)

    def _unpack(self) -> tuple[Path, list[str]]:
        self._scratch = Path(tempfile.mkdtemp(dir=self._server.root))
        return self._scratch, unpack(self._files, self._scratch, self.limits)

    def _run_cells(self, process: Process) -> None:
        """Leaves no process if a statement was fatal. The plan then skips that statement."""
        place, line, began = "", 0, process.used

        def progress(now: str, number: int) -> None:
            nonlocal place, line, began
            if now not in self._plan["cells"]:
                raise Lost("nonsense")
            if now != place:
                if process.used - began < self.limits.cell_seconds / 10:
                    self._quick.add(place)
                place, began = now, process.used
                process.deadline = min(began + self.limits.cell_seconds, self._cells_must_end)
            line = number

        process.on_progress = progress
        try:
            process.send("run", self._plan)
            findings, notes = read_report(
                process.reply(self.limits.cell_seconds)[1], self.sources, self._plan
            )
        except Lost as lost:
            self.close()
            self._skip_next_time(lost.cause, place, line)
            return
        process.on_progress = None
        if not self.findings:
            self.findings = findings
            self.notes += notes

    @property
    def _cells_must_end(self) -> float:
        return self.limits.submission_seconds / (1 if self._is_short_of_time else 2)

    def _skip_next_time(self, cause: Cause, place: str, line: int) -> None:
        fatal = self._plan["fatal"]
        what = explain_loss(cause, self.limits, self.limits.cell_seconds)
        if cause == "time" and self._used > self._cells_must_end:
            self._is_short_of_time = True
            self._quick.discard(place)
            self._plan["definitions_only"] += [
                p for p in self._plan["cells"] if p not in self._quick
            ]
            self.notes.append(
                f"Half of the submission's {self.limits.submission_seconds:g} s had gone by "
                f"{place}, so only the definitions of slow and later cells ran."
            )
        elif (
            cause == "total_time"
            or not place
            or line in fatal.get(place, [])
            or sum(map(len, fatal.values())) >= _MOST_FATAL_STATEMENTS
        ):
            raise Ungradable(f"The cells could not be run: the code {what}.")
        else:
            fatal.setdefault(place, []).append(line)
            if cause in ("disk", "threads"):  # which the lines before may have piled up
                self._plan["definitions_only"].append(place)
            name = place.replace("cell ", "Cell ")
            self.notes.append(
                f"{name} {what} and was skipped from line {line}, but for its definitions."
            )

    def _refuse_other_homework(self, name: str) -> None:
        present = sum(bool(each.defined or each.fault) for each in self.findings.values())
        code = "\n".join(self._plan["cells"].values())
        foreign = set(re.findall(r"grader\.check\(.(\w+)", code)) - self.findings.keys()
        if self.findings and (not present or present < min(len(foreign), len(self.findings) / 2)):
            raise Ungradable(
                f"{name} defines {present or 'none'} of the {len(self.findings)} names that "
                f"{self._homework.name} asks for. It may be another homework."
            )


def _place_data(homework: Homework, folder: Path) -> None:
    for name, source in homework.public_data.items():
        target = folder / name
        for parent in reversed(target.relative_to(folder).parents):
            if (folder / parent).is_file():
                (folder / parent).unlink()
            (folder / parent).mkdir(exist_ok=True)
        if not target.is_dir():
            shutil.copyfile(source, target)


class Remote:
    """An object that stays in the student's process. It equals nothing but itself."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._session.ask("call", self, *copied((arguments, keywords)))

    def __getattr__(self, name: str) -> Any:
        # Elsewhere a look at an attribute, as NumPy takes, must not run a student's code.
        if name.startswith("_") or not self._session.is_in_free_check:
            raise AttributeError(name)
        return attribute(name, lambda: self._session.ask("attribute", self, name))

    def __repr__(self) -> str:
        return "an object"
