"""Shares the handout's opening cells: they run once, and each student's process is forked there.

A student gets an opening only if running its cells in their own process would give the very same
state: they have these cells unchanged, and no file of their own that the cells looked for.
"""

import contextlib
import math
import re
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._checks.kernel.plan import keeps_settings
from .._checks.source.names import is_stub
from .._checks.source.statements import Statement, split, without_magics
from .._folders import remove_tree
from .._protocol.messages import Open, OpeningCellRan, Reached, RunCells, RunNotebook
from .._settings import Limits
from .given_files import GivenFiles
from .process import Lost, NotShareable, Process

if TYPE_CHECKING:
    from .warm import WarmServer

Request = RunCells | RunNotebook
_Cell = tuple[str, str]
"""A cell's name and its source."""

_TEXTS_AND_COMMENTS = re.compile(
    r"""(?:(?:[A-Za-z]\w* *= *(?:"[^"\\\n]*"|'[^'\\\n]*'))? *(?:#.*)?\n)*"""
)
_MOST_STARTS = 8
_WORTH_SHARING = 0.1
"""The seconds that cells must take to get a further opening."""


def plan_in(request: Request) -> RunCells:
    return request.plan if isinstance(request, RunNotebook) else request


def opening_cells(request: Request, given: Collection[str]) -> list[str]:
    """The names of the first cells, as far as they are `given` and hold no answer or test.

    A cell that only states the student's name is passed over, and runs after them.
    """
    plan, names = plan_in(request), []
    tested = {*request.checks_after, *request.restarts} if isinstance(request, RunNotebook) else ()
    for name, source in plan.cells.items():
        if name not in tested and _only_names_the_student(name, plan):
            continue
        has_hung = plan.fatal.get(name) or name in plan.definitions_only
        if source not in given or has_hung or name in tested or name in plan.saved_errors:
            break
        statements = [] if name in plan.experiments else split(name, source, without_magics)
        if any(_is_part_of_a_question(each, plan) for each in statements):
            break
        names.append(name)
    return names


def _only_names_the_student(cell: str, plan: RunCells) -> bool:
    """Whether it has only comments, and texts that no other code names, as in `NAME = "Ida"`."""
    if not _TEXTS_AND_COMMENTS.fullmatch(plan.cells[cell] + "\n"):
        return False
    if not (names := re.findall(r"(?m)^\w+", plan.cells[cell])):
        return True
    others = [code for name, code in (plan.cells | plan.modules).items() if name != cell]
    words = {*re.findall(r"\w+", "\n".join(others)), *plan.handout.questions}
    return words.isdisjoint(names)


def _is_part_of_a_question(statement: Statement, plan: RunCells) -> bool:
    is_answer = not statement.binds.isdisjoint(plan.handout.questions)
    has_gap = "..." in statement.unparsed or "NotImplementedError" in statement.unparsed
    is_blank = has_gap and is_stub(statement.node)
    return is_answer or is_blank or bool(statement.checked)


@dataclass
class Opening:
    """A process that has run some cells, and now only forks."""

    process: Process
    folder: Path
    setting: Any
    """All that its state depends on, besides the cells."""
    cells: list[_Cell] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    """What each cell took, by its name. Each student is charged that."""
    lookups: list[OpeningCellRan] = field(default_factory=list)

    def place_its_files(self, folder: Path, given: GivenFiles) -> None:
        """Give a student's folder what the cells wrote."""
        for name in self.lookups[-1].made:
            if (self.folder / name).is_dir():
                (folder / name).mkdir(exist_ok=True)
            else:
                given.put(self.folder / name, folder / name)


