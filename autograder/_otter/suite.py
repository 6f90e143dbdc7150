"""One of otter's test files, as the judge holds it."""

import ast
import contextlib
import doctest
import inspect
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from .._adopted.suite import CaseVerdict, Suite, TestCase
from .._checks.source.names import first_line, last_line
from .._errors import UserError
from .._protocol.messages import Printed, RunTest
from .readers import add_up, read_test
from .verdicts import of_doctest, of_function

_USABLE_NAME = re.compile(r"\w[\w .()-]*")


class OtterSuite(Suite):
    """The test cases of one otter test file."""

    def __init__(self, name: str, stem: str, test: Any) -> None:
        """`stem` is the file's name, and `test` otter's `TestFile`."""
        self.name, self.stem, self.test = name, stem, test
        self.is_all_or_nothing = bool(test.all_or_nothing)
        self.cases = [
            TestCase(
                str(case.name),
                round(float(case.points), 5),
                is_hidden=bool(case.hidden),
                on_success=str(case.success_message or ""),
                on_failure=str(case.failure_message or ""),
                examples=1 if self.source else len(examples),
            )
            for case, examples in zip(test.test_cases, self.examples, strict=True)
        ]

    def verdict(self, index: int, examples: Sequence[Printed]) -> CaseVerdict:
        if self.source:
            return of_function(self.source, examples[0])
        return of_doctest(list(zip(self.examples[index], examples, strict=True)))

    @property
    def public_text(self) -> str:
        pairs = zip(self.cases, self.examples, strict=True)
        wanted = (it.want for case, examples in pairs if not case.is_hidden for it in examples)
        return "\n".join([super().public_text, *wanted])

    def score(self, verdicts: Sequence[CaseVerdict]) -> float:
        return add_up(self.test, [verdict.passed for verdict in verdicts])

    @cached_property
    def source(self) -> str:
        """The test file's source, or "" for the OK format."""
        return getattr(self.test, "source", "")

    @cached_property
    def examples(self) -> list[list[doctest.Example]]:
        """The examples of each case that doctest would run."""
        bodies = ("" if self.source else case.body for case in self.test.test_cases)
        parsed = (doctest.DocTestParser().get_examples(body, self.name) for body in bodies)
        return [[it for it in case if not it.options.get(doctest.SKIP)] for case in parsed]

    def request(self, cases: Sequence[int], public_only: bool) -> RunTest:
        lines = self.source.split("\n")
        for index, case in enumerate(self.test.test_cases if self.source else []):
            if index not in cases:
                start = case.body.test_func.__code__.co_firstlineno
                for node in self.trees[0].body:
                    if isinstance(node, ast.FunctionDef) and first_line(node) == start:
                        lines[start - 1 : last_line(node)] = [""] * (last_line(node) - start + 1)
        examples = [[it.source for it in self.examples[index]] for index in cases]
        return RunTest(examples, "\n".join(lines))

    @cached_property
    def trees(self) -> list[ast.Module]:
        trees = []
        for source in [self.source, *(it.source for case in self.examples for it in case)]:
            with contextlib.suppress(SyntaxError):  # Such an example fails for everyone.
                trees.append(ast.parse(source))
        return trees

    @cached_property
    def reads(self) -> set[str]:
        if not self.source:
            return super().reads
        functions = (case.body.test_func for case in self.test.test_cases)
        named = {name for each in functions for name in inspect.signature(each).parameters}
        looked_up = re.findall(r"""\benv(?:\[|\.get\()["'](\w+)""", self.source)
        return named.union(looked_up) - {"env"}


def read_suites(tests: Path, support: Path) -> list[OtterSuite]:
    """Read every test file, in the order in which otter runs those that no cell asks for."""
    paths = [path for path in sorted(tests.glob("[!.]*.py")) if path.stem != "__init__"]
    found = {path.stem: read_test(path, support) for path in paths}
    counts, suites = Counter(str(test.name) for test in found.values()), []
    for stem, test in found.items():
        # Otter keeps only one of the files that share a name, and older courses repeat theirs.
        name = str(test.name)
        is_own = counts[name] == 1 and name not in found and _USABLE_NAME.fullmatch(name)
        try:
            suites.append(OtterSuite(name if is_own else stem, stem, test))
        except ValueError as error:
            raise UserError(f"A doctest in tests/{stem}.py cannot be read: {error}") from None
    return suites
