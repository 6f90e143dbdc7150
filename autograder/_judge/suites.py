"""Otter's test files, and the one place that imports otter's internals to run them."""

import inspect
import re
from functools import cache

from otter.test_files import ExceptionTestFile, GradingResults

from .._authoring.model import CodeQuestion
from .question_run import Attempt, CheckFailed

_FAILURE_PREFIX = re.compile(r"Error at line .*?\nCheckFailed: ", re.DOTALL)


def suite_source(question: CodeQuestion) -> str:
    lines = ["from otter.test_files import test_case", "", "OK_FORMAT = False"]
    lines.append(f"name = {question.name!r}")
    for index, check in enumerate(question.checks):
        lines += [
            "\n",
            f"@test_case(name={check.name!r}, points={check.points!r}, hidden={not check.public})",
            f"def check_{index}(env):",
            f"    env[{question.name!r}].run_check({index})",
        ]
    return "\n".join(lines) + "\n"


@cache
def _suite(question: CodeQuestion) -> ExceptionTestFile:
    suite = ExceptionTestFile.from_string(suite_source(question), f"tests/{question.name}.py")
    for case in suite.test_cases:
        # Otter asks for the signature at every call.
        case.body.test_func.__signature__ = inspect.signature(case.body.test_func)
    return suite


class _Witness:
    """Otter takes any exception for a failed case, but a fault of ours must never cost points."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self.fault: Exception | None = None

    def run_check(self, index: int) -> None:
        if self.fault:
            return
        try:
            self._attempt.run_check(index)
        except CheckFailed:
            raise
        except Exception as fault:
            self.fault = fault


def run_suite(attempt: Attempt) -> float:
    suite, witness = _suite(attempt.question), _Witness(attempt)
    suite.run({attempt.question.name: witness})
    if witness.fault:
        raise witness.fault
    return float(suite.score)


def hide_test_source(results: GradingResults) -> None:
    """Otter starts each failure with the line of the test file that raised."""
    for suite in results.results.values():
        for case in suite.test_case_results:
            case.message = _FAILURE_PREFIX.sub("", case.message or "", count=1)
