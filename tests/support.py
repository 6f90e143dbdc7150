"""Helpers for tests that go through the real command. All students are synthetic."""

import json
import re
import shutil
import sys
import time
from functools import cache
from pathlib import Path
from textwrap import dedent

import frozen.answers
import psutil
import pytest
from fork_server import run_command

from autograder._authoring.folders import is_course
from autograder._authoring.homework import load_homework
from autograder._release.notebooks import filled_notebook, notebook_bytes, solution_answers

REPOSITORY = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "autograder"]
# The smallest course, for `make_course`.
DOUBLE = "def double(x):\n    return 2 * x"
DOUBLE_CHECKS = """
double = hw.question(solutions.double, points=2)
double.matches([(1.5,), (4.0,)], public=True)
double.matches([(-3.0,), (7.25,)], points=2)
"""


def run(*arguments, ok=True, command=COMMAND, **options):
    """Outside a course, hw1 to hw3 are this repository's."""
    names_an_example = arguments[1:2] in [("hw1",), ("hw2",), ("hw3",)]
    if names_an_example and "--course" not in arguments:
        if not is_course(Path(options.get("cwd", "."))):
            arguments += ("--course", REPOSITORY)
    done = run_command([*command, *map(str, arguments)], **options)
    done.output = done.stdout + done.stderr
    assert "Traceback" not in done.output, done.output
    assert (done.returncode == 0) == ok, done.output
    return done


@cache
def homework(name):
    return load_homework(REPOSITORY, name)


def solved(name="hw2", **changes):
    """The solution's source by question, with some replaced. None leaves the stub."""
    answers = solution_answers(homework(name)) | changes
    return {question: dedent(code).strip() for question, code in answers.items() if code}


def definitions(name="hw2", **changes):
    answers = solved(name, **changes)
    return ["import numpy as np", *(answers[q] for q in homework(name).autograded if q in answers)]


def handout(name="hw2", **changes):
    return notebook_bytes(filled_notebook(homework(name), solved(name, **changes)))


def notebook(*code):
    cells = [
        {"cell_type": "code", "source": dedent(source), "outputs": [], "execution_count": None}
        for source in code
    ]
    cells = [cell | {"metadata": {}} for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}).encode()


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return folder


def read_results(out):
    paths = (out / "results").glob("*.json")
    results = {path.stem: json.loads(path.read_bytes()) for path in paths}
    frozen.answers.note(results)
    return results


def grade(folder, name, submissions, *flags, **options):
    """`submissions` maps a file's path to its content. A bare name is a notebook's."""
    files = {key if "." in key else f"{key}.ipynb": value for key, value in submissions.items()}
    run(
        "grade", name, write_files(folder / "in", files), "--out", folder / "out", *flags, **options
    )
    return read_results(folder / "out")


def scores(result):
    return {name: question["score"] for name, question in result["questions"].items()}


def about(points, out_of):
    """The fair range of a score that comes from a repair or from method marks."""
    return pytest.approx(points, abs=0.15 * out_of)


def lost(result):
    """The questions that lost points."""
    return {name for name, q in result["questions"].items() if q["score"] < q["max_score"]}


def copy_course(folder, name="hw2", settings=""):
    for part in ("reference", f"assignments/{name}", "student_template"):
        shutil.copytree(REPOSITORY / part, folder / part)
    if settings:
        path = folder / "assignments" / name / "assignment.py"
        edit(path, "import Assignment", "import Assignment, LatePolicy, Limits")
        edit(path, 'forbid=["sklearn"]', settings)
    return folder


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def processes_under(folder):
    """The live processes that work in a folder, given a few seconds to end."""
    for _ in range(100):
        found = [
            process
            for process in psutil.process_iter(["cwd", "status"])
            if (process.info["cwd"] or "").startswith(str(folder))
            and process.info["status"] != psutil.STATUS_ZOMBIE
        ]
        if not found:
            break
        time.sleep(0.1)
    return found


def make_course(folder, reference, assignment, settings="", more="", cells=()):
    """A course with one assignment, `hw`, whose handout has a stub for each function."""
    start = (
        "from autograder import Assignment, Limits, assert_close\n"
        f"from reference import solutions\nhw = Assignment('Test', {settings})\n"
    )
    headings = re.findall(r"(?m)^def .*:$", dedent(reference))
    stubs = [f"{heading}\n    raise NotImplementedError" for heading in headings]
    files = {
        "reference/solutions.py": reference,
        "assignments/hw/assignment.py": start + dedent(assignment) + more,
        "student_template/hw.ipynb": notebook("import numpy as np", *stubs, *cells),
    }
    return write_files(folder, files)
