"""Runs an otter assignment's tests, as a kernel under otter would."""

import __future__

import ast
import contextlib
import inspect
import io
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..._checks.kernel.shell import Inert, Shell
from ..._protocol.messages import Printed, RunNotebook, RunTest
from ..._protocol.wire import Channel
from .notebook import LONGEST_TEXT, TEST, Ran, TestedNotebook


class TestCase:
    """Stands for otter's decorator. The judge has read the points and the messages."""

    def __init__(self, *_: Any, **__: Any) -> None:
        self.test_func: Callable[..., Any] = lambda: None

    def __call__(self, test_func: Callable[..., Any]) -> "TestCase":
        self.test_func = test_func
        return self


class OtterNotebook(TestedNotebook):
    """Runs a notebook as otter would, but its `grader` asks the judge for each test."""

    def __init__(self, shell: Shell, request: RunNotebook, channel: Channel) -> None:
        super().__init__(shell, request, channel)
        grader = Inert("grader")
        vars(grader).update(check=self._check_from_a_cell)
        vars(sys.modules["otter"]).update(Notebook=grader, test_case=TestCase)

    def machinery(self) -> Iterable[Any]:
        return [TestCase]

    def begin_cell(self) -> None:
        seed, variable = self.request.options["seed"], self.request.options["seed_variable"]
        if seed is not None and variable:
            self.namespace[variable] = seed
        elif seed is not None:
            np.random.seed(seed)
            random.seed(seed)

    def _check_from_a_cell(self, question: str, global_env: dict[str, Any] | None = None) -> Inert:
        scope = sys._getframe(1).f_globals if global_env is None else global_env
        if not self.check(str(question), scope):
            raise ValueError(f"The assignment has no test named {question}.")
        return Inert("result")

    def run_cases(self, test: RunTest, namespace: dict[str, Any]) -> Iterator[Ran]:
        if test.source:
            yield from self._run_file(test, namespace)
            return
        for examples in test.cases:
            scope = dict(namespace)  # as doctest does, so that a case rebinds no name of theirs
            yield [self._run_example(*each, scope) for each in enumerate(examples)], scope

    def _run_example(self, number: int, source: str, scope: dict[str, Any]) -> Printed:
        is_lazy = scope.get("annotations") is __future__.annotations
        flags = __future__.annotations.compiler_flag if is_lazy else 0
        sys.displayhook = sys.__displayhook__
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                tree = self.watched(ast.parse(source, TEST, "single"), str(number))
                exec(compile(tree, TEST, "single", flags, dont_inherit=True), scope)
            except BaseException as error:
                return self.raised(error)
        return Printed("" if printed.closed else printed.getvalue()[:LONGEST_TEXT], "", None)

    def _run_file(self, test: RunTest, namespace: dict[str, Any]) -> Iterator[Ran]:
        scope: dict[str, Any] = {}
        try:
            tree = self.watched(ast.parse(test.source, TEST), "")
            exec(compile(tree, TEST, "exec", dont_inherit=True), scope)
        except BaseException as error:
            yield from [([self.raised(error)], scope)] * len(test.cases)
            return
        for case in [it for it in scope.values() if isinstance(it, TestCase)][: len(test.cases)]:
            printed, names = Printed("", "", None), inspect.signature(case.test_func).parameters
            given = {name: namespace if name == "env" else namespace.get(name) for name in names}
            try:
                case.test_func(**given)
            except BaseException as error:
                printed = self.raised(error)
            yield [printed], scope | given
