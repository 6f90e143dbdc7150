"""One of otter's test files, as the judge holds it."""

import ast
import builtins
import contextlib
import doctest
import inspect
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .._checks.source.names import Names, dotted, first_line, last_line
from .._errors import UserError
from .._protocol.messages import RunTest
from .readers import add_up, read_test

_USABLE_NAME = re.compile(r"\w[\w .()-]*")
_PATH = re.compile(r"(?:[\w.-]+/)*([\w-]+\.[A-Za-z]\w{0,7})")


@dataclass(eq=False)
class Suite:
    name: str
    stem: str
    """The file's name, by which `grader.check` asks for it."""
    test: Any
    """Otter's `TestFile`."""

    @cached_property
    def points(self) -> float:
        return add_up(self.test, [True] * len(self.test.test_cases))

    @cached_property
    def source(self) -> str:
        """Empty for the OK format."""
        return getattr(self.test, "source", "")

    @cached_property
    def examples(self) -> list[list[doctest.Example]]:
        """Those of each case that doctest would run."""
        bodies = ("" if self.source else case.body for case in self.test.test_cases)
        parsed = (doctest.DocTestParser().get_examples(body, self.name) for body in bodies)
        return [[it for it in case if not it.options.get(doctest.SKIP)] for case in parsed]

    def request(self, cases: Sequence[int], relies_on: list[str]) -> RunTest:
        """What makes a student's process run these cases. It holds nothing of the others."""
        lines = self.source.split("\n")
        for index, case in enumerate(self.test.test_cases if self.source else []):
            if index not in cases:
                start = case.body.test_func.__code__.co_firstlineno
                for node in self.trees[0].body:
                    if isinstance(node, ast.FunctionDef) and first_line(node) == start:
                        lines[start - 1 : last_line(node)] = [""] * (last_line(node) - start + 1)
        examples = [[it.source for it in self.examples[index]] for index in cases]
        return RunTest(examples, "\n".join(lines), relies_on)

    @cached_property
    def trees(self) -> list[ast.Module]:
        trees = []
        for source in [self.source, *(it.source for case in self.examples for it in case)]:
            with contextlib.suppress(SyntaxError):  # Such an example fails for everyone.
                trees.append(ast.parse(source))
        return trees

    @cached_property
    def reads(self) -> set[str]:
        """The names of the notebook that it seems to look at."""
        if not self.source:
            return set().union(*(Names(tree).reads for tree in self.trees)) - set(vars(builtins))
        functions = (case.body.test_func for case in self.test.test_cases)
        named = {name for each in functions for name in inspect.signature(each).parameters}
        looked_up = re.findall(r"""\benv(?:\[|\.get\()["'](\w+)""", self.source)
        return named.union(looked_up) - {"env"}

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


def read_suites(tests: Path, support: Path) -> list[Suite]:
    """In the order in which otter runs those that no cell asks for."""
    paths = [path for path in sorted(tests.glob("[!.]*.py")) if path.stem != "__init__"]
    found = {path.stem: read_test(path, support) for path in paths}
    counts, suites = Counter(str(test.name) for test in found.values()), []
    for stem, test in found.items():
        # Otter keeps only one of the files that share a name, and older courses repeat theirs.
        name = str(test.name)
        is_own = counts[name] == 1 and name not in found and _USABLE_NAME.fullmatch(name)
        suites.append(suite := Suite(name if is_own else stem, stem, test))
        try:
            suite.examples  # noqa: B018 (a fault must stop the run, not each grade)
        except ValueError as error:
            raise UserError(f"A doctest in tests/{stem}.py cannot be read: {error}") from None
    return suites
