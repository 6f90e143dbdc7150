"""Runs a solved notebook statement by statement, to see what it needs.

That is the names behind each statement, and the modules, data files and packages of the whole.
The notebook is the instructor's own, so it runs in this process.
"""

import ast
import contextlib
import math
import os
import pickle
import random
import re
import sys
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from .._authoring.environment import importable, imported_in
from .._authoring.handout import nodes
from .._authoring.runner import run_limited
from .._checks.cells import Cell
from .._checks.source.names import Definition, Import, Names, first_line, last_line
from .._checks.source.slicer import closure
from .._checks.values import copied
from .._errors import UserError
from .calls import Case, NotebookCalls

CHANCE = "<chance>"
"""Stands for the state of NumPy's and Python's own random generators, as if it were a name."""


@dataclass(eq=False)
class Step:
    """Running it adds what the text does not show, such as the names behind `import *`."""

    cell: Cell
    node: ast.stmt
    reads: set[str]
    binds: set[str]
    changes: set[str] = field(default_factory=set)
    """The names whose values it changed in place."""
    values: dict[str, Any] = field(default_factory=dict)
    """Copies of the variables that it was asked to keep."""

    @property
    def writes(self) -> set[str]:
        return self.binds | self.changes

    @property
    def text(self) -> str:
        """The statement's source as it was written, unless it shares a line or holds a magic."""
        lines = self.cell.source.split("\n")[first_line(self.node) - 1 : last_line(self.node)]
        text = "\n".join(lines)
        try:
            is_whole = ast.dump(ast.parse(text)) == ast.dump(ast.Module([self.node], []))
        except SyntaxError:
            is_whole = False
        return text if is_whole else ast.unparse(self.node)


def steps_of(cells: Iterable[Cell]) -> list[Step]:
    found = ((cell, node, Names(node)) for cell in cells for node in nodes(cell))
    return [Step(cell, node, set(names.reads), names.binds - {"*"}) for cell, node, names in found]


def steps_behind(name: str, last: Step, steps: Sequence[Step]) -> set[Step]:
    """The statements that give a name the value that it has after `last`.

    `slice_of` goes by the text. This goes by what the run saw change, such as a generator's state
    or a list that was imported.
    """
    wanted, found = {name}, set()
    for step in reversed(steps[: steps.index(last) + 1]):
        if step.writes & wanted:
            found.add(step)
            if isinstance(step.node, ast.Assign):
                wanted -= step.binds
            wanted |= step.reads
    return found


@dataclass
class Recording:
    """What a run of the solved notebook left: its names, and its calls' arguments."""

    namespace: dict[str, Any]
    calls: dict[str, list[Case]]
    """For each function, the arguments of its first calls that differ in size."""


def record(notebook: Path, steps: Sequence[Step], keep: Mapping[Step, set[str]]) -> Recording:
    """Completes each step. `keep` names the variables to copy after a step."""
    calls, definitions = NotebookCalls(), dict[str, set[str]]()
    namespace: dict[str, Any] = {"__name__": "notebook", "display": print}

    def run() -> None:
        for step in steps:
            if isinstance(step.node, Definition):
                definitions[step.node.name] = Names(step.node).reads
            step.reads |= closure(step.reads, lambda name: definitions.get(name, ()))
            _watch(step, calls.rewritten(step.node, step.cell.name), namespace, notebook)
            if isinstance(step.node, ast.FunctionDef):
                calls.follow(step.node.name, namespace[step.node.name])
            step.values = {n: copied(namespace[n]) for n in keep.get(step, ()) if n in namespace}

    with _inside(notebook.resolve().parent), calls.listening(namespace):
        run_limited(run, math.inf)
    return Recording(namespace, calls.found)


@contextlib.contextmanager
def _inside(folder: Path) -> Iterator[None]:
    """Run as a kernel starts: in the notebook's folder, whose modules can be imported."""
    os.environ["MPLBACKEND"] = "Agg"
    before = Path.cwd(), sys.path[:], sys.dont_write_bytecode
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        os.chdir(before[0])
        sys.path[:], sys.dont_write_bytecode = before[1:]


def _watch(step: Step, code: ast.stmt, namespace: dict[str, Any], notebook: Path) -> None:
    watched = set() if isinstance(step.node, Definition | Import) else {*step.reads, CHANCE}
    bound, states = dict(namespace), _states(watched, namespace)
    try:
        exec(compile(ast.Module([code], []), str(notebook), "exec"), namespace)
    except (Exception, SystemExit) as error:
        raise UserError(
            f"{notebook}, cell {step.cell.number}, line {step.node.lineno}: "
            f"{type(error).__name__}: {error}. The notebook must run from top to bottom."
        ) from None
    step.binds |= {n for n, v in namespace.items() if n not in bound or bound[n] is not v}
    step.binds.discard("__builtins__")
    after = _states(watched, bound)
    step.changes = {name for name in states if states[name] != after.get(name)}
    step.reads |= step.changes


