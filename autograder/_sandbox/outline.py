"""What the judge is told about each answer once the cells have run."""

import ast
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from .._checks.source.names import (
    Definition,
    Import,
    bound_names,
    is_stub,
    parameters,
    reach,
    used_names,
)
from .._checks.source.statements import Statement, split
from .cells import Notebook


class Outline:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook, self._plan = notebook, notebook.plan
        self._binders = dict(notebook.binders)
        for statement in notebook.failures:
            for name in statement.binds:
                self._binders.setdefault(name, [statement])
        # The student's own modules count as more cells, with their names in the same pool.
        for place, source in self._plan["modules"].items():
            if place.removesuffix(".py").replace("/", ".") in sys.modules:
                for statement in split(place, source, str):
                    for name in statement.binds:
                        self._binders[name] = [*self._binders.get(name, []), statement]

    def report(self) -> dict[str, Any]:
        notebook = self._notebook
        return {
            "faults": [[*fault, s.place] for s, fault in notebook.failures.items()][:50],
            "declined": notebook.declined[:50],
            "answers": {name: self._answer(name) for name in self._plan["questions"]},
        }

    def _answer(self, name: str) -> dict[str, Any]:
        notebook, questions = self._notebook, self._plan["questions"]
        own = {name, *reach(name, self._mentions, stop=questions)} - (questions.keys() - {name})
        answered = notebook.is_answered(name)
        failed = [s for s in notebook.failures if name in s.binds and not answered]
        shown = failed[-1:] or [
            statement
            for each in sorted(own, key=lambda each: (each == name, each))
            for statement in self._binders.get(each, [])
            if each == name or isinstance(statement.node, Definition)
        ]
        absent = [each for each in sorted(own - {name}) if each not in notebook.namespace]
        is_variable = questions[name]["is_variable"]
        # A loop may fill the list that a variable is computed from, so it may rest on any answer.
        is_computed = is_variable and bool(self._mentions(name) - {name})
        calls = questions.keys() if is_computed else reach(name, self._mentions) & questions.keys()
        return {
            "answered": answered,
            "defined": name in notebook.namespace,
            "fault": notebook.failures[failed[-1]] if failed else None,
            "lacks": {
                each: fault
                for statement, fault in notebook.failures.items()
                for each in absent
                if each in statement.binds
            },
            "code": [[s.place, s.first, s.last] for s in shown[-20:]],
            "calls": sorted(calls),
            "redefined_in": self._redefined_in(name),
            "reads": [] if is_variable else self._variables_read(own),
            "forbidden": next(self._forbidden(name), None),
        }

    def _mentions(self, name: str) -> set[str]:
        return {used for statement in self._binders.get(name, []) for used in statement.mentions}

    def _redefined_in(self, name: str) -> str:
        binding = [s for s in self._notebook.ran if name in s.binds]
        written = [s for s in binding if isinstance(s.node, Definition) and not is_stub(s.node)]
        return written[-1].place if len(written) > 1 and written[-1] in self._binders[name] else ""

    def _variables_read(self, own: set[str]) -> list[str]:
        namespace = self._notebook.namespace
        variables = {
            name
            for name in own & self._notebook.binders.keys() & namespace.keys()
            if not (callable(namespace[name]) or isinstance(namespace[name], ModuleType))
        }
        # Mentions are rough, and the exact names are slow to find.
        users = (user for user in own - variables if variables & self._mentions(user))
        return sorted({name for user in users for name in variables & self._uses(user)})

    def _forbidden(self, name: str) -> Iterator[str]:
        for module in self._plan["forbid"]:
            if any((path + ".").startswith(module + ".") for path in self._library_paths(name)):
                yield module

    def _library_paths(self, name: str) -> Iterator[str]:
        """The dotted path of everything imported that an answer, or a helper of its own, uses."""
        others = self._plan["questions"].keys() - {name}
        for user in {name, *reach(name, self._uses, stop=others)} - others:
            for node in self._nodes(user):
                if isinstance(node, Import):
                    yield from (path for bound, path in _imports(node) if bound == user)
                else:
                    yield from self._paths_within(node)
            value = self._notebook.namespace.get(user)
            for star in self._nodes("*"):
                module = getattr(star, "module", "")
                if callable(value) and getattr(sys.modules.get(module), user, None) is value:
                    yield f"{module}.{user}"

    def _paths_within(self, root: ast.stmt) -> Iterator[str]:
        bindings = {
            bound: path
            for used in used_names(root)
            for node in self._nodes(used)
            if isinstance(node, Import)
            for bound, path in _imports(node)
        }
        nodes = list(ast.walk(root))
        for node in nodes:
            if isinstance(node, Import):
                bindings.update(_imports(node))
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute):
                first, dot, rest = ast.unparse(node).partition(".")
                if first in bindings:
                    yield bindings[first] + dot + rest
            elif isinstance(node, ast.Call) and node.args:
                if ast.unparse(node.func).endswith(("__import__", "import_module")):
                    yield str(getattr(node.args[0], "value", ""))

    def _nodes(self, name: str) -> list[ast.stmt]:
        return [s.node for s in self._binders.get(name, []) if s.node is not None]

    def _uses(self, name: str) -> set[str]:
        used = {each for node in self._nodes(name) for each in used_names(node)}
        # `helpers.f` uses the `f` that the module helpers.py binds.
        if any(f"{each}.py" in self._plan["modules"] for each in self._modules_among(used)):
            used |= self._mentions(name)
        return used

    def _modules_among(self, names: set[str]) -> Iterator[str]:
        return (getattr(self._notebook.namespace.get(name), "__name__", "") for name in names)


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, f"{node.module}.{alias.name}"
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top


def unused_parameters(statements: list[Statement]) -> list[str]:
    node = statements[-1].node if statements else None
    if not isinstance(node, ast.FunctionDef):
        return []
    return [name for name in parameters(node) if not _is_read(name, node.body)]


def _is_read(parameter: str, body: list[ast.stmt]) -> bool:
    """Whether its value is read before an assignment or a loop takes over its name."""
    for statement in body:
        if isinstance(statement, ast.For) and parameter in bound_names(statement.target):
            return parameter in used_names(statement.iter)
        if any(isinstance(part, ast.Name) and part.id == parameter for part in ast.walk(statement)):
            return not isinstance(statement, ast.Assign) or parameter in used_names(statement)
    return False
