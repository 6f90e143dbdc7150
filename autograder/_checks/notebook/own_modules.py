"""Finds the student's own .py files, which go into the zip."""

import sys
from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from pathlib import Path

from ..source.statements import Statement, split
from .manifest import HOME, LIBRARY


def own_modules(statements: Iterable[Statement], homes: Iterable[str]) -> dict[str, bytes]:
    """The files that questions live in, that were imported, or that the code imports or runs."""
    found: dict[str, bytes] = {}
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


def _loaded() -> Iterator[Path]:
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and "-packages" not in file and _is_own(Path(file).resolve()):
            yield Path(file).resolve()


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
        for dotted in statement.imported:
            path = HOME
            for part in filter(None, dotted.split(".")):
                path /= part
                yield from filter(_is_own, [Path(f"{path}.py"), path / "__init__.py"])
