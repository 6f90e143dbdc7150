"""What is known of the assignment wherever a student's code is read."""

from typing import NamedTuple

from .statements import module_name

HANDOUT_IMPORTS = "the handout's imports"
"""Stands for a cell's name. They run first, so that a notebook of bare definitions has them."""
FILE_IMPORTS = "the homework's files"
"""Stands for a cell's name. It runs last, and imports the answers that live in .py files."""


class HandoutFacts(NamedTuple):
    """All that an outline needs of the assignment. Students may see it."""

    questions: list[str]
    variables: list[str]
    """The questions that ask for a value, and not for a function or a class."""
    forbid: list[str]
    imports: str
    given: list[int]
    """The fingerprints of the handout's own statements and methods, and those of its files."""
    forbid_in: dict[str, list[str]]
    """The further rules of single questions."""
    homes: dict[str, str]
    """The path of the .py file of each question that lives in one."""
    has_tables: bool
    """Whether the course uses pandas. If not, an answer's tables count as arrays."""

    @property
    def file_imports(self) -> str:
        return "\n".join(f"from {module_name(path)} import {q}" for q, path in self.homes.items())
