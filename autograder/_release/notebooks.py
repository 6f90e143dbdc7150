"""The handout as students get it, and with answers filled in."""

import copy
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from .._authoring import handout
from .._authoring.errors import course_errors
from .._authoring.excerpt import Excerpt, source_of
from .._authoring.handout_images import used_attachments
from .._authoring.homework import Homework
from .._authoring.released import released_cells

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


def answer_source(homework: Homework, name: str, answer: Callable[..., Any]) -> str:
    """An answer as a student would have it: calling earlier questions, with its own helpers."""
    question = homework.autograded[name]
    with course_errors(question.origin, name):
        if question.is_variable:
            return f"{name} = {source_of(answer())}"
        return answer_excerpt(homework, name, answer).source(_imported(homework))


def answer_excerpt(homework: Homework, name: str, answer: Callable[..., Any]) -> Excerpt:
    names = list(homework.autograded)
    earlier = {homework.autograded[each].reference: each for each in names[: names.index(name)]}
    return Excerpt(answer, name, earlier, frozenset(names))


@cache
def _imported(homework: Homework) -> frozenset[str]:
    return frozenset(handout.imports(homework.cells))


def filled_notebook(homework: Homework, answers: Mapping[str, str]) -> NotebookNode:
    """`answers` holds source for autograded questions and plots, and text for written ones."""
    notebook = copy.deepcopy(_student_notebook(homework))
    released = released_cells(homework)
    # From the bottom up, since a cell may hold several stubs.
    stubs = [(handout.find_stub(released, name), name) for name in answers]
    for (cell, stub), name in sorted(
        ((found, name) for found, name in stubs if found and name in homework.autograded),
        key=lambda each: -each[0][1].lineno,
    ):
        target = notebook.cells[released.index(cell)]
        lines = target.source.split("\n")
        lines[stub.lineno - 1 : stub.end_lineno] = [answers[name]]
        target.source = "\n".join(lines)
    for name in answers.keys() & homework.by_staff.keys():
        if marked := handout.find_marker(released, name):
            heading = (
                f"# {handout.marker(name)}" if marked.is_code else f"**{handout.marker(name)}:**\n"
            )
            notebook.cells[released.index(marked)].source = f"{heading}\n{answers[name]}"
    return notebook


def solution_answers(homework: Homework) -> dict[str, str]:
    code = {
        name: answer_source(homework, name, q.reference) for name, q in homework.autograded.items()
    }
    return code | {name: q.plot_code or q.model_answer for name, q in homework.by_staff.items()}


def notebook_bytes(notebook: NotebookNode) -> bytes:
    return (v4.writes(notebook) + "\n").encode()