def _states(names: set[str], namespace: dict[str, Any]) -> dict[str, int]:
    """Checksums, since the text cannot tell `table.head()` from `model.fit()`."""
    values = namespace | {CHANCE: (np.random.get_state(), random.getstate())}
    found = {}
    for name in names & values.keys():
        if not type(values[name]).__module__.startswith("matplotlib"):
            with contextlib.suppress(Exception):  # a module or an open file, say
                found[name] = zlib.crc32(pickle.dumps(values[name]))
    return found


@dataclass
class Beside:
    """The modules, data files and packages that a notebook used.

    Paths are relative to its folder.
    """

    folder: Path
    modules: dict[str, Path] = field(default_factory=dict)
    """By the name under which each was imported."""
    data: set[Path] = field(default_factory=set)
    moved: dict[Path, Path] = field(default_factory=dict)
    """The data's paths under `data/`. It is empty unless all of it can go there."""
    packages: list[str] = field(default_factory=list)

    @property
    def kept(self) -> list[Path]:
        """What goes beside the handout, at the path that it had."""
        return sorted({*self.modules.values(), *self.data} - self.moved.keys())

    def with_new_paths(self, code: str) -> str:
        for old, new in self.moved.items():
            quoted = rf"""(?<=["'])(\./)?{re.escape(old.as_posix())}(?=["'])"""
            code = re.sub(quoted, new.as_posix(), code)
        return code


@contextlib.contextmanager
def watching(notebook: Path, steps: Sequence[Step]) -> Iterator[Beside]:
    """What it yields is filled in once the notebook has run inside it."""
    folder, known, began = notebook.resolve().parent, set(sys.modules), time.time()
    beside = Beside(folder)
    with _paths_in_use(notebook) as used:
        yield beside
    for name in sys.modules.keys() - known:
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if file and os.path.isabs(file) and (path := _within(folder, file)):
            beside.modules[name] = path
    own: list[ast.AST] = [step.node for step in steps]
    sources = [folder / path for path in beside.modules.values() if path.suffix == ".py"]
    code = [*own, *(ast.parse(path.read_bytes()) for path in sources)]
    # A compiled library's call cannot be watched, so a path that the code spells out counts too.
    for path in {_within(folder, each) for each in {*used, *texts_in(code)}}:
        is_data = path and path.suffix not in (".py", ".pyc", ".ipynb")
        if path and is_data and (folder / path).stat().st_ctime < began:  # or the run wrote it
            beside.data.add(path)
    spelled = {text.removeprefix("./") for text in texts_in(own)}
    if not beside.modules and all(
        path.parts[0] == "data" or path.as_posix() in spelled for path in beside.data
    ):
        beside.moved = {p: Path("data", p.as_posix().removeprefix("data/")) for p in beside.data}
    beside.packages = _packages(code, set(beside.modules))


@contextlib.contextmanager
def _paths_in_use(notebook: Path) -> Iterator[set[str]]:
    """What Python opens, and each text that the notebook or its modules pass to a function.

    h5py and its like open files in C, which Python does not report.
    """
    used, is_running = set[str](), True
    own = (str(notebook), str(notebook.resolve().parent))

    def opened(event: str, details: tuple[Any, ...]) -> None:
        if is_running and event in ("open", "sqlite3.connect"):
            if isinstance(details[0], str | Path):
                used.add(os.path.abspath(details[0]))

    def called(frame: FrameType, event: str, _: Any) -> None:
        caller = frame.f_back.f_code.co_filename if frame.f_back else ""
        if caller.startswith(own) and not frame.f_code.co_filename.startswith(own):
            # A path that is only joined or tested is not read.
            if frame.f_globals.get("__name__", "").partition(".")[0] not in sys.stdlib_module_names:
                used.update(str(v) for v in frame.f_locals.values() if isinstance(v, str | Path))

    sys.addaudithook(opened)
    tracer = sys.gettrace()
    sys.settrace(called)
    try:
        yield used
    finally:
        sys.settrace(tracer)
        is_running = False


def _within(folder: Path, text: str) -> Path | None:
    path = Path(os.path.abspath(folder / text))
    if os.path.isfile(path) and path.is_relative_to(folder) and not path.is_relative_to(sys.prefix):
        path = path.relative_to(folder)
        return None if any(part.startswith(".") for part in path.parts) else path
    return None


def texts_in(code: Sequence[ast.AST]) -> list[str]:
    parts = (part for node in code for part in ast.walk(node) if isinstance(part, ast.Constant))
    return [part.value for part in parts if isinstance(part.value, str)]


def _packages(code: Sequence[ast.AST], own: set[str]) -> list[str]:
    names = {path.partition(".")[0] for path in imported_in(code)}
    names -= {*own, *sys.stdlib_module_names, *importable([]), "IPython", "mpl_toolkits"}
    providers = metadata.packages_distributions() if names else {}
    return sorted({providers[name][0] for name in names & providers.keys()})
