"""Runs one submission to a course's assignment, and keeps its answers ready to be called.

The `Planner` says what a student's process is told to run. The `Session` runs that, in a new
process if the last one is lost.
"""

import contextlib
import io
import pickle
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._authoring.handout import prompt
from .._authoring.homework import Homework, handout_facts, released_cells
from .._authoring.runner import TooLong, is_course_module, run_limited
from .._checks.cells import checksum, stamp_in
from .._checks.findings import Finding
from .._checks.kernel.plan import plan_of
from .._checks.lending import OutOfReach, is_lent_or_its_method, is_usable, use, within_reach
from .._checks.objects import Objects, backward_of, without_proxies
from .._checks.outcomes import AnswerRaised, Outcome, builtin_kind
from .._checks.source.answer import AnswerOutline
from .._checks.source.outline import Outline
from .._checks.values import as_numbers, kind_of, walk
from .._checks.values.table import OBJECTS
from .._checks.written import find_everything
from .._errors import Ungradable
from .._protocol.messages import (
    Call,
    CallbackRaised,
    CellsRan,
    Failed,
    GetAnswer,
    Operate,
    Returned,
    RunCells,
    TooLarge,
    Tracked,
)
from .._settings import Limits
from .._submissions.choose import Asked, Work
from .._submissions.files import SubmittedFile
from .cell_report import CellReport, Sources
from .given_files import GivenFiles
from .process import HungTheJudge, Lost, Process, Served
from .releases import Release
from .warm import WarmServer
from .workspace import Workspace


class Planner:
    """What the judge works out once for a class: the files to place, and the cells to run."""

    def __init__(self, homework: Homework) -> None:
        self.homework = homework
        self._handout = handout_facts(homework)
        self._given = homework.public_data | homework.shipped
        self._given_modules = {cell.name: cell.source for cell in homework.modules}
        released = {path.name for path in (self._given | homework.handout_files).values()}
        released |= {"README.md", "requirements.txt", f"{homework.name}.html", "__zip_filename__"}
        self.asked = Asked(
            homework.name,
            self._handout,
            homework.cells,
            released,
            lambda cells: find_everything(cells, released_cells(homework), list(homework.by_staff)),
            list(homework.shipped),
            len(homework.homes) < len(homework.questions),
        )
        self.given_cells = {self._handout.imports, *(it.source for it in released_cells(homework))}
        prompts = {name: prompt(homework.cells, name) for name in homework.autograded}
        stamp = stamp_in(released_cells(homework))
        data = dict.fromkeys(self._handout.variables, checksum(str(homework.given_data)))
        self.release = Release([*homework.cells, *homework.modules], stamp, prompts, data)

    def plan(self, work: Work) -> RunCells:
        modules = work.modules() | self._given_modules | work.answer_files
        return plan_of(work.cells, modules, self._handout, work.path.name if work.is_script else "")

    def place_files(self, work: Work, folder: Path, given: GivenFiles) -> None:
        """The course's files replace the student's, but for those in which answers live."""
        for name, source in self._given.items():
            target = folder / name
            for parent in reversed(target.relative_to(folder).parents):
                if (folder / parent).is_file():
                    (folder / parent).unlink()
                (folder / parent).mkdir(exist_ok=True)
            if name not in work.answer_files:
                given.put(source, target)
            elif not target.is_dir():
                target.write_text(work.answer_files[name], encoding="utf-8")


Lacks = dict[tuple[str, str, int], Finding | None]
"""What this machine lacked, if anything, by each error's kind and place."""


