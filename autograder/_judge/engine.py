"""The one engine behind every door: a submission's files in, a result out."""

import errno
import traceback
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from .._authoring.homework import Homework
from .._authoring.released import released_cells
from .._authoring.runner import TooLong, guarded
from .._errors import Ungradable, UserError
from .._store.records import GRADER_FAULT, Result, WrittenAnswer
from .._submissions.submission import SubmittedFile
from .._submissions.written import find_written
from .follow_through import Marking, Preview
from .plan import Planner
from .protections import try_protections
from .result import make_result
from .session import Session
from .warm import WarmServer


@dataclass(frozen=True)
class Graded:
    result: Result
    """Its `student` and `graded_from` are left for the caller to fill in."""
    figures: dict[str, bytes]
    preview: Preview


class Engine:
    """It may be forked: each copy then grades on its own, with the one server."""

    def __init__(
        self,
        homework: Homework,
        server: WarmServer,
        secrets: Sequence[Path] = (),
        most_memory_mb: float = float("inf"),
    ) -> None:
        """`secrets` are files, besides the course's, that the sandbox is tried on."""
        self.homework, self._server = homework, server
        limits = homework.settings.limits
        self._limits = replace(limits, memory_mb=min(limits.memory_mb, most_memory_mb))
        _require_packages(homework)
        for question in homework.autograded.values():
            question.checks  # noqa: B018 (a fault in the course must stop the run, not each grade)
        self._planner = Planner(homework)
        private = [p for p in homework.files.values() if p not in homework.public_data.values()]
        self.protections = try_protections(server, [*private, *secrets], self._limits)

    def grade(self, files: Sequence[SubmittedFile], diagnose_preview: bool = False) -> Graded:
        homework, limits = self.homework, self._limits
        session = Session(self._server, homework, self._planner, files, limits)
        marking = Marking(homework, session)
        written: dict[str, WrittenAnswer] = {}
        figures: dict[str, bytes] = {}
        trouble = ""
        try:
            with (
                guarded(limits.submission_seconds, 2 * limits.memory_mb),
                warnings.catch_warnings(),
            ):
                warnings.simplefilter("ignore")
                try:
                    session.open()
                    marking.run(diagnose_preview)
                finally:
                    session.close()
                    written, figures = find_written(
                        session.cells, released_cells(homework), list(homework.by_staff)
                    )
        except Ungradable as cause:
            trouble = str(cause)
        except TooLong:
            trouble = f"The grader's own work passed the limit of {limits.submission_seconds:g} s."
        except UserError:
            raise
        except Exception as fault:
            if isinstance(fault, OSError) and fault.errno in (errno.ENOSPC, errno.EDQUOT):
                raise UserError(f"The disk that holds {self._server.root} is full.") from None
            # Not its message, which may quote a hidden input.
            frame = traceback.extract_tb(fault.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            trouble = f"{GRADER_FAULT}: {type(fault).__name__} in {place}."
        held = self.protections.held
        result = make_result(homework, held, trouble, session.notes, marking.results)
        result["written"] |= written
        if not marking.preview.checks:
            marking.preview.notes = result["notes"]
        return Graded(result, figures, marking.preview)


def _require_packages(homework: Homework) -> None:
    for package in homework.settings.packages:
        try:
            metadata.version(Requirement(package).name)
        except (metadata.PackageNotFoundError, ValueError):
            raise UserError(
                f"{homework.name} needs the package {package}, or right answers would fail. "
                f"Run `pip install '{package}'`."
            ) from None
