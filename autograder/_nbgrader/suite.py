"""One test cell, as the judge holds it, and nbgrader's rules for its score."""

import ast
import re
from collections.abc import Sequence
from functools import cached_property
from textwrap import dedent

from .._adopted.suite import CaseVerdict, Suite, TestCase, indented, trap, without_addresses
from .._checks.findings import Finding
from .._checks.source.statements import split
from .._notebook import ipython_to_python
from .._protocol.messages import Printed, RunTest
from .config import Config
from .notebooks import SourceCell
from .regions import blanked, regions_in

_NUMPY_NUMBER = re.compile(r"(?:np\.(?:u?int|float)\d+|array|tensor)\(([-+.\de]+)\)")
_MOST_LINES_SHOWN = 8

_WARNING = trap(
    "warning_in_test",
    "The test raised no error, but the code gave a warning or wrote to stderr, which scores 0.",
    advice="The score stands, as under nbgrader. To give the points, set this mistake's cost to 0 "
    "on the marking app's Code page.",
)
_ENDS_IN_FALSE = trap(
    "test_ends_in_false",
    "A test ends in the value `False`, and still gives full marks.",
    advice="The score stands, as under nbgrader. To make the test fail, put `assert` before its "
    "last line, and grade again.",
)
_NUMPYS_NUMBER = trap(
    "test_ends_in_numpy_number",
    "A test ends in a number such as `np.float64(0.5)`, which gives full marks and not that many.",
    advice="The score stands, as under nbgrader. For partial credit, put `float(...)` around the "
    "test's last line, and grade again.",
)
_OUT_OF_RANGE = trap(
    "test_ends_out_of_range",
    "A test ends in a number that is not between 0 and its points, and gives full marks.",
    advice="nbgrader gives full marks below 0, and fails the whole submission above the points. "
    "If the number is meant as partial credit, keep it in that range, and grade again.",
)


class CellSuite(Suite):
    """One of nbgrader's test cells, as a suite with a single case."""

    def __init__(self, name: str, cell: SourceCell, config: Config) -> None:
        self.name = self.stem = name
        self.source = cell.stubbed
        regions = regions_in(self.source, config.begin_hidden, config.end_hidden)
        self._hidden = {index for region in regions for index in region}
        self.public_source = blanked(self.source, self._hidden)
        self.statements = split(f"the test {name}", self.source, ipython_to_python)
        is_hidden = bool(self._hidden) and all(
            it.first - 1 in self._hidden for it in self.statements
        )
        self.cases = [
            TestCase(cell.grade_id, cell.points, is_hidden, bool(self._hidden) and not is_hidden)
        ]

    @cached_property
    def trees(self) -> list[ast.Module]:
        return [ast.Module([it.node for it in self.statements if it.node], [])]

    @cached_property
    def reads(self) -> set[str]:
        """The student's names that the test reads, less those it sets first, such as a loop's."""
        theirs: set[str] = set()
        own: set[str] = set()
        for each in self.statements:
            own |= each.binds if each.is_block else set()
            theirs |= each.names.reads - own
            own |= each.binds
        return theirs & super().reads

    def request(self, cases: Sequence[int], public_only: bool) -> RunTest:
        source = self.public_source if public_only else self.source
        return RunTest([[self.name, source] for _ in cases])

    def verdict(self, index: int, examples: Sequence[Printed]) -> CaseVerdict:
        """`error` is an exception or what went to stderr, and `text` is the cell's last value."""
        [said] = examples
        if said.failed:
            return self._failure(said, f"Raised:\n{indented(said.error)}")
        if said.error:
            return self._failure(said, f"Wrote to stderr:\n{indented(said.error)}", _WARNING)
        most = self.cases[0].points
        try:
            number = float(said.text)
        except ValueError:
            return CaseVerdict(True, notice=_trap_in(said.text, most))
        if not 0 <= number <= most:
            return CaseVerdict(True, notice=_OUT_OF_RANGE)
        if number == most:
            return CaseVerdict(True)
        return self._failure(said, f"The test gives {number:g} of {most:g} points.", points=number)

    def _failure(
        self, said: Printed, what: str, notice: Finding | None = None, points: float | None = None
    ) -> CaseVerdict:
        is_hidden = said.test_line - 1 in self._hidden
        return CaseVerdict(
            False,
            f"{self._code_at(said.test_line, is_hidden)}\n{what}".lstrip("\n"),
            f"{said.test_line} {without_addresses(said.error or said.text)}",
            (said.failed,) if said.failed else (),
            notice,
            points,
            is_in_hidden_part=is_hidden,
        )

    def _code_at(self, line: int, is_hidden: bool) -> str:
        """The simple statement on this line, or else the line."""
        first = last = max(line, 1)
        for node in ast.walk(self.trees[0]):
            if isinstance(node, ast.stmt) and not hasattr(node, "body"):
                if node.lineno <= line <= (node.end_lineno or 0):
                    first, last = node.lineno, node.end_lineno or line
        source = self.source if is_hidden else self.public_source
        lines = source.split("\n")[first - 1 : last] if line else []
        if len(lines) > _MOST_LINES_SHOWN:
            lines[_MOST_LINES_SHOWN:] = ["..."]
        return dedent("\n".join(lines))


def _trap_in(value: str, most: float) -> Finding | None:
    """Where a last value that nbgrader takes for no number was probably meant to cost points."""
    if value in ("False", "np.False_"):
        return _ENDS_IN_FALSE
    found = _NUMPY_NUMBER.fullmatch(value)
    try:
        return _NUMPYS_NUMBER if found and 0 <= float(found[1]) < most else None
    except ValueError:
        return None
