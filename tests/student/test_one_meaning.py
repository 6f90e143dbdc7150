"""Seeded notebooks of ordinary habits, in a real kernel, the hand-in cell and the grader.

For more of them, or others, set NOTEBOOKS to a range of seeds, such as 100-400.
"""

import json
import os
import random
import re

import pytest
from desk import Desk
from otter_courses import generate, ok_file
from support import grade, make_course, notebook

FIRST, LAST = map(int, os.environ.get("NOTEBOOKS", "0-20").split("-"))
SEEDS = range(FIRST, LAST)
REFERENCE = """
def center(x):
    return x - x.mean()
def total(x):
    return 2 * (center(x) ** 2).sum()
"""
CHECKS = """
for function in solutions.center, solutions.total:
    question = hw.question(function, points=2)
    question.matches(lambda rng: [(rng.normal(size=3),)], public=True)
    question.matches(lambda rng: [(rng.normal(size=n),) for n in (4, 9)])
hw.variable("best", 6, points=1)
"""
IS_RIGHT = {
    "center": "center(__import__('numpy').array([1.0, 2, 6])).tolist() == [-2, -1, 3]",
    "total": "float(total(__import__('numpy').array([1.0, 2, 6]))) == 28",
    "best": "bool(best == 6)",
}
MEAN = "def mean(x):\n    return sum(x) / len(x)"
FILES = {"tools.py": MEAN, "lib/tools_2.py": MEAN}
HELPERS = [
    MEAN,
    "mean = lambda x: np.mean(x)",
    "from tools import mean",
    "from tools import *",
    "%run tools.py",
    "sys.path.append('lib')\nfrom tools_2 import mean",
    f"%%writefile tools_3.py\n{MEAN}\0from tools_3 import mean",
    f"def mean(x):\n    return 0\0{MEAN}",
]
CONSTANTS = [
    "K = 2\nW = np.ones(1)",
    "K = 1\nK += 1\nW = np.zeros(1)\nW[0] = 1",
    "import asyncio\nK = await asyncio.sleep(0, 2)\nW = np.ones(1)",
    "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0, 2))\nW = [await task - 1]\nK = 2",
    "%time K = 2\nW = [1]",
    "%%capture said\nprint(2)\0K = int(said.stdout)\nW = [1]",
    "os.makedirs('out', exist_ok=True)\n%cd out\nopen('k', 'w').write('2')\0"
    "K = int(open('../out/k').read())\nW = [1]\n%cd ..",
]
ANSWERS = {
    "center": "def center(x):\n    return x - mean(x)",
    "total": "def total(x):\n    return K * W[0] * sum(center(x) ** 2)",
    "best": "best = 3 * K",
}
SCRATCH = [
    *("mean = 1.5", "K = 7", "sum = 0", "len = 3", "np = 4", "W[0] = 5", "del K", "del mean"),
    *("for K in range(5):\n    pass", "center = center(np.ones(2))", "best = 0", "K = 2", MEAN),
    *("def mean(x):\n    return 0", "def center(x):\n    return x", "from statistics import mean"),
    *("1 / 0", "misspelt", "1 / 0\nK = 9\nW[0] = 3", "K = 9\nprint('unclosed", "raise SystemExit"),
    *("misspelt\ndef total(x):\n    return 0", "assert False\nsum = 0\nbest = 1"),
    *("%matplotlib inline", "!echo K", "%timeit -n1 -r1 1", "%%timeit -n1 -r1\nK = 9", "%who"),
    *("%no_such_magic\nK = 9", "%env A=1", "len?"),
]


def habits(seed, released):
    """The handout, filled in and then worked on."""
    rng = random.Random(seed)
    set_up, *_ = (source for source in released if "otter.Notebook(" in source)
    cells = ["import numpy as np", *f"{rng.choice(HELPERS)}\0{rng.choice(CONSTANTS)}".split("\0")]
    for name, answer in ANSWERS.items():
        cells += [rng.choice(["", "", "%%time\n"]) + answer, f'grader.check("{name}")']
    for _ in range(rng.randint(1, 5)):
        at, other = rng.randrange(1, len(cells)), rng.randrange(1, len(cells) + 1)
        match rng.choice(["scratch"] * 5 + ["late"] * 3 + ["repeat", "repeat", "move", "error"]):
            case "scratch":
                cells.insert(other, rng.choice(SCRATCH))
            case "late":
                cells.append(rng.choice(SCRATCH))
            case "repeat":
                cells.insert(max(at, other), cells[at])
            case "move":
                cells.insert(other, cells.pop(at))
            case "error":
                cells[at] += "\nprint(misspelt)"
    return [set_up, *cells]


