"""Turns a solved notebook into a reference, a handout with stubs, and a first set of checks."""

import ast
import contextlib
import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from .._authoring.excerpt import source_of
from .._authoring.masters import listed, marked_as_solutions, markers
from .._authoring.runner import course_errors
from .._checks.cells import Cell
from .._checks.source.names import Definition, Import, Names
from .._checks.source.slicer import closure
from .._checks.values.table import Ordered
from .._errors import Ungradable, UserError
from .._notebook import read_cells
from .exercises import Marked, Variable, Variables, choose_variables, find_exercises
from .handout import DraftHandout, carry_pictures
from .inputs import find_cases, gives_only_zeros
from .order import calls_in, order_of_function, order_of_variable
from .recorded import RecordedFile
from .solution_blocks import with_exercise_marks
from .steps import Beside, Recording, Step, record, steps_of, watching

_HOW_TO_MARK = "between `# YOUR CODE STARTS HERE` and `# YOUR CODE ENDS HERE`"
_HOW_TO_ADD = """\
# A case is a tuple of arguments, and the solution gives its expected result. PUBLIC and HIDDEN
# hold cases like the notebook's own calls. To add edge cases, give a question another check:
#     {}.matches([{}, ...], name="edge cases")"""
_FUNCTION_POINTS, _VARIABLE_POINTS = 10, 2
_LONGEST_VALUE = 200
"""In characters. The reference spells out no longer one."""


@dataclass(frozen=True)
class Draft:
    """A new assignment, before it is written."""

    reference: str
    files: dict[str, bytes]
    """By their path in the assignment's folder."""
    cells: list[NotebookNode]
    remarks: list[str] = field(default_factory=list)
    beside: dict[str, bytes] = field(default_factory=dict)
    """By their path beside the handout."""


def from_notebook(name: str, path: Path, handouts: Path) -> Draft:
    try:
        cells = read_cells(path)
    except Ungradable as error:
        raise UserError(str(error)) from None
    cells = _without_a_master(path, cells)
    with course_errors(str(path)):
        steps = steps_of(cells)
    marked = find_exercises(cells, steps)
    if not marked.functions and not marked.exercises:
        raise UserError(
            f"{path} defines no function that returns a value and marks no exercise, so there is "
            f"no question. Put the code that students should write {_HOW_TO_MARK}."
        )
    with watching(path, steps) as beside:
        recording = record(path, steps, {each.steps[-1]: each.binds for each in marked.exercises})
    variables = choose_variables(path, cells, steps, marked, beside)
    if not marked.functions and not variables.asked:
        raise UserError(" ".join([f"No exercise of {path} can be graded.", *variables.remarks]))
    for each in marked.functions:
        if not callable(recording.namespace.get(each)):
            raise UserError(f"{path} uses the name `{each}` for a value too. Rename that value.")
    functions = {each: inspect.unwrap(recording.namespace[each]) for each in marked.functions}
    cases = {each: find_cases(functions[each], recording.calls[each]) for each in functions}
    definitions = {s.node.name: s for s in steps if isinstance(s.node, Definition)}
    orders = {
        each: order_of_function(function, cases[each], calls_in([definitions[each]], steps))
        for each, function in functions.items()
    }
    for variable in variables.asked:
        own = next(each.steps for each in marked.exercises if variable.last in each.steps)
        calls = calls_in([step for step in own if step in variable.steps], steps)
        others = list(recording.namespace.values())
        orders[variable.name] = order_of_variable(variable.value, others, calls)
    zeros = [each for each in functions if gives_only_zeros(functions[each], cases[each][1])]

    heading = re.search(r"(?m)^# +(.+)", "\n".join(c.source for c in cells if not c.is_code))
    kept = {each.as_posix(): (beside.folder / each).read_bytes() for each in beside.kept}
    settings = {"slip_cost": not zeros and 0.25, "packages": beside.packages, "files": list(kept)}
    recorded = RecordedFile({each: pair for each, pair in cases.items() if all(pair)})
    reference = _reference_source(
        name, steps, marked.functions, variables, recording, beside, recorded
    )
    questions = list(_questions(steps, marked, variables, orders, recorded))
    if functions:
        first = next(iter(functions))
        questions.insert(0, _HOW_TO_ADD.format(first, _case_in_words(definitions[first])))
    title = heading[1].strip() if heading else name
    files = {
        new.as_posix(): (beside.folder / old).read_bytes() for old, new in beside.moved.items()
    }
    files["assignment.py"] = _assignment_source(
        name, title, settings, questions, bool(recorded.cases)
    ).encode()
    if recorded.cases or recorded.values:
        files["recorded.py"] = recorded.source().encode()
    _refuse_to_overwrite(kept, handouts)

    carried = carry_pictures(name, cells, path.parent, handouts)
    handout = DraftHandout(steps, marked, variables, beside)
    handout_cells = list(handout.cells(carried.cells))
    remarks = [
        *_what_became_of_it(steps, marked, variables, beside),
        *(_why_no_cases(each, recording) for each in functions if each not in recorded.cases),
        *(
            f"`{each}` gives only zeros on its cases. Add a case with another result, and then "
            "`slip_cost=0.25` for partial credit, which the audit refuses until then."
            for each in zeros
        ),
        *handout.remarks,
        *carried.remarks,
    ]
    if in_order := ", ".join(filter(orders.get, orders)):
        remarks.append(f"The order of the rows counts in: {in_order}. Say so in the handout.")
    if free := ", ".join(name for name, order in orders.items() if order is None):
        remarks.append(f"The rows may come in any order, unless you add `ordered=`, in: {free}.")
    return Draft(reference, files, handout_cells, remarks, carried.images | kept)


