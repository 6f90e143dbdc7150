"""Writes a question's public checks as an otter test file that holds data, and no solution."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

from .._authoring.errors import course_errors
from .._authoring.excerpt import Excerpt, source_of
from .._authoring.model import CodeQuestion
from .._checks.checks import Case, CaseCheck, Check, FreeCheck
from .._checks.diagnosis.evidence import WrongAnswer
from .._checks.findings import Finding
from .._checks.values import alike, literal
from .._checks.values.table import NoLiteral
from .._checks.variables import ANSWERED_CHECK, IsAnswered
from .._errors import UserError

_OURS = "autograder._checks."
_HEADER = '''\
"""The public checks of {name}. Hidden checks follow after you hand in."""

{imports}
from otter.test_files import test_case

from hwcheck.checks import Case, CaseCheck, FreeCheck
from hwcheck.findings import Finding
from hwcheck.notebook.public import PublicChecks, shipped
from hwcheck.values import Tolerance

OK_FORMAT = False
name = {name!r}
'''


def public_test_source(question: CodeQuestion) -> str:
    checks = [check for check in question.checks if check.public]
    # With none, otter would pass a stub, and a forbidden function too.
    checks = checks or [FreeCheck(ANSWERED_CHECK, 0.0, True, IsAnswered())]
    cases = question.public_cases
    writer, known = _Writer(cases), question.known
    with course_errors(question.origin, question.name):
        terms = {} if any(case.via for case in cases) else known.terms
        slips = question.slips.for_notebook(cases) if cases and question.slips else []
        parts = [
            _assigned("checks", map(writer.check, checks)),
            _assigned("mistakes", writer.wrong_answers(known.mistakes)),
            _assigned("slips", (writer.outputs(each.finding, each.outputs) for each in slips)),
            _assigned("terms", (writer.outputs(name, values) for name, values in terms.items())),
            f"is_variable = {question.is_variable}",
            f"liberties = {sorted(question.liberties)}",
            "public = PublicChecks(name, checks, is_variable, mistakes, slips, terms, liberties)",
        ]
    for index, check in enumerate(checks):
        parts.append(
            f"\n\n@test_case(name={check.name!r}, points={check.points!r}, hidden=False)\n"
            f"def check_{index}(env):\n    public.run_check({index}, env)"
        )
    header = _HEADER.format(name=question.name, imports="\n".join(sorted(writer.imports)))
    return "\n".join([header, *parts]) + "\n"


def _assigned(name: str, items: Iterable[str]) -> str:
    return "\n".join([f"{name} = [", *(f"    {item}," for item in items), "]"])


class _Writer:
    """Writes source for the public cases, and gathers the imports that it needs."""

    def __init__(self, cases: list[Case]) -> None:
        self._cases = cases
        self.imports: set[str] = set()

    def check(self, check: Check) -> str:
        start = f"{check.name!r}, {check.points!r}, True"
        if not isinstance(check, CaseCheck):
            how = f"{self._value(check.function)}, {check.named!r}, {check.takes_answer}"
            return f"FreeCheck({start}, {how})"
        cases = "".join(f"\n        {self._case(case)}," for case in check.cases)
        return f"CaseCheck({start}, [{cases}\n    ])"

    def wrong_answers(self, known: Iterable[WrongAnswer]) -> Iterator[str]:
        """Those that the public cases can show at all."""
        for each in known:
            if not all(alike(each.outputs[c], c.expected, c.tolerance) for c in self._cases):
                yield self.outputs(each.finding, each.outputs)

    def outputs(self, key: Finding | str, outputs: Mapping[Case, Any]) -> str:
        return f"({key!r}, [{', '.join(self._output(outputs[case]) for case in self._cases)}])"

    def _case(self, case: Case) -> str:
        arguments = ", ".join(f"{k!r}: {self._value(value)}" for k, value in case.arguments.items())
        rest = f"{case.tolerance!r}, {case.extreme}, {self._value(case.via)}, {case.may_change}"
        return f"Case({{{arguments}}}, {self._value(case.expected)}, {rest})"

    def _value(self, value: Any) -> str:
        if not callable(value):
            return source_of(value, self.imports)
        if is_dataclass(value) and (home := value.__module__).startswith(_OURS):
            self.imports.add(
                f"from hwcheck.{home.removeprefix(_OURS)} import {type(value).__name__}"
            )
            return repr(value)
        excerpt = Excerpt(value, value.__name__)
        if any(module.partition(".")[0] == "reference" for module in excerpt.modules):
            raise UserError(
                f"a public check uses `{value.__name__}`, which would hand students part of the "
                "reference. Write it with NumPy alone, or make the check hidden."
            )
        source = excerpt.source().replace(f"from {_OURS}", "from hwcheck.")
        return f"shipped({value.__name__!r}, {source!r})"

    def _output(self, value: Any) -> str:
        try:
            return literal(value, self.imports)
        except NoLiteral:
            return "object()"  # Like the object that it stands for, this matches nothing.
