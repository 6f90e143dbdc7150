"""The command that grades this folder again, for a page to show."""

import shlex
from pathlib import Path

from .._store.sources import Sources, read_sources
from .state import State


def grade_command(state: State) -> str:
    """A folder that does not say where its course and downloads lie gets placeholders."""
    sources = read_sources(state.folder)
    downloads = [path for path in sources["downloads"] if Path(path).exists()] or ["DOWNLOAD"]
    if "otter" in (record := state.files.record):
        homework, flags = _otter_zip(state, sources), []
    else:
        homework, flags = record["assignment"], ["--course", sources["course"] or "COURSE"]
    out = str(state.folder.path.absolute())
    return shlex.join(["autograder", "grade", homework, *downloads, "--out", out, *flags])


def _otter_zip(state: State, sources: Sources) -> str:
    if state.publisher.changes:
        from .._runners.changes import remade_zip  # It loads NumPy, which the app seldom needs.

        if newer := remade_zip(sources):
            return str(newer)
    return sources["course"] or "OTTER.zip"
