"""Runs a submission's cells and answer files, leaving in each name the value that counts."""

import __future__

import ast
import contextlib
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from .._checks.source.outline import FILE_IMPORTS, Outline, role_of
from .._checks.source.statements import Statement, split
from .._checks.values import copied, identical, plain, snapshot
from .._protocol.messages import CellsRan, Failed, GaveUp, Reached, RunCells
from .chance import reseed
from .failures import describe
from .shell import GradingShell
from .stopping import Stopped, Stopper, code_names

_ABSENT = object()
_MOST_FAILURES_REPORTED = 200
_QUICKLY_PARSED = 1000
_CATCHES = re.compile(r"(?m)^\s*except\b(?!.*(Import|ModuleNotFound)Error)")


class Notebook:
    def __init__(
        self, shell: GradingShell, request: RunCells, announce: Callable[[Reached | GaveUp], None]
    ) -> None:
        self.namespace: dict[str, Any] = shell.user_ns
        self.handout = request.handout
        self._request, self._shell, self._announce = request, shell, announce
        self._folder = os.getcwd()
        self._outline = Outline(request.handout, request.modules)
        self._kept: dict[str, Any] = {}
        """The values of the bindings that the outline keeps."""
        self._declined: list[str] = []
        self._order: list[Statement] = []
        self._code: dict[str, list[ast.stmt]] = {n: [] for n in request.cells | request.modules}
        self._skipped = dict(request.experiments)
        self._as_checked: dict[str, Any] = {}
        """A copy of each variable as it stood at its last check cell."""
        sources = (*request.cells.values(), *request.modules.values())
        self._catches_errors = any(map(_CATCHES.search, sources))
        self._first_settings = np.geterr(), list(warnings.filters)
        self._stopper = Stopper(self.namespace, checks_answers_later=not self.handout.variables)

    def run(self) -> CellsRan:
        reseed()
        if self.handout.homes:
            sys.meta_path.insert(0, AnswerFiles(self._outline, self._folder, self.failure))
        for cell in self._request.cells:
            if cell not in self._request.experiments:
                self._run_cell(cell)
        self._retry_early_definitions()
        changed = [name for name in self._as_checked if self._has_changed(name)]
        self._restore_reused_names()
        for name in self._skipped_names_in_use():
            if name not in self.namespace and self._run_experiment_for(name):
                self._restore_reused_names()
        self._stopper.end_if_they_read_data(self.handout.questions)
        failed = list(self._outline.failed.items())
        # Past the limit, a failure matters only if it is more than a line of pasted text.
        failed[_MOST_FAILURES_REPORTED:] = [
            each for each in failed[_MOST_FAILURES_REPORTED:] if each[0].node or each[0].binds
        ]
        return CellsRan(
            [(s.where, s.index, roles) for s, roles in self._outline.ran],
            [(s.where, s.index, why) for s, why in failed],
            self._declined,
            changed,
        )

    def reset_state(self) -> None:
        """Undo whatever earlier code did to the state that every computation depends on."""
        reseed()
        self._reset_settings()

    def _reset_settings(self) -> None:
        # Making warnings errors serves code that catches them. In any other it can only do harm.
        if not self._catches_errors:
            np.seterr(**self._first_settings[0])
            warnings.resetwarnings()
            warnings.filters.extend(self._first_settings[1])  # type: ignore[attr-defined]
        with contextlib.suppress(OSError):
            os.chdir(self._folder)

    @contextlib.contextmanager
    def recomputed(self, name: str, values: dict[str, Any]) -> Iterator[None]:
        """Run the cells again as far as a variable, with the answers as they now stand.

        Each of `values` takes its variable's place up to the point where that variable counts.
        """
        before, cell, outline = dict(self.namespace), "", self._outline
        answers = {q: before[q] for q in self.handout.questions if q in before}
        answers = {q: each for q, each in answers.items() if q not in self.handout.variables}
        # A statement that failed on a wrong value may well run on the right one.
        ran = {each for each, _ in outline.ran} | {s for s, why in outline.failed.items() if why}
        broken = {each.where for each, why in outline.failed.items() if why}
        broken -= {cell for cell, lines in self._request.fatal.items() if lines}
        broken -= set(self._request.definitions_only)
        statements = [each for each in self._order if each in ran or each.where in broken]
        making = [at for at, each in enumerate(statements) if name in each.binds | each.changes]
        last = outline.last_check(name)
        pinned = dict(values)
        reseed()
        try:
            self.namespace.pop(name, None)
            for statement in statements[
                : statements.index(last) if last else max(making, default=-1) + 1
            ]:
                if statement.where != cell:
                    cell = statement.where
                    self._reset_settings()
                with contextlib.suppress(Exception):
                    exec(compiled(statement), self.namespace)
                self.namespace.update(answers)
                for key in pinned.keys() & (
                    statement.binds | statement.changes | statement.checked
                ):
                    self.namespace[key] = copied(pinned[key])
                    if statement is outline.last_check(key):
                        del pinned[key]
            # A check that takes one of them by name must find it as it counts.
            self.namespace.update(copied(values))
            yield
        finally:
            self.namespace.clear()
            self.namespace.update(before)

    def failure(self, error: BaseException) -> Failed:
        return describe(error, self.namespace, self._folder, self._code)

    def _run_cell(self, cell: str) -> None:
        self._reset_settings()
        self._shell.declined_command = False
        if len(self._request.cells[cell]) > _QUICKLY_PARSED:
            self._announce(Reached(cell, 0))
        fatal = self._request.fatal.setdefault(cell, [])
        has_failed, only_instant = False, cell in self._request.definitions_only
        for statement in split(cell, self._request.cells[cell], self._shell.transform_cell):
            self._order.append(statement)
            if statement.node:
                self._code[cell].append(statement.node)
            if statement.first in fatal:
                self._outline.failed[statement] = None
                only_instant = True
            elif only_instant and not (statement.is_instant or self._binds_answer(statement)):
                continue
            elif not has_failed or statement.runs_after_an_error:
                has_failed |= not self._execute(statement)
                only_instant |= statement.first in fatal
        if self._shell.declined_command:
            self._declined.append(cell)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot._pylab_helpers.Gcf.figs.clear()

    def _binds_answer(self, statement: Statement) -> bool:
        return not (statement.binds | statement.checked).isdisjoint(self.handout.questions)

    def _execute(self, statement: Statement) -> bool:
        if _may_hang(statement.node):
            self._announce(Reached(statement.where, statement.first))
        before = dict(self.namespace) if statement.has_unseen_names or statement.is_block else None
        answers = {name: self.namespace.get(name, _ABSENT) for name in self.handout.questions}
        try:
            self._stopper.run(compiled(statement))
        except Stopped:
            self._outline.failed[statement] = None
            self._request.fatal[statement.where].append(statement.first)
            self._announce(GaveUp(statement.where, statement.first))
            return True
        except BaseException as error:
            missing = getattr(error, "name", None) if isinstance(error, NameError) else None
            if missing and self._run_experiment_for(missing):
                self._order.remove(statement)
                self._order.append(statement)
                return self._execute(statement)
            if statement.where != FILE_IMPORTS:  # The answer is then simply absent.
                self._outline.failed[statement] = placed(self.failure(error), error, statement)
            return False
        self._record(statement, before, answers)
        return True

    def _record(
        self, statement: Statement, before: dict[str, Any] | None, answers: dict[str, Any]
    ) -> None:
        """`before` is the earlier namespace, where only a change shows what the statement bound.

        `answers` is its part that holds the answers, which a function may bind through `global`.
        """
        names = statement.binds
        if before is not None:
            changed = {k for k, v in self.namespace.items() if before.get(k, _ABSENT) is not v}
            names = changed if statement.has_unseen_names else changed & names
        names = names | {k for k, v in answers.items() if self.namespace.get(k, _ABSENT) is not v}
        values = {name: self.namespace[name] for name in sorted(names) if name in self.namespace}
        roles = {
            name: role_of(value)
            for name, value in values.items()
            # Binding an answer to itself, as a second import does, leaves it as it was.
            if name not in self.handout.questions or self._kept.get(name, _ABSENT) is not value
        }
        self._kept |= {name: values[name] for name in self._outline.record(statement, roles)}
        for name in statement.checked:
            if self._outline.last_check(name) is statement and name in self._kept:
                self._as_checked[name] = self._kept[name]
                with contextlib.suppress(Exception):
                    self._as_checked[name] = snapshot(self._kept[name])

    def _has_changed(self, name: str) -> bool:
        try:
            # An object's copy is another object, and nothing shows whether they differ.
            before, now = (plain(it[name], lambda _: None) for it in (self._as_checked, self._kept))
            return not identical(before, now)
        except Exception:
            return False

    def _run_experiment_for(self, name: str) -> bool:
        """Run the skipped experiment that binds a name, if there is one."""
        cell = next((cell for cell, names in self._skipped.items() if name in names), None)
        if cell is not None:
            del self._skipped[cell]
            self._run_cell(cell)
        return cell is not None

    def _skipped_names_in_use(self) -> list[str]:
        skipped = {name for names in self._skipped.values() for name in names} - set(self.namespace)
        # Few notebooks need one, and the compiled code shows that sooner than the outline does.
        if not any(skipped & code_names(compiled(s)) for s, _ in self._outline.ran):
            return []
        used = (self._outline.reach(name).names for name in self.handout.questions)
        return sorted(skipped & set().union(*used))

    def _retry_early_definitions(self) -> None:
        """With the cells reordered, a definition may stand above the import that it needs."""
        outline = self._outline
        position = {statement: index for index, statement in enumerate(self._order)}
        for statement, failed in [it for it in outline.failed.items() if it[0] in position]:
            superseded = any(
                position[later] > position[statement]
                and not (name in self.handout.questions and outline.is_blank(name, later))
                for name in statement.binds & outline.latest.keys()
                for later in outline.latest[name].statements
            )
            if failed and failed.kind == "NameError" and statement.runs_after_an_error:
                if not superseded:
                    self._execute(statement)

    def _restore_reused_names(self) -> None:
        """Put back what answers need after `nll = nll(beta, X, y)`, `sum = 0` or `del helper`."""
        for name, latest in self._outline.latest.items():
            binding = self._outline.binding(name)
            if binding is None:
                self.namespace.pop(name, None)
                continue
            # Otherwise a function may have rebound the name unseen, and that must stand.
            is_lost = binding.is_code and (binding is not latest or name not in self.namespace)
            if name in self._kept and (is_lost or name in self.handout.questions):
                self.namespace[name] = self._kept[name]
        self.namespace.update(self._as_checked)


