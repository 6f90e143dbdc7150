"""The command that grades this folder again, for a page to show."""

import shlex
from pathlib import Path

from .._runners.changes import stored_origin
from .._sources import grade_arguments
from .._store.sources import read_sources
from .state import State


def grade_command(state: State) -> str:
    """A folder that does not say where its course and downloads lie gets placeholders."""
    sources = read_sources(state.folder)
    downloads = [path for path in sources["downloads"] if Path(path).exists()] or ["DOWNLOAD"]
    record = state.files.record
    homework, *flags = grade_arguments(stored_origin(sources, record), record["assignment"])
    out = str(state.folder.path.absolute())
    return shlex.join(["autograder", "grade", homework, *downloads, "--out", out, *flags])
