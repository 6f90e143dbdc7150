"""The modules, data files and packages that a solved notebook needs."""

import ast
import contextlib
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from types import FrameType
from typing import Any

from .._authoring.environment import importable
from .._authoring.libraries import imported_in
from .steps import Step


@dataclass
class Beside:
    """Its paths are relative to the notebook's folder."""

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
    for path in {_within(folder, each) for each in {*used, *_texts(code)}}:
        is_data = path and path.suffix not in (".py", ".pyc", ".ipynb")
        if path and is_data and (folder / path).stat().st_ctime < began:  # or the run wrote it
            beside.data.add(path)
    spelled = {text.removeprefix("./") for text in _texts(own)}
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


def _texts(code: Sequence[ast.AST]) -> set[str]:
    parts = (part for node in code for part in ast.walk(node) if isinstance(part, ast.Constant))
    return {part.value for part in parts if isinstance(part.value, str)}


def _packages(code: Sequence[ast.AST], own: set[str]) -> list[str]:
    names = {path.partition(".")[0] for path in imported_in(code)}
    names -= {*own, *sys.stdlib_module_names, *importable([]), "IPython", "mpl_toolkits"}
    providers = metadata.packages_distributions() if names else {}
    return sorted({providers[name][0] for name in names & providers.keys()})
