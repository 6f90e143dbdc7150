"""Runs an otter assignment's notebook, and its tests' source, as a kernel under otter would.

An error ends its cell, and `grader.check` asks the judge for a test. That runs beside the student's
objects, and the judge decides what passed.
"""

import __future__

import ast
import asyncio
import codeop
import contextlib
import inspect
import io
import linecache
import os
import random
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from .._checks.source.names import Definition, Import, first_line
from .._protocol.messages import (
    CallbackRaised,
    CaseRan,
    CellFailed,
    Checking,
    Failed,
    GaveUp,
    NotebookRan,
    Printed,
    Reached,
    RunDoctests,
    RunNotebook,
    RunTestFile,
)
from .._protocol.wire import Channel
from .chance import reseed, use_the_real_clock
from .failures import describe
from .shell import INSTALLERS, GradingShell, Inert, make_shell
from .stopping import Stopped, Stopper

# These only cost time, or wait for a person.
_SKIPPED_MAGICS = {"timeit", "autoreload", "aimport", "debug", "pdb", "gui"}


class Kernel(GradingShell):
    """A shell that behaves as Jupyter's kernel does, wherever a test could see the difference."""

    kernel = None
    """Pandas prints up to 20 columns where a shell has this attribute, and fewer elsewhere."""

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name.endswith("load_ext") and line.strip() == "autoreload":
            return None
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def _admits(self, magic: str) -> bool:
        self.declined_command |= magic in INSTALLERS
        return magic not in INSTALLERS | _SKIPPED_MAGICS

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        from matplotlib import pyplot

        from . import inline_backend

        pyplot.switch_backend(inline_backend.NAME)
        return None, "inline"

    def end_cell(self) -> None:
        from . import inline_backend

        if sys.modules["matplotlib"].get_backend() == inline_backend.NAME:
            inline_backend.show()


def make_kernel(home: str) -> GradingShell:
    shell: Any = make_shell(home, Kernel)
    shell.builtin_trap.activate()
    # A kernel sends these to the browser, so no test sees them as printed text.
    shell.display_formatter.format = lambda *_, **__: ({}, {})
    shell.display_pub.publish = shell.display_pub.clear_output = lambda *_, **__: None
    shell.enable_matplotlib()
    return shell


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
        if isinstance(request := self._channel.receive(), CallbackRaised):
            return False
        self._run_test(request, namespace)
        return True

    def _run_test(self, request: Any, namespace: dict[str, Any]) -> None:
        for ran in run_test(request, namespace, self._describe):
            self._channel.send(ran)

    def _describe(self, error: BaseException) -> Failed:
        return describe(error, self._namespace, self._folder, self._code)


_TEST = "<test>"
_LONGEST_TEXT = 1_000_000

Describe = Callable[[BaseException], Failed]


class TestCase:
    """Stands for otter's decorator. The judge has read the points and the messages."""

    def __init__(self, *_: Any, **__: Any) -> None:
        self.test_func: Callable[..., Any] = lambda: None

    def __call__(self, test_func: Callable[..., Any]) -> "TestCase":
        self.test_func = test_func
        return self


def run_test(
    request: RunDoctests | RunTestFile, namespace: dict[str, Any], describe: Describe
) -> Iterator[CaseRan]:
    if isinstance(request, RunTestFile):
        yield from _run_file(request, namespace, describe)
        return
    for examples in request.cases:
        scope = dict(namespace)  # as doctest does, so that a case rebinds nothing of the student's
        yield CaseRan([_run_example(source, scope, describe) for source in examples])


def remember(name: str, source: str) -> None:
    """Let `inspect.getsource` find code that lies in no file."""
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name


def _run_example(source: str, scope: dict[str, Any], describe: Describe) -> Printed:
    flags = __future__.annotations.compiler_flag * (
        scope.get("annotations") is __future__.annotations
    )
    sys.displayhook = sys.__displayhook__
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(compile(source, _TEST, "single", flags, dont_inherit=True), scope)
        except BaseException as error:
            return _raised(error, describe)
    return Printed("" if printed.closed else printed.getvalue()[:_LONGEST_TEXT], "", None)


def _run_file(
    request: RunTestFile, namespace: dict[str, Any], describe: Describe
) -> Iterator[CaseRan]:
    scope: dict[str, Any] = {}
    try:
        exec(compile(request.source, _TEST, "exec", dont_inherit=True), scope)
    except BaseException as error:
        yield from [CaseRan([_raised(error, describe)])] * request.cases
        return
    for case in [it for it in scope.values() if isinstance(it, TestCase)][: request.cases]:
        printed, names = Printed("", "", None), inspect.signature(case.test_func).parameters
        try:
            case.test_func(**{n: namespace if n == "env" else namespace.get(n) for n in names})
        except BaseException as error:
            printed = _raised(error, describe)
        yield CaseRan([printed])


def _raised(error: BaseException, describe: Describe) -> Printed:
    lines = traceback.format_exception_only(type(error), error)
    said = "".join(lines[-1:] if isinstance(error, SyntaxError) else lines)
    frames = traceback.walk_tb(error.__traceback__)
    line = next((line for frame, line in frames if frame.f_code.co_filename == _TEST), 0)
    return Printed("", said[:_LONGEST_TEXT], describe(error), line or 0)
