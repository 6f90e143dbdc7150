"""Runs a submission's cells, and works out which definition of each name counts."""

import ast
import builtins
import contextlib
import os
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from .._checks.outcomes import builtin_kind
from .._checks.source.names import Import, is_stub, reach, used_names
from .._checks.source.statements import Statement, split
from .shell import GradingShell

Fault = list[Any]
"""An exception's kind, its message, the place and the line."""


class Notebook:
    """`plan` is described where the judge makes it."""

    def __init__(
        self, shell: GradingShell, plan: dict[str, Any], announce: Callable[[str, int], None]
    ) -> None:
        self.namespace: dict[str, Any] = shell.user_ns
        self.plan, self._shell, self._announce = plan, shell, announce
        self.folder = os.getcwd()
        self.binders: dict[str, list[Statement]] = {}
        """The statements that made each name what it is."""
        self.failures: dict[Statement, Fault] = {}
        self.declined: list[str] = []
        self._tools: dict[str, tuple[Any, list[Statement]]] = {}
        """The last function, class or module of each name, and the answers."""
        self.ran: list[Statement] = []
        """Those that succeeded, in the order in which they did."""
        self._order: list[Statement] = []
        self._dormant: dict[str, list[str]] = dict(plan["dormant"])

    def run(self) -> None:
        for line in self.plan["imports"]:
            with contextlib.suppress(Exception):
                exec(line, self.namespace)
        self._tools = {k: (v, []) for k, v in self.namespace.items() if isinstance(v, ModuleType)}
        for place in self.plan["cells"]:
            if place not in self.plan["dormant"]:
                self._run_cell(place)
        self._retry_early_definitions()
        self._restore_reused_names()
        for name in self._needed() & {n for names in self._dormant.values() for n in names}:
            if name not in self.namespace and self._is_used(name) and self._wake(name):
                self._restore_reused_names()

    def reset_state(self) -> None:
        """Undo whatever earlier code did to the settings that every computation depends on."""
        np.seterr(all="ignore")
        warnings.simplefilter("ignore")
        np.random.seed(0)
        random.seed(0)
        with contextlib.suppress(OSError):
            os.chdir(self.folder)

    @contextlib.contextmanager
    def recomputed(self, name: str) -> Iterator[None]:
        """Runs the cells again as far as a variable, with the answers as they now stand."""
        before, place = dict(self.namespace), ""
        answers = {q: before[q] for q in self.plan["questions"] if callable(before.get(q))}
        try:
            for statement in self.ran[: self.ran.index(self.binders[name][-1]) + 1]:
                if statement.place != place:
                    place = statement.place
                    self.reset_state()
                with contextlib.suppress(Exception):
                    exec(statement.code, self.namespace)
                self.namespace.update(answers)
            yield
        finally:
            self.namespace.clear()
            self.namespace.update(before)

    def _mentions(self, name: str) -> set[str]:
        return {used for statement in self.binders.get(name, []) for used in statement.mentions}

    def fault(self, error: BaseException) -> Fault:
        place, line = "", 0
        for frame, number in traceback.walk_tb(error.__traceback__):
            name = frame.f_code.co_filename.removeprefix(self.folder + os.sep)
            if name in self.plan["cells"] or name in self.plan["modules"]:
                place, line = name, number
        try:
            message = error.msg if isinstance(error, SyntaxError) else str(error)
        except Exception:
            message = ""
        return [
            builtin_kind(error),
            str(message).replace(self.folder + os.sep, "")[:500],
            place,
            line,
        ]

    def _run_cell(self, place: str) -> None:
        self.reset_state()
        self._shell.declined_command = False
        fatal = self.plan["fatal"].get(place, [])
        has_failed, only_instant = False, place in self.plan["definitions_only"]
        for statement in split(place, self.plan["cells"][place], self._shell.transform_cell):
            self._order.append(statement)
            if statement.first in fatal:
                self.failures[statement] = ["fatal", "", place, statement.first]
                only_instant = True
            elif only_instant and not (statement.is_instant or self._binds_answer(statement)):
                continue
            elif not has_failed or statement.defines:
                has_failed |= not self._execute(statement)
        if self._shell.declined_command:
            self.declined.append(place)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot._pylab_helpers.Gcf.figs.clear()

    def _binds_answer(self, statement: Statement) -> bool:
        return not statement.binds.isdisjoint(self.plan["questions"])

    def _execute(self, statement: Statement) -> bool:
        node = statement.node
        if not isinstance(node, ast.FunctionDef) or node.decorator_list or node.args.defaults:
            self._announce(statement.place, statement.first)
        try:
            exec(statement.code, self.namespace)
        except BaseException as error:
            missing = getattr(error, "name", None) if isinstance(error, NameError) else None
            if missing and self._wake(missing):
                return self._execute(statement)
            fault = self.fault(error)
            if not fault[2]:
                fault[2:] = statement.place, getattr(error, "lineno", None) or statement.first
            self.failures[statement] = fault
            return False
        self.failures.pop(statement, None)
        self.ran.append(statement)
        self._record(statement)
        return True

    def _record(self, statement: Statement) -> None:
        questions = self.plan["questions"]
        # A star import, %run and %time bind names that the statement does not show.
        is_opaque = "*" in statement.binds or "get_ipython" in statement.mentions
        if "*" in statement.binds:
            self.binders.setdefault("*", []).append(statement)
        for name in statement.binds | questions.keys() if is_opaque else statement.binds:
            if name not in self.namespace:
                continue
            value, known = self.namespace[name], self._tools.get(name)
            if known and known[0] is value and name in questions:
                continue
            earlier = self.binders.get(name, [])
            wraps = not statement.is_instant and name in statement.mentions
            self.binders[name] = [*earlier, statement] if wraps else [statement]
            if self._counts(name, value, statement):
                self._tools[name] = value, self.binders[name]

    def _counts(self, name: str, value: Any, statement: Statement) -> bool:
        question = self.plan["questions"].get(name)
        if question is None:
            return callable(value) or isinstance(value, ModuleType)
        if name in self._tools and self._is_blank(name, statement):
            return False
        if question["is_variable"]:
            return True
        # A library's function of the same name, imported to compare with, replaces no answer.
        makers = self._tools[name][1] if name in self._tools else []
        if isinstance(statement.node, Import) and not all(self._is_blank(name, m) for m in makers):
            code = getattr(value, "__code__", None)
            return code is not None and code.co_filename.startswith(self.folder)
        return callable(value)

    def _is_blank(self, name: str, statement: Statement) -> bool:
        node, scaffold = statement.node, self.plan["questions"][name]["scaffold"]
        return node is not None and (is_stub(node) or bool(scaffold and ast.dump(node) == scaffold))

    def is_answered(self, name: str) -> bool:
        """Unchanged scaffolding counts here, so that the audit sees it if it earns points."""
        makers = self._tools[name][1] if name in self._tools else []
        return not all(maker.node and is_stub(maker.node) for maker in makers)

    def _wake(self, name: str) -> bool:
        """Run the skipped experiment that binds a name which turns out to be needed."""
        place = next((place for place, names in self._dormant.items() if name in names), None)
        if place is not None:
            del self._dormant[place]
            self._run_cell(place)
        return place is not None

    def _retry_early_definitions(self) -> None:
        """With the cells reordered, a definition may stand above the import that it needs."""
        position = {statement: index for index, statement in enumerate(self._order)}
        for statement, fault in list(self.failures.items()):
            superseded = any(
                position[later] > position[statement]
                and not (name in self.plan["questions"] and self._is_blank(name, later))
                for name in statement.binds
                for later in self.binders.get(name, [])
            )
            if fault[0] == "NameError" and statement.defines and not superseded:
                self._execute(statement)

    def _restore_reused_names(self) -> None:
        """After `nll = nll(beta, X, y)` or `sum = 0`, the answers still need the functions."""
        for name in self.plan["questions"].keys() & self._tools.keys():
            self.namespace[name], self.binders[name] = self._tools[name]
        for name in self._needed() & self.binders.keys():
            value = self.namespace.get(name)
            if callable(value) or isinstance(value, ModuleType):
                continue
            if name in self._tools and self._is_used(name, as_tool=True):
                self.namespace[name], self.binders[name] = self._tools[name]
            elif hasattr(builtins, name) and self._is_used(name, as_tool=True):
                self.namespace.pop(name, None)
                del self.binders[name]

    def _needed(self) -> set[str]:
        return {name for asked in self.plan["questions"] for name in reach(asked, self._mentions)}

    def _is_used(self, name: str, as_tool: bool = False) -> bool:
        """Whether a function reads this global. As a tool: calls it, or takes it for a module."""
        was_module = isinstance(self._tools.get(name, [None])[0], ModuleType)
        for statement in self._order:
            node = statement.node
            if node and statement.is_instant and name in statement.mentions & used_names(node):
                called = (getattr(part, "func", None) for part in ast.walk(node))
                if not as_tool or was_module or any(getattr(f, "id", "") == name for f in called):
                    return True
        return False
