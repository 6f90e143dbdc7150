"""One submission's folder and its process. Each new process starts from a fresh copy.

The judge's side of running the cells is here, for every kind of assignment.
"""

import copy
import math
import tempfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

from .._checks.findings import Finding
from .._errors import Ungradable
from .._folders import remove_tree
from .._protocol.messages import Call, CellsRan, Checking, Failed, Reached, RunCells
from .._settings import Limits
from .._submissions.choose import Asked, Work, choose_work
from .._submissions.files import SubmittedFile
from .._submissions.unpack import unpack
from .cell_report import CellReport, Sources
from .given_files import GivenFiles
from .openings import Opening, Request, opening_cells
from .process import Cause, Lost, Process, Served, is_full, serve_nothing
from .releases import Release
from .warm import WarmServer

MOST_FATAL_STATEMENTS = 25
_Workspace = TypeVar("_Workspace", bound="Workspace")


def explain_loss(cause: Cause, limits: Limits, seconds: float) -> Finding:
    """What the code did, as the rest of a sentence."""
    said = {
        "time": f"did not finish in {seconds:g} s",
        "total_time": f"took more than the submission's limit of {limits.submission_seconds:g} s",
        "memory": f"needed more than the limit of {limits.memory_mb:g} MB of memory",
        "disk": f"wrote more than the limit of {limits.unpacked_mb:g} MB or "
        f"{limits.unpacked_entries} files",
        "threads": "started too many threads",
        "ended": "exited or crashed its process",
        "nonsense": "sent the grader something too large or unreadable",
    }
    return Finding(cause, said[cause])


