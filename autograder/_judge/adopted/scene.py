"""Cuts a submission down to what one question needs, so that its test can be run many times.

A *scene* has cells that run once, and *steps*: the statements from the answer's first onwards,
which run again before each try. The solution's code may stand in for earlier wrong answers.
"""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..._checks.source.names import Import, dotted
from ..._checks.source.slicer import closure, slice_of
from ..._checks.source.statements import Statement, changed_in_place, split
from ..._explain.reference import as_function
from .program import Function, Program, Timeline, functions_of, is_step, statements_in
from .solution import Solved, Unit

STAND_IN = "the solution"
"""Stands for the cell of a statement that stands in."""

_SHOWS = re.compile(
    r"""print | display | (plt|sns|px|plots|fig|ax\d*|axs|axes)\b[.[].+
    | .+\.(plot(\.\w+)?|hist|boxplot|scatter|barh?|show|head|tail|describe|info)""",
    re.VERBOSE,
)

Patches = list[tuple[str, int, str]]
"""Functions' places, each with the text that it gets."""


@dataclass(eq=False)
class Scene:
    """The code that one question needs: cells that run once, and steps that run before each try."""

    cells: dict[str, str]
    steps: list[Statement]
    editable: list[Statement]
    """The steps that are the answer's."""
    reads: set[str]
    """The names that the steps and the test may look at."""
    patches: Patches = field(default_factory=list)

    @cached_property
    def function(self) -> ast.FunctionDef:
        """The steps as one function, for a search to edit.

        Its parameters are the data they read.
        """
        names = set[str]().union(*(each.names.reads - each.names.calls for each in self.steps))
        function = as_function("steps", ", ".join(sorted(names)), [])
        function.body = [each.node for each in self.steps if each.node] or [ast.Pass()]
        return function

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.function) + "\n"

    @property
    def fixed_lines(self) -> set[str]:
        def lines(statements: Sequence[Statement]) -> set[str]:
            return {line.strip() for each in statements for line in each.unparsed.split("\n")}

        return lines(self.steps) - lines(self.editable)


def make_scene(
    program: Program,
    solved: Solved,
    timeline: Timeline,
    is_editable: Callable[[Statement], bool],
    *,
    settled: Collection[Statement] = (),
    patched: Collection[str] = (),
    is_whole: bool = False,
) -> Scene:
    """Cut a timeline down to the scene for one question.

    `settled` statements are known to be right, unless they use one of the `patched` names.

    With `is_whole`, no cell is left out, for code whose needs its text does not show.
    """
    failed = program.session.report.outline.failed
    every = [each for each in statements_in(timeline) if each.node and not each.checked]
    every = [each for each in every if each.fingerprint not in solved.unrun]
    # A test may look at a figure, and then the solution passes only as a whole.
    every = [each for each in every if is_whole or not _only_shows(each)]
    every = [each for each in every if each.is_definition or not _has_hung(each, program)]
    needed = _needed(every, solved.suite.reads, program.stretch(timeline), is_editable)
    reads = {name: each.names.reads for each in every if each.is_definition for name in each.binds}
    own = {
        name for each in every if each.is_definition and program.is_own(each) for name in each.binds
    }

    def starts_the_steps(statement: Statement) -> bool:
        used = closure(statement.names.reads, lambda name: reads.get(name, ()))
        uses_own = statement not in settled and not used.isdisjoint(own)
        return is_editable(statement) or uses_own or not used.isdisjoint(patched)

    steps = [each for each in every if each in needed and is_step(each)]
    steps = steps[next((at for at, it in enumerate(steps) if starts_the_steps(it)), len(steps)) :]
    first = every.index(steps[0]) if steps else len(every)
    once = [
        each
        for at, each in enumerate(every)
        if not (at >= first and is_step(each)) and (is_whole or each in needed)
    ]
    names = closure(
        solved.suite.reads.union(*(each.names.reads for each in steps)),
        lambda name: reads.get(name, ()),
    )
    cells = _opening(program, timeline, steps, solved)
    if all(each.is_instant for each in once if each.where in cells):
        cells = {}  # It needs none of their work.
    cells |= _cells([each for each in once if each.where not in cells], program, failed)
    return Scene(cells, steps, list(filter(is_editable, steps)), names)


def _opening(
    program: Program, timeline: Timeline, steps: Sequence[Statement], solved: Solved
) -> dict[str, str]:
    """The first cells that stay whole, so that a scene can start from the class's opening."""
    session, cells = program.session, {}
    names = session.opening_cells(session.request)
    passed_over = session.plan.cells.keys() - names
    before = [each for each in statements_in(timeline) if each.where not in passed_over]
    for name in names:
        own = [each for each in session.report.statements if each.where == name]
        if own != before[: len(own)] or any(
            it in steps or it.fingerprint in solved.unrun for it in own
        ):
            break
        cells[name], before = session.plan.cells[name], before[len(own) :]
    return cells


def _only_shows(statement: Statement) -> bool:
    match statement.node:
        case ast.Expr(ast.Call(function)):
            return _SHOWS.fullmatch(ast.unparse(function)) is not None
    return False


