"""A program that lists a course's tests. It runs only the instructor's code, and is not confined.

Its arguments are a file of options, and the file to write the list to.
"""

import ast
import inspect
import json
import os
import sys
import traceback
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...._checks.kernel.chance import replace_sources_of_chance, reseed, use_the_real_clock
from .framework import SKIPPED, LoadedTest, framework_named
from .imports import CourseImports

_FIXTURES = (
    *("setUp", "asyncSetUp", "setUpClass", "setUpModule"),
    *("tearDown", "asyncTearDown", "tearDownClass", "tearDownModule"),
    *("setup_method", "setup_class", "setup_function", "setup_module"),
)


def main(options_file: str, list_file: str) -> None:
    options = json.loads(Path(options_file).read_bytes())
    imports = CourseImports(options, lambda tree, label: tree)
    framework = framework_named(options["framework"])(options, imports)
    # As in a student's process, since a test's name may hold a random parameter.
    replace_sources_of_chance()
    use_the_real_clock()
    reseed()
    imports.install()
    framework.load()
    found: dict[str, Any] = {"tests": [], "error": None}
    if framework.errors:
        found["error"] = _described(framework.errors[0], imports.root)
    else:
        for key, test in framework.tests.items():
            if test.is_skipped or hasattr(test.function, "__leaderboard_column__"):
                continue
            if not (listed := _listed(key, test, imports)):
                continue
            if not (options["tries_tests"] and framework.run(key, "").status == SKIPPED):
                found["tests"].append(listed)
        found["learned"] = framework.learned()
    Path(list_file).write_text(json.dumps(found))
    os._exit(0)  # The course may have left a thread running.


def _described(error: BaseException, root: str) -> dict[str, str]:
    frames = [
        it for it in traceback.extract_tb(error.__traceback__) if it.filename.startswith(root)
    ]
    places = [(it.filename, it.lineno) for it in frames]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    said = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    said += "".join(f" (in {file}, line {line})" for file, line in places[-1:])
    return {
        "text": said.replace(f"{root}/source/", "").replace(f"{root}/", ""),
        "module": error.name or "" if isinstance(error, ModuleNotFoundError) else "",
    }


def _listed(key: str, test: LoadedTest, imports: CourseImports) -> dict[str, Any] | None:
    """The fields of a `ListedTest`. None for a test that is part of what students hand in."""
    module = getattr(test.module, "__file__", None) or str(getattr(test.item, "path", ""))
    if module.startswith(imports.root) and module not in imports.instructors:
        return None
    holders, name = [test.owner, test.module], test.name.partition("[")[0]
    own = [*_by_name(test.owner or test.module, name), *_by_code(test.function)]
    fixtures = [it for holder in holders for each in _FIXTURES for it in _by_name(holder, each)]
    fixtures += [it for function in test.fixtures for it in _by_code(function)]

    def in_the_course(places: list[tuple[str, int]]) -> list[tuple[str, int]]:
        kept = (it for it in places if it[0] in imports.instructors)
        return [(os.path.relpath(file, imports.root), line) for file, line in kept]

    def mark(name: str) -> Any:
        return getattr(test.function, f"__{name}__", None)

    file, line = [*in_the_course([*own, (module, 0)]), ("", 0)][0]
    return {
        "key": key,
        "name": test.name,
        "owner": test.owner.__name__ if test.owner else "",
        "module": Path(module).stem,
        "file": file,
        "line": line,
        "fixtures": in_the_course(fixtures),
        "description": test.description,
        "weight": None if mark("weight") is None else float(mark("weight")),
        "number": str(mark("number") or ""),
        "visibility": str(mark("visibility") or ""),
        "hide_errors": str(mark("hide_errors") or ""),
    }


def _by_name(holder: Any, name: str) -> Iterator[tuple[str, int]]:
    """Where a class or a module defines this function. No decorator can hide that."""
    for each in getattr(holder, "__mro__", [holder]) if holder else []:
        if name in vars(each):
            is_class = isinstance(each, type)
            file = getattr(sys.modules.get(each.__module__) if is_class else each, "__file__", "")
            if line := _definitions(file or "").get((each.__name__ if is_class else "", name)):
                yield file, line


def _by_code(function: Any) -> Iterator[tuple[str, int]]:
    if code := getattr(inspect.unwrap(function), "__code__", None):
        yield code.co_filename, code.co_firstlineno


@cache
def _definitions(file: str) -> dict[tuple[str, str], int]:
    """The line of each function, by its class and its name."""
    if not file.endswith(".py") or file.startswith(os.path.dirname(os.__file__)):
        return {}
    holders = ast.walk(ast.parse(Path(file).read_bytes()))
    return {
        (getattr(holder, "name", ""), node.name): node.lineno
        for holder in holders
        if isinstance(holder, ast.Module | ast.ClassDef)
        for node in holder.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
