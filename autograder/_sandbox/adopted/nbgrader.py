"""Runs an nbgrader assignment's test cells, as a kernel under `nbgrader autograde` would."""

import ast
import io
import linecache
import os
import re
import sys
import traceback
import warnings
from collections.abc import Iterator
from importlib import invalidate_caches
from typing import Any

import numpy as np
from IPython.core.displayhook import DisplayHook

from ..._checks.kernel.chance import reseed
from ..._checks.kernel.shell import Shell
from ..._checks.source.statements import Statement, split
from ..._protocol.messages import Printed, RunCells, RunNotebook, RunTest
from ..._protocol.wire import Channel
from .notebook import LONGEST_TEXT, TEST, Ran, TestedNotebook

_LONGEST_STDERR = 10_000
_NO_POINTS = Printed("0", "", None)


class Stderr(io.TextIOWrapper):
    """Keeps the start of what a test writes. One serves all cells, since a logger keeps it."""

    text = ""
    line = 0
    """The test's line that wrote first."""

    def write(self, text: str) -> int:
        if not self.text:
            frames = traceback.walk_stack(sys._getframe())
            self.line = [0, *(at for it, at in frames if it.f_code.co_filename == TEST)][-1]
        if len(self.text) < _LONGEST_STDERR:
            self.text += text[:_LONGEST_STDERR]
        return len(text)


class NbgraderNotebook(TestedNotebook):
    """The request has two options.

    missing         the tests of the notebooks that were not handed in
    ignored_stderr  a pattern for the warnings that cost nothing
    """

    def __init__(self, shell: Shell, request: RunNotebook, channel: Channel) -> None:
        super().__init__(shell, request, channel)
        os.environ["NBGRADER_EXECUTION"] = "autograde"
        sys.stderr = self._stderr = Stderr(open(2, "wb", closefd=False))  # noqa: SIM115
        self._at_the_start = sys.stdout, list(sys.path), np.get_printoptions()
        self._parsed: dict[str, list[Statement]] = {}

    def machinery(self) -> list[Any]:
        return [Stderr]

    def take_over(self, plan: RunCells, folder: str) -> None:
        path = self._at_the_start[1]
        path[:] = [folder if entry == self._folder else entry for entry in path]
        super().take_over(plan, folder)

    def run_cell(self, cell: str) -> None:
        if cell in self.request.restarts:
            self._restart()
        super().run_cell(cell)

    def _restart(self) -> None:
        """Undo what the last notebook did, as far as a new kernel would differ. Its files stay."""
        self.namespace.clear()
        self.namespace.update(self._first_names)
        os.chdir(self._folder)
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if file and os.path.abspath(file).startswith(self._folder + os.sep):
                del sys.modules[name]
        invalidate_caches()
        sys.stdout, sys.path[:], printing = self._at_the_start
        sys.stderr = self._stderr
        np.set_printoptions(**printing)
        np.seterr(**self._first_settings[0])
        warnings.resetwarnings()
        warnings.filters.extend(self._first_settings[1])  # type: ignore[attr-defined]
        reseed(self.chance)

    def run_cases(self, test: RunTest, namespace: dict[str, Any]) -> Iterator[Ran]:
        for name, source in test.cases:
            is_missing = name in self.request.options["missing"]
            yield [_NO_POINTS if is_missing else self._run_test_cell(source)], namespace

    def _run_test_cell(self, source: str) -> Printed:
        # With this, as in IPython, each cell gives a warning anew.
        self.namespace.pop("__warningregistry__", None)
        linecache.cache[TEST] = len(source), None, source.splitlines(keepends=True), TEST
        self._stderr.text, value, line = "", None, 0
        try:
            statements = self._statements_of(source)
            self._awaits = any(each.awaits for each in statements)
            # A kernel meets a syntax error before it runs any of the cell.
            for statement in sorted(statements, key=lambda each: each.node is not None):
                value, line = self.evaluate(statement), statement.first
            is_shown = value is not None and not DisplayHook.semicolon_at_end_of_expression(source)
            text = self._as_shown(value) if is_shown else ""
        except BaseException as error:
            return self.raised(error)
        finally:
            self._shell.end_cell()
        written, ignored = self._stderr.text, self.request.options["ignored_stderr"]
        if written and not (ignored and re.search(ignored, written)):
            return Printed("", written.replace(self._folder + os.sep, ""), None, self._stderr.line)
        return Printed(text[:LONGEST_TEXT], "", None, line)

    def _statements_of(self, source: str) -> list[Statement]:
        if source not in self._parsed:
            self._parsed[source] = statements = split(TEST, source, self._shell.transform_cell)
            for each in filter(lambda it: it.node, statements):
                # The last value is the score, so the call that gives it is not thrown away.
                is_score = each is statements[-1] and isinstance(each.node, ast.Expr)
                self.watched(each.node.value if is_score else each.node, "")  # type: ignore[union-attr, arg-type]
        return self._parsed[source]

    def _as_shown(self, value: Any) -> str:
        formatters = self._shell.display_formatter.formatters  # type: ignore[union-attr]
        return formatters["text/plain"](value) or ""