def _without_a_master(path: Path, cells: list[Cell]) -> list[Cell]:
    """The cells with nbgrader's solutions as exercises. Any other marker of a master is refused."""
    plain = [with_exercise_marks(cell) for cell in cells]
    changed = {new.number for old, new in zip(cells, plain, strict=True) if new != old}
    if places := [*markers(plain), *marked_as_solutions(path, but=changed)]:
        raise UserError(
            f"{path} has markers of otter-assign or nbgrader, but none of their tests: "
            f"{listed(places)}. What they mark would reach students, so nothing was run or "
            "written. Give --from a whole master, or a copy without the markers, the written "
            "solutions and those tools' cell metadata."
        )
    return plain


def _why_no_cases(function: str, recording: Recording) -> str:
    mend = "and start again, or write its cases in assignment.py. Until then the audit fails."
    if not recording.calls[function]:
        return f"The notebook never calls `{function}`, so it has no cases. Add a call {mend}"
    return (
        f"The notebook's calls of `{function}` give too few cases. Add two calls with different "
        f"plain arguments, each of which always gives the same result, {mend}"
    )


def _case_in_words(function: Step) -> str:
    """Such as `(X, y)`."""
    assert isinstance(function.node, ast.FunctionDef)
    names = [each.arg for each in (*function.node.args.posonlyargs, *function.node.args.args)]
    return f"({', '.join(names)}{',' * (len(names) == 1)})"


def _refuse_to_overwrite(kept: dict[str, bytes], handouts: Path) -> None:
    for name, content in kept.items():
        if (taken := handouts / name).exists() and taken.read_bytes() != content:
            raise UserError(
                f"The notebook needs {name}, but {taken} exists already and differs from it. "
                "Rename the notebook's file, and change the code that names it."
            )


