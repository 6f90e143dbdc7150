"""Which libraries an assignment uses, read from its files. Nothing is imported."""

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata

from .._checks.source.names import Names
from .environment import importable


def imported_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The dotted path of all that this code imports, at any depth."""
    for part in (part for node in nodes for part in ast.walk(node)):
        if isinstance(part, ast.Import):
            yield from (alias.name for alias in part.names)
        elif isinstance(part, ast.ImportFrom) and not part.level:
            yield from (part.module or "", *(p for ps in Names(part).imports.values() for p in ps))


def worth_loading(packages: Sequence[str], imported: Iterable[str]) -> list[str]:
    """The modules of the assignment's packages, and those parts of any that the handout imports."""
    own = set(importable(packages)) - set(importable(()))
    tops = [module for package in sorted(own) for module in modules_of(package)]
    promised = {*tops, *importable(())}
    return list(dict.fromkeys([*tops, *(p for p in imported if p.split(".")[0] in promised)]))


def modules_of(package: str) -> list[str]:
    try:
        installed = metadata.distribution(package)
    except metadata.PackageNotFoundError:
        return []  # The engine says so.
    # `files` would look for each of thousands on the disk.
    paths = (line.partition(",")[0] for line in (installed.read_text("RECORD") or "").splitlines())
    names = {
        path.removesuffix(".py").removesuffix("/__init__") for path in paths if path.endswith(".py")
    }
    names |= set((installed.read_text("top_level.txt") or "").split())
    tops = sorted(
        n for n in names if n.isidentifier() and n[0] != "_" and n not in sys.stdlib_module_names
    )
    # Beside `torch` stand tools that no notebook needs.
    return [name for name in tops if name.lower() == package.replace("-", "_")] or tops
