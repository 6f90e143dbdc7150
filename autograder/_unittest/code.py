"""The instructor's Python files, as the judge reads them. None of them is run here."""

import ast
import contextlib
import re
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath

from .._adopted.suite import strings_in
from .._authoring.environment import imported_in
from .._checks.source.names import first_line, last_line

Function = ast.FunctionDef | ast.AsyncFunctionDef
Spot = tuple[str, int]
"""A file's place, and a line of a function's heading in it."""
_TEST_FILE = re.compile(r"tests?\.py|test.*\.py|.*_tests?\.py|conftest\.py")


def is_test_file(name: str) -> bool:
    return bool(_TEST_FILE.fullmatch(PurePosixPath(name).name))


def words_in(tree: ast.AST) -> set[str]:
    """Every name and attribute."""
    nodes = list(ast.walk(tree))
    words = {node.id for node in nodes if isinstance(node, ast.Name)}
    words |= {node.name for node in nodes if isinstance(node, ast.alias)}
    return words | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


class CourseCode:
    """The course's Python files as text and syntax trees."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        paths = {name: path for name, path in files.items() if name.endswith(".py")}
        self.texts = {k: path.read_text("utf-8-sig", errors="replace") for k, path in paths.items()}
        self.trees: dict[str, ast.Module] = {}
        for name, text in self.texts.items():
            with contextlib.suppress(SyntaxError, ValueError):  # Listing tells, if it matters.
                self.trees[name] = ast.parse(text)

    @cached_property
    def used(self) -> dict[str, ast.Module]:
        """The test files, and the files that those may import."""
        used = {name: tree for name, tree in self.trees.items() if is_test_file(name)}
        waiting = list(used.values() or self.trees.values())
        while waiting:
            parts = _parts_imported_by(waiting.pop())
            for name in self.trees.keys() - used.keys():
                if PurePosixPath(name.removesuffix("/__init__.py")).stem in parts:
                    used[name] = self.trees[name]
                    waiting.append(self.trees[name])
        return dict(sorted(used.items()))

    @cached_property
    def imported(self) -> list[str]:
        return list(dict.fromkeys(imported_in(self.used.values())))

    @cached_property
    def mentioned(self) -> set[str]:
        """The parts of all that the tests import, and of each text that may be a path."""
        trees = self.used.values()
        texts = (text for tree in trees for text in strings_in(tree) if " " not in text)
        parts = {part for text in texts for part in [*text.split("/"), *text.split(".")]}
        return parts.union(*map(_parts_imported_by, trees))

    @cached_property
    def _functions(self) -> dict[str, list[Function]]:
        return {
            name: [node for node in ast.walk(tree) if isinstance(node, Function)]
            for name, tree in self.trees.items()
        }

    def function_at(self, file: str, line: int) -> Function | None:
        functions = self._functions.get(file, [])
        return next((it for it in functions if first_line(it) <= line <= it.lineno), None)

    def with_helpers(self, spots: Collection[Spot]) -> list[Function]:
        """These functions, and then those in the same files that they name, at any depth."""
        found = list(dict.fromkeys(filter(None, (self.function_at(*spot) for spot in spots))))
        files = dict.fromkeys(file for file, _ in spots)
        others = [it for file in files for it in self._functions.get(file, [])]
        for function in found:  # It grows meanwhile.
            words, inner = words_in(function), set(ast.walk(function))
            found += [it for it in others if it.name in words and it not in {*found, *inner}]
        return found

    def without(self, hidden: Collection[Spot], public: Collection[Spot]) -> dict[str, str]:
        """The text of each file that holds hidden functions, with those left out. No line moves."""
        kept = {self.function_at(*spot) for spot in public}
        lines: dict[str, list[str]] = {}
        for file, line in hidden:
            if (function := self.function_at(file, line)) and function not in kept:
                first, last = first_line(function), last_line(function)
                stub = f"{self._margin(file, function)}def {function.name}(*_, **__): pass"
                text = lines.setdefault(file, self.texts[file].split("\n"))
                text[first - 1 : last] = [stub] + [""] * (last - first)
        # A file of hidden tests alone may hold their inputs anywhere.
        needed = {file for file, _ in public}
        imported = set().union(*map(_parts_imported_by, self.used.values()))
        for file in lines.keys() - needed:
            if is_test_file(file) and PurePosixPath(file).stem not in {"conftest", *imported}:
                lines[file] = []
        return {file: "\n".join(text) for file, text in lines.items()}

    def _margin(self, file: str, function: Function) -> str:
        return self.texts[file].split("\n")[function.lineno - 1][: function.col_offset]


def _parts_imported_by(tree: ast.AST) -> set[str]:
    parts: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            paths = [getattr(node, "module", "") or "", *(alias.name for alias in node.names)]
            parts.update(part for path in paths for part in path.split("."))
    return parts
