"""Compares the student's Python and packages with the grader's."""

import platform
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata

from .display import AMBER, Panel
from .manifest import read_manifest

# How much of a version number must agree. NumPy and Python remove things in minor releases.
# Figures are marked as they were saved, so any matplotlib will do.
_PARTS_THAT_MATTER = {"matplotlib": 0, "pandas": 1}
_ALWAYS_THERE = {"IPython", "hwcheck", "otter", "mpl_toolkits", *sys.stdlib_module_names}


def compare_versions() -> Panel | None:
    """A note of each difference that can change what code does. With none, nothing is shown."""
    if not (differences := list(_differences(read_manifest().environment))):
        return None
    advice = (
        "You can work here, but code that passes here may fail there. Heed any DeprecationWarning, "
        "and use nothing newer than the grader's versions. README.md says how to match them."
    )
    return Panel(AMBER, "Your versions differ from the grader's.", differences, (), [advice])


def unpromised(paths: Iterable[str], environment: Iterable[str]) -> list[str]:
    """The top modules among these imported paths that none of the grader's packages provides."""
    promised = set(environment)
    modules = {path.partition(".")[0] for path in paths} - _ALWAYS_THERE - promised
    return [m for m in sorted(modules) if promised.isdisjoint(map(_plain, _providers().get(m, ())))]


@cache
def _providers() -> dict[str, list[str]]:
    """The installed packages by top module. Python 3.10's own list lacks many of them."""
    found: dict[str, list[str]] = {}
    for package in metadata.distributions():
        for top in {file.parts[0].partition(".")[0] for file in package.files or ()}:
            found.setdefault(top, []).append(package.name or "")
    return found


def _plain(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def _differences(environment: dict[str, str]) -> Iterator[str]:
    for name, theirs in environment.items():
        try:
            ours = platform.python_version() if name == "python" else metadata.version(name)
        except metadata.PackageNotFoundError:
            yield f"The grader has {name} {theirs}, which is not installed here."
            continue
        parts = _PARTS_THAT_MATTER.get(name, 2)
        if ours.split(".")[:parts] != theirs.split(".")[:parts]:
            title = {"python": "Python", "numpy": "NumPy"}.get(name, name)
            yield f"The grader has {title} {theirs}, and you have {ours}."
