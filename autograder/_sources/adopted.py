"""An assignment that was written for another tool, as a `Source`. Each tool has a subclass."""

import copy
import hashlib
import json
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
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
from .._submissions.files import files_under, is_litter
from .source import Command, Handout, Source

if TYPE_CHECKING:
    from .._judge.engine import StartGrading
    from .._runners.graders import Grader


class AdoptedSource(Source):
    """A subclass gives `read`, `load` and `origin`."""

    def __init__(self, homework: AdoptedHomework, path: Path = Path()) -> None:
        """`path` is where the instructor keeps it, if that is on this machine."""
        self.homework, self.path = homework, path
        self.limits, self.packages = homework.limits, homework.requirements.installed

    @classmethod
    @abstractmethod
    def read(cls, command: Command, folder: Path) -> AdoptedHomework:
        """Fill the empty folder from the instructor's files, and load it. Use `settings_for`."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> AdoptedHomework:
        """Load it from a folder that `read` has filled. The caller settles it."""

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
        homework.settle(name, json.loads((folder / SETTINGS).read_bytes()))
        return cls(homework)

    @cached_property
    def assignment(self) -> Assignment:
        homework = self.homework
        return Assignment(
            homework.name,
            homework.title,
            tuple(self._describe(it.name, float(it.points)) for it in homework.questions),
            self._versions(),
            scale=homework.scale,
            shows_prompts=bool(homework.handout) or not homework.cells,
            takes_mistakes=False,
            # As JSON gives it back, so that a stored assignment equals this one.
            source_settings=json.loads(json.dumps(homework.settings)),
        )

    def _describe(self, name: str, points: float) -> Question:
        if not (marked := self.homework.by_staff.get(name)):
            return Question(name, points)
        prompt = self.homework.prompt(name)
        return Question(
            name, points, by_staff=True, prompt=prompt, model_answer=marked.model_answer
        )

    def _versions(self) -> dict[str, str]:
        """Its files count by their contents, so making a zip again regrades nobody."""
        homework = self.homework
        told = [homework.cells, list(homework.by_staff), homework.slip_cost]
        digest = hashlib.sha256(ascii(told).encode())
        for name, path in self.bundle.items():
            if name != SETTINGS:
                digest.update(ascii(name).encode() + hashlib.sha256(path.read_bytes()).digest())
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

    def start_server(self, sandbox: bool, hidden: Sequence[Path]) -> WarmServer:
        own = [self.homework.folder, *self.originals]
        return WarmServer([*own, *hidden], sandbox, self.homework.libraries)

    def prepare(self) -> "StartGrading":
        # Imported here, they load while the server warms up.
        from .._judge.adopted.grading import AdoptedGrader

        return AdoptedGrader(self.homework).start

    def try_solution(self, grader: "Grader") -> str:
        from .preflight import require_full_marks

        if files := self.homework.solution:
            require_full_marks(grader.grade_solution(files))
        return ""


def settings_for(command: Command, name: str) -> dict[str, Any]:
    """What an earlier run stored of the assignment `name`, with this run's flags on top.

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
