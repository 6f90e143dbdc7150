"""Loads and runs tests as unittest does under gradescope-utils' runner."""

import copy
import sys
import unittest
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from .framework import (
    FAILED,
    IN_FIXTURE,
    IN_SUBTEST,
    PASSED,
    SKIPPED,
    Framework,
    LoadedTest,
    UnitOutcome,
)
from .imports import CourseImports


class Unittest(Framework):
    """Runs tests with unittest."""

    def __init__(self, options: dict[str, Any], imports: CourseImports) -> None:
        super().__init__(options, imports)
        self._result = _Result()

    @staticmethod
    def machinery() -> Iterable[Any]:
        return [unittest.TestCase, unittest.TestSuite, unittest.case, _Result]

    def load(self) -> None:
        counts = Counter[str]()
        for case in _cases_in(self._suites()):
            if type(case).__module__ == "unittest.loader":  # It stands for a module that failed.
                if error := getattr(case, "_exception", None):
                    self.errors.append(error)
                continue
            # A class that two modules import is run, and counts, twice.
            counts[case.id()] += 1
            self.tests[f"{case.id()} {counts[case.id()]}"] = _loaded(case)
        causes = [
            it for it in self.imports.errors.values() if not isinstance(it, unittest.SkipTest)
        ]
        self.errors[:0] = causes if self.errors else []

    def _suites(self) -> Iterator[unittest.TestSuite]:
        for name in self.options["arguments"] or [None]:
            try:
                if name:
                    yield unittest.TestLoader().loadTestsFromName(name)
                else:
                    start, pattern, top = map(self.imports.relocated, self.options["discover"])
                    yield unittest.TestLoader().discover(start, pattern, top or None)
            except BaseException as error:
                self.errors.append(error)

    def run_loaded(self, test: LoadedTest) -> UnitOutcome:
        result = self._result
        result.outcome = None
        try:
            # A copy, so that no run sees what an earlier one left on `self`.
            unittest.TestSuite([copy.copy(test.item)]).run(result)
        except BaseException as error:  # such as `sys.exit` in `setUpClass`
            self._result = _Result()
            return UnitOutcome(IN_FIXTURE, error)
        return result.outcome or result.of_fixture or UnitOutcome(SKIPPED)

    def end_fixtures(self) -> None:
        ended, self._result = self._result, _Result()
        ended._testRunEntered = False
        unittest.TestSuite().run(ended)


class _Result(unittest.TestResult):
    """Keeps each exception itself, and formats no traceback."""

    def __init__(self) -> None:
        super().__init__()
        # A suite then takes itself for part of a larger one, and leaves the fixtures standing.
        self._testRunEntered = True
        self.outcome: UnitOutcome | None = None
        self.of_fixture: UnitOutcome | None = None
        """What the last fixture to fail means for the tests that need it."""

    def _note(self, test: Any, status: str, error: BaseException | None = None) -> None:
        if not isinstance(test, unittest.TestCase):
            if str(test).startswith("setUp"):
                self.of_fixture = UnitOutcome(IN_FIXTURE if status == FAILED else status, error)
        elif not self.outcome or (status == FAILED and self.outcome.status != FAILED):
            self.outcome = UnitOutcome(status, error)

    def addSuccess(self, test: Any) -> None:
        self._note(test, PASSED)

    def addError(self, test: Any, err: Any) -> None:
        self._note(test, FAILED, err[1])

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self._note(test, IN_SUBTEST, err[1])

    def addSkip(self, test: Any, reason: str) -> None:
        self._note(test, SKIPPED, unittest.SkipTest(reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._note(test, SKIPPED)


def _cases_in(suites: Iterable[Any]) -> Iterator[unittest.TestCase]:
    for each in suites:
        yield from [each] if isinstance(each, unittest.TestCase) else _cases_in(each)


def _loaded(case: unittest.TestCase) -> LoadedTest:
    name, owner = case._testMethodName, type(case)
    method = getattr(case, name)
    # Gradescope's runner reports neither kind.
    marks = "__unittest_skip__", "__unittest_expecting_failure__"
    is_skipped = any(getattr(it, mark, False) for it in (owner, method) for mark in marks)
    module = sys.modules.get(owner.__module__)
    return LoadedTest(case, method, name, module, owner, case.shortDescription() or "", is_skipped)


FRAMEWORK = Unittest
