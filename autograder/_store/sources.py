"""sources.json: where the course and the downloads lie, and what they held when last read.

It is the only stored file that names places on this machine, and the folder opens without it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict

from .._errors import UserError
from .._folders import located
from .folder import ResultsFolder, read_json, write_json
from .records import FORMAT


class Sources(TypedDict):
    format: int
    course: str
    course_files: dict[str, str]
    """Each file's digest, by its path in the course."""
    downloads: dict[str, list[str]]
    """The keys of the attempts that each path held. None are listed until it has been read."""


def read_sources(folder: ResultsFolder) -> Sources:
    none: Sources = {"format": FORMAT, "course": "", "course_files": {}, "downloads": {}}
    return read_json(folder.path / "sources.json") or none


def write_sources(folder: ResultsFolder, sources: Sources) -> None:
    sources["downloads"] = dict(sorted(sources["downloads"].items()))
    write_json(folder.path / "sources.json", sources)


@contextmanager
def expecting(folder: ResultsFolder, paths: Sequence[Path]) -> Iterator[None]:
    """Name the paths before a run's slow start, so that `export` knows of them after a kill."""
    sources, added = read_sources(folder), []
    if (folder.path / "class.json").exists():
        added = [name for name in map(str, map(located, paths)) if name not in sources["downloads"]]
    if added:
        with folder.locked():
            sources = read_sources(folder)
            sources["downloads"] = {name: [] for name in added} | sources["downloads"]
            write_sources(folder, sources)
    try:
        yield
    except UserError:
        # The person has been told, and the path may be a mistake.
        if added:
            with folder.locked():
                sources = read_sources(folder)
                held = sources["downloads"].items()
                sources["downloads"] = {n: keys for n, keys in held if keys or n not in added}
                write_sources(folder, sources)
        raise
