"""What an instructor is told about a faulty course, on the assignment that `new` makes."""

import re
import shutil
import subprocess
import sys

import pytest
from support import edit, make_course, run, write_files

ASSIGNMENT, REFERENCE = "assignments/lsq/assignment.py", "reference/lsq.py"
TEMPLATE = "student_template/lsq.ipynb"


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    for name in ("reference", "assignments", "student_template"):
        (folder / name).mkdir()
    run("new", "lsq", cwd=folder)
    return folder


@pytest.fixture
def course(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "course")


FAULTS = {
    "syntax": (ASSIGNMENT, "hw = ", "hw = = ", ["assignment.py, line 7", "SyntaxError"]),
    "unknown name": (ASSIGNMENT, "solutions.squared_error,", "solutions.x,", ["line 23", "'x'"]),
    "reference raises": (REFERENCE, "np.mean", "np.men", ["lsq.py, line 8", "squared_error"]),
    "points": (ASSIGNMENT, "sizes)\n", "sizes, points=9)\n", ["squared_error", "add up"]),
    "short case": (ASSIGNMENT, ", rng.normal(size=n)\n", "\n", ["line 25", "(beta, X, y)"]),
    "no hint": (ASSIGNMENT, '@loss.mistake("', '@loss.mistake\n#("', ["squared_error", "hint"]),
    "signature": (
        TEMPLATE,
        "error(beta, X, y)",
        "error(X, y, beta)",
        ["lsq.ipynb", "(X, y, beta)"],
    ),
    "no stub": (TEMPLATE, "def squared_error(", "def other(", ["squared_error", "Add a stub"]),
    "no marker": (TEMPLATE, "(written_outliers)", "", ["written_outliers", "Add a Markdown cell"]),
    "broken handout": (TEMPLATE, '"cells"', "cells", ["lsq.ipynb", "damaged"]),
    "pip name": (ASSIGNMENT, "0.25,", '0.25, forbid=["scikit-learn"],', ["'sklearn'"]),
    "zone": (
        ASSIGNMENT,
        "0.25,",
        '0.25, late=__import__("autograder").LatePolicy(due="2031-01-01 00:00", zone="Mars"),',
        ["line 7", "'Mars'"],
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_the_file_the_question_and_the_cause(course, name):
    file, old, new, words = FAULTS[name]
    edit(course / file, old, new)
    write_files(course / "in", {"a.py": "x = 1"})
    printed = run("grade", "lsq", "in", "--out", "out", cwd=course, ok=False).output
    assert [word for word in words if word not in printed] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("release hw9 --out x", "It has: lsq"),
        ("grade lsq nowhere --out x", "nowhere"),
        ("audit lsq --course nowhere", "does not exist"),
        ("audit lsq --course reference", "not a course"),
        ("export canvas reference --sheet a --out b", "holds no results"),
        ("new lsq", "exists already"),
        ("new hw-4", "cannot name"),
        ("new hw4 --from absent.ipynb", "absent.ipynb"),
        ("init .", "already holds"),
        ("demo --out reference", "other than a demo"),
    ],
)
def test_a_wrong_command_names_the_cause(course, arguments, words):
    assert words in run(*arguments.split(), cwd=course, ok=False).output


WEAKENINGS = {
    "a loose check": (
        ASSIGNMENT,
        "True)\nloss.matches(problems_of_several_sizes)",
        "True, rtol=9)\nloss.matches(problems_of_several_sizes, rtol=9)",
        "`absolute` gets full marks",
    ),
    "a wrong right answer": (ASSIGNMENT, ") / len(y)", ")", "`with_a_loop` fails"),
    "a wrong gradient": (REFERENCE, "2 * X.T", "X.T", "does not pass the gradient check"),
    "twins": (
        ASSIGNMENT,
        "@loss.right_answer",
        "@loss.mistake('B')\ndef twin(beta, X, y):\n    return absolute(beta, X, y)\n@loss.right_answer",
        "has the outputs of `twin`",
    ),
    "a solved handout": (
        TEMPLATE,
        "raise NotImplementedError",
        "e = X @ beta - y; return e @ e / len(y)",
        "the blank handout gets 4 points",
    ),
    "a leak": (TEMPLATE, "Derive the formula", "2*X.T @ (X@beta - y) / len(y)", "gives away"),
    "public hidden inputs": (
        ASSIGNMENT,
        "loss.matches(small_examples, public=True)\nloss.matches(problems_of_several_sizes)",
        "same = list(small_examples(np.random.default_rng(0)))\n"
        "loss.matches(same, public=True)\nloss.matches(same)",
        "is public",
    ),
}


