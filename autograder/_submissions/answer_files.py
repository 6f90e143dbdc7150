"""Finds the student's copies of the files that the assignment ships, wherever they now lie."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from .._checks.cells import joined
from .._errors import Ungradable
from .._settings import MEGABYTE

LARGEST_MODULE = MEGABYTE
# Canvas and browsers number a file that is uploaded or saved again.
_COPY_NUMBER = re.compile(r"(-\d+| ?\(\d+\))(?=\.py$)")


def is_copy_of(path: Path, shipped: Collection[str]) -> bool:
    name = _COPY_NUMBER.sub("", path.name).lower()
    return any(PurePosixPath(each).name.lower() == name for each in shipped)


def source_of(path: Path) -> str:
    if path.stat().st_size > LARGEST_MODULE:
        raise Ungradable(f"{path.name} is larger than the limit of 1 MB for a .py file.")
    return joined(path.read_text("utf-8-sig", errors="replace"))


def find_answer_files(
    homes: Collection[str], paths: Sequence[Path], folder: Path, root: Path
) -> tuple[dict[str, str], list[str]]:
    """The source of each that was handed in, and notes. `folder` holds the notebook.

    An LMS drops the folders of files that are uploaded one by one.
    """
    found, notes = {}, []
    taken = {folder / home for home in homes}
    for home in dict.fromkeys(homes):
        copies = [p for p in paths if is_copy_of(p, [home]) and p not in taken - {folder / home}]
        in_its_folder = [path for path in copies if path.as_posix().endswith(f"/{home}")]
        copies = [folder / home] if folder / home in copies else in_its_folder or copies
        sources = set(map(source_of, copies))
        names = [path.relative_to(root).as_posix() for path in copies]
        if len(sources) > 1:
            raise Ungradable(f"Several different files may be {home}: {', '.join(names[:5])}.")
        if sources:
            found[home] = sources.pop()
            if copies != [folder / home]:
                notes.append(f"{names[0]} was graded as {home}.")
    return found, notes
