"""Runs a submission on the public tests alone, in a process that has no part in any score."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from ..._model.serving import Preview
from ..._protocol.messages import RunNotebook
from ..._settings import Limits
from ..._submissions.choose import Work
from ..._submissions.files import SubmittedFile
from ..engine import FULL_DISK
from ..given_files import GivenFiles
from ..result import lack_notes
from ..warm import WarmServer
from .answer import AdoptedAnswer
from .program import Program
from .result import check_results
from .session import AdoptedPlanner, AdoptedSession


class PublicSession(AdoptedSession):
    """A session that runs only the public tests, for a preview."""

    def __init__(
        self,
        planner: AdoptedPlanner,
        server: WarmServer,
        files: Sequence[SubmittedFile],
        limits: Limits,
    ) -> None:
        super().__init__(planner, server, files, limits, lambda suite: None)
        self._suites, self._is_public_only = dict(planner.public_parts), True

    def _request(self) -> RunNotebook:
        return self.homework.preview_plan(self.work)

    def _place_files(self, work: Work, folder: Path, given: GivenFiles) -> None:
        self.homework.place_preview_files(work, folder, given.put)

    def preview(self, preview: Preview) -> None:
        """Run the submission, and fill in `preview`.

        Raises `Ungradable` if its cells cannot run.
        """
        try:
            with contextlib.closing(self):
                self.choose()
                self.run()
        finally:
            preview.notes += [*self.notes, *self.declined_notes]
            preview.notes += [FULL_DISK] * self.met_a_full_disk
        program, lacks = Program(self), list(self.report.lacks.values())
        for part in self.planner.public_parts.values():
            if part.cases:
                answer = AdoptedAnswer(part, program, None)
                lacks += answer.lacks
                _add(answer, preview)
        preview.notes += [*self.report.notes, *lack_notes(lacks)]


def _add(answer: AdoptedAnswer, preview: Preview) -> None:
    name, texts = answer.suite.name, [verdict.shown for verdict in answer.verdicts]
    preview.checks[name] = check_results(answer, texts, shows_hidden=False)
    if not answer.is_answered:
        preview.diagnoses[name] = "Not answered."
    elif cause := answer.cause or (not answer.is_right and answer.exception):
        preview.diagnoses[name] = cause.sentence()