def run_in_kernel(desk, cells):
    """The questions that are right by the course's rule, and those that are right by otter's."""
    desk.start(notebook("hand_in(grader)"), FILES)
    desk.run("import sys; sys.path[:] = [it for it in sys.path if it != 'lib']")
    desk.run("__import__('importlib').invalidate_caches(); sys.seen = {}")
    at_check, by_otter = {}, {}

    def is_right(name):
        return desk.run(f"print({IS_RIGHT[name]})").strip() == "True"

    for source in cells:
        desk.run(source)
        for name in ("center", "total"):  # A check says nothing of a later definition.
            new = f"callable({name}) and sys.seen.get({name!r}) is not {name}"
            if desk.run(f"if {new}: sys.seen[{name!r}] = {name}; print('new')").strip() == "new":
                at_check.pop(name, None)
                at_check.pop("total", None)
        for name in re.findall(r'^grader.check\("(\w+)', source):
            by_otter[name] = is_right(name)
            if desk.run(f"{name}; print('bound')").strip() == "bound":
                at_check[name] = by_otter[name]
    right = {name for name in ("center", "total") if at_check.get(name) or is_right(name)}
    right |= {"best"} if at_check.get("best", is_right("best")) else set()
    return right, {name for name in by_otter if by_otter[name]}


@pytest.fixture(scope="module")
def tried(tmp_path_factory):
    folder = tmp_path_factory.mktemp("habits")
    settings = "follow_through=False"
    course = make_course(folder / "course", REFERENCE, CHECKS, settings, cells=["best = ..."])
    desk = Desk("hw", folder, "--course", course)
    released = json.loads((desk.folder / "hw.ipynb").read_bytes())["cells"]
    seen, zips = {}, {}
    try:
        for seed in SEEDS:
            cells = habits(seed, ["".join(cell["source"]) for cell in released])
            right = run_in_kernel(desk, cells)
            desk.cells = json.loads(notebook(*cells, "hand_in(grader)"))["cells"]
            seen[seed] = "\n\n".join(cells[1:]), *right, desk.hand_in()
            zips[f"{seed}.zip"] = (desk.folder / "hw-submission.zip").read_bytes()
    finally:
        desk.close()
    tests = {name: ok_file(name, f">>> {code}\nTrue") for name, code in IS_RIGHT.items()}
    ours = grade(folder / "ours", "hw", zips, "--course", course)
    return seen, ours, grade(folder / "otter", generate(folder / "made", tests), zips)


def full(result):
    return {name for name, it in result["questions"].items() if it["score"] == it["max_score"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_where_a_kernel_gives_the_right_values_so_does_the_grader(tried, seed):
    seen, ours, under_otter = tried
    cells, right, right_by_otter, _ = seen[seed]
    assert right <= full(ours[str(seed)]), cells
    assert right_by_otter <= full(under_otter[str(seed)]), cells


@pytest.mark.parametrize("seed", SEEDS)
def test_the_hand_in_cell_and_the_grader_agree_on_the_public_checks(tried, seed):
    seen, ours, _ = tried
    cells, *_, shown = seen[seed]
    verdicts = {name: mark == "✓" for mark, name in re.findall(r"(?m)^ +([✓✗]) (\w+)", shown)}
    assert verdicts == {
        name: all(check["passed"] for check in answer["checks"] if check["public"])
        for name, answer in ours[str(seed)]["questions"].items()
    }, f"{cells}\n{shown}"


def test_the_notebooks_hold_right_and_wrong_answers(tried):
    seen, ours, _ = tried
    right = sum(len(each[1]) for each in seen.values())
    assert len(SEEDS) < right <= sum(len(full(result)) for result in ours.values()) < 3 * len(SEEDS)
