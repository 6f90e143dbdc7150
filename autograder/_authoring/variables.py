"""The checks that `Assignment.variable` declares, and the source of a variable's solution."""

import ast
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from .._checks.source.names import Import
from .._checks.source.statements import Statement, split
from .._checks.variables import OPTIONS_CHECK, Choice, option_key
from .._errors import UserError
from .errors import is_course_module
from .question import Question


def declare_choice(question: Question, name: str, value: Any, options: Sequence[Any]) -> None:
    takes_several = isinstance(value, list | tuple | set | frozenset)
    are_simple = isinstance(options, list | tuple) and all(
        isinstance(o, str | int) for o in options
    )
    if not are_simple or len({*map(option_key, options)}) < max(len(options), 2):
        raise UserError(f"{name}: `options` is a list of two or more different words or numbers.")
    choice = Choice(tuple(map(str, options)), takes_several)
    try:
        choice(lambda: value)
    except AssertionError:
        raise UserError(f"{name}: the right answer {value!r} is not among its options.") from None
    question.check(public=True, name=OPTIONS_CHECK)(choice)
    question.matches([()], name="its value", via=choice.chosen)


def file_that_makes(name: str, value: Any) -> Path | None:
    """The course's module in which the value stands under the variable's name."""
    modules = [module for key, module in sys.modules.items() if is_course_module(key)]
    modules.sort(key=lambda module: not module.__name__.startswith("reference"))
    for module in modules:
        if vars(module).get(name, ...) is value and module.__file__:
            path = Path(module.__file__)
            made = (s for s in _statements(path) if name in s.binds)
            if not all(isinstance(each.node, Import) for each in made):
                return path
    return None


def code_that_makes(name: str, path: Path, provided: Collection[str]) -> str | None:
    """That module's statements for it, back to the names that the notebook provides.

    None where there are none, or they need the course's own files, which a notebook lacks.
    """
    statements = _statements(path)
    if not any(name in each.binds for each in statements):
        return None
    last = max(at for at, each in enumerate(statements) if name in each.binds | each.changes)
    needed, chosen = {name}, list[Statement]()
    while more := [
        each
        for each in statements[: last + 1]
        if each not in chosen and not needed.isdisjoint(each.binds | each.changes)
    ]:
        chosen += more
        needed |= {read for each in more for read in each.names.reads if read not in provided}
    paths = (path for each in chosen for paths in each.names.imports.values() for path in paths)
    is_relative = any(isinstance(s.node, ast.ImportFrom) and s.node.level for s in chosen)
    if "__file__" in needed or is_relative or any(map(is_course_module, paths)):
        return None
    lines = path.read_text(encoding="utf-8").split("\n")
    blocks = ("\n".join(lines[s.first - 1 : s.last]) for s in statements if s in chosen)
    return "\n".join(dict.fromkeys(blocks))


def _statements(path: Path) -> list[Statement]:
    return split(path.name, path.read_text(encoding="utf-8"), str)
