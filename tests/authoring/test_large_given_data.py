"""A reference that reads a large table must not have it spelled out wherever it is copied."""

import json

import pytest
from desk import Desk
from support import grade, lost, make_course, notebook, run

TABLE = "squares = np.arange(5_000.0).reshape(-1, 5) ** 2"
ANSWER = "def row_mean(row):\n    return squares[row].mean()"
CHECKS = """
q = hw.question(solutions.row_mean, points=4)
q.matches([(1,), (2,)], public=True)
q.matches([(30,), (400,), (900,)])
"""


def released_solution(folder, given):
    reference = f"import numpy as np\n{TABLE}\n{ANSWER}"
    course = make_course(folder, reference, CHECKS, "slip_cost=0.25", cells=[given])
    assert "surviving mutants: 0." in run("release", "hw", "--out", "out", cwd=course).output
    cells = json.loads((course / "out/solution/hw.ipynb").read_bytes())["cells"]
    return next(code for cell in cells if "def row_mean" in (code := "".join(cell["source"])))


def test_data_that_the_handout_loads_is_not_copied(tmp_path):
    assert released_solution(tmp_path / "course", TABLE) == ANSWER
    summed = notebook("import numpy as np", TABLE, ANSWER.replace("mean()", "sum()"))
    result = grade(tmp_path, "hw", {"a": summed}, "--course", tmp_path / "course")["a"]
    assert lost(result) == {"row_mean"}
    assert result["questions"]["row_mean"]["is_explained"]
    assert "reads the notebook's variable" not in result["questions"]["row_mean"]["message"]


@pytest.mark.parametrize("given", ["other = 1", "squares = None"])
def test_other_data_still_reaches_the_solution_notebook(tmp_path, given):
    assert released_solution(tmp_path, given).startswith("squares = np.")


def test_the_hand_in_cell_lets_an_answer_read_the_given_data(tmp_path):
    reference = f"import numpy as np\n{TABLE}\n{ANSWER}"
    course = make_course(tmp_path / "course", reference, CHECKS, cells=[TABLE])
    answer = "ones = np.ones(5)\n" + ANSWER.replace("squares[row]", "(squares[row] * ones)")
    desk = Desk("hw", tmp_path, "--course", course)
    try:
        cells = ["import numpy as np\nimport otter\nfrom hwcheck import hand_in", TABLE, answer]
        desk.start(notebook(*cells, "grader = otter.Notebook()", "hand_in(grader)"))
        said = desk.hand_in()
    finally:
        desk.close()
    assert "variable `ones`" in said
    assert "variable `squares`" not in said
