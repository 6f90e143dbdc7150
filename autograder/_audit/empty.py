"""Answers that keep the handout's stubs and add no work. Partial credit must give them nothing."""

import ast
import copy
from collections.abc import Callable

from .._authoring import handout
from .._authoring.homework import Homework
from .._checks.source.names import Definition


def _first_argument(function: ast.FunctionDef) -> str:
    return next((each.arg for each in function.args.args if each.arg != "self"), "None")


_RESULTS: dict[str, Callable[[ast.FunctionDef], str]] = {
    "None": lambda function: "None",
    "0": lambda function: "0",
    "its first argument": _first_argument,
}


def empty_answers(homework: Homework) -> dict[str, dict[str, str]]:
    """The source of an empty answer to each question, by what it returns.

    There are none without `slip_cost`.
    """
    found: dict[str, dict[str, str]] = {}
    if homework.settings.slip_cost:
        for name in homework.autograded:
            cells = [homework.homes[name]] if name in homework.homes else homework.cells
            if (stub := handout.find_stub(cells, name)) and isinstance(stub[1], Definition):
                for what, result in _RESULTS.items():
                    found.setdefault(what, {})[name] = _returning(stub[1], result)
    return found


def _returning(stub: ast.stmt, result: Callable[[ast.FunctionDef], str]) -> str:
    answer = copy.deepcopy(stub)
    for function in [node for node in ast.walk(answer) if isinstance(node, ast.FunctionDef)]:
        if isinstance(function.body[-1], ast.Raise):
            value = "None" if function.name == "__init__" else result(function)
            function.body[-1] = ast.parse(f"return {value}").body[0]
    return ast.unparse(answer)
