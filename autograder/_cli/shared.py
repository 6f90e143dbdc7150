"""The arguments and helpers that several commands have."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from .._services.graded_class import GradedClass

PATH = click.Path(path_type=Path)
homework_argument = click.argument("homework", metavar="HW")
course_option = click.option(
    "--course", type=PATH, metavar="DIR", help="The course folder. Default: this folder."
)
solution_option = click.option(
    "--solution",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="For a zip or a folder of tests: the solved file, or a folder of the files that a student "
    "hands in. It explains students' failures. Later runs keep it.",
)
unmarked_option = click.option(
    "--allow-unmarked",
    is_flag=True,
    help="Go on although some answers have no mark. A suggested score goes as it is.",
)
as_graded_option = click.option(
    "--as-graded", is_flag=True, help="Go on although the course or the work has changed since."
)


def load(course: Path | None, name: str) -> Any:
    from .._authoring.folders import find_course
    from .._authoring.homework import load_homework

    return load_homework(find_course(course), name)


def terminal() -> Any:
    from rich.console import Console

    return Console(highlight=False, soft_wrap=True, emoji=False)


def opened(folder: Path) -> "GradedClass":
    from .._services.opening import open_class
    from .._store.database import ResultsFolder

    return open_class(ResultsFolder(folder))


def published(graded: "GradedClass") -> list[str]:
    """Import the sheets and write the files. Returns what has changed and is not graded yet."""
    from .._services.publish import import_and_publish

    with graded.folder.locked():
        return [change.sentence for change in import_and_publish(graded)]


def is_confirmed(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:
        click.echo("\nTo go on without this question, add --yes.")
        return False
