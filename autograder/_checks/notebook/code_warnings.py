"""Compares the running kernel with the saved notebook, which is all that the grader will have."""

import ast
import contextlib
import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from textwrap import dedent
from types import FunctionType
from typing import Any

import numpy as np

from ..source.names import (
    Definition,
    bound_names,
    is_stub,
    parameters,
    parse_cell,
    reach,
    used_names,
)


class Pitfalls:
    def __init__(self, namespace: Mapping[str, Any], saved_code: Sequence[str] | None) -> None:
        """`saved_code` is None where the saved notebook cannot be read, as on Colab."""
        self._namespace = namespace
        self._saved = None if saved_code is None else list(_statements(saved_code))

    def of_variable(self, name: str) -> Iterator[str]:
        if self._namespace.get(name, ...) is ...:
            yield f"`{name}` is not answered."
        elif self._saved is not None and not self._saved_definitions(name):
            yield _unsaved(name)

    def of_function(self, name: str, others: Sequence[str], forbid: Sequence[str]) -> Iterator[str]:
        if name not in self._namespace:
            yield f"`{name}` is not defined. Run its cell, then this one again."
            return
        nodes = self._running(name)
        if nodes and all(
            is_stub(node) for node in nodes if getattr(node, "name", "") != "__init__"
        ):
            yield f"`{name}` is still a stub."
            return
        used = sorted(reach(name, self._uses, stop=others) - set(others))
        for each in [name, *used]:
            if each in self._namespace:
                yield from self._of_name(name, each)
        code = "\n".join(
            ast.unparse(node) for each in [name, *used] for node in self._running(each)
        )
        homes = [_home(self._namespace.get(each)) for each in [name, *used]]
        for module in forbid:
            if re.search(rf"\b{re.escape(module)}\b", " ".join([code, *homes])):
                yield f"`{name}` uses {module}, which is forbidden in answers."

    def _of_name(self, question: str, name: str) -> Iterator[str]:
        value = self._namespace[name]
        if self._saved is not None:
            saved = self._saved_definitions(name)
            if not saved and name == question:
                yield _unsaved(name)
            elif not saved and not any("*" in bound_names(node) for node in self._saved):
                yield (
                    f"`{question}` uses `{name}`, which no cell of the saved notebook defines. "
                    "It works here only because of a cell that is deleted or not saved."
                )
            elif definitions := [node for node in saved if isinstance(node, Definition)]:
                known = {ast.dump(node) for node in ast.walk(definitions[-1])}
                running = [node for node in self._running(name) if isinstance(node, Definition)]
                if any(ast.dump(node) not in known for node in running):
                    yield (
                        f"The saved notebook's last `{name}` is not the one that you last ran. "
                        "Run its cell, save the notebook, and run this cell again."
                    )
        if name != question and not (callable(value) or inspect.ismodule(value)):
            is_data = isinstance(value, np.ndarray) and value.size > 1
            if is_data or self._ignores_an_argument(question):
                yield (
                    f"`{question}` reads the notebook's variable `{name}`. The checks pass their "
                    "own data, so it should use its arguments alone."
                )

    def _saved_definitions(self, name: str) -> list[ast.stmt]:
        return [
            node for node in self._saved or [] if name in bound_names(node) and not is_stub(node)
        ]

    def _running(self, name: str) -> list[ast.AST]:
        """The code of a function, or of each method of a class, that a cell defined."""
        value = self._namespace.get(name)
        members = vars(value).values() if isinstance(value, type) else [value]
        nodes: list[ast.AST] = []
        for member in members:
            if isinstance(member, FunctionType) and member.__module__ == "__main__":
                try:
                    statement = ast.parse(dedent(inspect.getsource(member))).body[0]
                except (OSError, SyntaxError):
                    continue
                if getattr(statement, "name", name) == name or member is not value:
                    nodes.append(statement)
        return nodes

    def _uses(self, name: str) -> set[str]:
        return {used for node in self._running(name) for used in used_names(node)}

    def _ignores_an_argument(self, name: str) -> bool:
        return any(
            set(parameters(node)) - {"self"} - {getattr(part, "id", "") for part in ast.walk(node)}
            for node in self._running(name)
            if isinstance(node, ast.FunctionDef)
        )


def _unsaved(name: str) -> str:
    return (
        f"The saved notebook has no answer for `{name}`: the notebook is not saved, or the cell "
        "was deleted. Save it, and run this cell again."
    )


def _home(value: Any) -> str:
    return str(getattr(value, "__name__" if inspect.ismodule(value) else "__module__", ""))


def _statements(cells: Sequence[str]) -> Iterator[ast.stmt]:
    for cell in cells:
        with contextlib.suppress(SyntaxError):
            yield from parse_cell(cell)
