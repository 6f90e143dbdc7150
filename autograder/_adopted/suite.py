"""One question's tests, as the judge holds them. Each tool has its own subclass of `Suite`."""

import ast
import builtins
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import indent

from .._checks.findings import Finding
from .._checks.source.names import Names, dotted
from .._checks.source.statements import Statement
from .._protocol.messages import Failed, Printed, RunTest

_PATH = re.compile(r"(?:[\w.-]+/)*([\w-]+\.[A-Za-z]\w{0,7})")
_MOST_LINES, _LONGEST_LINE = 20, 300


@dataclass(frozen=True)
class TestCase:
    """The smallest part of a question that passes or fails."""

    name: str
    points: float
    is_hidden: bool = False
    has_hidden_part: bool = False
    """Whether students got it with some of its lines taken out."""
    on_success: str = ""
    on_failure: str = ""
    """The instructor's own words for the student."""
    examples: int = 1
    """How many `Printed` the process reports for it."""


@dataclass(frozen=True)
class CaseVerdict:
    """Whether one of another tool's test cases passed, and what to show of it."""

    passed: bool
    shown: str = ""
    """The code that failed, with what it should give and what it gave."""
    output: str = ""
    """What wrong answers are grouped by."""
    failures: tuple[Failed, ...] = ()
    notice: Finding | None = None
    """A `trap` in the tool's own rules that decided this verdict."""
    points: float | None = None
    """What it earns, where the test itself has set that."""
    is_in_hidden_part: bool = False
    """Whether it failed on a line that students did not get."""


def trap(name: str, wording: str, advice: str) -> Finding:
    """Tells staff where the tool's score stands, but may be unfair."""
    return Finding(name, wording).but(audience="staff", advice=advice)


class Suite(ABC):
    """The tests of one adopted question, with the tool's rules for scoring them."""

    name: str
    """The question's id."""
    stem: str
    """The name by which the student's process asks for it."""
    cases: Sequence[TestCase]
    is_all_or_nothing = False
    statements: Sequence[Statement] = ()
    """The test's code, if that runs as a cell, so that later code may use its names."""

    @abstractmethod
    def request(self, cases: Sequence[int], public_only: bool) -> RunTest:
        """What makes a process run these cases. With `public_only` it holds nothing hidden."""

    @abstractmethod
    def verdict(self, index: int, examples: Sequence[Printed]) -> CaseVerdict:
        """Judge what the process says of one case. It may have made all of that up."""

    @property
    @abstractmethod
    def trees(self) -> Sequence[ast.AST]:
        """The syntax trees of the tests' code."""

    def score(self, verdicts: Sequence[CaseVerdict]) -> float:
        earned = 0.0
        for case, verdict in zip(self.cases, verdicts, strict=True):
            earned += case.points * verdict.passed if verdict.points is None else verdict.points
        return round(earned, 5)

    @cached_property
    def points(self) -> float:
        return self.score([CaseVerdict(True)] * len(self.cases))

    @property
    def public_text(self) -> str:
        """What students were given of it."""
        public = [index for index, case in enumerate(self.cases) if not case.is_hidden]
        request = self.request(public, public_only=True)
        return "\n".join([request.source, *(text for case in request.cases for text in case)])

    @cached_property
    def reads(self) -> set[str]:
        """The names of the student's code that it seems to look at."""
        return set().union(*(Names(tree).reads for tree in self.trees)) - set(vars(builtins))

    @cached_property
    def calls(self) -> set[str]:
        """The paths that it calls, such as `np.isclose`."""
        nodes = (node for tree in self.trees for node in ast.walk(tree))
        return {dotted(node.func) for node in nodes if isinstance(node, ast.Call)} - {""}

    @cached_property
    def files(self) -> set[str]:
        """The names of the files that it seems to look at."""
        texts = (text for tree in self.trees for text in strings_in(tree))
        return {found[1] for text in texts if (found := _PATH.fullmatch(text))}


def strings_in(tree: ast.AST) -> Iterator[str]:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return (value for value in constants if isinstance(value, str))


def without_addresses(text: str) -> str:
    """A text without memory addresses, so that two answers with the same output are grouped."""
    return re.sub(r" at 0x[0-9a-f]+", "", text)


def indented(text: str) -> str:
    """What a process printed or raised, cut short and set off for a message."""
    lines = text.rstrip("\n").split("\n", _MOST_LINES) if text else ["(nothing)"]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = ["..."]
    short = (it[:_LONGEST_LINE] + "..." if len(it) > _LONGEST_LINE else it for it in lines)
    return indent(
        "\n".join("".join(c if c.isprintable() else " " for c in s) for s in short), "    "
    )
