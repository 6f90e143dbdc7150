"""Turns a solved notebook into a reference, a handout with stubs, and a first set of checks."""

import ast
import contextlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode, v4

from .._authoring.errors import course_errors
from .._authoring.excerpt import source_of
from .._authoring.handout import is_experiment, nodes
from .._authoring.handout_images import used_attachments
from .._authoring.masters import listed, marked_as_solutions, markers
from .._checks.source.names import Definition, Import, Names, first_line
from .._checks.values import literal
from .._errors import Ungradable, UserError
from .._notebook import Cell, read_cells
from .draft import Draft
from .inputs import Case, doubled, find_cases
from .pictures import carry_pictures
from .recording import Recording, record

_POINTS = 10


def from_notebook(name: str, path: Path, handouts: Path) -> Draft:
    try:
        cells = read_cells(path)
    except Ungradable as error:
        raise UserError(str(error)) from None
    _refuse_a_master(path, cells)
    with course_errors(str(path)):
        code = [(cell, statement) for cell in cells for statement in nodes(cell)]
    definitions = {s.name: (cell, s) for cell, s in code if isinstance(s, Definition)}
    asked = [each for each, (_, node) in definitions.items() if _is_a_question(node)]
    if not asked:
        raise UserError(
            f"{path} defines no function that returns a value, so there is no question."
        )
    recording = record(path, cells)
    for each in asked:
        if not callable(recording.namespace[each]):
            raise UserError(f"{path} uses the name `{each}` for a value too. Rename that value.")
    cases = {
        each: find_cases(inspect.unwrap(recording.namespace[each]), recording.calls[each])
        for each in asked
    }
    moved = {
        file: Path("data", file.as_posix().removeprefix("data/")) for file in recording.data_files
    }
    files = {new.as_posix(): (path.parent / old).read_bytes() for old, new in moved.items()}
    heading = re.search(r"(?m)^# +(.+)", "\n".join(c.source for c in cells if not c.is_code))
    files["assignment.py"] = _assignment(name, heading[1] if heading else name, asked).encode()
    files["cases.py"] = _cases_module(cases).encode()
    remarks = [
        f"No inputs were found for `{each}`. Add some to cases.py, or the audit will fail."
        for each, (_, hidden) in cases.items()
        if not hidden
    ]
    if given := [each for each in definitions if each not in asked]:
        remarks.append(f"Left in the handout as they are, for students to see: {', '.join(given)}.")
    reference = _reference(asked, definitions, [s for _, s in code], recording)
    carried = carry_pictures(name, cells, path.parent, handouts)
    handout = list(_handout(carried.cells, asked, moved))
    return Draft(reference, files, handout, [*remarks, *carried.remarks], carried.images)


def _refuse_a_master(path: Path, cells: list[Cell]) -> None:
    if places := [*markers(cells), *marked_as_solutions(path)]:
        raise UserError(
            f"{path} is a master notebook of otter-assign or nbgrader: {listed(places)}. Its "
            "solutions and hidden tests would reach students, so nothing was run or written. Make "
            "a copy that keeps the solved functions, and delete from it the tests, the written "
            "solutions, the markers and those tools' cell metadata. Give that copy to --from, "
            "then add the tests to assignment.py as checks."
        )


def _is_a_question(node: Definition) -> bool:
    returns = any(isinstance(part, ast.Return) and part.value for part in ast.walk(node))
    is_plain = isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    return is_plain and returns and bool(node.args.args) and "plt" not in Names(node).reads  # type: ignore[union-attr]


def _text(cell: Cell, node: ast.stmt) -> str:
    return "\n".join(cell.source.split("\n")[first_line(node) - 1 : node.end_lineno])


