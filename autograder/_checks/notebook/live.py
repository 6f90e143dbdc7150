"""The student's answers as the public checks find them: in a kernel, and in their .py files."""

import ast
import contextlib
import importlib.util
import linecache
import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from ..cells import Cell
from ..findings import Finding, Mismatch
from ..local import LocalAnswer
from ..source.answer import AnswerOutline
from ..source.outline import FILE_IMPORTS, HANDOUT_IMPORTS, HandoutFacts, Outline, Role, role_of
from ..source.statements import Statement, module_name, split, without_magics
from .manifest import HOME, current_shell
from .own_modules import own_modules, text_of

_NOT_DEFINED = Finding("absent", "`{name}` is not defined. Run the cell that defines it.")
_NOT_IN_FILE = Finding("absent", "`{name}` is not defined in `{path}`. Write it there, and save.")
_CANNOT_IMPORT = Finding("cannot_import", "`{path}` cannot be imported: {error}{where}.")


def statements_of(cells: Iterable[Cell]) -> list[Statement]:
    """Split cells into statements, reading magics as this kernel does."""
    transform = getattr(current_shell(), "transform_cell", without_magics)
    return [each for it in cells if it.is_code for each in split(it.name, it.source, transform)]


def kernel_history() -> list[Cell]:
    """The cells that this kernel has run. Nothing ran of one with a syntax error."""
    ran = getattr(getattr(current_shell(), "history_manager", None), "input_hist_raw", [])
    cells = [Cell(number, True, text) for number, text in enumerate(ran)]
    return [cell for cell in cells if all(each.node for each in statements_of([cell]))]


def public_checks(question: str) -> Any:
    """The `PublicChecks` in a question's test file."""
    return runpy.run_path(str(HOME / "tests" / f"{question}.py"))["public"]


class Answers:
    """Looks up a student's answers in a namespace.

    A subclass supplies the `outline` of their code.
    """

    outline: Outline

    def __init__(self, handout: HandoutFacts, namespace: Mapping[str, Any]) -> None:
        self.handout, self._namespace = handout, namespace
        self.modules = [module_name(path) for path in handout.homes.values()]
        """The modules that hold the student's code."""

    def __getitem__(self, name: str) -> Any:
        """The answer with this name. Raises a Mismatch that says why, if there is none."""
        if name not in self._namespace:
            raise Mismatch(_NOT_DEFINED.having(name=name))
        return self._namespace[name]

    def get(self, name: str) -> Any:
        try:
            return self[name]
        except Mismatch:
            return None

    def is_untouched(self, name: str) -> bool:
        return name in self.handout.homes and AnswerOutline(self.outline, name).is_untouched

    def forbidden(self, name: str) -> Finding | None:
        has_rules = self.handout.forbid or name in self.handout.forbid_in
        return AnswerOutline(self.outline, name).forbidden if has_rules else None

    def to_call(self, question: str, *arguments: Any, **options: Any) -> LocalAnswer:
        return LocalAnswer(*arguments, **options)


class LiveAnswers(Answers):
    """The answers as a check cell finds them. One in a .py file is tried as it was last saved."""

    def __getitem__(self, name: str) -> Any:
        path = self.handout.homes.get(name)
        if not (path and AnswerOutline(self.outline, name).is_in_a_file):
            return super().__getitem__(name)
        if not hasattr(module := _imported(path), name):
            raise Mismatch(_NOT_IN_FILE.having(name=name, path=path))
        return getattr(module, name)

    @contextlib.contextmanager
    def as_saved(self) -> Iterator[None]:
        """Import the files anew, as the grader will, and then give the kernel its own back."""
        tops = {name.partition(".")[0] for name in self.modules}

        def forget() -> dict[str, Any]:
            return {k: sys.modules.pop(k) for k in list(sys.modules) if k.partition(".")[0] in tops}

        if not tops:
            yield
            return
        before = forget()
        # Bytecode is trusted by the second, so it could outlive a quick edit.
        for path in self.handout.homes.values():
            with contextlib.suppress(OSError):
                Path(importlib.util.cache_from_source(str(HOME / path))).unlink()
        importlib.invalidate_caches()
        linecache.checkcache()
        sys.path.insert(0, str(HOME))
        try:
            yield
        finally:
            sys.path.remove(str(HOME))
            forget()
            sys.modules.update(before)

    @cached_property
    def outline(self) -> Outline:  # type: ignore[override]
        return _outline_of_history(self.handout, self._namespace)


def _imported(path: str) -> Any:
    try:
        return importlib.import_module(module_name(path))
    except Exception as error:
        places = [(it.filename, it.lineno) for it in traceback.extract_tb(error.__traceback__)]
        said = str(error)
        if isinstance(error, SyntaxError):
            places, said = [(error.filename or "", error.lineno)], error.msg
        where = [
            f" (`{Path(file).relative_to(HOME).as_posix()}`, line {line})"
            for file, line in places
            if Path(file).is_relative_to(HOME) and "hwcheck" not in Path(file).parts
        ]
        said = f"{type(error).__name__}: {said}"
        finding = _CANNOT_IMPORT.having(path=path, error=said, where="".join(where[-1:]))
        raise Mismatch(finding) from None


def _outline_of_history(handout: HandoutFacts, namespace: Mapping[str, Any]) -> Outline:
    """Outline the code that this kernel has run, for the `forbid` rules and to locate answers."""
    ran = statements_of(kernel_history())
    modules = own_modules(ran, handout.homes.values())
    first = split(HANDOUT_IMPORTS, handout.imports, str)
    statements = [*first, *ran, *split(FILE_IMPORTS, handout.file_imports, str)]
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
        outline.record(statement, roles)
    return outline


def _is_at(path: str, value: Any) -> bool:
    module, _, name = path.rpartition(".")
    found = sys.modules.get(path), getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return value is not None and any(value is each for each in found)
