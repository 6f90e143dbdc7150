"""What `forbid` covers, in the grader and in the hand-in cell of a real kernel."""

import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from support import grade, lost, make_course, notebook, run, write_files

REFERENCE = "def ratio(A, b):\n    return b / A[0, 0]"
ASSIGNMENT = """
    import numpy as np
    hw.question(solutions.ratio, points=2).matches([(np.array([[2.0]]), np.array([3.0]))])
    hw.variable("count", 2, points=1)
"""
GIVEN = "from sklearn.utils import shuffle\ngiven = shuffle(np.arange(2))"
SPLIT = "from sklearn.model_selection import train_test_split\ntrain, test = train_test_split(np.eye(4), test_size=2)"


def ratio(body):
    return f"def ratio(A, b):\n    {body}"


RIGHT = ratio("return b / A[0, 0]")
FORBIDDEN = {
    "with-an-import-cell": ["import numpy as np", ratio("return np.linalg.solve(A, b)")],
    "by-the-handouts-import": [ratio("return np.linalg.solve(A, b)")],
    "from-import": ["from numpy.linalg import solve as s", ratio("return s(A, b)")],
    "star": ["from numpy import *", ratio("return linalg.solve(A, b)")],
    "alias": ["xp = np", ratio("return xp.linalg.solve(A, b)")],
    "inner-import": [ratio("from numpy import linalg\n    return linalg.solve(A, b)")],
    "helper": ["solve = lambda *a: np.linalg.solve(*a)", ratio("return solve(A, b)")],
    "own-module": ["import tools", ratio("return tools.solve(A, b)")],
    "run-own-module": ["%run tools.py", ratio("return solve(A, b)")],
    "star-in-own-module": ["from tools import *", ratio("return inv(A) @ b")],
    "timed": ["%%time\n" + ratio("return np.linalg.solve(A, b)")],
    "model": [
        "from sklearn.linear_model import LinearRegression\nmodel = LinearRegression(fit_intercept=False)",
        ratio("return model.fit(A, b).coef_"),
    ],
}
ALLOWED = {
    "docstring": [ratio('"""Without sklearn or numpy.linalg."""\n    return b / A[0, 0]')],
    "prints-split-data": [SPLIT, ratio("print(train.shape, train.mean())\n    return b / A[0, 0]")],
    "local-namesake": [SPLIT, ratio("train_test_split = b\n    return train_test_split / A[0, 0]")],
    "compared-afterwards": [RIGHT, "ratio = np.linalg.solve(np.eye(1), np.ones(1))"],
    "branch-not-taken": [
        "f = lambda A, b: b / A[0, 0]\nif False:\n    from numpy.linalg import solve as f",
        ratio("return f(A, b)"),
    ],
    "imported-in-one-block": [
        "try:\n    import math\n    import sklearn\n    print(sklearn.__version__)\nexcept ImportError:\n    pass",
        ratio("return b / math.fabs(A[0, 0])"),
    ],
    "replaced": [ratio("return np.linalg.solve(A, b)"), RIGHT],
    "other-function-of-own-module": ["import tools", ratio("return tools.divide(A, b)")],
}
TOOLS = "import numpy\nfrom numpy.linalg import *\nsolve = numpy.linalg.solve\ndef divide(A, b):\n    return b / A[0, 0]"
VARIABLES = {
    "direct": ["count = int(np.linalg.matrix_rank(np.eye(2)))"],
    "from-own-split": [SPLIT, "count = len(test)"],
    "from-the-handouts-data": [GIVEN, "count = len(given)"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forbidden")
    settings = 'forbid=["numpy.linalg", "sklearn"]'
    make_course(folder / "course", REFERENCE, ASSIGNMENT, settings, cells=[GIVEN, "count = ..."])
    run("release", "hw", "--out", folder / "release", cwd=folder / "course")
    return folder


@pytest.fixture(scope="module")
def results(folder):
    cells = {name: [*code, "count = 2"] for name, code in (FORBIDDEN | ALLOWED).items()}
    cells |= {name: [RIGHT, *code] for name, code in VARIABLES.items()}
    files = {f"{name}/hw.ipynb": notebook(*code) for name, code in cells.items()}
    files |= {f"{name}/tools.py": TOOLS for name in cells if "own-module" in name}
    return grade(folder, "hw", files, "--course", folder / "course")


@pytest.mark.parametrize("name", FORBIDDEN)
def test_a_forbidden_answer_gets_nothing(results, name):
    answer = results[name]["questions"]["ratio"]
    assert (answer["score"], answer["cause"]["id"].partition("(")[0]) == (0, "forbidden")


@pytest.mark.parametrize("name", [*ALLOWED, "from-the-handouts-data"])
def test_any_other_keeps_its_points(results, name):
    assert (results[name]["status"], lost(results[name])) == ("graded", set())


def test_a_variable_from_a_forbidden_modules_data_goes_to_a_person(results):
    assert (results["direct"]["status"], lost(results["direct"])) == ("graded", {"count"})
    doubtful = results["from-own-split"]
    assert (doubtful["status"], lost(doubtful)) == ("needs_review", set())
    assert "data that sklearn made" in doubtful["notes"][0]


@pytest.mark.parametrize("name", FORBIDDEN | ALLOWED)
def test_the_hand_in_cell_warns_of_just_those(folder, tmp_path, name):
    work = shutil.copytree(folder / "release/student", tmp_path / "work")
    document = nbformat.read(work / "hw.ipynb", 4)
    set_up = next(cell for cell in document.cells if "import check_gradient" in cell.source)
    # The kernel has `np` from a cell that was since deleted.
    code = [*(FORBIDDEN | ALLOWED)[name], "count = 2", "hand_in(grader)"]
    document.cells = [set_up, *map(nbformat.v4.new_code_cell, code)]
    write_files(work, {"hw.ipynb": nbformat.writes(document).encode(), "tools.py": TOOLS})
    document.cells.insert(0, nbformat.v4.new_code_cell("import numpy as np"))
    NotebookClient(document, kernel_name="python3").execute(cwd=str(work))
    shown = document.cells[-1].outputs[-1].data["text/plain"]
    assert ("forbidden" in shown) == (name in FORBIDDEN), shown
    assert "no cell of the saved notebook" not in shown
