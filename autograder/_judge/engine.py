"""The engine that every way of grading uses: a submission's files in, a result out."""

import errno
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement

from .._authoring.runner import TooLong, run_limited
from .._checks.findings import Finding
from .._errors import DiskFull, Ungradable, UserError
from .._model.results import QuestionResult, Result, WrittenAnswer, note, notes
from .._model.serving import Preview
from .._settings import Limits
from .._submissions.choose import Work
from .._submissions.files import SubmittedFile
from .._submissions.written import as_records
from .protections import try_protections
from .result import make_result
from .warm import WarmServer
from .workspace import Workspace

if TYPE_CHECKING:
    from .._sources import Source


class SubmissionGrading(ABC):
    """A source's work on one submission. What it has finished stays, should time run out."""

    def __init__(self, session: Workspace) -> None:
        self.session = session
        self.preview = Preview()
        self.results: dict[str, QuestionResult] = {}
        self.doubts: list[Finding] = []

    @abstractmethod
    def run(self, diagnose_preview: bool) -> None:
        """Run the student's code and the checks, and fill in the attributes above."""


OnPreview = Callable[[Preview, dict[str, bytes]], None]
StartGrading = Callable[[WarmServer, Sequence[SubmittedFile], Limits], SubmissionGrading]


@dataclass(frozen=True)
class Graded:
    result: Result
    """Its `graded_from` is left for the caller to fill in."""
    figures: dict[str, bytes]
    preview: Preview
    problems: list[str]
    """The result's notes, less those that are routine."""


class Engine:
    """Grades one assignment. It may be forked: each copy then grades on its own."""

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

    def grade(self, files: Sequence[SubmittedFile], on_preview: OnPreview | None = None) -> Graded:
        """`on_preview` is called once, with what the student may see and its figures."""
        limits = self._limits
        grading = self._start(self._server, files, limits)
        session = grading.session
        written: dict[str, WrittenAnswer] = {}
        figures: dict[str, bytes] = {}
        chosen: Work | None = None

        def work() -> None:
            nonlocal written, figures, chosen
            try:
                # Before any cell runs, since a cell could change a linked picture.
                chosen, root = session.choose()
                answers, unclaimed = session.asked.find_written(chosen.cells)
                written, figures = as_records(answers, unclaimed, chosen.path, root)
                grading.run(on_preview is not None)
            finally:
                session.close()

        trouble = fault = ""
        full_disk = f"the disk that holds {self._server.root.parent} is full"
        try:
            # The clock does not count here, since most of it passes in waiting for the student.
            run_limited(work, limits.submission_seconds, 2 * limits.memory_mb, by_clock=False)
        except Ungradable as cause:
            trouble = str(cause)
        except TooLong:
            trouble = (
                f"Checking its answers took over the limit of {limits.submission_seconds:g} s."
            )
        except DiskFull:
            fault = full_disk
        except UserError:
            raise
        except Exception as error:
            # Not its message, which may quote a hidden input.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                fault = full_disk
        has_lost = trouble or any(q["score"] < q["max_score"] for q in grading.results.values())
        if session.met_a_full_disk and has_lost:
            fault = full_disk
        held = self.protections.held
        result = make_result(
            self.assignment, held, trouble, fault, session.notes, grading.results, grading.doubts
        )
        result["written"] |= written
        if chosen:
            result["work"], result["other_files"] = chosen.name, chosen.other_files[:10]
        problems, preview = notes(result), grading.preview
        if not preview.checks:
            preview.notes = list(problems)
        if declined := ", ".join(session.declined[:10]):
            preview.notes.append(f"Shell commands and installs are not run: {declined}.")
            result["findings"].append(note(preview.notes[-1]))
        preview.written, preview.work = result["written"], result["work"]
        if on_preview:
            on_preview(preview, figures)
        return Graded(result, figures, preview, problems)


def _require_packages(source: "Source") -> None:
    for package in source.packages:
        try:
            metadata.version(Requirement(package).name)
        except (metadata.PackageNotFoundError, ValueError):
            raise UserError(
                f"{source.assignment.name} needs the package {package}, or right answers would "
                f"fail. Run `pip install '{package}'`."
            ) from None