class Openings:
    """Starts one warm server's openings as they are needed. A worker inherits its parent's."""

    def __init__(self, server: "WarmServer") -> None:
        self._server, self._starts = server, 0
        self._live: list[Opening] = []
        self._known: dict[str, tuple[float, OpeningCellRan]] = {}
        """By a cell's source, what it took and looked for when it last ran."""
        self._unshareable: set[tuple[str, ...]] = set()
        """The sources of each run of cells whose last one could not be shared."""

    def find(
        self, request: Request, names: list[str], files: GivenFiles, folder: Path, limits: Limits
    ) -> Opening | None:
        """The longest opening that suits this run. `names` are its `opening_cells`."""
        has_other_seed = isinstance(request, RunNotebook) and request.chance
        if has_other_seed or not (names and files.are_all_placed):
            return None
        plan, own = plan_in(request), _OwnFiles(list(files.others_in(folder)))
        offered = {path.relative_to(folder): source for path, source in files.offered.items()}
        setting = _open(request, [], offered), offered, limits.cell_seconds, limits.memory_mb
        cells = [(name, plan.cells[name]) for name in names]
        while True:
            suitable = [
                each
                for each in self._live
                if each.cells == cells[: len(each.cells)] and each.setting == setting
                if not any(map(own.were_looked_for, each.lookups))
            ]
            best = max(suitable, key=lambda each: len(each.cells), default=None)
            wanted = self._worth_starting(cells, len(best.cells) if best else 0, own)
            held = sum(each.process.megabytes - self._server.megabytes for each in self._live)
            if not wanted or self._starts >= _MOST_STARTS or held > limits.memory_mb:
                return best
            self._start(_open(request, wanted, offered), offered, setting, limits)

    def forget(self, opening: Opening) -> None:
        self._live.remove(opening)
        opening.process.kill()
        remove_tree(opening.folder)

    def close(self) -> None:
        for opening in list(self._live):
            self.forget(opening)

    def _worth_starting(self, cells: list[_Cell], shared: int, own: "_OwnFiles") -> list[_Cell]:
        """The cells of a new opening, if one would gain over sharing the first `shared`."""
        usable: list[_Cell] = []
        gains = False
        for cell in cells:
            seconds, lookups = self._known.get(cell[1], (math.inf, None))
            if _sources([*usable, cell]) in self._unshareable:
                break
            if lookups and own.were_looked_for(lookups):
                break
            usable.append(cell)
            gains |= len(usable) > shared and seconds > _WORTH_SHARING
        # Even quick cells are worth the first one, since most of a class will use it.
        return usable if gains or not self._live else []

    def _start(self, request: Open, files: dict[Path, Path], setting: Any, limits: Limits) -> None:
        self._starts += 1
        folder = Path(tempfile.mkdtemp(dir=self._server.work))
        given = GivenFiles(self._server.copies)
        with contextlib.ExitStack() as undo:
            undo.callback(remove_tree, folder)
            for name, source in files.items():
                given.put(source, folder / name)
            process = Process(self._server, folder, folder, limits, given=given, forks=True)
            undo.callback(process.kill)
            opening = Opening(process, folder, setting)
            if self._run(opening, request, limits):
                self._live.append(opening)
                undo.pop_all()

    def _run(self, opening: Opening, request: Open, limits: Limits) -> bool:
        process = opening.process
        for name, source in request.plan.cells.items():
            began = process.used
            try:
                if not opening.cells:
                    process.channel.send(request)
                said: Any = Reached(name, 0)
                while isinstance(said, Reached):
                    left = began + limits.cell_seconds - process.used
                    said = process.reply(left, Reached, OpeningCellRan)
            except (Lost, NotShareable):
                self._unshareable.add((*_sources(opening.cells), source))
                return False
            opening.cells.append((name, source))
            opening.seconds[name] = process.used - began
            opening.lookups.append(said)
            self._known[source] = opening.seconds[name], said
        return True


def _sources(cells: Sequence[_Cell]) -> tuple[str, ...]:
    return tuple(source for _, source in cells)


def _open(request: Request, cells: Sequence[_Cell], files: Collection[Path]) -> Open:
    """The request for an opening of these cells. It holds nothing of the student's."""
    whole, names = plan_in(request), dict(cells)
    plan = whole._replace(
        cells=names,
        modules={name: code for name, code in whole.modules.items() if Path(name) in files},
        experiments=[name for name in whole.experiments if name in names],
        fatal={},
        definitions_only=[],
        saved_errors=[],
    )
    if isinstance(request, RunNotebook):
        return Open(plan, keeps_settings(whole), request.tool, request.options)
    return Open(plan, keeps_settings(whole), "", {})


class _OwnFiles:
    """What a student has beside the notebook, and the opening's folder lacks."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = {str(path) for path in paths}
        self._folders = {str(path.parent) for path in paths}
        importable = (path for path in paths if path.suffix in ("", ".py", ".pyc", ".so"))
        self._modules = {path.name.partition(".")[0] for path in importable}

    def were_looked_for(self, lookups: OpeningCellRan) -> bool:
        return not (
            self._paths.isdisjoint([*lookups.paths, *lookups.listed, *lookups.made])
            and self._folders.isdisjoint(lookups.listed)
            and self._modules.isdisjoint(lookups.modules)
        )
