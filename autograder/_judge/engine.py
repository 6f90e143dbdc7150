"""The engine that every way of grading uses: a submission's files in, a result out."""

import errno
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from packaging.requirements import Requirement

from .._authoring.runner import TooLong, run_limited
from .._checks.findings import Finding
from .._errors import DiskFull, Ungradable, UserError
from .._model.results import NOT_GRADED, Earlier, QuestionResult, Result, is_right, note, notes
from .._model.serving import Preview
from .._settings import Limits
from .._submissions.choose import Work
from .._submissions.files import SubmittedFile
from .._submissions.written import as_records, find_written
from .protections import try_protections
from .result import make_result
from .warm import WarmServer
from .workspace import Workspace

if TYPE_CHECKING:
    from .._sources import Source

FULL_DISK = "The grader's disk was full, so a check may have failed through no fault of yours."


class SubmissionGrading(ABC):
    """The steps of grading one submission, which each kind of source implements.

    The engine calls `begin`, then `fill_in` if a preview is wanted, and then `finish`. What is
    already in `results` stays, should time run out.
    """

    def __init__(self, session: Workspace) -> None:
        self.session = session
        self.results: dict[str, QuestionResult] = {}
        self.doubts: list[Finding] = []
        self.earlier: Earlier | None = None
        """If set, it may take from there the results of the questions that no change touches."""

    @abstractmethod
    def begin(self) -> None:
        """Do the part of grading that the preview shares. No hidden input may be sent yet."""

    @abstractmethod
    def fill_in(self, preview: Preview) -> None:
        """Add the public checks and notes of their own, with no effect on what `finish` finds."""

    @abstractmethod
    def finish(self) -> None:
        """Run all other checks, and fill in the attributes above."""


class Previewed(NamedTuple):
    """A preview, with the figures that its written answers name."""

    preview: Preview
    figures: dict[str, bytes]


StartGrading = Callable[[WarmServer, Sequence[SubmittedFile], Limits, bool], SubmissionGrading]
"""Its last argument is whether a preview is wanted."""


@dataclass(frozen=True)
class Graded:
    """What the engine returns for one submission."""

    result: Result
    """Its `graded_from` is left for the caller to fill in."""
    figures: dict[str, bytes]
    problems: list[str]
    """The result's notes, less those that are routine."""


class _Stop(NamedTuple):
    """Why a step of grading did not end: the submission's `trouble`, or the grader's `fault`."""

    trouble: str = ""
    fault: str = ""


