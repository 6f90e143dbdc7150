"""The arguments and helpers that several commands have."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
homework_argument = click.argument("homework", metavar="HW")
course_option = click.option(
    "--course", type=PATH, metavar="DIR", help="The course folder. Default: this folder."
)


def load(course: Path | None, name: str) -> Any:
    from .._authoring.folders import find_course
    from .._authoring.homework import load_homework

    return load_homework(find_course(course), name)


def terminal() -> Any:
    from rich.console import Console

    return Console(highlight=False, soft_wrap=True, emoji=False)
