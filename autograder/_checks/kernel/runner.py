"""The one cell runner. It runs a top-level statement at a time, and records what each bound."""

import __future__

import ast
import asyncio
import builtins
import codeop
import contextlib
import inspect
import linecache
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from IPython.utils.capture import capture_output

from ..source.names import Import
from ..source.outline import FILE_IMPORTS, Outline, OwnModules, role_of
from ..source.statements import Statement, split
from ..values import copied
from .chance import reseed
from .checkpoints import ABSENT, Checkpoints
from .failures import describe
from .plan import CellsRan, Failed, GaveUp, Reached, RunCells, keeps_settings
from .shell import Shell

_MOST_FAILURES_REPORTED = 200
_QUICKLY_PARSED = 1000
_CAPTURES = re.compile(r"\s*%%capture(?: +--\S+)* +(\w+)")

_MayRun = Callable[[Statement], bool]


class Stopped(BaseException):
    """A statement hung and was stopped, with no harm to what answers read."""


class Notebook:
    """One run of a submission. `announce` hears of each statement that could hang."""

    chance = 0
    """Seeds the generators that the code leaves unseeded."""

    def __init__(
        self, shell: Shell, plan: RunCells, announce: Callable[[Reached | GaveUp], None]
    ) -> None:
        self.namespace: dict[str, Any] = shell.user_ns
        self.plan, self.handout = plan, plan.handout
        self.outline = Outline(plan.handout, plan.modules)
        self.checkpoints = Checkpoints(self.outline, self.namespace)
        self._shell, self._announce, self._folder = shell, announce, os.getcwd()
        self._first_names, self._last_shown = dict(self.namespace), self.namespace.get("_")
        self._skipped = list(plan.experiments)
        self._declined: list[str] = []
        self._statements: dict[str, list[Statement]] = {}
        self._order: list[Statement] = []
        """The statements that ran, failed, or were passed over after an error."""
        self._lacking: set[str] = set()
        """The names that stayed unbound for a cause that may lie with this machine."""
        self._code: dict[str, list[ast.stmt]] = {name: [] for name in plan.cells | plan.modules}
        self._awaits = False
        # It remembers `from __future__ import`, as a kernel does.
        self._compiler = codeop.Compile()
        self._compiler.flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._first_settings = np.geterr(), list(warnings.filters)
        self.keeps_settings = keeps_settings(plan)
        self._opening: list[str] = []
        """The cells that ran before this process was forked."""
        if plan.kind != "adopted":
            # An annotation may name something that this machine lacks.
            self._compiler.flags |= __future__.annotations.compiler_flag

    def run_opening(self) -> Iterator[str]:
        """Run a plan that has only the handout's first cells. Yields each one's name as it ends."""
        reseed(self.chance)
        for cell in self.plan.cells:
            if cell not in self.plan.experiments:
                self.run_cell(cell)
            self._opening.append(cell)
            yield cell

    def take_over(self, plan: RunCells, folder: str) -> None:
        """After `run_opening`, take a submission's plan that has the same cells."""
        later = [cell for cell in plan.experiments if cell not in self._opening]
        self.plan, self._folder, self._skipped = plan, folder, self._skipped + later
        self.outline.modules = OwnModules(plan.modules)
        self._code = {name: self._code.get(name, []) for name in plan.cells | plan.modules}

    def run(self) -> CellsRan:
        if not self._opening:
            reseed(self.chance)
        if self.handout.homes:
            sys.meta_path.insert(0, AnswerFiles(self, self._folder))
        for cell in self.plan.cells:
            if cell not in self.plan.experiments and cell not in self._opening:
                self.run_cell(cell)
        self._retry_early_definitions()
        for name in sorted(set().union(*self.checkpoints.missing.values())):
            self._run_experiment_for(name)
        failed = list(self.outline.failed.items())
        # Past the limit, a failure matters only if it is more than a line of pasted text.
        failed[_MOST_FAILURES_REPORTED:] = [
            each for each in failed[_MOST_FAILURES_REPORTED:] if each[0].node or each[0].binds
        ]
        return CellsRan(
            [(s.where, s.index, roles) for s, roles in self.outline.ran],
            [(s.where, s.index, why) for s, why in failed],
            self._declined,
            self.checkpoints.finish(),
        )

    def prepare_for(self, question: str, at_end: bool) -> None:
        """Set the names for a check of one answer, and undo what earlier code did to the state."""
        self.checkpoints.go_to(None if at_end else question)
        reseed()
        self._reset_settings()

    def statements(self, cell: str) -> list[Statement]:
        if cell not in self._statements:
            self._statements[cell] = split(cell, self.plan.cells[cell], self._shell.transform_cell)
        return self._statements[cell]

    def run_cell(self, cell: str) -> None:
        source = self.plan.cells[cell]
        self._reset_settings()
        self._shell.declined_command = False
        self._shell.history_manager.input_hist_parsed.append(source)  # type: ignore[union-attr]
        # This lets `inspect.getsource` find code that lies in no file.
        linecache.cache[cell] = len(source), None, source.splitlines(keepends=True), cell
        if len(source) > _QUICKLY_PARSED:
            self._announce(Reached(cell, 0))
        statements = self.statements(cell)
        self._code[cell] = [each.node for each in statements if each.node]
        self._awaits = "await" in source and any(each.awaits for each in statements)
        if captures := _CAPTURES.match(source):
            with capture_output(display=False) as self.namespace[captures[1]]:
                self._run_statements(cell, statements)
        else:
            self._run_statements(cell, statements)
        if self._shell.declined_command:
            self._declined.append(cell)
        self._shell.end_cell()

    def _run_statements(self, cell: str, statements: list[Statement]) -> None:
        fatal = self.plan.fatal.setdefault(cell, [])
        has_hung = cell in self.plan.definitions_only
        may_run: _MayRun | None = None
        # A kernel meets a syntax error before it runs any of the cell.
        for statement in sorted(statements, key=lambda each: each.node is not None):
            if statement.first in fatal:
                self.outline.failed[statement], has_hung = None, True
            elif has_hung and not self._is_worth_trying(statement):
                continue
            elif may_run and not may_run(statement):
                self._order.append(statement)
            elif failed := self._execute(statement, is_last=statement is statements[-1]):
                may_run = may_run or self._after(failed, cell)
            has_hung |= statement.first in fatal

    def _is_worth_trying(self, statement: Statement) -> bool:
        """After a hang, only what cannot hang too, and what gives or checks an answer."""
        is_answer = not statement.binds.isdisjoint(self.handout.questions)
        return statement.is_instant or is_answer or bool(statement.checked)

    def _after(self, error: Failed, cell: str) -> _MayRun:
        """Which statements of a cell still run after its first error."""
        if self.plan.kind == "adopted":
            return lambda statement: False  # The scores must be the other tool's.
        is_ours = error.lack or error.lacking in self._lacking
        if self.plan.kind == "script" or (is_ours and cell not in self.plan.saved_errors):
            return lambda statement: True  # The student's own kernel went on.
        # Their kernel stopped too. So the rest may add to what it had, and change none of that.
        blanks = {name for name, value in self.namespace.items() if value is ... or value is None}
        blanks |= {name for name in self.handout.questions if not self.outline.is_started(name)}
        settled = {*self.namespace, *vars(builtins)} - blanks

        def only_adds(statement: Statement) -> bool:
            if statement.node is None or isinstance(statement.node, Import) or statement.checked:
                return True
            touched = (statement.binds - statement.loop_variables) | statement.changes
            return bool(touched) and touched.isdisjoint(settled)

        return only_adds

    def _execute(self, statement: Statement, is_last: bool = False) -> Failed | None:
        if _may_hang(statement.node):
            self._announce(Reached(statement.where, statement.first))
        before = dict(self.namespace) if statement.has_unseen_names or statement.is_block else None
        answers = {name: self.namespace.get(name, ABSENT) for name in self.handout.questions}
        try:
            shown = self.evaluate(statement)
        except Stopped:
            self.outline.failed[statement] = None
            self.plan.fatal[statement.where].append(statement.first)
            self._announce(GaveUp(statement.where, statement.first))
            return None
        except BaseException as error:
            failed = self.failure(error, statement)
            if failed.kind == "NameError" and self._run_experiment_for(failed.lacking):
                return self._execute(statement)
            self._order.append(statement)
            if failed.lack or failed.lacking in self._lacking:
                self._lacking |= statement.binds
            if statement.where != FILE_IMPORTS:  # The answer is then simply absent.
                self.outline.failed[statement] = failed
            return failed
        # IPython puts a cell's last value in `_`, until the code itself sets that name.
        if is_last and shown is not None:
            if self.namespace.get("_", self._last_shown) is self._last_shown:
                self.namespace["_"] = self._last_shown = shown
        self._record(statement, before, answers)
        return None

    def compiled(self, statement: Statement) -> CodeType:
        tree: Any
        match statement.node:
            case None:
                raise statement.error or SyntaxError()
            case ast.Expr(value):
                tree, mode = ast.Expression(value), "eval"
            case node:
                tree, mode = ast.Module([node], []), "exec"
        return self._compiler(tree, statement.where, mode)

    def evaluate(self, statement: Statement) -> Any:
        code = self.compiled(statement)
        if not (self._awaits or code.co_flags & inspect.CO_COROUTINE):
            return eval(code, self.namespace)

        async def in_the_loop() -> Any:
            value = eval(code, self.namespace)
            return await value if code.co_flags & inspect.CO_COROUTINE else value

        return self._loop.run_until_complete(in_the_loop())

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """One for all the cells, since a task may be awaited in a later one."""
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        return loop

    def failure(self, error: BaseException, statement: Statement | None = None) -> Failed:
        failed = describe(error, self.namespace, self._folder, self._code)
        if failed.where or not statement:
            return failed
        # With no line of the student's in its traceback, it lies in the statement itself.
        line = error.lineno if isinstance(error, SyntaxError) else None
        return failed._replace(where=statement.where, line=line or statement.first)

    def _record(
        self, statement: Statement, before: dict[str, Any] | None, answers: dict[str, Any]
    ) -> None:
        """`before` is the earlier namespace, where only a change shows what the statement bound.

        `answers` is its part that holds the answers, which a function may bind through `global`.
        """
        names = statement.binds
        if before is not None:
            changed = {k for k, v in self.namespace.items() if before.get(k, ABSENT) is not v}
            names = changed if statement.has_unseen_names else changed & names
        names = names | {k for k, v in answers.items() if self.namespace.get(k, ABSENT) is not v}
        roles = {
            name: role_of(self.namespace[name])
            for name in sorted(names & self.namespace.keys())
            # Binding an answer to itself, as a second import does, leaves it as it was.
            if self.checkpoints.answers.get(name, ABSENT) is not self.namespace[name]
        }
        self._order.append(statement)
        self.checkpoints.note(statement, roles, self.outline.record(statement, roles))

    def _reset_settings(self) -> None:
        if not self.keeps_settings:
            np.seterr(**self._first_settings[0])
            warnings.resetwarnings()
            warnings.filters.extend(self._first_settings[1])  # type: ignore[attr-defined]
        try:
            os.close(os.open(".", os.O_RDONLY))
        except OSError:  # The code has moved to a folder that only the student's machine can use.
            with contextlib.suppress(OSError):
                os.chdir(self._folder)

    def _run_experiment_for(self, name: str) -> bool:
        """Run the skipped experiment that binds a name, if there is one."""
        for cell in self._skipped if name not in self.namespace else []:
            if any(name in statement.binds for statement in self.statements(cell)):
                self._skipped.remove(cell)
                self.run_cell(cell)
                return True
        return False

    def _retry_early_definitions(self) -> None:
        """With the cells reordered, a definition may stand above the import that it needs."""
        for statement, failed in list(self.outline.failed.items()):
            is_early = failed and failed.kind == "NameError" and failed.lacking in self.namespace
            if (
                is_early
                and statement.where in self.plan.cells
                and self._after(failed, statement.where)(statement)
            ):
                self._execute(statement)

    @contextlib.contextmanager
    def recomputed(self, name: str, values: dict[str, Any]) -> Iterator[None]:
        """Run the cells again as far as a variable, with the answers as they now stand.

        Each of `values` takes its variable's place up to the point where that variable counts.
        """
        before, outline = dict(self.namespace), self.outline
        functions = set(self.handout.questions).difference(self.handout.variables)
        answers = {each: before[each] for each in functions & before.keys()}
        # A statement that failed on a wrong value may well run on the right one.
        statements = self._order
        making = [at for at, each in enumerate(statements) if name in each.binds | each.changes]
        last = outline.last_check(name)
        end = statements.index(last) if last else max(making, default=-1) + 1
        pinned = dict(values)
        reseed()
        try:
            os.chdir(self._folder)
            self.namespace.clear()
            self.namespace.update(self._first_names | answers)
            for statement in statements[:end]:
                if statement.index == 0:
                    self._reset_settings()
                with contextlib.suppress(Exception, SystemExit):
                    self.evaluate(statement)
                self.namespace.update(answers)
                touched = statement.binds | statement.changes | statement.checked
                for key in pinned.keys() & touched:
                    self.namespace[key] = copied(pinned[key])
                    if statement is outline.last_check(key):
                        del pinned[key]
            # A check that takes another answer by name must find it as it counts.
            later = before.keys() - self.namespace.keys() - vars(builtins).keys() - {name}
            self.namespace.update({key: before[key] for key in later} | copied(values))
            yield
        finally:
            self.namespace.clear()
            self.namespace.update(before)


def _may_hang(node: ast.stmt | None) -> bool:
    if isinstance(node, ast.Import):
        return not all(alias.name in sys.modules for alias in node.names)
    return not isinstance(node, ast.FunctionDef) or bool(node.decorator_list or node.args.defaults)


class AnswerFiles(Loader):
    """Finds and imports the .py files that hold answers, one statement at a time.

    An error in one function then costs no other its points.
    """

    def __init__(self, notebook: Notebook, folder: str) -> None:
        self._notebook = notebook
        self._paths = {os.path.join(folder, path): path for path in notebook.handout.homes.values()}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None or os.path.abspath(spec.origin or "") not in self._paths:
            return None
        spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        path, outline = self._paths[os.path.abspath(module.__file__ or "")], self._notebook.outline
        for statement in outline.modules.statements(path):
            try:
                eval(self._notebook.compiled(statement), vars(module))
            except BaseException as error:
                outline.failed[statement] = self._notebook.failure(error, statement)
        # Other files import each answer by name, and follow-through needs a function to replace.
        for name, home in outline.handout.homes.items():
            if home == path and name not in vars(module):
                exec(f"def {name}(*_, **__): raise NameError({name!r})", vars(module))
