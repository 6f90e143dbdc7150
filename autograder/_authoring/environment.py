"""The Python and the packages that grade, and the modules that an assignment uses of them.

All is read from files. Nothing is imported.
"""

import ast
import contextlib
import platform
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from .._checks.source.names import Names
from .._errors import UserError

# Otter brings pandas, so every grader and every student has it.
_ALWAYS = ("numpy", "matplotlib", "pandas")


def environment(packages: Sequence[str]) -> dict[str, str]:
    """The version of Python, and of each installed package that students may import.

    `packages` holds the assignment's own pip requirements.
    """
    versions = {name: _version(name) for name in importable(packages)}
    return {"python": platform.python_version()} | {k: v for k, v in versions.items() if v}


def environment_in_words(packages: Sequence[str]) -> str:
    """Such as "python 3.12.1, numpy 2.1.0". Each result records it."""
    return ", ".join(f"{name} {version}" for name, version in environment(packages).items())


def importable(packages: Sequence[str]) -> list[str]:
    """The packages that students may import, as pip names them."""
    return list(dict.fromkeys([*_ALWAYS, *(canonicalize_name(r.name) for r in _needed(packages))]))


def pin(name: str, version: str) -> str:
    """A pip requirement for this version, without a suffix such as `+cpu`.

    It then matches any build, and `setup.sh` chooses the CPU's.
    """
    return f"{name}=={version.partition('+')[0]}"


def pinned(lines: Sequence[str]) -> Iterator[str]:
    """These pip requirements, each at the version that is installed."""
    for line in lines:
        needed = Requirement(line)
        if needed.url or not (version := _version(needed.name)):
            yield line
        else:
            extras = f"[{','.join(sorted(needed.extras))}]" if needed.extras else ""
            marker = f"; {needed.marker}" if needed.marker else ""
            yield pin(needed.name + extras, version) + marker


def constraints(lines: Sequence[str]) -> list[str]:
    """A pin for every installed package that these requirements bring, at any depth."""
    pins, seen, pending = set(), set(), _needed(lines)
    while pending:
        needed = pending.pop()
        name = canonicalize_name(needed.name)
        if version := _version(name):
            if not needed.url:
                pins.add(pin(name, version))
            for extra in {"", *needed.extras}:
                if (name, extra) not in seen:
                    seen.add((name, extra))
                    with contextlib.suppress(UserError):  # An old package's list may be unreadable.
                        pending += _needed(metadata.requires(name) or [], extra)
    return sorted(pins)


def _needed(lines: Sequence[str], extra: str = "") -> list[Requirement]:
    """The requirements that apply on this machine."""
    try:
        every = [Requirement(line) for line in lines]
    except InvalidRequirement as error:
        raise UserError(
            f"`packages` must hold pip requirements, such as 'scipy'. {error}"
        ) from None
    return [each for each in every if not each.marker or each.marker.evaluate({"extra": extra})]


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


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