def _questions(
    steps: Sequence[Step],
    marked: Marked,
    variables: Variables,
    orders: Mapping[str, Ordered | None],
    recorded: RecordedFile,
) -> Iterator[str]:
    """The lines of assignment.py that declare each question, in the handout's order."""
    waiting = set(marked.functions)
    ordered = {name: f", ordered={order!r}" if order else "" for name, order in orders.items()}
    for step in steps:
        if isinstance(step.node, Definition) and step.node.name in waiting:
            waiting.remove(name := step.node.name)
            public, hidden, note = f'PUBLIC["{name}"]', f'HIDDEN["{name}"]', ""
            if name not in recorded.cases:
                public, hidden, note = (
                    "[]",
                    "[]",
                    f"  # Fill both lists with {_case_in_words(step)}.",
                )
            yield (
                f"\n{name} = hw.question(solutions.{name}, points={_FUNCTION_POINTS})\n"
                f"{name}.matches({public}, public=True{ordered[name]}){note}\n"
                f"{name}.matches({hidden}{ordered[name]})\n"
            )
        for each in (variable for variable in variables.asked if variable.last is step):
            kept = _name_in_reference(each, variables, steps)
            settings = f"points={_VARIABLE_POINTS}{ordered[each.name]}"
            yield f'hw.variable("{each.name}", solutions.{kept}, {settings})'


def _what_became_of_it(
    steps: Sequence[Step], marked: Marked, variables: Variables, beside: Beside
) -> Iterator[str]:
    names = {s: s.node.name for s in steps if isinstance(s.node, Definition)}
    asked = [*marked.functions, *(each.name for each in variables.asked)]
    yield f"Questions: {', '.join(asked)}. Cell numbers below count every cell of your notebook."
    if given := [name for step, name in names.items() if step not in marked.inside]:
        yield f"Left in the handout as they are, for students to see: {', '.join(given)}."
    if unclear := sorted({cell.number for cell in marked.unclear}):
        yield (
            f"These cells may be exercises, and are left solved: {', '.join(map(str, unclear))}. "
            f"If one is, put its code {_HOW_TO_MARK} in your notebook, and start again."
        )
    blanked = (names.get(step, f"the block in {step.cell.name}") for step in marked.inside)
    if ungraded := [each for each in blanked if each not in marked.functions]:
        yield f"The marked code of these is removed, but nothing grades it: {', '.join(ungraded)}."
    yield from variables.remarks
    if files := ", ".join(path.as_posix() for path in [*beside.kept, *sorted(beside.moved)]):
        yield f"Students will get these files, so look for answers in them: {files}."


_ENTER = """\
# The notebook's paths start from the folder that holds its files.
_before = os.getcwd()
os.chdir(Path(__file__).parents[1] / "{}")"""
_SIBLINGS = "sys.path.append(os.getcwd())  # Its modules may import each other."


def _name_in_reference(variable: Variable, variables: Variables, steps: Sequence[Step]) -> str:
    """Under another name, its value goes into the solution notebook, and not its code.

    That is needed where later statements change it, or where it builds on an ungraded blank.
    """
    later = variables.steps.intersection(steps[steps.index(variable.last) + 1 :])
    is_changed = any(variable.name in step.writes for step in later)
    if is_changed or variable.steps & variables.ungraded:
        return f"{variable.name}_as_asked"
    return variable.name


