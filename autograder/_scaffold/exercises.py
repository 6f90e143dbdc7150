"""Decides which parts of a solved notebook are exercises, and which of those become questions.

Its comments say where students write, so `find_exercises` needs only the text. `choose_variables`
needs the values, and comes once the notebook has run.
"""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._checks.cells import Cell
from .._checks.source.names import Definition, Import, Names, first_line, is_stub, last_line
from .._checks.values import identical, is_plain
from .._errors import UserError
from .steps import CHANCE, Beside, Step, record, steps_behind

_OPENS = re.compile(
    r"""\b(start|begin)[ _](of[ _])?(your[ _])?code
    | \b(your|student)[ _](code|solution|answer|implementation)[ _](starts|goes|here|below)
    | \b(write|insert|add|enter|put)[ ](your[ ]|the[ ])?(code|solution)[ ](here|below)
    | ^\W*(your[ ]code|code[ ]here|fill[ ](me[ ]|this[ ])?in)\W*$
    | \breplace[ ](none|the[ ]\.\.\.|\.\.\.)[ ]with\b""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_TO_DO = re.compile(r"^\W*(?i:to-?do\b|to do:)|\bTO ?DO\b")
_STARTS = re.compile("start|begin", re.IGNORECASE)
_CLOSES = re.compile(
    r"\bend[ _](of[ _])?(your[ _])?(code|to[ -]?do)|\b(code|solution)[ _]ends\b", re.IGNORECASE
)
_RULER = re.compile(r"#\s*={10,}\s*$")
_GIVEN = re.compile(
    r"\b(do not|don't) (change|edit|modify)|\brun this cell|^\W*(public )?tests?\W*$", re.IGNORECASE
)
"""A comment that says that the code below it is handed out."""
_WORK = (ast.Call, ast.BinOp, ast.Subscript, ast.Compare, ast.Attribute, ast.AugAssign, ast.Return)


@dataclass(frozen=True)
class MarkedLines:
    """The lines of a cell that comments mark as the students' to write."""

    first: int
    last: int
    is_closed: bool
    """Whether the notebook says where it ends."""
    is_sure: bool
    """A bare TODO may be its author's own note."""

    def solved(self, body: Sequence[ast.AST]) -> Iterator[ast.stmt]:
        """The outermost statements that it marks."""
        for node in body:
            if not isinstance(node, ast.stmt):
                yield from self.solved(list(ast.iter_child_nodes(node)))
            elif first_line(node) <= self.last and last_line(node) >= self.first:
                has_body = hasattr(node, "body") or isinstance(node, ast.Match)
                if first_line(node) >= self.first or not has_body:
                    yield node
                else:
                    yield from self.solved(list(ast.iter_child_nodes(node)))


def comments(source: str, body: Sequence[ast.stmt]) -> dict[int, str]:
    """The comment on each line. The tree says where code ends, so a `#` in a string is not one."""
    lines, ends = source.split("\n"), dict[int, int]()
    for node in (part for statement in body for part in ast.walk(statement)):
        if isinstance(node, ast.Constant | ast.JoinedStr) and node.end_lineno:
            ends |= {n: len(lines[n - 1].encode()) for n in range(node.lineno, node.end_lineno)}
            ends[node.end_lineno] = max(ends.get(node.end_lineno, 0), node.end_col_offset or 0)
    rests = (line.encode()[ends.get(n, 0) :] for n, line in enumerate(lines, 1))
    return {n: rest[rest.index(b"#") :].decode() for n, rest in enumerate(rests, 1) if b"#" in rest}


def is_code(comment: str) -> bool:
    """Whether a comment is code that was switched off. `# cost = ...` is a hint."""
    text = comment.lstrip("# \t").partition("#")[0].strip()
    try:
        body = ast.parse(re.sub(r"^elif\b", "if", text) + " 0" * text.endswith(":")).body
    except (SyntaxError, ValueError):
        return text == "else:"
    if any(isinstance(node, ast.AnnAssign) for node in body):  # as in "Hint: np.dot(a, b)"
        return False
    return any(isinstance(part, _WORK) for node in body for part in ast.walk(node))


def _find_marks(source: str, body: Sequence[ast.stmt]) -> list[MarkedLines]:
    lines, said = source.split("\n"), comments(source, body)
    every = [part for node in body for part in ast.walk(node) if isinstance(part, ast.stmt)]
    every.sort(key=first_line)
    found: list[MarkedLines] = []
    for number, comment in said.items():
        if not opens_a_mark(comment) or (found and number <= found[-1].last):
            continue
        before = lines[number - 1].removesuffix(comment)
        if before.strip():  # It stands beside its code.
            found.append(MarkedLines(number, number, True, bool(_OPENS.search(comment))))
            continue
        below = [node for node in every if first_line(node) > number]
        code_at = first_line(below[0]) if below else len(lines) + 1
        heading = "\n".join(text for n, text in said.items() if number <= n < code_at)
        later = {n: text for n, text in said.items() if n > number}
        if end := _end(heading, later, code_at):
            found.append(MarkedLines(number, end, True, True))
            continue
        stops = [
            n for n, t in later.items() if n > code_at and (opens_a_mark(t) or _GIVEN.search(t))
        ]
        stop = min([len(lines) + 1, *stops, *_past_the_block(below, len(before))])
        found.append(MarkedLines(number, stop - 1, False, bool(_OPENS.search(heading))))
    return found


def opens_a_mark(comment: str) -> bool:
    return bool(_OPENS.search(comment) or _TO_DO.search(comment)) and not _CLOSES.search(comment)


def _end(heading: str, later: dict[int, str], code_at: int) -> int | None:
    """The line of the comment that closes a mark, unless another mark starts first."""
    for number, text in later.items():
        if _CLOSES.search(text) or (number > code_at and "===" in heading and _RULER.match(text)):
            return number
        if number > code_at and opens_a_mark(text) and _STARTS.search(text):
            break
    return None


def _past_the_block(below: Sequence[ast.stmt], indent: int) -> list[int]:
    """A mark with no end stops with its block, or with the definition that it heads."""
    if below and isinstance(below[0], Definition) and not indent:
        return [last_line(below[0]) + 1]
    depth = max(indent, below[0].col_offset) if below else 0
    return [first_line(node) for node in below if node.col_offset < depth]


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

    mark: MarkedLines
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
    """All that a solved notebook marks as the students' work."""

    functions: list[str] = field(default_factory=list)
    """The functions that become questions."""
    exercises: list[Exercise] = field(default_factory=list)
    inside: dict[Step, list[MarkedLines]] = field(default_factory=dict)
    """The definitions and blocks that lose code, with their marks."""
    unclear: list[Cell] = field(default_factory=list)


def find_exercises(cells: Sequence[Cell], steps: Sequence[Step]) -> Marked:
    marked = Marked()
    for index, cell in enumerate(cells):
        own = [step for step in steps if step.cell is cell]
        marks = _find_marks(cell.source, [step.node for step in own]) if own else []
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


def _add(mark: MarkedLines, own: list[Step], marked: Marked) -> None:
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
    if _GIVEN.search(own[0].cell.source) or not is_work:
        return False
    is_prose = all(isinstance(s.node, ast.Expr) and not s.reads for s in own)
    return is_prose or (not above.is_code and bool(_ASKS.search(above.source)))


def solved_code(marked: Marked) -> Iterator[ast.stmt]:
    """Every statement that students are to write."""
    yield from (step.node for exercise in marked.exercises for step in exercise.steps)
    for step, marks in marked.inside.items():
        yield from [n for mark in marks for n in mark.solved([step.node])] or [step.node]


@dataclass(frozen=True)
class Variable:
    """A variable of the solved notebook that becomes a question."""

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
    """The variables that become questions, and remarks on those that cannot."""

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
    """Decide which of the exercises' results become questions.

    It also gives each exercise its stubs, and drops those that only name a file.
    """
    found, ungraded = Variables(), []
    found.ungraded |= {step for step in marked.inside if not isinstance(step.node, Definition)}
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
            elif not is_plain(last.values.get(name)):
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
    """Whether an exercise only names a file, as in "put your own picture's name here"."""
    names = {name for path in beside.data for name in (path.name, path.as_posix())}
    values = (getattr(step.node, "value", None) for step in exercise.steps)
    return all(isinstance(value, ast.Constant) and value.value in names for value in values)


def _unsteady(notebook: Path, steps: Sequence[Step], found: Variables) -> list[Variable]:
    """Runs just the statements that the reference will hold."""
    needed = found.steps | {variable.last for variable in found.asked}
    again = {step: replace(step, values={}) for step in steps if step in needed}
    with contextlib.suppress(UserError):
        record(notebook, list(again.values()), {new: set(s.values) for s, new in again.items()})
    return [v for v in found.asked if not identical(v.value, again[v.last].values.get(v.name))]
