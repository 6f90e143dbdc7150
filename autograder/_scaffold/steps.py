"""A solved notebook's top-level statements, and what each one needs."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._authoring.handout import nodes
from .._checks.source.names import Names, first_line, last_line
from .._notebook import Cell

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
        """As it was written, unless it shares a line or holds a magic."""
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
    """The statements that give a name the value that it has after `last`."""
    wanted, found = {name}, set()
    for step in reversed(steps[: steps.index(last) + 1]):
        if step.writes & wanted:
            found.add(step)
            if isinstance(step.node, ast.Assign):
                wanted -= step.binds
            wanted |= step.reads
    return found
