"""Writes the short assignment.py that starts from another tool's assignment."""

import os
import re
import tempfile
from pathlib import Path

from .._sources import SourceOptions, kind_of_source, open_source
from .._sources.adopted import AdoptedSource

_OF_A_MASTER = rb'(?i)"#\s*begin\s+question|"grade"\s*:\s*true'


def is_adopted(path: Path) -> bool:
    """Whether it is a master notebook, or a folder or a zip of another tool's."""
    if path.suffix.lower() == ".ipynb" and path.is_file():
        return re.search(_OF_A_MASTER, path.read_bytes()) is not None
    return path.exists() and issubclass(kind_of_source(str(path)).source_class(), AdoptedSource)


def assignment_from(path: Path, solution: Path | None, folder: Path) -> str:
    """The text of the file, which is to lie in `folder`. The source stays where it is."""
    with tempfile.TemporaryDirectory(prefix="autograder-") as nowhere:
        opened = open_source(str(path), SourceOptions(solution=solution), [], Path(nowhere), None)
        with opened as source:
            assignment = source.assignment
    named = {"source": path, "solution": solution}
    paths = {
        key: os.path.relpath(it.resolve(), folder.resolve()) for key, it in named.items() if it
    }
    arguments = [repr(assignment.title), *(f"{key}={it!r}" for key, it in paths.items())]
    lines = [
        f'"""What this course adds to {path.name}, whose own tests go on deciding."""',
        "",
        "from autograder import Assignment",
        "",
        "# For partial credit, add slip_cost=0.25. For a late policy, add late=LatePolicy(...).",
        f"hw = Assignment({', '.join(arguments)})",
    ]
    if tested := next(iter(assignment.autograded), None):
        lines += [
            "",
            "# Name a question, or a function that its tests call. The solution gives the results.",
            f"# question = hw.question({tested!r})",
            '# question.matches([(1, 2), (3, 4)], name="other inputs")',
            "#",
            '# @question.mistake("Say here what is wrong.")',
            "# def a_common_mistake(a, b):",
            "#     return a - b",
        ]
    if marked := next(iter(assignment.written), None):
        lines += ["", f'# hw.written({marked!r}, rubric={{"Names the cause": 1}})']
    return "\n".join(lines) + "\n"
