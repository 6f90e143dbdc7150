"""`new --from` on a notebook with nbgrader's solution blocks, and none of its tests."""

import json

import pytest
from support import grade, lost, notebook, run, write_files

BLOCKS = [
    "import numpy as np\npast = np.arange(12.0) ** 2\nPLAYS = {'a': 2, 'b': 3, 'c': 0, 'd': 0}",
    """
    ### BEGIN SOLUTION
    # The secret is the first axis.
    usual = past.reshape(-1, 3).mean(axis=0)  # a secret too
    ### END SOLUTION
    # usual = past.reshape( ? )

    print(usual)""",
    """
    model = []
    for i in range(4):
    ### BEGIN SOLUTION
        model = np.concatenate((model, usual))
    ### END SOLUTION""",
    "### BEGIN SOLUTION\nworst = np.max(past - model)\n### END SOLUTION",
    """
    def share(name):
        ### BEGIN SOLUTION
        return PLAYS[name] / sum(PLAYS.values())
        ### END SOLUTION
        # return PLAYS[ ? ] / ?

    print([share(name) for name in PLAYS])""",
]


def start(folder, cells, ok=True):
    """Every cell but the first is a solution by its metadata."""
    solved = json.loads(notebook(*(cell.strip("\n") for cell in cells)))
    for cell in solved["cells"][1:]:
        cell["metadata"] = {"nbgrader": {"solution": True, "grade": False}}
    write_files(folder, {"solved.ipynb": json.dumps(solved).encode()})
    run("init", folder / "course", "--empty")
    done = run("new", "hw", "--from", "../solved.ipynb", cwd=folder / "course", ok=ok)
    return " ".join(done.output.split())


def test_blocks_become_exercises(tmp_path):
    assert "Questions: share, usual, worst." in start(tmp_path, BLOCKS)
    course = tmp_path / "course"
    run("release", "hw", "--out", "release", cwd=course)
    cells = json.loads((course / "release/student/hw.ipynb").read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells]
    for gone in ("secret", "axis=0", "concatenate", "np.max", "PLAYS.values", "SOLUTION"):
        assert not any(gone in each for each in code)
    assert any("usual = ..." in each and "# usual = past.reshape( ? )" in each for each in code)
    assert any("def share" in each and "    # return PLAYS[ ? ] / ?" in each for each in code)

    # The notebook's last calls give zero, and they alone would be the hidden cases.
    zero = notebook(*BLOCKS[:-1], "def share(name):\n    return 0")
    results = grade(tmp_path, "hw", {"right": notebook(*BLOCKS), "zero": zero}, "--course", course)
    assert lost(results["right"]) == set()
    assert not any(check["passed"] for check in results["zero"]["questions"]["share"]["checks"])


@pytest.mark.parametrize(
    "cell",
    [
        "### BEGIN SOLUTION\nx = 1",
        "x = 1\n### END SOLUTION",
        "### BEGIN SOLUTION\n%time x = 1\n### END SOLUTION",
        "x = 1",
    ],
)
def test_a_solution_outside_a_whole_block_is_refused(tmp_path, cell):
    assert "but none of their tests: cell 6" in start(tmp_path, [*BLOCKS, cell], ok=False)
    assert not (tmp_path / "course/assignments/hw").exists()


def test_a_value_with_a_function_s_name_is_named(tmp_path):
    start(tmp_path, [BLOCKS[0] + "\nshare = 0.4", BLOCKS[-1]])
    said = run("audit", "hw", cwd=tmp_path / "course", ok=False).output
    assert "share: cell 1 uses its name for something else." in " ".join(said.split())
