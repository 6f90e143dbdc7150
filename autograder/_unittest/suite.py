"""One test of unittest or pytest, as the judge holds it. It is a question with one case."""

import ast
import math
from collections.abc import Sequence
from functools import cached_property
from textwrap import dedent

from .._adopted.suite import CaseVerdict, Suite, TestCase, indented, trap, without_addresses
from .._protocol.messages import Printed, RunTest
from .._sandbox.adopted.unit.framework import (
    FAILED,
    IN_FIXTURE,
    IN_SUBTEST,
    NOT_LOADED,
    PASSED,
    SKIPPED,
)
from .code import CourseCode, Function, words_in
from .listing import ListedTest

_OVERRIDE = "To give points, override the score in the marking app."
_NOTICES = {
    NOT_LOADED: trap(
        "tests_not_loaded",
        "The test could not start, since a file is missing or could not be imported.",
        advice="One such error costs every test that needs the file, as under the course's own "
        f"runner, and under pytest all of them. {_OVERRIDE}",
    ),
    IN_FIXTURE: trap(
        "fixture_failed",
        "The test did not run, since the code that sets up its class or module raised an error.",
        advice="It scores 0, and the other tests count. Gradescope's runner would have given no "
        f"results at all. {_OVERRIDE}",
    ),
    SKIPPED: trap(
        "test_skipped",
        "The test was skipped, so it earns nothing.",
        advice=f"The course's own runner would have left it out of the results. {_OVERRIDE}",
    ),
    IN_SUBTEST: trap(
        "subtest_failed",
        "One part of the test failed, so it earns nothing.",
        advice="Gradescope's runner would have left a test with a failed `subTest` out of the "
        f"results. {_OVERRIDE}",
    ),
}
_OUT_OF_RANGE = trap(
    "score_out_of_range",
    "The test set a score below 0 or above its weight.",
    advice="The score stands, as on Gradescope. If that is not meant, override it in `autograder "
    "mark`.",
)
_MOST_LINES_SHOWN = 8


class UnitSuite(Suite):
    """One unittest or pytest test, as a suite with a single case."""

    def __init__(
        self,
        name: str,
        test: ListedTest,
        points: float,
        is_hidden: bool,
        code: CourseCode,
        public_text: str,
    ) -> None:
        """`public_text` is the test's file, with no hidden test in it."""
        self.name = self.stem = name
        self.test, self._code, self._public_text = test, code, public_text
        # A description often states the input.
        title = name if is_hidden else test.description or name
        if test.number:
            title = f"{test.number}) {title}"
        self.cases = [TestCase(title, points, is_hidden)]

    def request(self, cases: Sequence[int], public_only: bool) -> RunTest:
        return RunTest([[self.test.key, self.test.file] for _ in cases])

    def verdict(self, index: int, examples: Sequence[Printed]) -> CaseVerdict:
        said, weight = examples[0], self.cases[0].points
        heading, _, printed = said.text.partition("\n")
        status, _, score = heading.partition(" ")
        # As in gradescope-utils, a score that was set outlasts a later failure.
        points = _number(score) if status in (PASSED, FAILED) else None
        notice = _NOTICES.get(status)
        if points is not None and not min(weight, 0) <= points <= max(weight, 0):
            notice = _OUT_OF_RANGE
        if status == PASSED and (points is None or points >= weight):
            return CaseVerdict(True, points=points, notice=notice)
        return CaseVerdict(
            False,
            self.test.hide_errors or self._shown(said, printed, points),
            f"{heading} {said.test_line} {without_addresses(said.error)}",
            (said.failed,) if said.failed else (),
            notice,
            points,
        )

    def _shown(self, said: Printed, printed: str, points: float | None) -> str:
        parts = [self._statement_at(said.test_line)]
        if said.error:
            where = said.failed and said.failed.where
            place = f" in {where[:100]}, line {said.failed.line}" if said.failed and where else ""
            parts += [f"Raised{place}:", indented(without_addresses(said.error))]
        if points is not None:
            parts.append(f"The test gave {points:g} of {self.cases[0].points:g} points.")
        if printed.strip():
            parts += ["Printed:", indented(printed)]
        return "\n".join(filter(None, parts))

    def _statement_at(self, line: int) -> str:
        """The process chose the line, so it is taken from the text that students may read."""
        first = last = line
        for node in (node for tree in self.trees for node in ast.walk(tree)):
            if isinstance(node, ast.Expr | ast.Assert | ast.Assign | ast.Raise):
                if node.lineno <= line <= (node.end_lineno or 0):
                    first, last = node.lineno, node.end_lineno or line
                    break
        lines = self._public_text.split("\n")[first - 1 : last] if line > 0 else []
        return dedent("\n".join(lines[:_MOST_LINES_SHOWN])).strip()

    @cached_property
    def trees(self) -> list[Function]:
        """The test's function, then its fixtures, and then the helpers that these name."""
        return self._code.with_helpers(self.test.spots)

    @cached_property
    def reads(self) -> set[str]:
        return set().union(*map(words_in, self.trees))


def _number(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) else 0.0
    except ValueError:
        return None
