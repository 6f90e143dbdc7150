"""Builds small nbgrader courses, and synthetic students' work on them."""

import copy
import json
import re
from textwrap import dedent

from support import read_results, run, write_files

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
STUB = "raise NotImplementedError()"


def code(source, **metadata):
    cell = {"cell_type": "code", "outputs": [], "execution_count": None}
    return cell | {"source": dedent(source).strip("\n"), "metadata": metadata}


def text(source, **metadata):
    return {"cell_type": "markdown", "source": dedent(source).strip("\n"), "metadata": metadata}


def _marked(grade_id, **settings):
    flags = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    return {"nbgrader": flags | {"grade_id": grade_id, "schema_version": 3} | settings}


def answer(grade_id, source):
    return code(source, **_marked(grade_id, solution=True))


def check(grade_id, source, points=1):
    return code(source, **_marked(grade_id, grade=True, locked=True, points=points))


def locked(grade_id, source):
    return code(source, **_marked(grade_id, locked=True))


def manual(grade_id, source, points, kind=text):
    return kind(source, **_marked(grade_id, grade=True, solution=True, points=points))


def task(grade_id, source, points):
    return text(source, **_marked(grade_id, task=True, locked=True, points=points))


def book(cells, kernel=KERNEL):
    document = {"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": kernel}}
    return json.dumps(document | {"cells": cells}).encode()


def released(cells):
    """As `nbgrader generate_assignment` leaves them, with the usual markers."""
    cells = copy.deepcopy(cells)
    for cell in cells:
        is_code, source = cell["cell_type"] == "code", cell["source"]
        stub = rf"\1# YOUR CODE HERE\n\1{STUB}" if is_code else r"\1YOUR ANSWER HERE"
        if cell["metadata"].get("nbgrader", {}).get("solution") and "BEGIN SOL" not in source:
            source = "BEGIN SOLUTION\nEND SOLUTION"
        source = re.sub(r"(?m)^( *).*BEGIN SOLUTION(?s:.*?)END SOLUTION.*", stub, source)
        cell["source"] = re.sub(r"(?m)^.*BEGIN (HIDDEN|MARK)(?s:.*?)END \1.*\n?", "", source)
    return cells


def id_of(cell):
    return cell["metadata"].get("nbgrader", {}).get("grade_id")


def at(cells, grade_id):
    return [id_of(cell) for cell in cells].index(grade_id)


def filled(cells, **answers):
    """Released cells, with what takes the place of each of these stubs."""
    cells = copy.deepcopy(cells)
    for grade_id, own in answers.items():
        cell = cells[at(cells, grade_id)]
        cell["source"] = cell["source"].replace(STUB, own).replace("YOUR ANSWER HERE", own)
    return cells


def write_course(folder, source, students):
    """`source` and each student's work are cells, or else files by name, which may be cells."""
    parts = {f"submitted/{name}/ps1": work for name, work in students.items()}
    for part, files in ({"source/ps1": source} | parts).items():
        for name, content in (files if isinstance(files, dict) else {"hw.ipynb": files}).items():
            content = book(content) if isinstance(content, list) else content
            write_files(folder / part, {name: content})


def run_grade(folder, *flags, name="source/ps1", ok=True):
    return run("grade", name, "submitted", "--out", "out", *flags, cwd=folder, ok=ok).output


def grade_course(folder, source, students, *flags):
    """The results, and what staff were told."""
    write_course(folder, source, students)
    said = run_grade(folder, *flags)
    return read_results(folder / "out"), " ".join(said.split())


SQUARES = [
    text("# Squares"),
    locked("setup", "import math\nLIMIT = 3"),
    text("Write `squares`."),
    answer(
        "squares",
        """
        def squares(n):
            ### BEGIN SOLUTION
            return [i**2 for i in range(1, n + 1)]
            ### END SOLUTION
        """,
    ),
    check(
        "test_squares",
        """
        assert squares(1) == [1]
        assert squares(LIMIT) == [1, 4, 9]
        ### BEGIN HIDDEN TESTS
        assert squares(7919)[-1] == 62710561
        ### END HIDDEN TESTS
        """,
        points=2,
    ),
    answer("root", "value = math.sqrt(sum(squares(2)) + 4)"),
    check("test_root", "assert value == 3"),
    answer("stack", "value = [1, 2]"),
    check("test_stack", "assert value.pop() == 2"),
]
RIGHT = {
    "squares": "return [k * k for k in range(1, n + 1)]",
    "root": "value = math.sqrt(9)",
    "stack": "value = list(range(1, 3))",
}
FULL = {"test_squares": 2, "test_root": 1, "test_stack": 1}

AUTOTESTS = """
    python3:
        setup: "from hashlib import sha1"
        hash: 'sha1({{snippet}}.encode()+b"{{salt}}").hexdigest()'
        dispatch: "type({{snippet}})"
        normalize: "str({{snippet}})"
        check: 'assert {{snippet}} == \"""{{value}}\""", \"""{{message}}\"""'
        success: "print('Passed')"
        templates:
            default:
                - {test: "{{snippet}}", fail: "{{snippet}} is wrong"}
            float:
                - {test: "round({{snippet}}, 2)", fail: "{{snippet}} is not near"}
"""