class Session(Workspace):
    """One submission to a course's assignment, whose answers the judge can call."""

    def __init__(
        self, planner: Planner, server: WarmServer, files: Sequence[SubmittedFile], limits: Limits
    ) -> None:
        super().__init__(server, planner.asked, files, limits)
        self.out_of_time: Ungradable | None = None
        self.lacks: Lacks = {}
        """Gathers what this machine lacked, for the answer that is being called."""
        self.homework, self.release, self._planner = planner.homework, planner.release, planner
        self.given_cells = planner.given_cells
        self._cells_must_end = limits.submission_seconds / 2
        self.use_objects(lambda liberty: False)

    def open(self) -> None:
        """Run the chosen file's cells."""
        work = self.work
        self.plan = self._planner.plan(work)
        self.sources = Sources(self.plan.modules | self.plan.cells)
        self.report = CellReport(self.plan, self._start_over(), self.sources)
        self.notes += self.report.notes
        self._refuse_other_homework(work.path.name, self.report.outline)

    def afresh(self, plan: RunCells) -> "Session":
        other = self._copy_for(plan)
        other.out_of_time = None
        return other

    def ensure_process(self) -> Process:
        """The live process. If there is none, this starts one and runs the cells in it."""
        if self.out_of_time:
            raise self.out_of_time
        if self._process is None:
            self._start_over()
        assert self._process
        return self._process

    def _start_over(self) -> CellsRan:
        while True:
            process = self._start(self.plan, self._planner.place_files, self._serve)
            if said := self._run_cells(process, self.plan):
                return said

    def use_objects(self, allows: Callable[[str], bool]) -> Objects:
        """Start a check's use of the process's objects."""
        self._objects = Objects(self._operate, allows, is_own=is_usable)
        return self._objects

    def _operate(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self.ask(Operate(name, arguments, keywords, parcels_for((arguments, keywords))))

    def ask(self, request: Operate | GetAnswer) -> Any:
        self.ensure_process().channel.send(request)
        if (outcome := self.next_outcome()).raised:
            raise AnswerRaised.of(outcome.raised)
        return outcome.value

    def next_outcome(self, seconds: float = 0) -> Outcome:
        seconds = max(seconds, self.limits.call_seconds)
        process = self.ensure_process()
        match process.reply(seconds, Returned, Failed, TooLarge):
            case Returned(value, changed, converted):
                return Outcome(value, None, None, changed, converted, process.channel.last_digest)
            case Failed("MemoryError"):
                raise Lost("memory")
            case Failed("SystemExit"):
                raise Lost("ended")
            case Failed() as failed:
                self._note_a_full_disk([failed])
                # An error that is the code's own on one input is its own on the others too.
                if self.lacks.get(error := (failed.kind, failed.where, failed.line), True):
                    self.lacks[error] = self.sources.lack(failed)
                return Outcome(raised=self.sources.raised(failed))
        raise Lost("nonsense")

    def _serve(self, call: Call) -> Served:
        """Run a stand-in, or use a function or an object that a check passed."""
        is_operation = isinstance(call.target, str)
        uses_an_object = is_operation or is_lent_or_its_method(call.target)

        def run() -> Served:
            arguments, keywords = given = self._objects.wrapped((call.arguments, call.keywords))
            if is_operation:
                return Returned(without_proxies(use(call.target, *arguments)))
            if uses_an_object:
                value = within_reach(result := call.target(*arguments, **keywords))
            else:
                value = result = call.target(*map(_as_array, arguments), **keywords)
            value, graph = without_proxies(value), backward_of(given, result)
            return Tracked(value, graph) if graph else Returned(value)

        try:
            return run_limited(run, self.limits.call_seconds)
        except TooLong:
            # It may have been stopped in the middle of a message.
            raise HungTheJudge("time") from None
        except OutOfReach as error:
            return CallbackRaised(str(error), "AttributeError")
        except Exception as error:
            if uses_an_object:
                # Loops and `hasattr` go by the kind. The message could hold a hidden input.
                kind = builtin_kind(error)
                return CallbackRaised(f"The grader's object raised {kind} on this use.", kind)
            return CallbackRaised(
                f"The grader's function raised {type(error).__name__} on these arguments."
            )

    def _refuse_other_homework(self, name: str, outline: Outline) -> None:
        asked = outline.handout.questions
        answers = (AnswerOutline(outline, each) for each in asked)
        present = sum(bool(each.is_defined or each.failed_definition) for each in answers)
        code = "\n".join(self.plan.cells.values())
        foreign = set(re.findall(r"grader\.check\(.(\w+)", code)).difference(asked)
        if asked and (not present or present < min(len(foreign), len(asked) / 2)):
            self.asked.refuse_unrun_code(self.work.texts())
            raise Ungradable(
                f"{name} defines {present or 'none'} of the {len(asked)} names that "
                f"{self.homework.name} asks for. It may be another homework."
            )


def _as_array(value: Any) -> Any:
    """The judge's functions are NumPy code, and a student's loop may hand them a list."""
    array = as_numbers(value) if isinstance(value, list) else None
    return value if array is None else array


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        home = str(getattr(value, "__module__", ""))
        if is_course_module(home) or home.partition(".")[0] == "autograder":
            raise pickle.PicklingError("The course's code and the student's objects stay put.")
        return NotImplemented


def parcels_for(arguments: Any) -> list[tuple[Any, Any]]:
    """Each library's object, such as an estimator, with the bytes that give an answer a copy.

    Only the student's process unpickles, and only what the judge made. A function stays with the
    judge, and is called back.
    """
    parcels = []
    for part in walk(arguments):
        if kind_of(part) is OBJECTS and (not callable(part) or hasattr(type(part), "state_dict")):
            with contextlib.suppress(pickle.PicklingError, TypeError, AttributeError):
                _Packer(packed := io.BytesIO()).dump(part)
                parcels.append((part, np.frombuffer(packed.getvalue(), np.uint8)))
    return parcels