def _may_hang(node: ast.stmt | None) -> bool:
    if isinstance(node, ast.Import):
        return not all(alias.name in sys.modules for alias in node.names)
    return not isinstance(node, ast.FunctionDef) or bool(node.decorator_list or node.args.defaults)


class AnswerFiles(Loader):
    """Finds and imports the .py files that hold answers, one statement at a time.

    An error in one function then costs no other its points.
    """

    def __init__(
        self, outline: Outline, folder: str, failure: Callable[[BaseException], Failed]
    ) -> None:
        self._outline, self._failure = outline, failure
        self._paths = {os.path.join(folder, path): path for path in outline.handout.homes.values()}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None or os.path.abspath(spec.origin or "") not in self._paths:
            return None
        spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        path, outline = self._paths[os.path.abspath(module.__file__ or "")], self._outline
        for statement in outline.modules.statements(path):
            try:
                exec(compiled(statement), vars(module))
            except BaseException as error:
                outline.failed[statement] = placed(self._failure(error), error, statement)
        # Other files import each answer by name, and follow-through needs a function to replace.
        for name, home in outline.handout.homes.items():
            if home == path and name not in vars(module):
                exec(f"def {name}(*_, **__): raise NameError({name!r})", vars(module))


@cache
def compiled(statement: Statement) -> CodeType:
    if statement.node is None:
        raise statement.error or SyntaxError()
    # An annotation may name something that a later cell imports.
    flags = __future__.annotations.compiler_flag
    module = ast.Module([statement.node], [])
    return compile(module, statement.where, "exec", flags, dont_inherit=True)


def placed(failed: Failed, error: BaseException, statement: Statement) -> Failed:
    """An error with no line of the student's in its traceback lies in the statement itself."""
    line = error.lineno if isinstance(error, SyntaxError) else None
    return (
        failed
        if failed.where
        else failed._replace(where=statement.where, line=line or statement.first)
    )
