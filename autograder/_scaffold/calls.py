"""Keeps the arguments with which a solved notebook calls its own functions."""

import ast
import contextlib
import inspect
from collections.abc import Iterator
from copy import deepcopy
from functools import wraps
from typing import Any

from .._sandbox.recorder import Recorder, TooLarge, watched

Case = tuple[Any, ...]

_MOST_CALLS = 4
_HANDED_ON = "_handed_on_"


class NotebookCalls:
    """Records the arguments of a notebook's calls to the functions given to `follow`."""

    def __init__(self) -> None:
        self.found: dict[str, list[Case]] = {}
        """By each function's name, the arguments of its first calls that differ in size."""
        self._functions: dict[str, Any] = {}
        self._recorder = Recorder(self._is_wanted, most_of_a_site=_MOST_CALLS)

    def follow(self, name: str, function: Any) -> None:
        """A later definition takes the place of an earlier one."""
        self._functions[name], self.found[name] = function, []

    def rewritten(self, statement: ast.stmt, label: str) -> ast.stmt:
        """A copy whose calls are heard."""
        statement = deepcopy(statement)
        for call in [node for node in ast.walk(statement) if isinstance(node, ast.Call)]:
            call.args = [self._marked(each) for each in call.args]
            for keyword in call.keywords:
                keyword.value = self._marked(keyword.value)
        return watched(ast.fix_missing_locations(statement), label)

    @contextlib.contextmanager
    def listening(self, namespace: dict[str, Any]) -> Iterator[None]:
        namespace[_HANDED_ON] = self._handed_on
        with self._recorder.listening():
            yield
        self._sift()

    def _marked(self, argument: ast.expr) -> ast.expr:
        if isinstance(argument, ast.Name) and argument.id in self._functions:
            return ast.Call(ast.Name(_HANDED_ON, ast.Load()), [argument], [])
        return argument

    def _handed_on(self, value: Any) -> Any:
        """A library's code is not rewritten. So in `table.apply(f)`, a stand-in makes the call."""
        if not (name := self._name_of(value)):
            return value
        stand_in = ast.parse("lambda *a, **k: function(*a, **k)", mode="eval")
        code = compile(watched(stand_in, f"{name} {id(value)}"), name, "eval")
        return wraps(value)(eval(code, {"function": value}))

    def _name_of(self, function: Any) -> str:
        return next((name for name, own in self._functions.items() if own is function), "")

    def _is_wanted(self, site: str, function: Any) -> bool:
        if not (name := self._name_of(function)):
            return False
        self._sift()  # Copies of large arguments must not pile up.
        return len(self.found[name]) < _MOST_CALLS

    def _sift(self) -> None:
        while self._recorder.calls:
            call = self._recorder.calls.pop(0)
            if call.error or not (name := self._name_of(call.function)):
                continue
            bound = inspect.signature(call.function).bind(*call.arguments, **call.keywords)
            if call.keywords:
                bound.apply_defaults()
            is_new = [*map(_size, bound.args)] not in ([*map(_size, it)] for it in self.found[name])
            if is_new and not any(isinstance(each, TooLarge) for each in bound.args):
                self.found[name].append(bound.args)


def _size(value: Any) -> Any:
    if isinstance(value, int | str):
        return value
    return len(value) if isinstance(value, list | tuple | dict) else getattr(value, "shape", None)
