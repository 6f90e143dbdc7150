"""The student's own .py files: which they are, and whether the kernel runs them as they stand."""

import ast
import contextlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any
from zlib import crc32

import numpy as np

from ..cells import Cell, joined
from ..source.statements import Statement, Transform, split
from .manifest import HOME, LIBRARY, Manifest, current_shell

_MOST_WRAPPERS = 8


def own_modules(
    cells: Iterable[Cell], homes: Iterable[str], transform: Transform
) -> dict[str, bytes]:
    """The files that questions live in, that were imported, or that the code imports or runs."""
    found: dict[str, bytes] = {}
    statements = (s for cell in cells for s in split(cell.name, cell.source, transform))
    pending = [*_loaded(), *_named_in(statements), *(HOME / home for home in homes)]
    while pending:
        path = pending.pop()
        if (name := path.relative_to(HOME).as_posix()) not in found and path.is_file():
            found[name] = path.read_bytes()
            pending += _named_in(split(name, text_of(found[name]), str))
    return dict(sorted(found.items()))


def text_of(module: bytes) -> str:
    try:
        return decode_source(module)
    except (SyntaxError, ValueError):
        return module.decode(errors="replace")


def module_warnings(
    modules: Mapping[str, bytes], namespace: Mapping[str, Any], manifest: Manifest
) -> Iterator[str]:
    loaded, homes = _loaded(), manifest.answer_files
    for name in (home for home in homes if home not in modules):
        yield f"`{name}` is missing from the homework's folder, and your answers belong in it."
    for name, checksum in manifest.given_modules.items():
        if name in modules and crc32(joined(text_of(modules[name])).encode()) != checksum:
            yield (
                f"You have changed `{name}`, but the grader uses the course's own copy. Put your "
                "code beside your answers, or in a new file."
            )
    for path in loaded:
        if not path.is_file():
            name = path.relative_to(HOME).as_posix()
            yield f"`{name}` was imported, but is no longer there. Restart, and run all the cells."
    for name, source in modules.items():
        try:
            with warnings.catch_warnings(record=True):
                tree = ast.parse(source)
                code = compile(tree, name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None) or 1
            yield f"`{name}` has a syntax error in line {line}: {getattr(error, 'msg', error)}."
            continue
        if name in homes:
            continue  # The checks import it anew.
        members = loaded.get(HOME / name) or _names_after_run(HOME / name)
        values = [*namespace.values(), *(members or {}).values()]
        if _runs_other_code(HOME / name, code, values) or _holds_other_values(tree, members):
            yield (
                f"`{name}` has changed since it was loaded, so the checks have not tried the one "
                "that you would hand in. Restart the kernel, and run all the cells."
            )


def _loaded() -> dict[Path, dict[str, Any]]:
    """Each module's names, by its file."""
    every = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    sources = ((each.get("__file__"), each) for each in every)
    files = ((file, each) for file, each in sources if isinstance(file, str))
    paths = ((Path(file).resolve(), each) for file, each in files if "-packages" not in file)
    return {path: each for path, each in paths if _is_own(path)}


def _names_after_run(path: Path) -> dict[str, Any] | None:
    """IPython keeps the module that `%run` made, outside `sys.modules`."""
    kept = getattr(current_shell(), "_main_mod_cache", {})
    return next((vars(each) for file, each in kept.items() if Path(file).resolve() == path), None)


def _is_own(path: Path) -> bool:
    # An environment may lie inside the homework's folder.
    others = [LIBRARY, HOME / "tests", Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()]
    return (
        path.suffix == ".py"
        and path.is_relative_to(HOME)
        and not any(path.is_relative_to(other) for other in others if HOME in other.parents)
    )


def _named_in(statements: Iterable[Statement]) -> Iterator[Path]:
    for statement in statements:
        names = statement.names
        imported = (path for paths in names.imports.values() for path in paths)
        for dotted in {*imported, *names.inner_imports, *statement.whole_modules}:
            path = HOME
            for part in filter(None, dotted.split(".")):
                path /= part
                yield from filter(_is_own, [Path(f"{path}.py"), path / "__init__.py"])


def _runs_other_code(path: Path, saved: CodeType, values: Iterable[Any]) -> bool:
    known = set(map(_shape, _nested(saved)))
    running = (code for value in values for code in codes_of(value))
    return any(
        Path(code.co_filename).resolve() == path and _shape(code) not in known for code in running
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _shape(code: CodeType) -> tuple[Any, ...]:
    """What it does, wherever in its file it stands."""
    constants = tuple(_shape(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.co_name, code.co_code, code.co_names, code.co_varnames, constants


def _holds_other_values(tree: ast.Module, members: Mapping[str, Any] | None) -> bool:
    """Whether a name, a constant or a default argument differs from what the file says."""
    if members is None:
        return False
    stores = [n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]
    stores += [n.name for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)]
    pairs: list[tuple[ast.expr, Any]] = []
    for node in tree.body:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) if name not in members:
                return True
            case ast.FunctionDef(name=name) if stores.count(name) == 1:
                defaults = getattr(members[name], "__defaults__", None) or ()
                pairs += zip(node.args.defaults, defaults, strict=False)
            case ast.Assign([ast.Name(name)], value) if stores.count(name) == 1:
                pairs.append((value, members.get(name)))
    return any(_is_another_constant(*pair, members) for pair in pairs)


def _is_another_constant(node: ast.expr, running: Any, members: Mapping[str, Any]) -> bool:
    # Without a call, working it out again changes nothing and gives the same value.
    if not any(isinstance(part, ast.Call) for part in ast.walk(node)):
        with contextlib.suppress(Exception):
            value = eval(compile(ast.Expression(node), "constant", "eval"), dict(members))
            return isinstance(value, int | float | str | tuple) and repr(value) != repr(running)
    return False


def codes_of(value: Any) -> Iterator[CodeType]:
    """The code of a function, behind any wrappers, or of each method of a class."""
    for member in list(vars(value).values()) if isinstance(value, type) else [value]:
        for _ in range(_MOST_WRAPPERS):
            if isinstance(member, np.vectorize):
                member = member.pyfunc
            elif isinstance(member, partial):
                member = member.func
            elif isinstance(member, FunctionType | staticmethod | classmethod):
                member = getattr(member, "__wrapped__", member)
        if isinstance(member, FunctionType):
            yield member.__code__
