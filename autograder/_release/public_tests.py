"""Writes a question's public checks as an otter test file that holds data, and no solution."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._authoring.errors import blaming
from .._authoring.excerpt import Excerpt, literal
from .._authoring.model import CodeQuestion
from .._checks.checks import Case, CaseCheck, Check
from .._checks.compare import alike
from .._checks.diagnosis.rules import Suspect
from .._errors import UserError

_HEADER = '''\
"""The public checks of {name}. Hidden checks follow after you hand in."""

import numpy as np
from otter.test_files import test_case

from hwcheck.checks import Case, CaseCheck, FreeCheck
from hwcheck.compare import Tolerance
from hwcheck.notebook.public import PublicChecks, shipped

OK_FORMAT = False
name = {name!r}
'''


def public_test_source(question: CodeQuestion) -> str:
    checks = [check for check in question.checks if check.public]
    cases = [case for check in checks if isinstance(check, CaseCheck) for case in check.cases]
    with blaming(question.origin, question.name):
        terms = question.clues.terms if not any(case.via for case in cases) else {}
        parts = [
            _HEADER.format(name=question.name),
            _assigned("checks", map(_check, checks)),
            _assigned("mistakes", _visible(question.clues.mistakes, cases)),
            _assigned("variants", _visible(question.clues.variants, cases)),
            _assigned("terms", (_outputs(name, values, cases) for name, values in terms.items())),
            f"is_variable = {question.is_variable}",
            "public = PublicChecks(name, checks, is_variable, mistakes, variants, terms)",
        ]
    for index, check in enumerate(checks):
        parts.append(
            f"\n\n@test_case(name={check.name!r}, points={check.points!r}, hidden=False)\n"
            f"def check_{index}(env):\n    public.run_check({index}, env)"
        )
    return "\n".join(parts) + "\n"


def _assigned(name: str, items: Iterable[str]) -> str:
    return "\n".join([f"{name} = [", *(f"    {item}," for item in items), "]"])


def _check(check: Check) -> str:
    start = f"{check.name!r}, {check.points!r}, True"
    if not isinstance(check, CaseCheck):
        return f"FreeCheck({start}, {_value(check.function)})"
    cases = "".join(f"\n        {_case(case)}," for case in check.cases)
    return f"CaseCheck({start}, [{cases}\n    ])"


def _case(case: Case) -> str:
    arguments = ", ".join(f"{name!r}: {_value(value)}" for name, value in case.arguments.items())
    rest = f"{case.tolerance!r}, {case.extreme}, {_value(case.via)}"
    return f"Case({{{arguments}}}, {literal(case.expected)}, {rest})"


def _value(value: Any) -> str:
    if not callable(value):
        return literal(value)
    excerpt = Excerpt(value, value.__name__)
    if any(module.partition(".")[0] == "reference" for module in excerpt.modules):
        raise UserError(
            f"a public check uses `{value.__name__}`, which would hand students part of the "
            "reference. Write it with NumPy alone, or make the check hidden."
        )
    source = excerpt.source().replace("from autograder._checks.", "from hwcheck.")
    return f"shipped({value.__name__!r}, {source!r})"


def _visible(suspects: Iterable[Suspect], cases: list[Case]) -> list[str]:
    """Those that the public cases can show at all."""
    return [
        _outputs(suspect.hint, suspect.outputs, cases)
        for suspect in suspects
        if not all(alike(suspect.outputs[case], case.expected, case.tolerance) for case in cases)
    ]


def _outputs(text: str, outputs: Mapping[Case, Any], cases: list[Case]) -> str:
    return f"({text!r}, [{', '.join(_output(outputs[case]) for case in cases)}])"


def _output(value: Any) -> str:
    try:
        return literal(value)
    except UserError:  # an object, which matches nothing anyway
        return "None"