@pytest.mark.parametrize("name", WEAKENINGS)
def test_a_weak_or_leaky_assignment_is_not_released(course, name):
    file, old, new, words = WEAKENINGS[name]
    edit(course / file, old, new)
    assert words in run("release", "lsq", "--out", "out", cwd=course, ok=False).output
    assert not (course / "out").exists()


def test_a_mutant_that_hidden_checks_miss_is_shown_as_a_diff(course):
    diff = "\n  - return np.mean((X @ beta - y) ** 2)\n  + return np.sum("
    edit(course / ASSIGNMENT, "[(7, 2), (30, 4), (3, 6), (150, 3)]", "[(1, 2), (1, 4)]")
    assert (
        f"Only a public check catches this mutant:{diff}" in run("audit", "lsq", cwd=course).output
    )
    edit(course / ASSIGNMENT, "[(3, 2), (5, 3)]", "[(1, 2), (1, 3)]")
    assert diff in run("audit", "lsq", "--all", cwd=course).output.partition("SURVIVE")[2]


K_MEANS = """
    import numpy as np

    def nearest(X, centres):
        gaps = ((X[:, None] - centres) ** 2).sum(axis=2)
        return gaps.argmin(axis=1)

    def moved(X, centres):
        labels = nearest(X, centres)
        new = centres.copy()
        for k in range(len(centres)):
            if (labels == k).sum() > 0:
                new[k] = X[labels == k].mean(axis=0)
        return new

    def fit(X, centres, steps=50, tolerance=1e-6):
        for step in range(steps):
            new = moved(X, centres)
            if np.abs(new - centres).max() < tolerance:
                break
            centres = new
        return centres
"""
EASY_CASES = """
def apart(rng):
    for n in (8, 12):
        X = rng.normal(size=(n, 2)) + 20 * (np.arange(n) % 2)[:, None]
        yield X, X[:2]

for each in (solutions.nearest, solutions.moved, solutions.fit):
    hw.question(each, points=1).matches(apart)
"""


def test_the_worst_survivors_are_shown_and_the_rest_are_counted(tmp_path):
    course = make_course(tmp_path, K_MEANS, "import numpy as np" + EASY_CASES)
    short, full = (run("audit", "hw", *flag, cwd=course).output for flag in ([], ["--all"]))
    count = int(re.search(r"Unexplained surviving mutants: (\d+)", short)[1])
    shown, every = (re.findall(r"(?m)^(\w+): (.*)\n  ([-+] .*)", it) for it in (short, full))
    assert (len(shown), len(every)) == (4, count) and shown == every[:4]
    assert f"Other surviving mutants: {count - 4}." in short
    assert short.count("equivalent_mutant") == full.count("equivalent_mutant") == 1
    questions, evidence, lines = zip(*shown, strict=True)
    assert len(set(questions)) == 3 and len(set(lines)) == 4
    assert all(each.startswith("wrong on") for each in evidence[:3])
    assert "may be equivalent" in every[-1][1]


def test_a_public_check_cannot_ship_the_reference(course):
    with (course / ASSIGNMENT).open("a") as file:
        file.write(
            "@loss.check(public=True)\ndef agrees(answer):\n    a = np.ones((1, 1))\n"
            "    assert answer(a[0], a, a[0]) == solutions.squared_error(a[0], a, a[0])\n"
        )
    assert "part of the reference" in run("audit", "lsq", cwd=course, ok=False).output


def test_pytest_runs_the_audit_with_a_test_for_each_question(course):
    edit(course / REFERENCE, "2 * X.T", "X.T")
    command = [sys.executable, "-m", "pytest", "-v"]
    printed = subprocess.run(command, cwd=course, capture_output=True, text=True).stdout
    assert "::squared_error PASSED" in printed
    assert "::squared_error_gradient FAILED" in printed
    assert "does not pass the gradient check" in printed


@pytest.mark.parametrize("name", ["hw1", "hw2", "hw3"])
def test_the_example_passes_its_audit_with_no_unexplained_survivor(name):
    printed = run("audit", name).output
    assert "Unexplained surviving mutants: 0." in printed
    assert "illegal value" not in printed
