"""Serves the judge's requests for unittest's or pytest's tests, in a student's process."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ...._checks.kernel.plan import CellsRan, Failed
from ...._checks.kernel.shell import Shell
from ...._checks.source.statements import Statement, module_name
from ...._protocol.messages import Printed, RunNotebook, RunTest
from ...._protocol.wire import Channel
from ..notebook import Ran, TestedNotebook
from .framework import Framework, UnitOutcome, captured, framework_named
from .imports import ROOT, CourseImports

_LONGEST_PRINTED = 2000
_RECURSION_LIMIT = 1030
"""Python's own, and room for the frames that lie beneath a test here."""


class UnitNotebook(TestedNotebook):
    """Runs unittest's or pytest's tests in a student's process.

    It has cells only where the course converts a notebook to a module.

    A case is a test's key and its file. The first line of the reply's text has the status and any
    score, and the rest is what the test printed.
    """

    def __init__(self, shell: Shell, request: RunNotebook, channel: Channel) -> None:
        self._kind = framework_named(request.options["framework"])
        super().__init__(shell, request, channel)
        self._imports = CourseImports(request.options, lambda *given: self.watched(*given))
        self._framework = self._kind(request.options, self._imports)
        self._cells = _CellsAsModule(shell.user_module)

    def machinery(self) -> Iterable[Any]:
        return [Framework, self._kind, *self._kind.machinery()]

    def run(self) -> CellsRan:
        self._imports.install()
        sys.setrecursionlimit(_RECURSION_LIMIT)
        files = list(map(self._imports.path, self.request.options["converted"]))
        report = self._run_as_module(files) if files else super().run()
        # Before any test, so that no test's time or recorded calls include the imports.
        with captured():
            self._framework.load()
        return report

    def _run_as_module(self, files: list[str]) -> CellsRan:
        name = module_name(os.path.relpath(files[-1]))
        self.namespace.update(__name__=name, __file__=files[-1])
        self._imports.loaders = dict.fromkeys(files, self._cells)
        sys.modules[name] = self._cells.module  # A dataclass looks for its module there.
        report = super().run()
        sys.modules.pop(name, None)
        if report.failed and not self._cells.error:
            self._cells.error = ImportError("A cell of the notebook had to be stopped.")
        return report

    def evaluate(self, statement: Statement) -> Any:
        try:
            return super().evaluate(statement)
        except BaseException as error:
            self._cells.error = self._cells.error or error
            raise

    def run_cases(self, test: RunTest, namespace: dict[str, Any]) -> Iterator[Ran]:
        for key, name in test.cases:
            file = self._imports.path(name)
            yield [self._report(self._framework.run(key, file), file)], self._libraries_of(key)

    def _report(self, outcome: UnitOutcome, file: str) -> Printed:
        report = self.raised(outcome.error, file) if outcome.error else Printed("", "", None)
        score = "" if outcome.score is None else outcome.score
        text = f"{outcome.status} {score}\n{outcome.printed[-_LONGEST_PRINTED:]}"
        return report._replace(text=self._as_there(text), error=self._as_there(report.error))

    def _as_there(self, text: str) -> str:
        """A text without the scratch folder's name, so that equal errors read alike."""
        return text.replace(self._imports.folder + os.sep, "").replace(self._imports.root, ROOT)

    def _libraries_of(self, key: str) -> dict[str, Any]:
        """The test's names that must be left alone. Any other may rightly be the student's."""
        test = self._framework.tests.get(key)
        names = vars(test.module) if test and test.module else {}
        modules = {name: it for name, it in names.items() if isinstance(it, ModuleType)}
        files = {
            name: vars(it).get("__file__") or self._imports.root for name, it in modules.items()
        }
        return {
            k: modules[k] for k, file in files.items() if not file.startswith(self._imports.root)
        }

    def failure(self, error: BaseException, statement: Statement | None = None) -> Failed:
        failed = super().failure(error, statement)
        if isinstance(error, SyntaxError) and error.filename:
            where = error.filename.removeprefix(self._imports.folder + os.sep)
            if where in self.plan.modules or where in self.plan.cells:
                failed = failed._replace(where=where, line=error.lineno or 0)
        return failed._replace(lack="", lacking="") if self._is_own_fault(error, failed) else failed

    def _is_own_fault(self, error: BaseException, failed: Failed) -> bool:
        """Whether what seems to be lacking on this machine would be lacking on Gradescope too."""
        first, expected = failed.lacking.partition(".")[0], self.request.options["expected"]
        if isinstance(error, EOFError):  # Nobody types there either.
            return True
        if isinstance(error, FileNotFoundError):
            return os.path.basename(str(error.filename)) in expected
        if isinstance(error, TypeError) and failed.lack == "name":
            code = "\n".join((self.plan.modules | self.plan.cells).values())
            return bool(re.search(rf"\b(def|class) +{re.escape(first)}\b", code))
        if failed.lack == "module":
            return (
                f"{failed.lacking.rpartition('.')[2]}.py" in expected or failed.lacking in expected
            )
        file = getattr(sys.modules.get(first), "__file__", None) or ""
        is_the_courses = file.startswith(self._imports.root) or first in expected
        return failed.lack == "name" and (is_the_courses or f"{first}.py" in expected)


class _CellsAsModule(Loader):
    """Gives the notebook's names to a test that imports its script."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.error: BaseException | None = None
        """The first that a cell raised. It would have ended the script's import."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.module

    def exec_module(self, module: ModuleType) -> None:
        if self.error:
            raise self.error
