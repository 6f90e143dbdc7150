"""Stops a statement that hangs, so that the slow cells before it need not run again.

How far it got is a matter of chance, and no score may depend on that. So wherever it may have
left a trace, the process ends instead, and the judge starts another that skips the statement.
"""

import os
import signal
import sys
import traceback
from collections.abc import Iterable
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .._protocol.messages import STOP_SIGNAL

_UNCHANGING = (bool, int, float, complex, str, bytes, range, type(None), np.generic)
_CODE = (ModuleType, type, FunctionType, np.ufunc, type(np.sum))
_KEPT, _DATA = (*_UNCHANGING, *_CODE, BuiltinFunctionType), object()
# Through these, code changes what it does not name.
_FAR_REACHING = {"random", "torch", "open", "globals", "eval", "exec", "get_ipython", "grader"}


class Stopped(BaseException):
    """The statement was stopped, and the names of code and constants are bound as before it."""


class Stopper:
    def __init__(self, namespace: dict[str, Any], *, checks_answers_later: bool) -> None:
        """With `checks_answers_later`, its user promises to call `end_if_they_read_data`."""
        self._namespace, self._checks_later = namespace, checks_answers_later
        self._folder = os.getcwd() + os.sep
        self._is_running = self._is_stopped = False
        self._settled: dict[str, Any] | None = None
        """The names as they stood before the first statement that may have changed data."""
        signal.signal(STOP_SIGNAL, self._stop)

    def run(self, code: CodeType) -> Any:
        # Holding data would show: NumPy resizes no array that something else refers to.
        before = {k: v if isinstance(v, _KEPT) else _DATA for k, v in self._namespace.items()}
        self._is_stopped = False
        try:
            self._is_running = True
            value = eval(code, self._namespace)
            self._is_running = False
        except BaseException:
            self._is_running = False
            if not self._is_stopped:
                raise
        if self._is_stopped:  # even if a bare `except` swallowed it
            self._undo(code, before)
            raise Stopped
        return value

    def end_if_they_read_data(self, answers: Iterable[str]) -> None:
        if self._settled is not None:
            if self._reaches_data([(self._namespace, answers)], self._settled):
                os._exit(0)

    def _stop(self, _: int, frame: FrameType | None) -> None:
        if not self._is_running or _is_importing(frame):
            os._exit(0)
        self._is_running, self._is_stopped = False, True
        raise Stopped

    def _undo(self, code: CodeType, before: dict[str, Any]) -> None:
        start = [(self._namespace, code_names(code))]
        now = dict(self._namespace)
        self._namespace.clear()
        for name, value in before.items():
            if value is _DATA and isinstance(now.get(name), _KEPT):
                os._exit(0)
            self._namespace[name] = now[name] if value is _DATA else value
        if self._reaches_data(start, before):
            if not self._checks_later:
                os._exit(0)
            self._settled = self._settled or before

    def _reaches_data(self, start: list[tuple[dict[str, Any], Any]], settled: Any) -> bool:
        """Whether these names lead to more than code, and constants that are as they were."""
        waiting = [(scope, name) for scope, names in start for name in names]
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
                if scope is not self._namespace or settled.get(name, self) is not value:
                    return True
            elif not _is_code(value):
                return True
            elif self._is_own(value):
                if not isinstance(value, FunctionType) or _holds_data(value):
                    return True
                waiting += [(value.__globals__, each) for each in code_names(value.__code__)]
        return False

    def _is_own(self, value: Any) -> bool:
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        path = vars(sys.modules[name]).get("__file__") if name in sys.modules else None
        return name == self._namespace.get("__name__") or str(path).startswith(self._folder)


def code_names(code: CodeType) -> set[str]:
    inner = (code_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _is_code(value: Any) -> bool:
    if isinstance(value, BuiltinFunctionType):  # It may be a list's `append`.
        return isinstance(value.__self__, ModuleType | None)
    return isinstance(value, _CODE)


def _holds_data(function: FunctionType) -> bool:
    defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
    has_state = bool(function.__closure__ or vars(function))
    return has_state or not all(isinstance(each, _UNCHANGING) for each in defaults)


def _is_importing(frame: FrameType | None) -> bool:
    files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    return any(file.startswith("<frozen importlib") for file in files)
