"""An assignment that was written for another tool, as a `Source`. Each tool has a subclass."""

import copy
import hashlib
import json
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import __version__
from .._adopted.homework import LIMITS, SETTINGS, AdoptedHomework
from .._authoring.environment import environment_in_words
from .._errors import UserError
from .._judge.warm import WarmServer
from .._model.assignment import Assignment, Question
from .._model.results import Result, is_right, notes
from .._submissions.files import files_under, is_litter, some
from .source import Command, Handout, Source, sha256_of

if TYPE_CHECKING:
    from .._judge.engine import StartGrading
    from .._runners.graders import Grader


class AdoptedSource(Source):
    """The part of `Source` that otter, nbgrader and unittest assignments share."""

    def __init__(self, homework: AdoptedHomework, path: Path = Path()) -> None:
        """`path` is where the instructor keeps it, if that is on this machine."""
        self.homework, self.path = homework, path
        self.limits, self.packages = homework.limits, homework.requirements.installed

    @staticmethod
    def settings_in(folder: Path) -> Any:
        return json.loads((folder / SETTINGS).read_bytes())

    @cached_property
    def assignment(self) -> Assignment:
        homework = self.homework
        return Assignment(
            homework.name,
            homework.title,
            tuple(self._describe(it.name) for it in homework.questions),
            self._versions(),
            scale=homework.scale,
            shows_prompts=bool(homework.handout) or not homework.cells,
            takes_mistakes=False,
            # As JSON gives it back, so that a stored assignment equals this one.
            source_settings=json.loads(json.dumps(homework.settings)),
        )

    def _describe(self, name: str) -> Question:
        if not (marked := self.homework.by_staff.get(name)):
            return Question(name, float(self.homework.autograded[name].points))
        return Question(
            name,
            float(marked.points),
            by_staff=True,
            prompt=self.homework.prompt(name),
            model_answer=marked.model_answer,
            rubric=marked.rubric,
            extra_credit=marked.extra_credit,
        )

    def _versions(self) -> dict[str, str]:
        """The digests that decide whether a stored result is up to date.

        Files count by their contents, so making a zip again regrades nobody.
        """
        homework = self.homework
        told = [homework.cells, list(homework.by_staff), homework.slip_cost]
        digest = hashlib.sha256(ascii(told).encode())
        for name, path in homework.files.items():
            if name != SETTINGS:
                digest.update(ascii(name).encode() + sha256_of(path))
        return {
            "assignment": digest.hexdigest()[:16],
            "limits": ", ".join(f"{name}={value:g}" for name, value in vars(self.limits).items()),
            "autograder": __version__,
            "environment": environment_in_words(self.packages),
        }

    @property
    def handout(self) -> Handout:
        # Most tests print only `False` for a wrong answer, whatever is wrong with it.
        return Handout(self.homework.cells, self.homework.asking_for_code, outputs_tell=False)

    @property
    def warnings(self) -> list[str]:
        return self.homework.warnings

    @property
    def bundle(self) -> dict[str, Path]:
        return self.homework.files

    @property
    def originals(self) -> list[Path]:
        """The instructor's own files and folders, of which the bundle holds copies."""
        paths = [self.path, Path(self.homework.settings.get("solution", ""))]
        return [path for path in paths if path.is_absolute() and path.exists()]

    @property
    def secrets(self) -> list[Path]:
        return [*self.bundle.values(), *(path for path in self.originals if path.is_file())]

    def solutions_among(self, files: Mapping[str, bytes]) -> list[str]:
        solved = {it.path.read_bytes() for it in self.homework.solution}
        # One file of several may be the same as students start with.
        secret = solved if solved <= set(files.values()) else set()
        secret |= {path.read_bytes() for path in self.masters}
        return [name for name, content in files.items() if content.strip() and content in secret]

    @property
    def masters(self) -> list[Path]:
        """The instructor's own files that are sure to hold solutions or tests."""
        return [path for path in self.originals if path.is_file()]

    def start_server(self, sandbox: bool, hidden: Sequence[Path]) -> WarmServer:
        own = [self.homework.folder, *self.originals]
        return WarmServer([*own, *hidden], sandbox, self.homework.libraries)

    def prepare(self) -> "StartGrading":
        # Imported here, they load while the server warms up.
        from .._judge.adopted.grading import AdoptedGrader

        return AdoptedGrader(self.homework).start

    def try_solution(self, grader: "Grader") -> str:
        from .preflight import stop_grading, warn_of_lost_points

        homework = self.homework
        if not homework.solution:
            return ""
        result = grader.grade_solution(homework.solution)
        warning = warn_of_lost_points(result, result["work"] or homework.solution[0].name)
        if warning and self.must_pass:
            homework.shows_hidden = True  # The run ends here, so only staff read this result.
            result = grader.grade_solution(homework.solution)
            way_on = (
                "No student was graded. To go on with the tests as they are, add --grade-anyway."
            )
            stop_grading(result, f"{self.why_it_fails(result)}\n{way_on}")
        return warning

    @property
    def must_pass(self) -> bool:
        """Whether nobody is graded if the solution fails a test."""
        return not self.homework.settings.get("grade_anyway")

    def why_it_fails(self, result: Result) -> str:
        """The error message for a solution that fails its own tests."""
        lost = {name: it for name, it in result["questions"].items() if not is_right(it)}
        lost = {name: it for name, it in lost.items() if it["max_score"]}
        lines = [
            f"The solution fails its own tests here, in {some(list(lost))}, so right answers would "
            "too.",
            *notes(result)[:5],
            *(f"{name}: {it['message']}" for name, it in list(lost.items())[:3] if it["checks"]),
            *self.hints(result),
            "Mend the tests or the solution, or install the versions that they were written for.",
        ]
        return "\n".join(lines)

    def hints(self, result: Result) -> list[str]:
        """What this tool knows of why a solution may fail."""
        return []


