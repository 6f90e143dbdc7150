"""The handout as students get it, and with answers filled in."""

import ast
import copy
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from types import EllipsisType
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from .._authoring import handout
from .._authoring.excerpt import Excerpt, code_that_makes, is_made_by, source_of
from .._authoring.handout import used_attachments
from .._authoring.homework import SERVED_ENDING, Homework, released_cells
from .._authoring.model import CodeQuestion
from .._authoring.runner import course_errors
from .._checks.source.statements import module_name
from .._errors import UserError
from .._folders import write_whole
from .._submissions.files import SubmittedFile

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@cache
def _student_notebook(homework: Homework) -> NotebookNode:
    cells = []
    for index, released in enumerate(released_cells(homework)):
        # Made anew, so that no saved output or metadata comes along.
        make = v4.new_code_cell if released.is_code else v4.new_markdown_cell
        cells.append(make(released.source, id=f"cell-{index}"))
        if released.number and (used := used_attachments(homework.cells[released.number - 1])):
            cells[-1]["attachments"] = nbformat.from_dict(used)
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def served_notebook(homework: Homework) -> NotebookNode:
    """The handout of a course that takes work on its own server."""
    notebook = filled_notebook(homework, {})
    notebook.cells[-2].source, notebook.cells[-1].source = SERVED_ENDING
    return notebook


def answer_source(homework: Homework, name: str, answer: Callable[..., Any]) -> str:
    """An answer as a student would have it: calling earlier questions, with its own helpers."""
    question = homework.autograded[name]
    with course_errors(question.origin, name):
        if question.is_variable:
            return _variable_source(homework, question, answer)
        excerpt, home = answer_excerpt(homework, name, answer), homework.homes.get(name)
        # Data that the handout loads by the reference's own code is there already.
        given = [] if home else [it.node for it in handout.always_run(homework.cells) if it.node]
        excerpt.spell_out(but=[n for n, it in excerpt.large.items() if is_made_by(given, n, it)])
        for other in excerpt.used & homework.homes.keys():
            if (its := homework.homes[other]) is not home:
                excerpt.imports.add(f"from {module_name(its.path)} import {other}")
        return excerpt.source(frozenset(handout.imports([home] if home else homework.cells)))


def _variable_source(homework: Homework, question: CodeQuestion, answer: Callable[..., Any]) -> str:
    name = question.name
    if question.made_in and answer is question.reference:
        if code := _code_for_stub(homework, name, question.made_in):
            return code
    if not question.has_plain_value:
        raise UserError(
            "its value is an object, so the solution notebook needs the code for it. In a file "
            f"under reference/, write `{name} = ...` at the top level, from names that the handout "
            "defines too."
        )
    imports: set[str] = set()
    line = f"{name} = {source_of(answer(), imports)}"
    return "\n".join([*sorted(imports.difference(handout.imports(homework.cells))), line])


def _code_for_stub(homework: Homework, name: str, made_in: Path) -> str | None:
    provided: set[str] = set()
    for statement in handout.always_run(homework.cells):
        if name in statement.binds:
            break
        provided |= statement.binds
    return code_that_makes(name, made_in, provided)


def _working(homework: Homework) -> Iterator[tuple[str, str]]:
    """The reference's code for each `name = ...` that students fill in, but that is no question."""
    files = [p for name, p in homework.files.items() if re.fullmatch(r"reference/.*\.py", name)]
    for statement in handout.always_run(homework.cells):
        match statement.node:
            case ast.Assign([ast.Name(name)], ast.Constant(EllipsisType())) if (
                name not in homework.autograded
            ):
                codes = (_code_for_stub(homework, name, path) for path in files)
                yield from islice(((name, code) for code in codes if code), 1)


def answer_excerpt(homework: Homework, name: str, answer: Callable[..., Any]) -> Excerpt:
    names = list(homework.autograded)
    # A file cannot import what the notebook defines.
    usable = [
        n for n in names[: names.index(name)] if n in homework.homes or name not in homework.homes
    ]
    earlier = {homework.autograded[each].reference: each for each in usable}
    return Excerpt(answer, name, earlier, frozenset(names))


def filled_notebook(homework: Homework, answers: Mapping[str, str]) -> NotebookNode:
    """`answers` holds source for autograded questions and plots, and text for written ones."""
    notebook = copy.deepcopy(_student_notebook(homework))
    released = released_cells(homework)
    # From the bottom up, since a cell may hold several stubs.
    stubs = [
        (handout.find_stub(released, name), name) for name in answers if name not in homework.homes
    ]
    for (cell, stub), name in sorted(
        ((found, name) for found, name in stubs if found and name not in homework.by_staff),
        key=lambda each: -each[0][1].lineno,
    ):
        target = notebook.cells[released.index(cell)]
        target.source = _replaced(target.source, stub, answers[name])
    for name in answers.keys() & homework.by_staff.keys():
        if marked := handout.find_marker(released, name):
            heading = (
                f"# {handout.marker(name)}" if marked.is_code else f"**{handout.marker(name)}:**\n"
            )
            notebook.cells[released.index(marked)].source = f"{heading}\n{answers[name]}"
    return notebook


def filled_files(homework: Homework, answers: Mapping[str, str]) -> dict[str, bytes]:
    """The notebook and the .py files in which questions live, by their paths in the release."""
    sources = {home.path: home.source for home in homework.homes.values()}
    for name, home in homework.homes.items():
        now = replace(home, source=sources[home.path])
        if name in answers and (found := handout.find_stub([now], name)):
            sources[home.path] = _replaced(now.source, found[1], answers[name])
    notebook = {f"{homework.name}.ipynb": notebook_bytes(filled_notebook(homework, answers))}
    return notebook | {path: source.encode() for path, source in sources.items()}


@contextmanager
def as_submission(files: Mapping[str, bytes]) -> Iterator[list[SubmittedFile]]:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            write_whole(Path(folder, name), content)
        yield [SubmittedFile(name, Path(folder, name)) for name in files]


def _replaced(source: str, stub: ast.stmt, answer: str) -> str:
    lines = source.split("\n")
    lines[stub.lineno - 1 : stub.end_lineno] = [answer]
    return "\n".join(lines)


def solution_code(homework: Homework) -> dict[str, str]:
    code = {
        name: answer_source(homework, name, q.reference) for name, q in homework.autograded.items()
    }
    return code | dict(_working(homework))


def solution_answers(homework: Homework) -> dict[str, str]:
    return solution_code(homework) | {
        name: q.plot_code or q.model_answer for name, q in homework.by_staff.items()
    }


def notebook_bytes(notebook: NotebookNode) -> bytes:
    return (v4.writes(notebook) + "\n").encode()