def _reference(
    asked: list[str],
    definitions: dict[str, tuple[Cell, Definition]],
    code: list[ast.stmt],
    recording: Recording,
) -> str:
    def uses(name: str) -> set[str]:
        if name not in definitions:
            return set()
        parts = ast.walk(node := definitions[name][1])
        annotations = [getattr(p, "annotation", None) or getattr(p, "returns", None) for p in parts]
        return {used for each in [node, *filter(None, annotations)] for used in Names(each).reads}

    needed = set(asked)
    while more := {used for name in needed for used in uses(name)} - needed:
        needed |= more
    imports = [s for s in code if isinstance(s, Import) and Names(s).binds & {*needed, "*"}]
    known = {*definitions, *(name for s in imports for name in Names(s).binds)}
    constants = []
    for name in sorted(needed & recording.namespace.keys() - known):
        with contextlib.suppress(UserError):  # the audit names what is then missing
            constants.append(f"{name} = {source_of(recording.namespace[name])}")
    header = dict.fromkeys(["import numpy as np", *map(ast.unparse, imports)])
    blocks = [_text(*definitions[name]) for name in definitions if name in needed]
    start = "\n\n".join(
        filter(None, ['"""The solutions."""', "\n".join(header), "\n".join(constants)])
    )
    return "\n\n\n".join([start, *blocks]) + "\n"


def _handout(
    cells: list[Cell], asked: list[str], moved: dict[Path, Path]
) -> Iterator[NotebookNode]:
    depends_on_answers = set(asked)
    for cell in cells:
        if not cell.is_code:
            used = used_attachments(cell)
            yield v4.new_markdown_cell(cell.source, **({"attachments": used} if used else {}))
            continue
        lines, done = cell.source.split("\n"), 0
        stubs = [s for s in nodes(cell) if isinstance(s, ast.FunctionDef) and s.name in asked]
        for node in [*stubs, None]:
            end = first_line(node) - 1 if node else len(lines)
            rest = "\n".join(lines[done:end]).strip()
            parsed = nodes(Cell(cell.number, True, rest))
            if any(Names(each).reads & depends_on_answers for each in parsed) or "plt." in rest:
                depends_on_answers.update(
                    name
                    for each in parsed
                    for name in Names(each).binds
                    if not isinstance(each, Import)
                )
                is_work = not all(isinstance(each, Definition | Import) for each in parsed)
                rest = "# Experiment\n" * (is_work and not is_experiment(rest)) + rest
            for old, new in moved.items():
                rest = re.sub(
                    rf"""(?<=["'])(\./)?{re.escape(old.as_posix())}(?=["'])""", new.as_posix(), rest
                )
            if parsed:
                yield v4.new_code_cell(rest)
            if node:
                yield v4.new_code_cell(_stub(cell, node))
                done = node.end_lineno or done


def _stub(cell: Cell, node: ast.FunctionDef) -> str:
    lines = [f"def {node.name}({ast.unparse(node.args)}):"]
    if ast.get_docstring(node):
        lines.append(f"    {ast.get_source_segment(cell.source, node.body[0])}")
    return "\n".join([*lines, "    raise NotImplementedError"])


def _assignment(name: str, title: str, asked: list[str]) -> str:
    lines = [
        '"""Questions, points and checks."""\n',
        f"from assignments.{name}.cases import HIDDEN, PUBLIC",
        "from autograder import Assignment",
        f"from reference import {name} as solutions\n",
        f"hw = Assignment({title!r}, slip_cost=0.25)",
    ]
    for each in asked:
        lines += [
            f"\n{each} = hw.question(solutions.{each}, points={_POINTS})",
            f'{each}.matches(PUBLIC["{each}"], public=True)',
            f'{each}.matches(HIDDEN["{each}"])',
        ]
    return "\n".join(lines) + "\n"


def _cases_module(cases: dict[str, tuple[list[Case], list[Case]]]) -> str:
    parts = [
        '"""Inputs made from the solved notebook. Add sizes and edge cases that it lacked."""\n',
        "import numpy as np\n",
    ]
    every = [value for pair in cases.values() for group in pair for case in group for value in case]
    if any(value is doubled for value in every):
        parts.append("\ndef doubled(value):\n    return 2 * np.asarray(value)\n\n")
    for side, title in enumerate(("PUBLIC", "HIDDEN")):
        parts.append(f"{title} = {{")
        for name, pair in cases.items():
            parts.append(f'    "{name}": [')
            for case in pair[side]:
                values = ["doubled" if value is doubled else literal(value) for value in case]
                parts += ["        (", *(f"            {value}," for value in values), "        ),"]
            parts.append("    ],")
        parts.append("}\n")
    return "\n".join(parts)
