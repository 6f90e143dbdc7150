"""Imports the .py files that hold answers one statement at a time, as cells are run."""

import __future__

import ast
import os
from collections.abc import Callable
from functools import cache
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import Any

from .._checks.source.outline import Outline
from .._checks.source.statements import Statement
from .._protocol.messages import Failed


class AnswerFiles(Loader):
    """A finder and a loader. With it, an error in one function costs no other its points."""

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
