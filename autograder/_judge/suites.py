"""Otter's test files, and the running of them through otter's own classes."""

import inspect
import re
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

from .._authoring.model import CodeQuestion
from .question_run import CheckedAnswer, QuestionRun


def _import_parts_only(name: str) -> None:
    """Let a package's modules be imported without waiting for all that its `__init__` imports.

    The `__init__` runs when something first asks the package for a name that only it binds.
    """
    if name in sys.modules or not (spec := find_spec(name)) or not (loader := spec.loader):
        return
    package = sys.modules[name] = module_from_spec(spec)

    def complete(attribute: str) -> Any:
        if find_spec(f"{name}.{attribute}"):
            return import_module(f"{name}.{attribute}")
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = complete


# Otter's own `__init__` loads nbconvert, pandas and ipywidgets, which takes a second.
_import_parts_only("otter")
from otter.test_files import ExceptionTestFile, GradingResults  # noqa: E402

_FAILURE_PREFIX = re.compile(r"Error at line .*?\nCheckFailed: ", re.DOTALL)


class CheckFailed(AssertionError):
    """Fails one of otter's test cases."""


def suite_source(question: CodeQuestion) -> str:
    """The text of a question's otter test file, with one test case for each check."""
    lines = ["from otter.test_files import test_case", "", "OK_FORMAT = False"]
    lines.append(f"name = {question.name!a}")
    for index, check in enumerate(question.checks):
        lines += [
            "\n",
            f"@test_case(name={check.name!a}, points={check.points!r}, hidden={not check.public})",
            f"def check_{index}(env):",
            f"    env[{question.name!a}].run_check({index})",
        ]
    return "\n".join(lines) + "\n"


@cache
def _suite(question: CodeQuestion) -> ExceptionTestFile:
    suite = ExceptionTestFile.from_string(suite_source(question), f"tests/{question.name}.py")
    for case in suite.test_cases:
        # Otter asks for the signature at every call.
        case.body.test_func.__signature__ = inspect.signature(case.body.test_func)
    return suite


class _Tested:
    """What otter's test cases find under the question's name."""

    def __init__(self, run: QuestionRun) -> None:
        self._run = run
        self._checked: CheckedAnswer | None = None
        self.fault: Exception | None = None
        """Otter takes any exception for a failed case, but a fault of ours must cost no points."""

    def run_once(self) -> CheckedAnswer:
        """Run every check on the first call, since whether one counts can depend on the rest."""
        if self._checked is None:
            self._checked = self._run.run_all_checks()
        return self._checked

    def run_check(self, index: int) -> None:
        try:
            failure = None if self.fault else self.run_once().score.verdicts[index].failure
        except Exception as fault:
            failure, self.fault = None, fault
        if failure:
            raise CheckFailed


def run_suite(run: QuestionRun) -> CheckedAnswer:
    """Have otter's runner run a question's checks, and see that it adds them up as we do."""
    suite, tested = _suite(run.question), _Tested(run)
    suite.run({run.question.name: tested})
    if tested.fault:
        raise tested.fault
    checked = tested.run_once()
    points = checked.score.points
    if abs(suite.score - points) > 1e-3:
        raise ArithmeticError(f"Otter gives {suite.score} points, and we give {points}.")
    return checked


def hide_test_source(results: GradingResults) -> None:
    """Take out the line of the test file with which otter starts each failure."""
    for suite in results.results.values():
        for case in suite.test_case_results:
            case.message = _FAILURE_PREFIX.sub("", case.message or "", count=1)
