"""Where courses are."""

from pathlib import Path

from .._checks.course import COURSE_FOLDERS
from .._errors import UserError

PACKAGE = Path(__file__).resolve().parents[1]


def is_course(folder: Path) -> bool:
    return all((folder / name).is_dir() for name in COURSE_FOLDERS)


def example_course() -> Path:
    """The wheel carries the example inside the package; a checkout has it beside the package."""
    return next((f for f in (PACKAGE.parent, PACKAGE / "_example") if is_course(f)), PACKAGE)


def find_course(given: Path | None) -> Path:
    """The course that --course names, or else the current folder."""
    if given is None:
        if not is_course(Path.cwd()):
            raise UserError(
                "This folder is not a course. Give --course DIR, or run this in the course's "
                "folder. `autograder init DIR` makes one."
            )
        return Path.cwd()
    if not given.is_dir():
        raise UserError(f"The course folder {given} does not exist.")
    if missing := [f"{name}/" for name in COURSE_FOLDERS if not (given / name).is_dir()]:
        raise UserError(
            f"{given} is not a course: it has no {' or '.join(missing)}. "
            "`autograder init DIR` makes one."
        )
    return given


def assignment_names(course: Path) -> list[str]:
    return sorted(path.parent.name for path in course.glob("assignments/*/assignment.py"))


def files_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts
        )
    )