class Engine:
    """Grades submissions to one assignment. It may be forked: each copy then grades on its own."""

    def __init__(
        self,
        source: "Source",
        server: WarmServer,
        secrets: Sequence[Path] = (),
        most_memory_mb: float = float("inf"),
    ) -> None:
        """`secrets` are files, besides the source's, that the sandbox must be unable to read."""
        self.assignment, self._server = source.assignment, server
        limits = source.limits
        self._limits = replace(limits, memory_mb=min(limits.memory_mb, most_memory_mb))
        _require_packages(source)
        self._start = source.prepare()
        self.protections = try_protections(server, [*source.secrets, *secrets], self._limits)

    def grade(
        self, files: Sequence[SubmittedFile], on_preview: Callable[[Previewed], None] | None = None
    ) -> Graded:
        """Grade one submission.

        `on_preview` is called once, before any hidden input is sent. It changes no score.
        """
        waiting = [on_preview] if on_preview else []
        return self._server.sharing_if_possible(lambda: self._grade(files, waiting))

    def regrade(self, files: Sequence[SubmittedFile], earlier: Earlier) -> Graded:
        """What `grade` would give, but sooner where only some of the questions have changed."""
        graded = self._server.sharing_if_possible(lambda: self._grade(files, [], earlier))
        # Which questions get a score before grading stops depends on which of them were run.
        has_stopped = any(it.name == NOT_GRADED.name for it in graded.result["findings"])
        # An answer may rest on what an earlier one set in a library, which no reading shows.
        before, now = earlier.result["questions"], graded.result["questions"]
        has_fallen = any(is_right(before[k]) and not is_right(now[k]) for k in now.keys() & before)
        return self.grade(files) if has_stopped or has_fallen else graded

    def _grade(
        self,
        files: Sequence[SubmittedFile],
        waiting: list[Callable[[Previewed], None]],
        earlier: Earlier | None = None,
    ) -> Graded:
        """`waiting` holds the `on_preview` that is yet to be called, if any."""
        grading = self._start(self._server, files, self._limits, bool(waiting))
        grading.earlier = earlier
        session, seconds = grading.session, self._limits.submission_seconds
        written = find_written([], [], list(self.assignment.written))[0]
        figures: dict[str, bytes] = {}
        chosen: Work | None = None

        def begin() -> None:
            nonlocal figures, chosen
            # Before any cell runs, since a cell could change a linked picture.
            chosen, root = session.choose()
            if grading.earlier and grading.earlier.changed.isdisjoint(written):
                found = grading.earlier.result["written"]
            else:
                answers, unclaimed = session.asked.find_written(chosen.cells)
                found, figures = as_records(answers, unclaimed, chosen.path, root)
            written.update(found)
            grading.begin()

        with closing(session):
            began = time.process_time()
            stop = self._run(begin, seconds)
            seconds -= time.process_time() - began
            if waiting:
                preview = Preview(written=deepcopy(written), work=chosen.name if chosen else "")
                self._fill_in(preview, grading, stop)
                waiting.pop()(Previewed(preview, figures))
            if not any(stop):
                stop = self._run(grading.finish, seconds)
        has_lost = any(q["score"] < q["max_score"] for q in grading.results.values())
        if session.met_a_full_disk and (has_lost or stop.trouble):
            stop = stop._replace(fault=self._full_disk)
        held = self.protections.held
        result = make_result(
            self.assignment, held, *stop, session.notes, grading.results, grading.doubts
        )
        result["written"] = written
        if chosen:
            result["work"], result["other_files"] = chosen.name, chosen.other_files[:10]
        problems = notes(result)
        result["findings"] += map(note, session.declined_notes)
        return Graded(result, figures, problems)

    def _fill_in(self, preview: Preview, grading: SubmissionGrading, stop: _Stop) -> None:
        """Complete the preview. A failure here becomes a note, and does not stop the grading."""
        if not any(stop):
            stop = self._run(lambda: grading.fill_in(preview), self._limits.submission_seconds)
        session = grading.session
        so_far = make_result(self.assignment, {}, *stop, session.notes)
        said = [*notes(so_far), *preview.notes, *session.declined_notes]
        said += [FULL_DISK] * (session.met_a_full_disk and not stop.fault)
        preview.notes = list(dict.fromkeys(said))

    def _run(self, step: Callable[[], None], seconds: float) -> _Stop:
        """Run one step of grading within the limits, and turn an exception into a `_Stop`."""
        limits = self._limits
        try:
            # The clock does not count here, since most of it passes in waiting for the student.
            run_limited(step, seconds, 2 * limits.memory_mb, by_clock=False)
        except Ungradable as cause:
            return _Stop(str(cause))
        except TooLong:
            return _Stop(
                f"Checking its answers took over the limit of {limits.submission_seconds:g} s."
            )
        except DiskFull:
            return _Stop(fault=self._full_disk)
        except UserError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                return _Stop(fault=self._full_disk)
            # Not its message, which may quote a hidden input.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            return _Stop(fault=f"{type(error).__name__} in {place}")
        return _Stop()

    @property
    def _full_disk(self) -> str:
        return f"the disk that holds {self._server.root.parent} is full"


def _require_packages(source: "Source") -> None:
    for package in source.packages:
        try:
            metadata.version(Requirement(package).name)
        except (metadata.PackageNotFoundError, ValueError):
            raise UserError(
                f"{source.assignment.name} needs the package {package}, or right answers would "
                f"fail. Run `pip install '{package}'`."
            ) from None
