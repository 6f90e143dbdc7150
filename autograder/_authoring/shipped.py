"""The files that an assignment ships from beside its handout."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from .._checks.cells import Cell, joined
from .._errors import UserError
from .folders import files_in

_TAKEN = ("hwcheck", "tests", "README.md", "requirements.txt")


@dataclass(frozen=True)
class Module(Cell):
    """A shipped .py file, which is read as one more cell of the handout."""

    path: str = ""

    @property
    def name(self) -> str:
        return self.path


def shipped_files(names: Sequence[str], handout: Path) -> dict[str, Path]:
    """By their path beside the notebook. A folder stands for all that it holds."""
    folder, found = handout.parent, {}
    for name in names:
        path, parts = folder / name, PurePosixPath(name).parts
        if not parts or ".." in parts or PurePosixPath(name).is_absolute():
            raise UserError(f"`files` holds {name!r}. Name a file or a folder inside {folder}.")
        if parts[0] in (*_TAKEN, handout.name):
            raise UserError(
                f"`files` holds {name!r}, a name that the release uses. Choose another."
            )
        if not (files := [path] if path.is_file() else files_in(path)):
            raise UserError(f"`files` holds {name!r}, but there is no file at {path}.")
        for file in files:
            if not file.resolve().is_relative_to(folder.resolve()):
                raise UserError(f"{file} is a link that leads out of {folder}. Put a copy there.")
            found[file.relative_to(folder).as_posix()] = file
    return found


def modules_among(files: dict[str, Path]) -> list[Module]:
    return [
        Module(0, True, joined(path.read_text("utf-8-sig", errors="replace")), path=name)
        for name, path in files.items()
        if name.endswith(".py")
    ]