class ToolSource(AdoptedSource):
    """The source for one other tool. A subclass implements `read`, `load` and `origin`."""

    @classmethod
    @abstractmethod
    def read(cls, command: Command, folder: Path) -> AdoptedHomework:
        """Copy the instructor's files into the empty `folder`, and load the assignment from there.

        Take its settings from `settings_for`.
        """

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> AdoptedHomework:
        """Load the assignment from a folder that `read` has filled.

        The caller then calls `settle`.
        """

    @classmethod
    @contextmanager
    def open(cls, command: Command) -> Iterator[Source]:
        if command.options.course:
            raise UserError(f"{command.name} is no part of a course, so it needs no --course.")
        with tempfile.TemporaryDirectory(prefix="autograder-adopted-") as scratch:
            yield cls(cls.read(command, Path(scratch).resolve()), Path(command.name).resolve())

    @classmethod
    def from_bundle(cls, folder: Path, name: str) -> Source:
        homework = cls.load(folder)
        homework.settle(name, cls.settings_in(folder))
        return cls(homework)


def settings_for(command: Command, name: str) -> dict[str, Any]:
    """The settings of the assignment `name`: the stored ones, overridden by this run's flags.

    So no flag must be given twice, and a late submission is graded as the others were.
    """
    flags, earlier = command.options, command.earlier
    settings = copy.deepcopy(earlier.source_settings) if earlier and earlier.name == name else {}
    limits = {key.lower().replace("-", "_"): value for key, value in flags.limits.items()}
    if unknown := limits.keys() - vars(LIMITS):
        raise UserError(f"There is no limit {min(unknown)}. Use one of: {', '.join(vars(LIMITS))}.")
    settings["limits"] = settings.get("limits", {}) | limits
    if flags.slip_cost is not None:
        settings["slip_cost"] = flags.slip_cost or None
    if flags.grade_anyway:
        settings["grade_anyway"] = True
    if flags.solution:
        settings["solution"] = str(flags.solution.resolve())
    return settings


def copy_files(original: Path, folder: Path) -> None:
    """Copy a file, or all that a folder holds but for litter, into `folder`."""
    if not original.exists():
        raise UserError(f"{original} does not exist.")
    paths = {original.name: original} if original.is_file() else {}
    paths |= {it.name: it.path for it in files_under(original) if not is_litter(it.name)}
    for name, path in paths.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
