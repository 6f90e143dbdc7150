"""`new --from` on notebooks in the styles of public courses, and `init --empty`."""

import json
import subprocess
import zipfile
from textwrap import dedent

import h5py
import numpy as np
import pytest
from support import edit, grade, lost, make_course, run, write_files


def notebook(*cells):
    """A cell that starts with `>` is Markdown."""
    made = [
        {"cell_type": "markdown", "source": cell[1:]}
        if cell.startswith(">")
        else {"cell_type": "code", "source": dedent(cell).strip()}
        for cell in cells
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": made}).encode()


def start(folder, solved, ok=True, **files):
    write_files(folder / "old", {"solved.ipynb": solved, **files})
    if not (folder / "course").exists():
        run("init", folder / "course", "--empty")
    return run("new", "hw", "--from", "../old/solved.ipynb", cwd=folder / "course", ok=ok).output


def code_of(path):
    cells = json.loads(path.read_bytes())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


LOADER = """
import os
import h5py
from places import FOLDER

def load(part):
    with h5py.File(os.path.join(FOLDER, part + ".h5"), "r") as file:
        return file["x"][:], file["y"][:]
"""
PICTURES = notebook(
    "import numpy as np\nfrom loader import load\npictures, labels = load('train')",
    """
    # Flatten them.
    ### START CODE HERE ### (2 lines)
    count = pictures.shape[0]  # how many there are
    # flat = pictures.reshape(-1, count)
    flat = pictures.reshape(pictures.shape[0], -1).T
    ### END CODE HERE ###
    print(flat.shape)""",
    ">**Expected output:** count is 130.",
    "assert flat.ndim == 2\nassert (flat == pictures.reshape(pictures.shape[0], -1).T).all()",
    "scaled = flat / 255",
    '''
    def fit(X, y, steps, verbose=False):
        """Return the weights."""
        w = np.zeros(X.shape[0])
        for i in range(steps):
            # YOUR CODE STARTS HERE
            # One step, of size 0.1.
            w = w - 0.1 * X @ (w @ X - y) / len(y)
            # YOUR CODE ENDS HERE
            if i % 10 == 0:
                print("training log", 100 * i / steps)
        return w

    def given(w):
        return w.round(2)''',
    "print(given(fit(scaled, labels, 20)))",
)


def test_a_marked_notebook_with_a_module_and_h5_files(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "old/datasets").mkdir(parents=True)
    for part in ("train", "unused"):
        with h5py.File(tmp_path / f"old/datasets/{part}.h5", "w") as file:
            file["x"], file["y"] = rng.integers(256, size=(130, 3, 4)), rng.integers(2, size=130)
    said = start(tmp_path, PICTURES, **{"loader.py": LOADER, "places.py": "FOLDER = 'datasets'"})
    assert "Questions: fit, count, flat." in said
    assert "in cell 3, unless you edit it: the value of `count`" in said
    assert "for students to see: given" in said

    course = tmp_path / "course"
    audit = run("release", "hw", "--out", "release", cwd=course).output
    assert "training log" not in said + audit
    student = course / "release/student"
    assert (student / "loader.py").exists()
    assert [path.name for path in (student / "datasets").iterdir()] == ["train.h5"]
    assert "h5py" in (student / "requirements.txt").read_text()
    code = code_of(student / "hw.ipynb")
    for kept in ("count = ...  # how many", "flat = ...", "# Flatten", "One step", "flat.ndim"):
        assert kept in code
    assert "reshape" not in code
    assert "0.1 * X" not in code

    wrong = PICTURES.replace(b"pictures.shape[0], -1).T\\n#", b"-1, count)\\n#")
    files = {"right": PICTURES, "wrong": wrong, "blank": (student / "hw.ipynb").read_bytes()}
    results = grade(tmp_path, "hw", files, "--course", course)
    assert (lost(results["right"]), lost(results["wrong"])) == (set(), {"flat"})
    assert results["blank"]["score"] == 0


TABLES = notebook(
    "import numpy as np\nimport pandas as pd\nimport matplotlib.pyplot as plt",
    "# Your code here\nsales = pd.read_csv('sales.csv')",
    "sales['total'] = sales['price'] * sales['units']",
    """
    # TODO: find the best shop
    totals = sales.groupby('shop')['total'].sum()
    best = totals.idxmax()
    print(best)""",
    "most = sales['units'].max()  # your code here",
    "# Your code here\nsales = sales.drop_duplicates('shop')",
    "# Your code here\nnoise = np.random.default_rng().normal()",
    "# Your code here\nplt.hist(sales['price'], bins=7)",
    ">## Exercise 5\nHow many shops are there?",
    "shops = len(sales)",
    "# Your code here\ncheap = sales[sales['price'] < 5]",
    "note = '''\n# TODO: this is only text\n'''",
)


def test_variables_under_comments_and_what_cannot_be_graded(tmp_path):
    rows = "".join(f"s{i % 3},{i + 0.5},{i * 7 % 5}\n" for i in range(12))
    said = start(tmp_path, TABLES, **{"sales.csv": "shop,price,units\n" + rows})
    assert "Questions: sales, best, most, cheap." in said
    assert "are left solved: 10." in said
    assert "`sales` in cell 6 is removed, but it is no question: it has a value since" in said
    assert "`noise` in cell 7 is removed, but it is no question: a second run" in said
    assert "nothing grades them: 8." in said

    course = tmp_path / "course"
    run("release", "hw", "--out", "release", cwd=course)
    code = code_of(course / "release/student/hw.ipynb")
    for gone in ("read_csv", "groupby", "totals", ".max()", "drop_dup", "normal", "hist"):
        assert gone not in code
    for kept in ("# TODO: find the best shop\nbest = ...", "print(best)", "note = '''"):
        assert kept in code

    # The given cell that adds a column must run, though it needs an answer.
    handout = (course / "release/student/hw.ipynb").read_text()
    answered = handout.replace("sales = ...", "sales = pd.read_csv('data/sales.csv')").replace(
        "best = ...", "best = sales.groupby('shop').total.sum().idxmax()"
    )
    result = grade(tmp_path, "hw", {"ida": answered}, "--course", course)["ida"]
    assert lost(result) == {"most", "cheap"}


RECORDED = notebook(
    "import numpy as np\nimport pandas as pd\nrng = np.random.default_rng(0)",
    "table = pd.DataFrame(rng.normal(size=(300, 8))).add_prefix('c')\nGRID = rng.normal(size=99)",
    "def spread(frame):\n    return frame.max() - frame.min()\n\nspread(frame=table)",
    "def nearest(x):\n    return GRID[np.abs(GRID - x).argmin()]\n\ntable.c0.apply(nearest)",
    "def shout(text):\n    return text.upper()\n\nshout('one'), shout('two')",
)


def test_recorded_data_stays_out_of_the_files_that_people_edit(tmp_path):
    assert "cases" not in start(tmp_path, RECORDED).replace(str(tmp_path), "")
    course = tmp_path / "course"
    for edited in ("assignments/hw/assignment.py", "reference/hw.py"):
        assert (course / edited).stat().st_size < 1500
    with (course / "assignments/hw/assignment.py").open("a") as file:
        file.write('shout.matches([("3 a",), ("",)], name="edge cases")\n')
    run("release", "hw", "--out", "release", cwd=course)
    for archive, has_it in (("autograder.zip", True), ("student.zip", False)):
        names = zipfile.ZipFile(course / "release" / archive).namelist()
        assert any(name.endswith("hw/recorded.py") for name in names) == has_it
    wrong = RECORDED.replace(b"text.upper()", b"text.upper() * text.isalpha()")
    results = grade(tmp_path, "hw", {"right": RECORDED, "wrong": wrong}, "--course", course)
    assert (lost(results["right"]), lost(results["wrong"])) == (set(), {"shout"})


def test_a_function_without_calls_asks_for_cases(tmp_path):
    solved = notebook(
        "def slope(X, y):\n    return y / X",
        "import os\ndef draw(n):\n    return list(os.urandom(8 * n))\n\ndraw(2)",
    )
    said = start(tmp_path, solved)
    assert "never calls `slope`, so it has no cases. Add a call" in said
    assert "calls of `draw` give too few cases" in said
    course = tmp_path / "course"
    assert "has no cases" in run("audit", "hw", cwd=course, ok=False).output
    path = course / "assignments/hw/assignment.py"
    edit(path, "[], public=True)  # Fill both lists with (X, y).", "[(2, 3)], public=True)")
    edit(path, "slope.matches([])", "slope.matches([(4, 5), (-2, 7)])")
    path.write_text(path.read_text().partition("draw = ")[0])
    run("audit", "hw", cwd=course)


def test_marked_code_that_is_no_question_is_removed_too(tmp_path):
    solved = notebook(
        "def twice(x):\n    # TODO: double it\n    # Hint: no loop.\n    return x + x",
        """
        class Box:
            def __init__(self):
                self.given = 1

            def size(self):
                # ====== YOUR CODE HERE ======
                return self.given * 41
                # ============================""",
        """
        total = 0
        for i in range(3):
            # START CODE HERE
            total += i * 42
            # END CODE HERE""",
        "# Your code here\na = 43; b = 44",
    )
    assert "nothing grades it: Box, the block in cell 3." in start(tmp_path, solved)
    code = code_of(tmp_path / "course/student_template/hw.ipynb")
    compile(code, "handout", "exec")
    assert not any(gone in code for gone in ("x + x", "41", "42", "43", "44"))
    for kept in ("Hint: no loop", "self.given = 1", "range(3)", "a = ...\nb = ..."):
        assert kept in code


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("answer = 1", "YOUR CODE STARTS HERE"),
        ("import helpers\ndef f(x):\n    return x", "exists already and differs"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, cell, message):
    run("init", tmp_path / "course", "--empty")
    write_files(tmp_path / "course", {"student_template/helpers.py": "other = 1"})
    assert message in start(tmp_path, notebook(cell), ok=False, **{"helpers.py": "own = 1"})
    assert not (tmp_path / "course/assignments/hw").exists()


def test_course_code_is_silent_and_its_reports_get_no_mutants(tmp_path):
    reference = """
        import logging, os, sys
        logging.basicConfig(level=logging.INFO)
        print("noise")

        def double(x, verbose=True):
            assert x < 1000 + 1, f"{x - 1}"
            if x < -5:
                raise ValueError(x * 2)
            share = 100 * x / 7
            if verbose and x > 2:
                print("noise", share, file=sys.stderr)
                logging.info("noise %s", x + 1)
            os.system("echo noise")
            return 2 * x
    """
    checks = "q = hw.question(solutions.double, points=1)\nq.matches([(0,)], public=True)\n"
    course = make_course(tmp_path, reference, checks + "q.matches([(3,), (4,)])")
    audit = run("audit", "hw", cwd=course).output
    assert "noise" not in audit
    assert "surviving mutants: 0." in audit


def test_a_new_course_keeps_students_work_out_of_git(tmp_path):
    run("init", tmp_path, "--empty")
    private = ["download/1/hw1.ipynb", "submissions.zip", "graded-hw1/grades.csv"]
    write_files(tmp_path, dict.fromkeys(private, ""))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    seen = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=tmp_path)
    assert "reference/hw1.py" in seen.decode().split()
    assert set(private).isdisjoint(seen.decode().split())


def test_an_empty_course_has_only_the_starter(tmp_path):
    run("init", tmp_path, "--empty")
    assert [path.name for path in (tmp_path / "assignments").iterdir()] == ["hw1"]
    assert {path.name for path in (tmp_path / "reference").iterdir()} == {"__init__.py", "hw1.py"}
    assert "surviving mutants: 0." in run("audit", "hw1", cwd=tmp_path).output
