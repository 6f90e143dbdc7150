"""Decides, from the text alone, which parts of a solved notebook are exercises."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .._checks.source.names import Definition, Import, Names, first_line, is_stub, last_line
from .._notebook import Cell
from .marks import GIVEN, Mark, find_marks
from .steps import Step

_GRADED = re.compile(r"#\s*GRADED FUNCTION:?\s*(\w+)")
_ASKS = re.compile(
    r"\b(exercise|your turn|to-?do|(question|problem|task|q) ?\d|fill in|implement|complete the"
    r"|in the cell below)\b",
    re.IGNORECASE,
)
_EMPTY = ("0", "0.0", "[]", "{}", "''")


@dataclass(eq=False)
class Exercise:
    """Top-level code that students write."""

    mark: Mark
    steps: list[Step]
    stubs: list[str] = field(default_factory=list)
    """The names that the handout leaves as `name = ...`."""

    @property
    def cell(self) -> Cell:
        return self.steps[0].cell

    @property
    def binds(self) -> set[str]:
        return {name for step in self.steps for name in step.binds}


@dataclass
class Marked:
    functions: list[str] = field(default_factory=list)
    """The functions that become questions."""
    exercises: list[Exercise] = field(default_factory=list)
    inside: dict[Step, list[Mark]] = field(default_factory=dict)
    """The definitions and blocks that lose code, with their marks."""
    unclear: list[Cell] = field(default_factory=list)


def find_exercises(cells: Sequence[Cell], steps: Sequence[Step]) -> Marked:
    marked = Marked()
    for index, cell in enumerate(cells):
        own = [step for step in steps if step.cell is cell]
        marks = find_marks(cell.source, [step.node for step in own]) if own else []
        for mark in marks:
            _add(mark, own, marked)
        if own and not marks and _may_be_an_exercise(own, cells[index - 1] if index else cell):
            marked.unclear.append(cell)
    latest = {s.node.name: s for s in steps if isinstance(s.node, Definition)}
    named = {name for cell in cells if cell.is_code for name in _GRADED.findall(cell.source)}
    chosen = named | {name for name, step in latest.items() if step in marked.inside}
    # Where a notebook marks its functions, the unmarked ones are handed out.
    is_choosy = named or any(
        mark.is_sure for step in latest.values() for mark in marked.inside.get(step, [])
    )
    marked.functions = [
        name
        for name, step in latest.items()
        if _can_be_a_question(step.node) and (name in chosen or not is_choosy)
    ]
    for step in steps:
        if isinstance(step.node, Definition) and step.node.name in {*named, *marked.functions}:
            marked.inside.setdefault(step, [])
    marked.unclear = [c for c in marked.unclear if all(s.cell is not c for s in marked.inside)]
    return marked


def _add(mark: Mark, own: list[Step], marked: Marked) -> None:
    work = []
    for step in own:
        is_within = first_line(step.node) < mark.first <= last_line(step.node)
        solved = list(mark.solved([step.node]))
        if isinstance(step.node, Definition) or solved != [step.node]:
            if solved or (is_within and isinstance(step.node, Definition)):
                marked.inside.setdefault(step, []).append(mark)
        elif not any(step in other.steps for other in marked.exercises):
            work.append(step)
    made = {name for step in work for name in step.binds}
    while work and not mark.is_closed and _shows(work[-1], made):
        work.pop()
    if all(isinstance(step.node, Import | ast.Pass) for step in work):
        return
    if not mark.is_sure and not any(isinstance(s.node, ast.Assign | ast.AnnAssign) for s in work):
        marked.unclear.append(work[0].cell)
        return
    used = made.union(*(step.reads for step in work))
    for step in reversed(own[: own.index(work[0])]):
        if not (_is_placeholder(step.node) and step.binds <= used):
            break
        if not any(step in other.steps for other in marked.exercises):
            work.insert(0, step)
    marked.exercises.append(Exercise(mark, work))


def _is_placeholder(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and (is_stub(node) or ast.unparse(node.value) in _EMPTY)


def _shows(step: Step, made: set[str]) -> bool:
    """Whether it only shows or tests what the exercise made."""
    match step.node:
        case ast.Assert() | ast.Expr(ast.Name() | ast.Call(ast.Name("print" | "display"))):
            return bool(step.reads & made)
    return False


def _can_be_a_question(node: ast.stmt) -> bool:
    if not isinstance(node, ast.FunctionDef) or node.name.startswith("_"):
        return False
    returns = any(isinstance(part, ast.Return) and part.value for part in ast.walk(node))
    return returns and bool(node.args.args) and "plt" not in Names(node).reads


def _may_be_an_exercise(own: Sequence[Step], above: Cell) -> bool:
    is_work = not all(isinstance(step.node, Definition | Import | ast.Pass) for step in own)
    if GIVEN.search(own[0].cell.source) or not is_work:
        return False
    is_prose = all(isinstance(s.node, ast.Expr) and not s.reads for s in own)
    return is_prose or (not above.is_code and bool(_ASKS.search(above.source)))


def solved_code(marked: Marked) -> Iterator[ast.stmt]:
    """Every statement that students are to write."""
    yield from (step.node for exercise in marked.exercises for step in exercise.steps)
    for step, marks in marked.inside.items():
        yield from [n for mark in marks for n in mark.solved([step.node])] or [step.node]
