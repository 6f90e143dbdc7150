"""Runs the cells in order. An error ends its cell, and `grader.check` asks the judge for a test."""

import ast
import asyncio
import codeop
import inspect
import os
import random
import sys
from typing import Any, NoReturn

import numpy as np

from ..._checks.source.names import Definition, Import, first_line
from ..._protocol.channel import Channel
from ..._protocol.messages import (
    CellFailed,
    Checking,
    Failed,
    GaveUp,
    NotebookRan,
    Reached,
    Refused,
    RunNotebook,
)
from ..chance import reseed, use_the_real_clock
from ..failures import describe
from ..shell import Inert
from ..stopping import Stopped, Stopper
from .tests import TestCase, remember, run_test


class OtterNotebook:
    def __init__(self, shell: Any, request: RunNotebook, channel: Channel) -> None:
        self._shell, self._request, self._channel = shell, request, channel
        self._namespace: dict[str, Any] = shell.user_ns
        self._shown = self._namespace.get("_")
        self._folder = os.getcwd()
        self._code: dict[str, list[ast.stmt]] = {cell: [] for cell in request.cells}
        # It remembers `from __future__ import`, as a kernel does.
        self._compile = codeop.Compile()
        self._compile.flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._stopper = Stopper(self._namespace, checks_answers_later=False)

    def serve(self) -> NoReturn:
        reseed()
        use_the_real_clock()  # A test may time the code.
        self._stand_in_for_otter()
        declined = []
        for cell, source in self._request.cells.items():
            self._shell.declined_command = False
            if not source.startswith("%%"):
                self._seed()
            self._run_cell(cell, source)
            self._shell.end_cell()
            declined += [cell] * self._shell.declined_command
            for test in self._request.checks_after.get(cell, []):
                self._seed()
                self._check(test, self._namespace)
        self._channel.send(NotebookRan(declined))
        while True:
            self._run_test(self._channel.receive(), self._namespace)

    def _stand_in_for_otter(self) -> None:
        def check(question: str, global_env: dict[str, Any] | None = None) -> Inert:
            scope = sys._getframe(1).f_globals if global_env is None else global_env
            if not self._check(str(question), scope):
                raise ValueError(f"The assignment has no test named {question}.")
            return Inert("result")

        grader, test_files = Inert("grader"), Inert("otter.test_files")
        vars(grader).update(check=check)
        vars(test_files).update(test_case=TestCase)
        vars(sys.modules["otter"]).update(Notebook=grader, test_files=test_files)
        sys.modules[test_files.__name__] = test_files

    def _seed(self) -> None:
        seed, variable = self._request.seed, self._request.seed_variable
        if seed is not None and variable:
            self._namespace[variable] = seed
        elif seed is not None:
            np.random.seed(seed)
            random.seed(seed)

    def _run_cell(self, cell: str, source: str) -> None:
        fatal, line, is_cut_short = self._request.fatal.get(cell, []), 0, False
        try:
            self._channel.send(Reached(cell, 0))
            self._shell.history_manager.input_hist_parsed.append(source)
            self._code[cell] = nodes = [] if 0 in fatal else self._parse(cell, source)
            for node in nodes:
                is_cut_short |= (line := first_line(node)) in fatal
                if line not in fatal and (
                    not is_cut_short or isinstance(node, Definition | Import)
                ):
                    self._channel.send(Reached(cell, line))
                    try:
                        self._execute(cell, node, is_last=node is nodes[-1])
                    except Stopped:
                        fatal, is_cut_short = [*fatal, line], True
                        self._channel.send(GaveUp(cell, line))
        except BaseException as error:
            failed = self._describe(error)
            if not failed.where:
                own = error.lineno if isinstance(error, SyntaxError) and not line else line
                failed = failed._replace(where=cell, line=own or 1)
            self._channel.send(CellFailed(failed))

    def _parse(self, cell: str, source: str) -> list[ast.stmt]:
        try:
            tree = ast.parse(source)
        except SyntaxError:
            # IPython drops the blank lines at the top.
            blank = source[: len(source) - len(source.lstrip())].count("\n")
            tree = ast.parse(source := "\n" * blank + self._shell.transform_cell(source))
        remember(cell, source)
        return tree.body

    def _execute(self, cell: str, node: ast.stmt, is_last: bool) -> None:
        shown = node.value if is_last and isinstance(node, ast.Expr) else None
        tree: Any = ast.Expression(shown) if shown else ast.Module([node], [])
        code = self._compile(tree, cell, "eval" if shown else "exec")
        value = self._stopper.run(code)
        if code.co_flags & inspect.CO_COROUTINE:
            value = asyncio.run(value)
        # IPython leaves `_` alone once the code has set it.
        if value is not None and self._namespace.get("_", self._shown) is self._shown:
            self._namespace["_"] = self._shown = value

    def _check(self, test: str, namespace: dict[str, Any]) -> bool:
        self._channel.send(Checking(test))
        if isinstance(request := self._channel.receive(), Refused):
            return False
        self._run_test(request, namespace)
        return True

    def _run_test(self, request: Any, namespace: dict[str, Any]) -> None:
        for ran in run_test(request, namespace, self._describe):
            self._channel.send(ran)

    def _describe(self, error: BaseException) -> Failed:
        return describe(error, self._namespace, self._folder, self._code)
