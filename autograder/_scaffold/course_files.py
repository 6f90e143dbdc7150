"""Writes a new assignment's source: the reference, the questions, and their first inputs."""

import ast
import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._authoring.excerpt import source_of
from .._checks.source.names import Definition, Import, Names
from .._checks.values import literal
from .._errors import UserError
from .beside import Beside
from .inputs import Case, doubled
from .steps import Recording, Step
from .variables import Variable, Variables

_ENTER = """\
# The notebook's paths start from the folder that holds its files.
_before = os.getcwd()
os.chdir(Path(__file__).parents[1] / "{}")"""
_SIBLINGS = "sys.path.append(os.getcwd())  # Its modules may import each other."


def name_in_reference(variable: Variable, variables: Variables, steps: Sequence[Step]) -> str:
    """Under another name, its value goes into the solution notebook, and not its code.

    That is needed where later statements change it, or where it builds on an ungraded blank.
    """
    later = variables.steps.intersection(steps[steps.index(variable.last) + 1 :])
    is_changed = any(variable.name in step.writes for step in later)
    return variable.name + "_as_asked" * (is_changed or bool(variable.steps & variables.ungraded))


def reference_source(
    name: str,
    steps: Sequence[Step],
    functions: Sequence[str],
    variables: Variables,
    recording: Recording,
    beside: Beside,
) -> str:
    """The questions' own code, with all that it needs."""
    definitions = {s.node.name: s for s in steps if isinstance(s.node, Definition)}
    needed = set(functions)
    while more := {n for key in needed for n in _uses(definitions.get(key))} - needed:
        needed |= more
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
            blocks.append(f"{each} = {source_of(recording.namespace[each], more_imports)}")
    for step in steps:
        if step in chosen and not isinstance(step.node, Import):
            text = beside.with_new_paths(step.text)
            blocks.append(f"\n\n{text}\n\n" if isinstance(step.node, Definition) else text)
        for variable in (each for each in variables.asked if each.last is step):
            if (kept := name_in_reference(variable, variables, steps)) != variable.name:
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
            yield f"from {package} import {module}" + f" as {alias.asname}" * bool(alias.asname)
        else:
            yield f"import {moved(alias.name)}\nfrom student_template import {top}"


def assignment_source(
    name: str, title: str, settings: Mapping[str, Any], questions: Sequence[str], has_cases: bool
) -> str:
    arguments = [repr(title), *(f"{key}={value!r}" for key, value in settings.items() if value)]
    lines = [
        '"""Questions, points and checks."""\n',
        *[f"from assignments.{name}.cases import HIDDEN, PUBLIC"] * has_cases,
        "from autograder import Assignment",
        f"from reference import {name} as solutions\n",
        f"hw = Assignment({', '.join(arguments)})\n",
        *questions,
    ]
    return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip() + "\n"


def cases_source(cases: Mapping[str, tuple[list[Case], list[Case]]]) -> str:
    parts, imports = [], {"import numpy as np"}
    every = [value for pair in cases.values() for group in pair for case in group for value in case]
    if any(value is doubled for value in every):
        parts.append("\ndef doubled(value):\n    return 2 * np.asarray(value)\n\n")
    for side, title in enumerate(("PUBLIC", "HIDDEN")):
        parts.append(f"{title} = {{")
        for name, pair in cases.items():
            parts.append(f'    "{name}": [')
            for case in pair[side]:
                values = ["doubled" if v is doubled else literal(v, imports) for v in case]
                parts += ["        (", *(f"            {value}," for value in values), "        ),"]
            parts.append("    ],")
        parts.append("}\n")
    about = '"""Inputs made from the solved notebook. Add sizes and edge cases that it lacked."""\n'
    return "\n".join([about, *sorted(imports), "", *parts])
