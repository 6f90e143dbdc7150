"""Finds what in a student's code would cost points, from the outline that the grader will make."""

import ast
import contextlib
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from textwrap import dedent
from types import FunctionType
from typing import Any

import numpy as np

from ..cells import Cell
from ..findings import Finding
from ..source.answer import AnswerOutline
from ..source.handout import FILE_IMPORTS, HANDOUT_IMPORTS, HandoutFacts
from ..source.names import Definition, is_stub
from ..source.outline import Outline, Role, role_of
from ..source.statements import Statement, Transform, split
from .own_modules import text_of

_NOT_ANSWERED = Finding("not_answered", "`{question}` is not answered.")
NOT_DEFINED = Finding("absent", "`{question}` is not defined. Run its cell, then this one again.")
_STUB = Finding("stub", "`{question}` is still a stub.")
NOT_RUN = Finding("not_run", "Your `{question}` has not been run. Run its cell.")
UNSAVED = Finding(
    "unsaved",
    "The saved notebook has no answer for `{question}`. It works here only because of a cell that "
    "is deleted or not saved, or is no longer a code cell.",
)
LOST_NAME = Finding(
    "lost_name",
    "`{question}` uses `{name}`, which no cell of the saved notebook defines. It works here only "
    "because of a cell that is deleted or not saved.",
)
STALE = Finding(
    "stale",
    "The saved notebook's last `{question}` is not the one that you last ran. Run its cell, and "
    "then this one again.",
)
_READS_VARIABLE = Finding(
    "reads_variable",
    "`{question}` reads the notebook's variable `{name}`. The checks pass their own data, so it "
    "should use its arguments alone.",
)
_FORBIDDEN = Finding("forbidden", "`{question}` uses {module}, which is forbidden in answers.")
_FORBIDDEN_IN_HELPER = Finding(
    "forbidden_in_helper",
    "`{question}` may not use {module}, but calls another answer that does. Staff will decide "
    "whether that is allowed.",
)
_FORBIDDEN_SOURCE = Finding(
    "forbidden_source",
    "`{question}` is computed from data that {module} made, and {module} is forbidden in answers. "
    "Staff will decide whether that is allowed.",
)


def outline_of_cells(
    cells: Sequence[Cell],
    modules: Mapping[str, bytes],
    handout: HandoutFacts,
    namespace: Mapping[str, Any],
    transform: Transform,
) -> Outline:
    """The outline if every statement runs. The live kernel shows what each name holds."""
    sources = {HANDOUT_IMPORTS: handout.imports} | {cell.name: cell.source for cell in cells}
    sources[FILE_IMPORTS] = handout.file_imports
    statements = [s for cell in sources.items() for s in split(*cell, transform) if s.node]
    last = {name: statement for statement in statements for name in statement.binds}
    outline = Outline(handout, {path: text_of(module) for path, module in modules.items()})
    for statement in statements:
        roles: dict[str, Role] = {}
        for name in statement.binds - {"*"}:
            paths = statement.names.imports.get(name) if statement.is_block else None
            if paths and not any(_is_at(path, namespace.get(name)) for path in paths):
                continue  # The import stands in a branch that was not taken.
            is_live = last[name] is statement and statement.where != FILE_IMPORTS
            if is_live and name in namespace and not statement.is_definition:
                roles[name] = role_of(namespace[name])
            elif isinstance(statement.node, ast.Import):
                roles[name] = "module"
            else:
                is_code = statement.is_definition or name in statement.names.imports
                roles[name] = "function" if is_code else "data"
        for path in statement.whole_modules:
            own = outline.in_own_module(path)
            inside = outline.modules.statements(own[0]) if own else []
            names = {name for each in inside for name in each.binds}
            for module in [path, *(module for each in inside for module in each.whole_modules)]:
                members = getattr(sys.modules.get(module), "__dict__", {})
                names |= {name for name, value in members.items() if namespace.get(name) is value}
            roles |= {name: role_of(namespace[name]) for name in names & namespace.keys()}
        for name in _set_through_global(statement, outline) & namespace.keys():
            roles[name] = role_of(namespace[name])
        outline.record(statement, roles)
    return outline


def _set_through_global(statement: Statement, outline: Outline) -> set[str]:
    """The answers that the functions which it calls declare to be global."""
    called = [] if statement.is_definition else map(outline.binding, statement.names.calls)
    nodes = [each.node for binding in called if binding for each in binding.statements if each.node]
    parts = (part for node in nodes for part in ast.walk(node) if isinstance(part, ast.Global))
    return {name for part in parts for name in part.names}.intersection(outline.handout.questions)


def _is_at(path: str, value: Any) -> bool:
    module, _, name = path.rpartition(".")
    found = sys.modules.get(path), getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return value is not None and any(value is each for each in found)


def code_warnings(code: AnswerOutline, namespace: Mapping[str, Any]) -> Iterator[Finding]:
    """Each has a `question` parameter, which is the name that it is about."""
    question, is_variable = code.name, code.name in code.outline.handout.variables
    running = _running(question, namespace.get(question))
    methods = [node for node in running if getattr(node, "name", "") != "__init__"]
    if code.is_in_a_file:
        found = _broken_rules(code) if code.is_answered and not code.is_untouched else [_STUB]
    elif is_variable and namespace.get(question, ...) is ...:
        found = [NOT_RUN if code.is_answered else _NOT_ANSWERED]
    elif question not in namespace:
        found = [NOT_DEFINED]
    elif running and all(map(is_stub, methods)):
        found = [NOT_RUN if code.is_answered else _STUB]
    elif not code.is_answered:
        found = [UNSAVED]
    else:
        found = _of_an_answer(code, namespace, is_variable)
    for finding in found:
        yield finding.having(**{"question": question} | finding.parameters)


def _of_an_answer(
    code: AnswerOutline, namespace: Mapping[str, Any], is_variable: bool
) -> Iterator[Finding]:
    for name in [] if is_variable else [code.name, *code.names]:
        binding = code.outline.binding(name)
        if binding is None and name in namespace and name not in code.outline.latest:
            yield LOST_NAME.having(name=name)
        elif binding and isinstance(saved := binding.statements[-1].node, Definition):
            known = {ast.dump(node) for node in ast.walk(saved)}
            running = _running(name, namespace.get(name))
            if any(isinstance(n, Definition) and ast.dump(n) not in known for n in running):
                yield STALE.having(question=name)
    for name in code.variables_read:
        value = namespace.get(name)
        # A constant is harmless, unless it stands where an argument should.
        if (isinstance(value, np.ndarray) and value.size > 1) or code.unused_parameters:
            yield _READS_VARIABLE.having(name=name)
    yield from _broken_rules(code)


def _broken_rules(code: AnswerOutline) -> Iterator[Finding]:
    if code.forbidden_in_helper:
        yield _FORBIDDEN_IN_HELPER.having(module=code.forbidden_in_helper)
    if code.forbidden:
        yield _FORBIDDEN.having(module=code.forbidden)
    if code.forbidden_source:
        yield _FORBIDDEN_SOURCE.having(module=code.forbidden_source)


def _running(name: str, value: Any) -> list[ast.AST]:
    """The live code of a function that a cell defined, or of each method of such a class."""
    nodes: list[ast.AST] = []
    for member in vars(value).values() if isinstance(value, type) else [value]:
        if isinstance(member, FunctionType) and member.__module__ == "__main__":
            with contextlib.suppress(OSError, SyntaxError):
                statement = ast.parse(dedent(inspect.getsource(member))).body[0]
                if getattr(statement, "name", name) == name or member is not value:
                    nodes.append(statement)
    return nodes
