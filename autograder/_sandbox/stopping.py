"""Stops a statement that hangs, so that the slow cells before it need not run again.

How far it got is a matter of chance, and no score may depend on that. So wherever it may have
left a trace, the process ends instead, and the judge starts another that skips the statement.
"""

import os
import signal
import traceback
from collections.abc import Callable, Iterable
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .._checks.kernel.plan import CellsRan, Failed, GaveUp, Reached, RunCells
from .._checks.kernel.runner import Notebook, Stopped
from .._checks.kernel.shell import Shell
from .._checks.source.slicer import slice_of
from .._checks.source.statements import Statement
from .._protocol.messages import STOP_SIGNAL

_UNCHANGING = (bool, int, float, complex, str, bytes, range, type(None), np.generic)
_CODE = (ModuleType, type, FunctionType, BuiltinFunctionType, np.ufunc, type(np.sum))
_DATA = object()
# Through these, code changes what it does not name.
_FAR_REACHING = {"random", "torch", "open", "globals", "eval", "exec", "get_ipython", "grader"}


class StoppableNotebook(Notebook):
    """The runner, in a process that the judge may ask to give up a statement."""

    def __init__(
        self, shell: Shell, plan: RunCells, announce: Callable[[Reached | GaveUp], None]
    ) -> None:
        super().__init__(shell, plan, announce)
        self._is_running = self._is_stopped = False
        self._in_doubt: set[str] | None = None
        """The names that held data when a statement that may have changed some was stopped."""
        self.on_error: Callable[[BaseException], None] = lambda error: None
        signal.signal(STOP_SIGNAL, self._stop)

    def failure(self, error: BaseException, statement: Statement | None = None) -> Failed:
        self.on_error(error)
        return super().failure(error, statement)

    def run(self) -> CellsRan:
        report = super().run()
        if self._in_doubt is not None:
            if report.changed or self._leads_to_data(self.handout.questions, self._in_doubt):
                os._exit(0)
        return report

    def evaluate(self, statement: Statement) -> Any:
        # Holding data would show: NumPy resizes no array that something else refers to.
        kept = (*_UNCHANGING, *_CODE)
        before = {k: v if isinstance(v, kept) else _DATA for k, v in self.namespace.items()}
        self._is_running, self._is_stopped = True, False
        try:
            value = super().evaluate(statement)
        except BaseException:
            if not self._is_stopped:
                raise
        finally:
            self._is_running = False
        if self._is_stopped:  # even if a bare `except` swallowed it
            self._undo(statement, before)
            raise Stopped
        return value

    def _stop(self, _: int, frame: FrameType | None) -> None:
        # Neither an import nor an event loop's tasks can be left half done.
        files = [caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame)]
        if not self._is_running or any("importlib" in it or "/asyncio/" in it for it in files):
            os._exit(0)
        self._is_running, self._is_stopped = False, True
        raise Stopped

    def _undo(self, statement: Statement, before: dict[str, Any]) -> None:
        data = {name for name, value in before.items() if value is _DATA}
        now = {name: self.namespace.get(name) for name in data}
        self.namespace.clear()
        self.namespace.update(before | now)
        touched = statement.words | statement.binds
        if touched & _FAR_REACHING or self._leads_to_data(touched, data):
            # A variable, or another tool's test, may read anything.
            if self.handout.variables or self.plan.kind == "adopted":
                os._exit(0)
            self._in_doubt = data | (self._in_doubt or set())

    def _leads_to_data(self, names: Iterable[str], data: set[str]) -> bool:
        """Whether these names depend on more than constants, libraries and plain functions."""
        needs = slice_of([each for each, _ in self.outline.ran], names, dict(self.outline.ran))
        imported = (path for each in needs.statements for path in each.imported)
        return (
            any(each.words & _FAR_REACHING for each in needs.statements)
            or any(map(self.outline.in_own_module, imported))
            or any(name in data or _has_state(self.namespace.get(name)) for name in needs.names)
        )


def _has_state(value: Any) -> bool:
    if isinstance(value, BuiltinFunctionType):  # It may be a list's `append`.
        return not isinstance(value.__self__, ModuleType | None)
    if not isinstance(value, _CODE) or getattr(value, "__module__", "") != "__main__":
        return not isinstance(value, (*_UNCHANGING, *_CODE))
    if not isinstance(value, FunctionType) or value.__closure__ or vars(value):
        return True
    defaults = *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()
    return not all(isinstance(each, _UNCHANGING) for each in defaults)
