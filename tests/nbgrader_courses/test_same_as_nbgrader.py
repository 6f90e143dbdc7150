"""The real nbgrader releases and grades a course, and each of our scores must be its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from nbgrader_course import (
    AUTOTESTS,
    RIGHT,
    SQUARES,
    answer,
    at,
    check,
    code,
    filled,
    manual,
    run_grade,
    write_course,
)
from support import read_results, scores, write_files

api = pytest.importorskip("nbgrader.api", reason="`.ci/run` installs nbgrader for this test")

RULES = [
    code("import logging, warnings\nimport numpy as np\nlogging.basicConfig()"),
    answer("f", "def f(): return 2"),
    check("value", "f()", points=2),
    check("again", "print('out')\nkept = f()\nkept", points=2),
    check("quiet", "f();  # no value"),
    check("names", "assert kept == 2 and 'squares' not in dir()"),
    check("magic", "%time assert f() == 2"),
    check("auto", "### AUTOTEST f(); f() / 3\n### HASHED AUTOTEST [f()]"),
    manual("why", "Because.", 3),
]
# For each student, what differs from the right answers.
STUDENTS = {
    "solved": {},
    "partial": {"f": "def f(): return 0.5", "squares": "return [1, 4, 9][:n]"},
    "warning": {"f": "def f(): np.ones(1) / 0; return 2", "root": "1 / 0\nvalue = 3"},
    "logging": {"f": "def f(): logging.warning('hm'); return 2", "root": "value = 3\n1 / 0"},
    "false": {"f": "def f(): return False", "squares": "return ["},
    "numpy": {"f": "def f(): return np.float64(0.5)", "stack": "value = [2]\nwarnings.warn('x')"},
}


def nbgrader(*arguments, cwd):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", "nbgrader", *arguments]
    environment = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_solved_blank_and_damaged_work_gets_nbgraders_scores(tmp_path):
    told = check("told", "import os\nassert os.environ['NBGRADER_EXECUTION'] == 'autograde'")
    source = {"a.ipynb": [*SQUARES, told], "b.ipynb": RULES}
    write_course(tmp_path, source, {})
    write_files(tmp_path, {"autotests.yml": AUTOTESTS})
    nbgrader("generate_assignment", "ps1", cwd=tmp_path)
    blank = {name: json.loads((tmp_path / "release/ps1" / name).read_bytes()) for name in source}
    a, b = ([it | {"source": "".join(it["source"])} for it in blank[n]["cells"]] for n in source)

    students = {"blank": {"a.ipynb": a, "b.ipynb": b}}
    for name, own in STUDENTS.items():
        code_for_f = own.get("f", "def f(): return 2")
        first = filled(a, **{key: own.get(key, right) for key, right in RIGHT.items()})
        students[name] = {"a.ipynb": first, "b.ipynb": filled(b, f=code_for_f)}
    tampered = filled(a, **RIGHT | {"root": "value = 4"})
    tampered[at(a, "test_root")]["source"] = "pass"
    tampered[at(a, "setup")]["source"] = "LIMIT = 0"
    students["tampered"] = {"a.ipynb": tampered}
    write_course(tmp_path, source, students)
    nbgrader("autograde", "ps1", cwd=tmp_path)
    run_grade(tmp_path)

    with api.Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        theirs = {
            submission.student.id: {
                f"{notebook.name}.{grade.name}": grade.auto_score
                for notebook in submission.notebooks
                for grade in notebook.grades
                if grade.name != "why"
            }
            for submission in book.assignment_submissions("ps1")
        }
    results = read_results(tmp_path / "out")
    assert {name: scores(result) for name, result in results.items()} == theirs
    assert theirs["partial"]["b.value"] == 0.5
    assert not results["solved"]["notes"]  # so our handout is nbgrader's own
