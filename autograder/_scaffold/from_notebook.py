"""Turns a solved notebook into a reference, a handout with stubs, and a first set of checks."""

import inspect
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .._authoring.errors import course_errors
from .._authoring.masters import listed, marked_as_solutions, markers
from .._checks.source.names import Definition
from .._errors import Ungradable, UserError
from .._notebook import Cell, read_cells
from .beside import Beside, watching
from .course_files import (
    assignment_source,
    cases_source,
    name_in_reference,
    reference_source,
)
from .draft import Draft
from .exercises import Marked, find_exercises
from .handout import Handout
from .inputs import find_cases, gives_only_zeros
from .pictures import carry_pictures
from .steps import Step, record, steps_of
from .variables import Variables, choose_variables

_HOW_TO_MARK = "between `# YOUR CODE STARTS HERE` and `# YOUR CODE ENDS HERE`"
_FUNCTION_POINTS, _VARIABLE_POINTS = 10, 2


def from_notebook(name: str, path: Path, handouts: Path) -> Draft:
    try:
        cells = read_cells(path)
    except Ungradable as error:
        raise UserError(str(error)) from None
    _refuse_a_master(path, cells)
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
    zeros = [each for each in functions if gives_only_zeros(functions[each], cases[each][1])]

    heading = re.search(r"(?m)^# +(.+)", "\n".join(c.source for c in cells if not c.is_code))
    kept = {each.as_posix(): (beside.folder / each).read_bytes() for each in beside.kept}
    settings = {"slip_cost": not zeros and 0.25, "packages": beside.packages, "files": list(kept)}
    questions = list(_questions(steps, marked, variables))
    title = heading[1].strip() if heading else name
    files = {
        new.as_posix(): (beside.folder / old).read_bytes() for old, new in beside.moved.items()
    }
    files["assignment.py"] = assignment_source(
        name, title, settings, questions, bool(cases)
    ).encode()
    if cases:
        files["cases.py"] = cases_source(cases).encode()
    _refuse_to_overwrite(kept, handouts)

    carried = carry_pictures(name, cells, path.parent, handouts)
    handout = Handout(steps, marked, variables, beside)
    handout_cells = list(handout.cells(carried.cells))
    remarks = [
        *_what_became_of_it(steps, marked, variables, beside),
        *(
            f"No inputs were found for `{each}`. Add some to cases.py, or the audit will fail."
            for each, (_, hidden) in cases.items()
            if not hidden
        ),
        *(
            f"`{each}` returns only zeros, which the audit refuses where slips earn partial "
            "credit. So the assignment has no `slip_cost`."
            for each in zeros
        ),
        *handout.remarks,
        *carried.remarks,
    ]
    reference = reference_source(name, steps, marked.functions, variables, recording, beside)
    return Draft(reference, files, handout_cells, remarks, carried.images | kept)


def _refuse_a_master(path: Path, cells: list[Cell]) -> None:
    if places := [*markers(cells), *marked_as_solutions(path)]:
        raise UserError(
            f"{path} is a master notebook of otter-assign or nbgrader: {listed(places)}. Its "
            "solutions and hidden tests would reach students, so nothing was run or written. Make "
            "a copy that keeps the solved functions, and delete from it the tests, the written "
            "solutions, the markers and those tools' cell metadata. Give that copy to --from, "
            "then add the tests to assignment.py as checks."
        )


def _refuse_to_overwrite(kept: dict[str, bytes], handouts: Path) -> None:
    for name, content in kept.items():
        if (taken := handouts / name).exists() and taken.read_bytes() != content:
            raise UserError(
                f"The notebook needs {name}, but {taken} exists already and differs from it. "
                "Rename the notebook's file, and change the code that names it."
            )


def _questions(steps: Sequence[Step], marked: Marked, variables: Variables) -> Iterator[str]:
    """In the handout's order."""
    waiting = set(marked.functions)
    for step in steps:
        if isinstance(step.node, Definition) and step.node.name in waiting:
            waiting.remove(name := step.node.name)
            yield (
                f"\n{name} = hw.question(solutions.{name}, points={_FUNCTION_POINTS})\n"
                f'{name}.matches(PUBLIC["{name}"], public=True)\n'
                f'{name}.matches(HIDDEN["{name}"])\n'
            )
        for each in (variable for variable in variables.asked if variable.last is step):
            kept = name_in_reference(each, variables, steps)
            yield f'hw.variable("{each.name}", solutions.{kept}, points={_VARIABLE_POINTS})'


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