def _reference_source(
    name: str,
    steps: Sequence[Step],
    functions: Sequence[str],
    variables: Variables,
    recording: Recording,
    beside: Beside,
    recorded: RecordedFile,
) -> str:
    """The questions' own code, with all that it needs. Long values go into `recorded`."""
    definitions = {s.node.name: s for s in steps if isinstance(s.node, Definition)}
    needed = closure(functions, lambda each: _uses(definitions.get(each)))
    chosen = variables.steps | {definitions[each] for each in needed & definitions.keys()}
    chosen |= {step for step in steps if isinstance(step.node, Import) and step.binds & needed}
    imports = [
        line
        for step in steps
        if step in chosen and isinstance(step.node, Import)
        for line in _import_lines(step.node, beside)
    ]
    # A module may read its data as it is imported, so these wait for the change of folder.
    own = list(dict.fromkeys(line for line in imports if "student_template" in line))
    more_imports, blocks = set[str](), []
    for each in sorted(needed & recording.namespace.keys() - {n for s in chosen for n in s.binds}):
        with contextlib.suppress(UserError):  # the audit names what is then missing
            if len(source_of(value := recording.namespace[each])) <= _LONGEST_VALUE:
                blocks.append(f"{each} = {source_of(value, more_imports)}")
            else:
                recorded.values[each] = value
                imports.append(f"from assignments.{name}.recorded import {each}")
    for step in steps:
        if step in chosen and not isinstance(step.node, Import):
            text = beside.with_new_paths(step.text)
            blocks.append(f"\n\n{text}\n\n" if isinstance(step.node, Definition) else text)
        for variable in (each for each in variables.asked if each.last is step):
            if (kept := _name_in_reference(variable, variables, steps)) != variable.name:
                more_imports.add("from copy import deepcopy")
                blocks.append(f"{kept} = deepcopy({variable.name})")
    if own or (variables.asked and beside.data):
        more_imports |= {"import os", "from pathlib import Path"}
        start = [_ENTER.format(f"assignments/{name}" if beside.moved else "student_template")]
        if own and len(beside.modules) > 1:
            more_imports.add("import sys")
            start.append(_SIBLINGS)
        blocks = [*start, *own, "", *blocks, "\nos.chdir(_before)"]
    others = (line for line in imports if line not in own)
    header = dict.fromkeys([*sorted(more_imports, reverse=True), "import numpy as np", *others])
    source = "\n".join(['"""The solutions."""\n', *header, "", *blocks])
    return re.sub(r"\n{4,}", "\n\n\n", source).rstrip() + "\n"


def _uses(definition: Step | None) -> set[str]:
    if definition is None:
        return set()
    parts = ast.walk(definition.node)
    annotations = [getattr(p, "annotation", None) or getattr(p, "returns", None) for p in parts]
    return {n for each in [definition.node, *filter(None, annotations)] for n in Names(each).reads}


def _import_lines(node: Import, beside: Beside) -> Iterator[str]:
    """A module that was beside the notebook is now beside the handout."""

    def moved(module: str) -> str:
        parts = beside.modules[module].with_suffix("").parts
        return ".".join(["student_template", *parts]).removesuffix(".__init__")

    own = {module.partition(".")[0] for module in beside.modules}
    if isinstance(node, ast.ImportFrom):
        module = node.module or ""
        if module.partition(".")[0] in own:
            module = moved(module) if module in beside.modules else f"student_template.{module}"
        yield ast.unparse(ast.ImportFrom(module, node.names, 0))
        return
    for alias in node.names:
        top = alias.name.partition(".")[0]
        if top not in own:
            yield ast.unparse(ast.Import([alias]))
        elif alias.asname or alias.name == top:
            package, _, module = moved(alias.name).rpartition(".")
            renamed = f" as {alias.asname}" if alias.asname else ""
            yield f"from {package} import {module}{renamed}"
        else:
            yield f"import {moved(alias.name)}\nfrom student_template import {top}"


def _assignment_source(
    name: str, title: str, settings: Mapping[str, Any], questions: Sequence[str], has_cases: bool
) -> str:
    arguments = [repr(title), *(f"{key}={value!r}" for key, value in settings.items() if value)]
    lines = [
        '"""Questions, points and checks."""\n',
        "import numpy as np\n",
        "from autograder import Assignment, Limits\n",
        f"hw = Assignment({', '.join(arguments)}, limits=Limits(call_seconds=5))\n",
        "# Imported after the line above, so that its limits hold for slow solutions too.",
        *[f"from assignments.{name}.recorded import HIDDEN, PUBLIC"] * has_cases,
        f"from reference import {name} as solutions\n",
        *questions,
    ]
    return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip() + "\n"
