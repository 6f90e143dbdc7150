"""What the runner is told to run, and what it reports. These cross to the judge as messages."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ..cells import Cell, checksum
from ..source.outline import FILE_IMPORTS, HANDOUT_IMPORTS, HandoutFacts, Role

_CATCHES = re.compile(r"(?m)^\s*except\b(?!.*(Import|ModuleNotFound)Error)")


class RunCells(NamedTuple):
    """The replies are `Reached` and `GaveUp`, and then `CellsRan`. It holds no check."""

    kind: Literal["notebook", "script", "adopted"]
    cells: dict[str, str]
    modules: dict[str, str]
    handout: HandoutFacts
    experiments: list[str]
    """The unchanged experiments among the cells. One runs only if it is needed."""
    fatal: dict[str, list[int]]
    """By cell, the first lines of the statements that an earlier process died in."""
    definitions_only: list[str]
    saved_errors: list[str]
    """The cells whose saved outputs show that the student's own kernel stopped in them."""


def plan_of(
    cells: Sequence[Cell], modules: dict[str, str], handout: HandoutFacts, script: str = ""
) -> RunCells:
    """For work on a course's assignment. `script` is its file's name, if it is no notebook."""
    code = {script or cell.name: cell.source for cell in cells if cell.is_code}
    experiments = [name for name, source in code.items() if checksum(source) in handout.experiments]
    code = {HANDOUT_IMPORTS: handout.imports} | code | {FILE_IMPORTS: handout.file_imports}
    errors = [cell.name for cell in cells if any(it.kind == "error" for it in cell.outputs)]
    kind: Any = "script" if script else "notebook"
    return RunCells(kind, code, modules, handout, experiments, {}, [], errors)


def keeps_settings(plan: RunCells) -> bool:
    """Whether a cell's settings for warnings last beyond it.

    Making warnings errors serves code that catches them. It can only harm any other.
    """
    return plan.kind == "adopted" or any(map(_CATCHES.search, (plan.cells | plan.modules).values()))


class Reached(NamedTuple):
    """A statement is about to run, so a hang can be placed. Line 0 is the cell's parsing."""

    cell: str
    line: int


class GaveUp(NamedTuple):
    """The process goes on as if this statement were listed as fatal."""

    cell: str
    line: int


Lack = Literal["", "module", "name", "version", "syntax", "refused", "file", "limit", "disk"]
"""What this machine may lack, and the student's had."""


class Failed(NamedTuple):
    """An exception, at the innermost line of the student's own code."""

    kind: str
    message: str
    where: str
    line: int
    lack: Lack = ""
    lacking: str = ""
    """The name of the module, the name in a library, or the name that is not defined."""


class CellsRan(NamedTuple):
    """What ran and what failed. A statement is known by its cell and its position there."""

    ran: list[tuple[str, int, dict[str, Role]]]
    """In order, each with the names that it bound."""
    failed: list[tuple[str, int, Failed | None]]
    """None stands for a statement that was skipped as fatal."""
    declined: list[str]
    """The cells that hold a shell command or an install."""
    changed: list[str]
    """The variables that changed after their check cell, and the functions whose names did."""