class Workspace:
    """One submission's folder, and the process that runs its cells there."""

    plan: RunCells
    sources: Sources
    report: CellReport
    release: Release
    """The handout as it now is."""
    given_cells: Collection[str] = ()
    """The sources of the instructor's cells. Only those may run in a shared opening."""

    def __init__(
        self, server: WarmServer, asked: Asked, files: Sequence[SubmittedFile], limits: Limits
    ) -> None:
        self.asked, self.limits = asked, limits
        self.notes: list[str] = []
        self.declined: list[str] = []
        """The cells that hold a shell command or an install."""
        self.met_a_full_disk = False
        self._server, self._files = server, files
        self._scratch: Path | None = None
        self._process: Process | None = None
        self._used = 0.0
        self.unread: dict[str, str] = {}
        """The cells that could not even be parsed within the limits."""
        self.losses: dict[str, Finding] = {}
        """By cell, how its first fatal statement ended."""
        self._at = Reached("", 0)
        self._quick: set[str] = set()
        self._opened: dict[str, float] = {}
        """The seconds of each cell that ran before the process was forked."""
        self._is_a_search = False
        """A search starts many processes, so it is not charged for an opening that it shares."""
        self._may_give_up = True
        self._cells_must_end = math.inf

    @property
    def declined_notes(self) -> list[str]:
        cells = ", ".join(self.declined[:10])
        return [f"Shell commands and installs are not run: {cells}."] if cells else []

    def choose(self) -> tuple[Work, Path]:
        """Unpack the files and choose one. Also returns the folder that holds them all."""
        scratch, self.notes = self._unpack()
        self.work = work = self._pick(scratch)
        self._folder = work.path.parent.relative_to(scratch)
        self.notes += work.notes
        return work, scratch

    def _copy_for(self: _Workspace, plan: RunCells) -> _Workspace:
        """The same work under another plan, with its own process, folder and time limit."""
        other = copy.copy(self)
        other._process = other._scratch = None
        other._is_a_search = True
        other.plan, other.notes, other.losses, other.unread, other._used = plan, [], {}, {}, 0.0
        return other

    def _pick(self, folder: Path) -> Work:
        return choose_work(folder, self.asked, self.limits)

    def close(self) -> None:
        """End the process, and remove its files."""
        self.met_a_full_disk |= is_full(self._server.root)
        if self._process:
            self._used = self._process.used
            self._process.kill()
        if self._scratch:
            remove_tree(self._scratch)
        self._process = self._scratch = None

    def _start(
        self,
        request: Request,
        place_files: Callable[[Work, Path, GivenFiles], None],
        serve: Callable[[Call], Served] = serve_nothing,
    ) -> Process:
        """Start the process that is to run this request, from a shared opening if one suits."""
        server, scratch = self._server, self._scratch or self._unpack()[0]
        given = GivenFiles(server.copies if server.shares else None)
        place_files(self.work, folder := scratch / self._folder, given)
        opening = self._find_opening(request, given, folder) if server.shares else None
        fork = opening.process.fork() if opening else None
        self._opened = {}
        if opening and fork:
            opening.place_its_files(folder, given)
            self._opened = opening.seconds
        elif opening:
            server.openings.forget(opening)
        used = self._used + (0 if self._is_a_search else sum(self._opened.values()))
        self._process = Process(
            server, scratch, folder, self.limits, serve, used, given=given, fork=fork
        )
        return self._process

    def _find_opening(self, request: Request, given: GivenFiles, folder: Path) -> Opening | None:
        names = self.opening_cells(request)
        opening = self._server.openings.find(request, names, given, folder, self.limits)
        # Where time would run out within these cells, only running them shows where.
        most = min(self._cells_must_end, self.limits.submission_seconds)
        return opening if opening and self._used + sum(opening.seconds.values()) <= most else None

    def opening_cells(self, request: Request) -> list[str]:
        """The names of its first cells, as far as they are the handout's and hold no answer."""
        return opening_cells(request, self.given_cells)

    def _run_cells(self, process: Process, request: Request) -> CellsRan | None:
        """If a statement is fatal, this plans to skip it, closes the process and returns None.

        After slow cells, the process is first asked to go on without that statement.
        """
        slow = self.limits.cell_seconds / 10
        self._at, has_given_up = Reached("", 0), False
        began = process.used
        first_began = began - sum(self._opened.values())
        for cell, taken in self._opened.items():
            self._quick.update([cell] if taken < slow else [])
            self._has_finished(cell)
        seconds = self._seconds_for("")
        while True:
            try:
                if not (self._at.cell or has_given_up):
                    process.channel.send(request)
                ends = min(began + seconds, self._cells_must_end)
                match said := process.reply(ends - process.used, Reached, Checking, CellsRan):
                    case CellsRan():
                        self._note_a_full_disk([failed for *_, failed in said.failed])
                        self.declined = [it for it in self.plan.cells if it in said.declined]
                        return said
                    case Reached(cell) if cell in self.plan.cells:
                        if cell != self._at.cell:
                            if process.used - began < slow:
                                self._quick.add(self._at.cell)
                            self._has_finished(self._at.cell)
                            began, seconds = process.used, self._seconds_for(cell)
                        self._at = said
                    case Checking(test) if self._at.cell:
                        asked = process.used
                        if not self._run_test(process, test):
                            return None
                        began += process.used - asked
                    case _:
                        raise Lost("nonsense")
            except Lost as lost:
                if has_given_up and lost.cause != "time":
                    # The stopped statement may be to blame, so a fresh process must show that.
                    self._may_give_up = False
                    self.close()
                    return None
                is_worth_asking = self._may_give_up and began - first_began > slow
                is_in_time = lost.cause == "time" and process.used <= self._cells_must_end
                has_given_up = is_worth_asking and is_in_time and process.gives_up(self._at)
                if not has_given_up:
                    self.close()
                self._skip_next_time(lost.cause, seconds)
                if not has_given_up:
                    return None
                began, seconds = process.used, self._seconds_for(self._at.cell)

    def _seconds_for(self, cell: str) -> float:
        return self.limits.cell_seconds

    def _has_finished(self, cell: str) -> None:
        """Hears of each cell that a process got through."""

    def _run_test(self, process: Process, test: str) -> bool:
        """A cell asks for another tool's test. Returns whether the process lives on."""
        raise Lost("nonsense")

    def _skip_next_time(self, cause: Cause, seconds: float) -> None:
        (place, line), fatal = self._at, self.plan.fatal
        loss = explain_loss(cause, self.limits, seconds)
        self.losses.setdefault(place, loss)
        what = loss.sentence()
        if cause == "time" and self._used > self._cells_must_end:
            self._cells_must_end = math.inf
            self._quick.discard(place)
            self.plan.definitions_only.extend(self.plan.cells.keys() - self._quick)
            self.notes.append(
                f"Half of the submission's {self.limits.submission_seconds:g} s was used up by "
                f"{place}. In slow cells and all later ones, only definitions ran."
            )
        elif place and line == 0 and cause != "total_time" and place not in self.unread:
            self.unread[place], self.plan.cells[place] = self.plan.cells[place], ""
            self.notes.append(f"Reading {place} {what}, so none of it ran.")
        elif (
            cause == "total_time"
            or not place
            or line in fatal.get(place, [])
            or sum(map(len, fatal.values())) >= MOST_FATAL_STATEMENTS
        ):
            which = "cells could not be run" if self.plan.cells else "files could not be imported"
            raise Ungradable(f"The {which}: the code {what}.")
        else:
            fatal.setdefault(place, []).append(line)
            if cause in ("disk", "threads"):  # which the lines before may have piled up
                self.plan.definitions_only.append(place)
            name = place.capitalize() if place.startswith("cell ") else place
            if cause == "ended" and "import " in self.sources.code_at(place, line):
                what += (
                    f", perhaps since the import needs over {self.limits.memory_mb:g} MB of memory"
                )
            self.notes.append(
                f"{name} {what}. From line {line} on, only its imports and definitions ran."
            )

    def _unpack(self) -> tuple[Path, list[str]]:
        self._scratch = Path(tempfile.mkdtemp(dir=self._server.work))
        return self._scratch, unpack(self._files, self._scratch, self.limits)

    def _note_a_full_disk(self, failures: Sequence[Failed | None]) -> None:
        # A failed write may tidy up after itself, and a short one has no error number.
        lacks = {failed.lack for failed in failures if failed}
        self.met_a_full_disk |= "disk" in lacks or (any(lacks) and is_full(self._server.root))
