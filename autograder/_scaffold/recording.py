"""Runs an instructor's own solved notebook, to see what its functions are called with."""

import ast
import contextlib
import inspect
import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

from .._authoring.handout import nodes
from .._checks.values import copied
from .._errors import UserError
from .._notebook import Cell

_MOST_CALLS = 3


@dataclass
class Recording:
    namespace: dict[str, Any] = field(default_factory=lambda: {"__name__": "notebook"})
    calls: dict[str, list[tuple[Any, ...]]] = field(default_factory=dict)
    data_files: set[Path] = field(default_factory=set)
    """The files beside the notebook that it read, relative to its folder."""


def record(notebook: Path, cells: Sequence[Cell]) -> Recording:
    recording, folder, is_running = Recording(), notebook.resolve().parent, True
    recording.namespace["display"] = print

    def watch(event: str, details: tuple[Any, ...]) -> None:
        if is_running and event == "open" and isinstance(details[0], str | Path):
            path = Path(os.path.abspath(details[0]))
            is_reading = details[2] & os.O_ACCMODE == os.O_RDONLY
            is_library = path.suffix in (".py", ".pyc") or path.is_relative_to(sys.prefix)
            if is_reading and not is_library and path.is_relative_to(folder) and path.is_file():
                if not any(part.startswith(".") for part in path.relative_to(folder).parts):
                    recording.data_files.add(path.relative_to(folder))

    sys.addaudithook(watch)
    os.environ["MPLBACKEND"] = "Agg"
    before = Path.cwd()
    os.chdir(folder)
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for cell in cells:
                _run(cell, recording, notebook)
    finally:
        is_running = False
        os.chdir(before)
    return recording


def _run(cell: Cell, recording: Recording, notebook: Path) -> None:
    namespace = recording.namespace
    for statement in nodes(cell):
        try:
            exec(compile(ast.Module([statement], []), str(notebook), "exec"), namespace)
        except Exception as error:
            raise UserError(
                f"{notebook}, cell {cell.number}, line {statement.lineno}: "
                f"{type(error).__name__}: {error}. The notebook must run from top to bottom."
            ) from None
        if isinstance(statement, ast.FunctionDef):
            calls = recording.calls[statement.name] = []
            namespace[statement.name] = _recorded(namespace[statement.name], calls)


def _recorded(function: Callable[..., Any], calls: list[tuple[Any, ...]]) -> Callable[..., Any]:
    @wraps(function)
    def recorded(*arguments: Any, **keywords: Any) -> Any:
        if len(calls) < _MOST_CALLS:
            bound = inspect.signature(function).bind(*arguments, **keywords)
            if keywords:
                bound.apply_defaults()
            calls.append(copied(bound.args))
        return function(*arguments, **keywords)

    return recorded
