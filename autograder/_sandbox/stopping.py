"""Stops a statement that hangs, so that the slow cells before it need not run again.

How far it got is a matter of chance, and no score may depend on that. So wherever it may have
left a trace, the process ends instead, and the judge starts another that skips the statement.
"""

import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterable
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .._checks.kernel.plan import CellsRan, GaveUp, Reached, RunCells
from .._checks.kernel.runner import Notebook, Stopped
from .._checks.kernel.shell import Shell
from .._protocol.messages import STOP_SIGNAL

_UNCHANGING = (bool, int, float, complex, str, bytes, range, type(None), np.generic)
_CODE = (ModuleType, type, FunctionType, np.ufunc, type(np.sum))
_KEPT, _DATA = (*_UNCHANGING, *_CODE, BuiltinFunctionType), object()
# Through these, code changes what it does not name.
_FAR_REACHING = {"random", "torch", "open", "globals", "eval", "exec", "get_ipython", "grader"}


class StoppableNotebook(Notebook):
    """The runner, in a process that the judge may ask to give up a statement."""

    def __init__(
        self, shell: Shell, plan: RunCells, announce: Callable[[Reached | GaveUp], None]
    ) -> None:
        super().__init__(shell, plan, announce)
        self._is_running = self._is_stopped = False
        self._settled: dict[str, Any] | None = None
        """The names as they stood before the first statement that may have changed data."""
        signal.signal(STOP_SIGNAL, self._stop)

    def run(self) -> CellsRan:
        report = super().run()
        if self._settled is not None:
            if report.changed or self._reaches_data(self.handout.questions, self._settled):
                os._exit(0)
        return report

    def evaluate(self, code: CodeType) -> Any:
        # Holding data would show: NumPy resizes no array that something else refers to.
        before = {k: v if isinstance(v, _KEPT) else _DATA for k, v in self.namespace.items()}
        self._is_stopped = False
        try:
            self._is_running = True
            value = super().evaluate(code)
            self._is_running = False
        except BaseException:
            self._is_running = False
            if not self._is_stopped:
                raise
        if self._is_stopped:  # even if a bare `except` swallowed it
            self._undo(code, before)
            raise Stopped
        return value

    def _stop(self, _: int, frame: FrameType | None) -> None:
        if not self._is_running or _is_in_the_middle(frame):
            os._exit(0)
        self._is_running, self._is_stopped = False, True
        raise Stopped

    def _undo(self, code: CodeType, before: dict[str, Any]) -> None:
        now = dict(self.namespace)
        self.namespace.clear()
        for name, value in before.items():
            if value is _DATA and isinstance(now.get(name), _KEPT):
                os._exit(0)
            self.namespace[name] = now[name] if value is _DATA else value
        if self._reaches_data(_names_in(code), before):
            # A variable, or another tool's test, may read anything.
            if self.handout.variables or self.plan.kind == "otter":
                os._exit(0)
            self._settled = self._settled or before

    def _reaches_data(self, names: Iterable[str], settled: Any) -> bool:
        """Whether these names lead to more than code, and constants that are as they were.

        It follows live objects, since the source does not show every alias.
        """
        waiting = [(self.namespace, name) for name in names]
        seen = set()
        while waiting:
            scope, name = waiting.pop()
            if name in _FAR_REACHING:
                return True
            if (id(scope), name) in seen or name not in scope:
                continue
            seen.add((id(scope), name))
            value = scope[name]
            if isinstance(value, _UNCHANGING):
                if scope is not self.namespace or settled.get(name, self) is not value:
                    return True
            elif not _is_code(value):
                return True
            elif self._is_own(value):
                if not isinstance(value, FunctionType) or _holds_data(value):
                    return True
                waiting += [(value.__globals__, each) for each in _names_in(value.__code__)]
        return False

    def _is_own(self, value: Any) -> bool:
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        path = vars(sys.modules[name]).get("__file__") if name in sys.modules else None
        return name == self.namespace.get("__name__") or str(path).startswith(self._folder + os.sep)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _is_code(value: Any) -> bool:
    if isinstance(value, BuiltinFunctionType):  # It may be a list's `append`.
        return isinstance(value.__self__, ModuleType | None)
    return isinstance(value, _CODE)


def _holds_data(function: FunctionType) -> bool:
    defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
    has_state = bool(function.__closure__ or vars(function))
    return has_state or not all(isinstance(each, _UNCHANGING) for each in defaults)


def _is_in_the_middle(frame: FrameType | None) -> bool:
    """Of an import, or of an event loop's tasks, neither of which can be undone."""
    files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    return any(file.startswith("<frozen importlib") or "/asyncio/" in file for file in files)
