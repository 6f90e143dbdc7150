"""An otter zip, as a `Source`."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ... import __version__
from ..._authoring.environment import environment_in_words
from ..._judge.warm import WarmServer
from ..._model.assignment import Assignment, Origin, Question, Scale
from ..._otter.homework import DESCRIPTION, OtterHomework
from ..._otter.manual import prompt_in
from ..._submissions.submission import SubmittedFile
from ..source import Command, Handout, Source
from . import KIND, zips_like
from .opening import otter_homework

if TYPE_CHECKING:
    from ..._judge.engine import StartGrading
    from ..._runners.graders import Grader


class OtterSource(Source):
    def __init__(self, homework: OtterHomework) -> None:
        self._homework = homework
        self.limits, self.packages = homework.limits, homework.packages

    @classmethod
    @contextmanager
    def open(cls, command: Command) -> Iterator[Source]:
        with otter_homework(command) as homework:
            yield cls(homework)

    @classmethod
    def from_bundle(cls, folder: Path, name: str) -> Source:
        homework = OtterHomework(folder)
        homework.settle(name, json.loads((folder / DESCRIPTION).read_bytes()))
        return cls(homework)

    @cached_property
    def assignment(self) -> Assignment:
        homework = self._homework
        return Assignment(
            homework.name,
            homework.title,
            tuple(self._describe(it.name, float(it.points)) for it in homework.questions),
            self._versions(),
            scale=self._scale(),
            shows_prompts=not homework.record["learned_from"],
            takes_mistakes=False,
            # As JSON gives it back, so that a stored assignment equals this one.
            source_settings=json.loads(json.dumps(homework.record)),
        )

    def _describe(self, name: str, points: float) -> Question:
        if name not in self._homework.by_staff:
            return Question(name, points)
        return Question(
            name,
            points,
            by_staff=True,
            prompt=prompt_in(self._homework.blocks[name]),
            model_answer=self._homework.by_staff[name].model_answer,
        )

    def _versions(self) -> dict[str, str]:
        """The zip counts by its contents, so making it again regrades nobody."""
        digest = hashlib.sha256(ascii([self._homework.cells, list(self._homework.blocks)]).encode())
        for name, path in self.bundle.items():
            if name != DESCRIPTION:
                digest.update(ascii(name).encode() + hashlib.sha256(path.read_bytes()).digest())
        return {
            "assignment": digest.hexdigest()[:16],
            "limits": ", ".join(f"{name}={value:g}" for name, value in vars(self.limits).items()),
            "autograder": __version__,
            "environment": environment_in_words(self.packages),
        }

    def _scale(self) -> Scale | None:
        config = self._homework.config
        is_set = config.points_possible is not None or config.score_threshold is not None
        if is_set and self._homework.suites:
            return Scale(config.points_possible, config.score_threshold)
        return None

    @cached_property
    def origin(self) -> Origin:
        archive = self._homework.archive
        return {"kind": KIND.name, "path": str(archive), "files": zips_like(archive)}

    @property
    def handout(self) -> Handout:
        # Most tests print only `False` for a wrong answer, whatever is wrong with it.
        return Handout(self._homework.cells, self._homework.asking_for_code, outputs_tell=False)

    @property
    def warnings(self) -> list[str]:
        return self._homework.warnings

    @property
    def bundle(self) -> dict[str, Path]:
        return self._homework.files

    @property
    def secrets(self) -> list[Path]:
        originals = [self._homework.archive, self._homework.solution]
        return [*self.bundle.values(), *(path for path in originals if path and path.is_file())]

    def start_server(self, sandbox: bool, hidden: Sequence[Path]) -> WarmServer:
        homework = self._homework
        return WarmServer([homework.folder, *hidden], sandbox, homework.libraries, for_otter=True)

    def prepare(self) -> "StartGrading":
        # Imported here, they load while the server warms up.
        from ..._judge.otter.grading import OtterGrading
        from ..._judge.otter.plan import OtterPlanner
        from ..._judge.otter.session import OtterSession

        start_session = partial(OtterSession, OtterPlanner(self._homework))
        return lambda server, files, limits: OtterGrading(start_session(server, files, limits))

    def try_solution(self, grader: "Grader") -> str:
        """Nothing has proved that an otter solution passes anywhere, so a failure only warns."""
        from ..preflight import warn_of_lost_points

        solution = self._homework.solution
        if solution is None:
            return ""
        paths = [solution, *sorted(solution.parent.glob("*.py"))]
        result = grader.grade_solution([SubmittedFile(path.name, path) for path in paths])
        return warn_of_lost_points(result, solution)
