"""An otter zip as a `Source`, made from the zip, the flags and what an earlier run stored."""

import copy
import hashlib
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ... import __version__
from ..._authoring.environment import environment_in_words
from ..._errors import UserError
from ..._judge.warm import WarmServer
from ..._lms.downloads import collect
from ..._model.assignment import Assignment, Origin, Question, Scale
from ..._otter.handout import (
    SAMPLE,
    Notebooks,
    cells_in,
    common_cells,
    find_notebooks,
    write_metadata_tests,
)
from ..._otter.homework import (
    DESCRIPTION,
    LIMITS,
    NAMELESS,
    OtterHomework,
    OtterRecord,
    extract,
    stated_name,
)
from ..._otter.manual import manual_questions, prompt_in
from ..._submissions.attempts import settle
from ..._submissions.files import SubmittedFile
from ..source import Command, Handout, Source
from . import KIND, zips_like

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
        return WarmServer([homework.folder, *hidden], sandbox, homework.libraries)

    def prepare(self) -> "StartGrading":
        # Imported here, they load while the server warms up.
        from ..._judge.otter.grading import OtterGrading
        from ..._judge.otter.session import OtterPlanner, OtterSession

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


@contextmanager
def otter_homework(command: Command) -> Iterator[OtterHomework]:
    archive, flags, earlier = Path(command.name), command.options, command.earlier
    if flags.course:
        raise UserError("An otter zip needs no --course.")
    limits = {name.lower().replace("-", "_"): value for name, value in flags.limits.items()}
    if unknown := limits.keys() - vars(LIMITS):
        raise UserError(f"There is no limit {min(unknown)}. Use one of: {', '.join(vars(LIMITS))}.")
    with tempfile.TemporaryDirectory(prefix="autograder-otter-") as scratch:
        folder = Path(scratch).resolve()
        extract(archive, folder / "source")
        notebooks = find_notebooks(archive, flags.notebook, folder)
        _add_metadata_tests(folder / "source", notebooks)
        homework = OtterHomework(folder)
        homework.archive, homework.solution = archive.resolve(), notebooks.solution
        name = homework.config.assignment_name or stated_name(archive) or notebooks.name
        name = re.sub(r"[^\w .-]+", "_", str(name))

        record: OtterRecord = {
            "limits": {},
            "points": {},
            "handout": [],
            "learned_from": 0,
            "manual": [],
        }
        # An assignment that was graded before keeps its name, its flags and its handout.
        if earlier and earlier.source_settings.keys() == record.keys():
            if not name or earlier.name in (name, NAMELESS):
                name = earlier.name
                record = cast(OtterRecord, copy.deepcopy(earlier.source_settings))
        name = name or NAMELESS
        record["limits"] |= limits
        record["points"] |= flags.points
        _learn_handout(record, homework, notebooks, name, command)
        names = [question["name"] for question in record["manual"]]
        if unknown := flags.points.keys() - names:
            raise UserError(
                f"--points names {min(unknown)}, but the questions that staff mark are: "
                f"{', '.join(names) or 'none'}."
            )
        homework.settle(name, record)
        yield homework


def _add_metadata_tests(source: Path, notebooks: Notebooks) -> None:
    if not any((source / "tests").glob("*.py")):
        inside = sorted(source.rglob("*.ipynb"))
        candidates = [*inside, notebooks.solution, notebooks.student]
        if (used := write_metadata_tests(candidates, source / "tests")) in inside:
            used.unlink()  # As a support file, it would show students the hidden tests.


def _learn_handout(
    record: OtterRecord, homework: OtterHomework, notebooks: Notebooks, name: str, command: Command
) -> None:
    """What is stored stays, unless this run knows better."""
    if notebooks.student:
        cells, record["learned_from"] = cells_in(notebooks.student), None
    elif (known := record["learned_from"]) is not None and known < SAMPLE:
        every = settle(collect(command.paths, name, skip=command.out)[0])
        step = max(len(every) // SAMPLE, 1)
        sample = [submission.files for submission in every[::step][:SAMPLE]]
        if len(sample) <= known:
            return
        cells = common_cells(sample, replace(LIMITS, **record["limits"]))  # type: ignore[arg-type]
        if not cells:
            return
        record["learned_from"] = len(sample)
    else:
        return
    record["handout"] = [(cell.is_code, cell.source) for cell in cells]
    tests, solution = [suite.name for suite in homework.suites], cells_in(notebooks.solution)
    record["manual"] = manual_questions(
        cells, solution, notebooks.settings, record["manual"], tests
    )
