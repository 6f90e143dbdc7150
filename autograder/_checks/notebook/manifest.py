"""What a release tells the students' library about its homework."""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from ..cells import Cell
from ..source.outline import HandoutFacts

MANIFEST = "assignment.json"
DESTINATION = "server.json"
LIBRARY = Path(__file__).resolve().parents[2]
"""The students' folder `hwcheck`. This file is in its folder for one version."""
HOME = LIBRARY.parent
"""The homework's folder, wherever the notebook has since changed directory to."""


class Manifest(NamedTuple):
    """The facts about a homework that `hwcheck` reads from assignment.json."""

    name: str
    handout: HandoutFacts
    by_staff: list[str]
    cells: list[Cell]
    """The notebook as it was released."""
    environment: dict[str, str]
    """The grader's version of Python, and of each package that students may import."""
    libraries: list[str]
    """The modules that every submission is likely to import."""
    cell_seconds: float
    call_seconds: float
    submission_seconds: float
    given_modules: dict[str, str]
    """The source of each shipped .py file that grading takes in the course's version."""
    given_data: dict[str, int]
    """The checksum of each other file that the grader puts beside the notebook."""
    may_read: dict[str, list[str]]
    """For each function, the handout's variables that it is meant to read."""

    @property
    def answer_files(self) -> list[str]:
        """The .py files that questions live in."""
        return list(dict.fromkeys(self.handout.homes.values()))

    def as_json(self) -> str:
        cells = [(cell.number, cell.is_code, cell.source) for cell in self.cells]
        return json.dumps(self._asdict() | {"handout": self.handout._asdict(), "cells": cells})


class Destination(NamedTuple):
    """Where `grader.submit()` hands in. Only a handout from a course's server has one."""

    course: str
    """Tells this term from any other. It is no secret."""
    assignment: str
    """Its name in the term."""


def read_destination() -> Destination | None:
    path = LIBRARY / DESTINATION
    return Destination(**json.loads(path.read_bytes())) if path.is_file() else None


def current_shell() -> Any:
    """The running IPython shell, or None."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def read_manifest() -> Manifest:
    fields = json.loads((LIBRARY / MANIFEST).read_bytes())
    fields["handout"] = HandoutFacts(**fields["handout"])
    fields["cells"] = [Cell(*cell) for cell in fields["cells"]]
    return Manifest(**fields)
