"""Writes the assignment's own files: its questions, and their first inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._checks.values import literal
from .inputs import doubled
from .sizes import Case

_FUNCTION_POINTS, _VARIABLE_POINTS = 10, 2


def function_question(name: str) -> str:
    return (
        f"\n{name} = hw.question(solutions.{name}, points={_FUNCTION_POINTS})\n"
        f'{name}.matches(PUBLIC["{name}"], public=True)\n'
        f'{name}.matches(HIDDEN["{name}"])\n'
    )


def variable_question(name: str, in_reference: str) -> str:
    return f'hw.variable("{name}", solutions.{in_reference}, points={_VARIABLE_POINTS})'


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
