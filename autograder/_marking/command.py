"""The command that grades this folder again, for a page to show."""

import shlex
from pathlib import Path

from .._store.sources import read_sources
from .state import State


def grade_command(state: State) -> str:
    """A folder that does not say where its course and downloads lie gets placeholders."""
    sources = read_sources(state.folder)
    downloads = [path for path in sources["downloads"] if Path(path).exists()] or ["DOWNLOAD"]
    words = ["autograder", "grade", state.files.record["assignment"], *downloads]
    out = str(state.folder.path.absolute())
    return shlex.join([*words, "--out", out, "--course", sources["course"] or "COURSE"])
