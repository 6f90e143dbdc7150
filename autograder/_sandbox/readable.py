"""The folders that students' code may read, on any platform."""

import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path


def library_folders(of_the_system: Iterable[Path]) -> list[Path]:
    """Python's folders and these, with none inside another."""
    found = {path.resolve() for path in (*_python_folders(), *of_the_system)}
    return sorted(path for path in found if path.exists() and found.isdisjoint(path.parents))


def secrets_in(libraries: Sequence[Path], hidden: Sequence[Path]) -> list[Path]:
    """What must be cut out of those folders."""
    secrets = {path.resolve() for path in (*hidden, *_installed_copies(libraries))}
    return sorted(path for path in secrets if any(map(path.is_relative_to, libraries)))


def _python_folders() -> list[Path]:
    """The folders of Python and its packages.

    `sys.path` may also hold the course, so it won't do.
    """
    named = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    sites = [*site.getsitepackages(), site.getusersitepackages()]
    on_path = [p for p in sys.path if p in sites or p.endswith(("-packages", "lib-dynload"))]
    return [Path(path) for path in (*named, *on_path)]


def _installed_copies(libraries: Sequence[Path]) -> Iterator[Path]:
    """Every installation of ours carries the example course, whichever Python it belongs to."""
    for folder in filter(Path.is_dir, libraries):
        for pattern in ("", "*-packages/", "python3*/*-packages/"):
            yield from folder.glob(f"{pattern}autograder/_example")
