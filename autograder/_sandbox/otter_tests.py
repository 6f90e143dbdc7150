"""Runs an otter assignment's tests beside the student's objects, as a kernel under otter would.

`grader.check` asks the judge for a test's source, and the judge decides what passed.
"""

import __future__

import contextlib
import inspect
import io
import random
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from .._checks.kernel.chance import use_the_real_clock
from .._checks.kernel.shell import Inert, Shell
from .._protocol import wire
from .._protocol.messages import (
    CallbackRaised,
    CaseRan,
    Checking,
    Printed,
    Reached,
    RunNotebook,
    RunTest,
)
from .._protocol.wire import Channel
from .stopping import StoppableNotebook
from .tampering import Originals

_TEST = "<test>"
_LONGEST_TEXT = 1_000_000


class TestCase:
    """Stands for otter's decorator. The judge has read the points and the messages."""

    def __init__(self, *_: Any, **__: Any) -> None:
        self.test_func: Callable[..., Any] = lambda: None

    def __call__(self, test_func: Callable[..., Any]) -> "TestCase":
        self.test_func = test_func
        return self


class OtterNotebook(StoppableNotebook):
    def __init__(self, shell: Shell, request: RunNotebook, channel: Channel) -> None:
        super().__init__(shell, request.plan, channel.send)
        self._request, self._channel = request, channel
        use_the_real_clock()  # A test may time the code.
        grader = Inert("grader")
        vars(grader).update(check=self._check_from_a_cell)
        vars(sys.modules["otter"]).update(Notebook=grader, test_case=TestCase)
        ours = [sys.modules[__name__], wire, OtterNotebook, TestCase, Channel, Originals]
        self._originals = Originals(ours, request.plan, self.namespace)

    def serve(self) -> NoReturn:
        self._channel.send(self.run())
        while True:
            self._run_test(self._channel.receive(), self.namespace)

    def run_cell(self, cell: str) -> None:
        source = self.plan.cells[cell]
        if not source.startswith("%%"):
            self._seed()
        super().run_cell(cell)
        for test in self._request.checks_after.get(cell, []):
            self._seed()
            self._channel.send(Reached(cell, source.count("\n") + 1))
            self._check(test, self.namespace)

    def _seed(self) -> None:
        seed, variable = self._request.seed, self._request.seed_variable
        if seed is not None and variable:
            self.namespace[variable] = seed
        elif seed is not None:
            np.random.seed(seed)
            random.seed(seed)

    def _check_from_a_cell(self, question: str, global_env: dict[str, Any] | None = None) -> Inert:
        scope = sys._getframe(1).f_globals if global_env is None else global_env
        if not self._check(str(question), scope):
            raise ValueError(f"The assignment has no test named {question}.")
        return Inert("result")

    def _check(self, test: str, namespace: dict[str, Any]) -> bool:
        self._channel.send(Checking(test))
        if isinstance(request := self._channel.receive(), CallbackRaised):
            return False
        self._run_test(request, namespace)
        return True

    def _run_test(self, test: RunTest, namespace: dict[str, Any]) -> None:
        run = self._run_file if test.source else self._run_doctests
        for examples, scope in run(test, namespace):
            replaced = self._originals.first_replaced(test.relies_on, scope)
            self._channel.send(CaseRan(examples, replaced))

    def _run_doctests(
        self, test: RunTest, namespace: dict[str, Any]
    ) -> Iterator[tuple[list[Printed], dict[str, Any]]]:
        for examples in test.cases:
            scope = dict(namespace)  # as doctest does, so that a case rebinds no name of theirs
            yield [self._run_example(source, scope) for source in examples], scope

    def _run_example(self, source: str, scope: dict[str, Any]) -> Printed:
        is_lazy = scope.get("annotations") is __future__.annotations
        flags = __future__.annotations.compiler_flag if is_lazy else 0
        sys.displayhook = sys.__displayhook__
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                exec(compile(source, _TEST, "single", flags, dont_inherit=True), scope)
            except BaseException as error:
                return self._raised(error)
        return Printed("" if printed.closed else printed.getvalue()[:_LONGEST_TEXT], "", None)

    def _run_file(
        self, test: RunTest, namespace: dict[str, Any]
    ) -> Iterator[tuple[list[Printed], dict[str, Any]]]:
        scope: dict[str, Any] = {}
        try:
            exec(compile(test.source, _TEST, "exec", dont_inherit=True), scope)
        except BaseException as error:
            yield from [([self._raised(error)], scope)] * len(test.cases)
            return
        for case in [it for it in scope.values() if isinstance(it, TestCase)][: len(test.cases)]:
            printed, names = Printed("", "", None), inspect.signature(case.test_func).parameters
            given = {name: namespace if name == "env" else namespace.get(name) for name in names}
            try:
                case.test_func(**given)
            except BaseException as error:
                printed = self._raised(error)
            yield [printed], scope | given

    def _raised(self, error: BaseException) -> Printed:
        lines = traceback.format_exception_only(type(error), error)
        said = "".join(lines[-1:] if isinstance(error, SyntaxError) else lines)
        frames = traceback.walk_tb(error.__traceback__)
        line = next((line for frame, line in frames if frame.f_code.co_filename == _TEST), 0)
        return Printed("", said[:_LONGEST_TEXT], self.failure(error), line or 0)
