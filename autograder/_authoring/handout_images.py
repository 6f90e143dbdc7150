"""The pictures that a handout refers to, and whether students can be given each."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from .._checks.cells import Cell
from .._checks.written.links import IMAGE_ENDING, Link, links_in


class HandoutImage(NamedTuple):
    cell: Cell
    link: Link
    file: Path | None
    """None for an attachment, and where there is a problem."""
    problem: str = ""


def handout_images(cells: Sequence[Cell], folder: Path) -> Iterator[HandoutImage]:
    """Those in the text, but for URLs. Saved outputs are never released, so theirs don't count."""
    for cell in cells:
        for link in [] if cell.is_code else links_in(cell.source):
            if link.target.startswith("attachment:"):
                problem = "" if link.attachment(cell) else "is not attached. Paste it in again."
                yield HandoutImage(cell, link, None, problem)
            elif link.is_picture and (path := link.path or _file_url(link)):
                problem = _problem(path, folder)
                yield HandoutImage(cell, link, None if problem else folder / path, problem)


def used_attachments(cell: Cell) -> dict[str, dict[str, str]]:
    """Jupyter keeps a pasted picture after its link is deleted, and it may show a solution."""
    used = (link.attachment(cell) for link in links_in(cell.source))
    return {each.name: {each.kind: each.saved} for each in used if each}


def _file_url(link: Link) -> str:
    return link.target[5:] if link.target.startswith("file:") else ""


def _problem(path: str, folder: Path) -> str:
    try:
        file = (folder / path).resolve()
        is_there = file.is_file()
    except (OSError, RuntimeError, ValueError):
        return "is not a file's name. Mend the link."
    leaves = PureWindowsPath(path).anchor or path.startswith(("../", "~"))
    if leaves or not file.is_relative_to(folder.resolve()):
        return f"lies outside {folder}. If students may see it, copy it there and link to the copy."
    if not (IMAGE_ENDING.search(path) and IMAGE_ENDING.search(file.name)):
        return "is not named as a picture is, so it is not released. Link to an image file."
    return "" if is_there else f"is not in {folder}. Put it there, or take the link out."
