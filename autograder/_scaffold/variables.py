"""Chooses which of the exercises' variables become questions, once the notebook has run."""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._checks.source.names import Names
from .._checks.values import identical, kind_of, walk
from .._checks.values.table import OBJECTS
from .._errors import UserError
from .._notebook import Cell
from .beside import Beside
from .exercises import Exercise, Marked
from .steps import CHANCE, Step, record, steps_behind


@dataclass(frozen=True)
class Variable:
    name: str
    last: Step
    """It counts as it stands after this statement."""
    steps: set[Step]
    """The statements that compute it."""

    @property
    def value(self) -> Any:
        return self.last.values[self.name]


@dataclass
class Variables:
    asked: list[Variable] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    ungraded: set[Step] = field(default_factory=set)
    """The removed statements that set a result which is no question."""

    @property
    def steps(self) -> set[Step]:
        return {step for variable in self.asked for step in variable.steps}


def choose_variables(
    notebook: Path, cells: Sequence[Cell], steps: Sequence[Step], marked: Marked, beside: Beside
) -> Variables:
    """Also gives each exercise its stubs, and drops those that only name a file."""
    found, ungraded = Variables(), []
    for exercise in marked.exercises[:]:
        if _names_a_file(exercise, beside):
            marked.exercises.remove(exercise)
            marked.unclear.append(exercise.cell)
            continue
        last, before = exercise.steps[-1], steps[: steps.index(exercise.steps[0])]
        earlier = {name: step.cell for step in reversed(before) for name in step.binds}
        results = list(dict.fromkeys(_results(exercise, cells, steps)))
        exercise.stubs = [name for name in results if name not in earlier]
        for name in results:
            taken = [*marked.functions, *(each.name for each in found.asked)]
            if name in earlier:
                why = f"it has a value since {earlier[name].name}. Give the result a new name"
            elif name.lower() in map(str.lower, taken):
                why = "another question has that name, but for its case. Rename one"
            elif not _is_plain(last.values.get(name)):
                why = "its value cannot be compared. Ask for numbers, text or a table made from it"
            else:
                found.asked.append(Variable(name, last, steps_behind(name, last, steps)))
                continue
            found.remarks.append(_no_question(name, exercise.cell, why))
            found.ungraded |= {step for step in exercise.steps if name in step.writes}
        if not results:
            ungraded.append(str(exercise.cell.number))
    for variable in _unsteady(notebook, steps, found):
        found.asked.remove(variable)
        why = "a second run gave another value. Seed what it draws"
        found.remarks.append(_no_question(variable.name, variable.last.cell, why))
    if ungraded:
        found.remarks.append(
            "These cells' exercises set no variable, so their code is removed but nothing grades "
            f"them: {', '.join(dict.fromkeys(ungraded))}. For staff to mark one, declare it with "
            "`hw.plot` or `hw.written`."
        )
    return found


def _no_question(name: str, cell: Cell, why: str) -> str:
    return f"The code for `{name}` in {cell.name} is removed, but it is no question: {why}."


def _results(exercise: Exercise, cells: Sequence[Cell], steps: Sequence[Step]) -> Iterator[str]:
    """What it sets, but for the working that only it uses and that its text does not name."""
    own, after = exercise.steps, steps[steps.index(exercise.steps[-1]) + 1 :]
    above = cells[max(exercise.cell.number - 2, 0)]
    text = "" if above.is_code else above.source
    for index, step in enumerate(own):
        for name in [*assigned(step.node), *sorted(step.changes - {CHANCE})]:
            is_working = any(name in s.reads - s.writes for s in own[index + 1 :])
            is_working |= name in step.changes and not _is_plain_change(step)
            next_use = next((s for s in after if name in s.reads | s.binds), None)
            if not is_working or (next_use and name in next_use.reads) or f"`{name}`" in text:
                if not name.startswith("_") and not _is_a_figure(step):
                    yield name


def _is_plain_change(step: Step) -> bool:
    """Drawing from a generator changes it too, but that is not what the statement is for."""
    return not step.binds or not isinstance(step.node, ast.Assign)


def _is_a_figure(step: Step) -> bool:
    return any(re.match(r"(plt|sns|ax\d*|fig)\.", path) for path in Names(step.node).calls)


def assigned(node: ast.stmt) -> list[str]:
    """The names that a statement assigns, in order. Those of loops' counters are left out."""
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        names = (part for each in targets for part in ast.walk(each) if isinstance(part, ast.Name))
        return [name.id for name in names if isinstance(name.ctx, ast.Store)]
    if isinstance(node, ast.If | ast.With | ast.Try):
        inner = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.stmt))
        return [name for each in inner for name in assigned(each)]
    return []


def _names_a_file(exercise: Exercise, beside: Beside) -> bool:
    """As in "put your own picture's name here", which has no right answer."""
    names = {name for path in beside.data for name in (path.name, path.as_posix())}
    values = (getattr(step.node, "value", None) for step in exercise.steps)
    return all(isinstance(value, ast.Constant) and value.value in names for value in values)


def _is_plain(value: Any) -> bool:
    return value is not None and all(kind_of(part) is not OBJECTS for part in walk(value))


def _unsteady(notebook: Path, steps: Sequence[Step], found: Variables) -> list[Variable]:
    """Runs just the statements that the reference will hold."""
    needed = found.steps | {variable.last for variable in found.asked}
    again = {step: replace(step, values={}) for step in steps if step in needed}
    with contextlib.suppress(UserError):
        record(notebook, list(again.values()), {new: set(s.values) for s, new in again.items()})
    return [v for v in found.asked if not identical(v.value, again[v.last].values.get(v.name))]
