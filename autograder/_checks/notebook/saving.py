"""Has the front end save the notebook, and finds the file that it saved.

The kernel does not know its notebook's name after a rename, and hears nothing of a save. So the
hand-in cell shows a word that no other run has, and waits for a file that holds it.
"""

import contextlib
import json
import os
import time
import uuid
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..cells import Cell, cells_of
from .display import GREY, Panel
from .manifest import HOME, current_shell

_VS_CODE = "__vsc_ipynb_file__"
# After Run All, a browser on a slow machine can lag far behind the kernel.
_BROWSER_SECONDS, _OTHER_SECONDS = 30, 10
# Other open files are saved at the same time, and may land just after the notebook.
_SETTLE_SECONDS = 0.5


class SavedNotebook(NamedTuple):
    """A notebook's file as it was read at one moment."""

    path: Path
    content: bytes
    """What is checked is what is zipped, even if the file is saved again meanwhile."""
    cells: list[Cell]
    saved_at: float


def has_a_person() -> bool:
    """Whether somebody is at the front end. Only then does it offer to take input."""
    request = getattr(current_shell(), "parent_header", None) or {}
    return bool(request.get("content", {}).get("allow_stdin"))


def save_now(namespace: Mapping[str, Any]) -> SavedNotebook | None:
    """The notebook that is running this cell, as saved just now. None if no save was seen."""
    if not has_a_person():  # No other front end ever saves.
        return None
    word, before = uuid.uuid4().hex, dict(_stamps(namespace))
    shown = import_module("IPython.display")
    advice = "If this takes more than a moment, save it yourself now: Ctrl+S, or Cmd+S on a Mac."
    shown.display(Panel(GREY, "Saving the notebook.", [advice]), metadata={"hand_in": word})
    try:
        with _asking_to_save(namespace):
            return _wait_for(word, before, namespace)
    except KeyboardInterrupt:
        return None
    finally:
        shown.clear_output(wait=True)


def saved_notebooks(namespace: Mapping[str, Any]) -> list[SavedNotebook]:
    """The notebooks that may be this one: first the one the front end named, then the newest."""
    named = _named(namespace)
    found = filter(None, map(_read, {*HOME.glob("*.ipynb"), *named}))
    return sorted(found, key=lambda each: (each.path not in named, -each.saved_at, each.path))


@contextlib.contextmanager
def _asking_to_save(namespace: Mapping[str, Any]) -> Iterator[None]:
    with contextlib.ExitStack() as closing:
        # VS Code has no such command, and would offer to download ipylab's script.
        if _VS_CODE not in namespace:
            with contextlib.suppress(ImportError):
                commands = import_module("ipylab.commands").CommandRegistry()
                closing.callback(commands.close)
                # Plain `save` takes whichever tab is in front. It is asked for only once, since
                # JupyterLab reports two saves that overlap as a conflict.
                commands.execute("docmanager:save-all")
        yield


def _wait_for(
    word: str, seen: dict[Path, tuple[int, int]], namespace: Mapping[str, Any]
) -> SavedNotebook | None:
    seconds = _BROWSER_SECONDS if "JPY_SESSION_NAME" in os.environ else _OTHER_SECONDS
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(0.1)
        for path, stamp in _stamps(namespace):
            if seen.get(path) != stamp and (saved := _read(path)):
                seen[path] = stamp
                if word.encode() in saved.content:
                    time.sleep(_SETTLE_SECONDS)
                    return saved
    return None


def _stamps(namespace: Mapping[str, Any]) -> Iterator[tuple[Path, tuple[int, int]]]:
    """The modification time and size of each notebook nearby, as it may have been moved."""
    paths = _named(namespace)
    for pattern in ("*.ipynb", "*/*.ipynb", "../*.ipynb"):
        with contextlib.suppress(OSError):
            paths += HOME.glob(pattern)
    for path in paths:
        # The server writes a hidden copy first, and keeps its checkpoints in a hidden folder.
        if not path.name.startswith(".") and path.parent.name != ".ipynb_checkpoints":
            with contextlib.suppress(OSError):
                status = path.stat()
                yield path, (status.st_mtime_ns, status.st_size)


def _named(namespace: Mapping[str, Any]) -> list[Path]:
    """The notebook's path as it was when the kernel started, if the front end gave one."""
    told = Path(namespace.get(_VS_CODE) or os.environ.get("JPY_SESSION_NAME", ""))
    return [told.resolve() if told.is_absolute() else HOME / told.name] if told.name else []


def _read(path: Path) -> SavedNotebook | None:
    """Read a saved notebook. None for anything else, such as one that is still being written."""
    with contextlib.suppress(OSError, ValueError, AttributeError, KeyError, TypeError):
        if path.is_file():
            content = path.read_bytes()
            return SavedNotebook(path, content, cells_of(json.loads(content)), path.stat().st_mtime)
    return None