def _may_change_data(statement: Statement) -> bool:
    """Whether a statement defines a function that may change an argument in place."""
    for node in ast.walk(statement.node) if statement.node and statement.is_definition else ():
        match node:
            case ast.AugAssign() | ast.Expr(ast.Call(ast.Attribute())):
                return True
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                return True
    return False


def _has_hung(statement: Statement, program: Program) -> bool:
    return statement.first in program.session.plan.fatal.get(statement.where, [])


def _needed(
    every: list[Statement],
    reads: set[str],
    stretch: Collection[Statement],
    is_editable: Callable[[Statement], bool],
) -> set[Statement]:
    """The slice, with the imports, and with what may belong to it although no name shows that."""
    defined = {name for each in every if _may_change_data(each) for name in each.binds}
    names, further = slice_of(every, reads).names, set()
    for each in every:
        # Not a call within another, or an earlier test's assertion would count.
        call = each.node.value if isinstance(each.node, ast.Expr) else None
        is_call = isinstance(call, ast.Call) and dotted(call.func) in defined
        may_change = is_call and not names.isdisjoint(each.names.reads - each.names.calls)
        # A result may have been given the wrong name.
        is_stray = each in stretch and is_editable(each) and isinstance(each.node, ast.Assign)
        if may_change or is_stray or not names.isdisjoint(changed_in_place(each)):
            further.add(each)
    wanted = reads.union(*(each.names.reads | each.binds for each in further))
    set_up = (it for it in every if isinstance(it.node, Import) or it.has_unseen_names)
    return {*slice_of(every, wanted).statements, *further, *set_up}


def _cells(
    statements: Sequence[Statement], program: Program, failed: Collection[Statement]
) -> Iterator[tuple[str, str]]:
    """Group a scene's statements into named cells.

    A function keeps its cell's name and its line numbers, by which a patch finds it.
    """
    groups: list[list[Statement]] = []
    for each in statements:
        last = groups[-1][-1] if groups else None
        if last and last.where == each.where and is_step(last) and last not in failed:
            if is_step(each) and not any(functions_of(each)):
                groups[-1].append(each)
                continue
        groups.append([each])
    sources = program.session.sources
    for number, (first, *rest) in enumerate(groups):
        text = first.unparsed
        if first.where in program.session.plan.cells and any(functions_of(first)):
            lines = (sources.line(first.where, at) for at in range(first.first, first.last + 1))
            text = "\n" * (first.first - 1) + "\n".join(lines)
        yield f"<{number}>/{first.where}", "\n".join([text, *(each.unparsed for each in rest)])


def with_stand_in(
    timeline: Timeline,
    student: Program,
    solution: Program,
    earlier: Solved,
    units: Collection[Unit],
) -> Timeline:
    """A student's timeline, with the solution's statements for parts of an earlier question."""
    theirs = {each for each in earlier.steps if each in units}
    theirs |= {each.statement for key, each in earlier.functions.items() if key in units}
    places = [at for at, each in enumerate(earlier.needed) if each in theirs]
    if not places:
        return timeline
    # The handout's own steps from there on work on the answer, so they must follow it.
    later = earlier.needed[places[0] :]
    inserted = [it for it in later if it in theirs or (is_step(it) and not solution.is_own(it))]
    modules = {n for it in earlier.needed if isinstance(it.node, Import) for n in it.binds}
    names = set[str]().union(*(each.binds | each.changes for each in inserted)) - modules
    repeated = {each.fingerprint for each in inserted}

    its = solution.timeline(earlier.name)
    tested_before = {each for each in its[: its.index(inserted[0])] if isinstance(each, str)}
    start = max((at for at, it in enumerate(timeline) if it in tested_before), default=0)
    end = timeline.index(earlier.name) if earlier.name in timeline else len(timeline)
    dropped = [
        at
        for at, each in enumerate(timeline[:end])
        if at >= start and isinstance(each, Statement) and not isinstance(each.node, Import)
        if (each.binds | each.changes) & names
        if student.is_own(each) or each.fingerprint in repeated
    ]
    kept = [each for at, each in enumerate(timeline) if at not in dropped]
    at = dropped[-1] + 1 - len(dropped) if dropped else end
    known = names.union(*(each.binds for each in statements_in(kept[:at])))
    wanted = set[str]().union(*(each.names.reads for each in inserted))
    lacking = slice_of(earlier.needed, wanted, stop_at=known).statements[::-1]
    return [*kept[:at], *(replace(it, where=STAND_IN) for it in lacking + inserted), *kept[at:]]


def standing_alone(function: Function, solution: Program, student: Program) -> str:
    """The text of a solution's function, with what the student's code lacks put inside it."""

    def statements(program: Program) -> list[Statement]:
        if file := function.key[0]:
            return split(file, program.session.plan.modules.get(file, ""), str)
        return program.session.report.statements

    known = set[str]().union(*(each.binds for each in statements(student)))
    lacking = slice_of(statements(solution), function.words, stop_at=known).statements[::-1]
    node = ast.parse(function.text).body[0]
    assert isinstance(node, ast.FunctionDef)
    node.body[:0] = [each.node for each in lacking if each.node and "*" not in each.binds]
    return ast.unparse(node) + "\n"
