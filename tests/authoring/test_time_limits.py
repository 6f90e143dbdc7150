"""Course code that never ends: references on altered arguments, mutants, generators and loading."""

import subprocess
import sys

from support import edit, grade, lost, make_course, notebook, run, write_files

ROOTS = """
    def newton_sqrt(a, tol):
        x = a
        while abs(x * x - a) > tol:
            x = (x + a / x) / 2
        return x


    def hypotenuse(a, b):
        return newton_sqrt(a * a + b * b, 1e-12)
"""
ASSIGNMENT = """
    root = hw.question(solutions.newton_sqrt, points=4)
    root.matches([(2.0, 1e-12), (10.0, 1e-12)], public=True)
    root.matches([(3.0, 1e-12), (0.3, 1e-12), (77.0, 1e-12)])
    hw.question(solutions.hypotenuse, points=2).matches([(1.0, 2.0), (3.0, 5.0)])
"""
QUICK = "limits=Limits(call_seconds=1)"
# The real command, but set-up gets 4 s of work or 12 s by the clock, and not 30 and 45.
IMPATIENT = [
    sys.executable,
    "-c",
    "from autograder._authoring import runner; from autograder._cli import main; "
    "runner._LEAST_SET_UP_SECONDS, runner._SLEEP_SECONDS = 4, 8; main()",
]
ENDLESS = {
    "spins": (
        "def near_the_boundary(rng):\n    while rng.random() < 2:\n        pass\n    yield (2.0, 0.1)\n"
        "root.matches(near_the_boundary, points=0)",
        ["generator `near_the_boundary`", "did not finish in 4 s", "assignment.py, line"],
    ),
    "sleeps": (
        "import time\ndef waiting(rng):\n    time.sleep(999)\nroot.matches(waiting, points=0)",
        ["generator `waiting`", "did not finish"],
    ),
    "yields for ever": (
        "def endless(rng):\n    while True:\n        yield (2.0, 0.1)\nroot.matches(endless, points=0)",
        ["generator `endless`", "100,000 cases"],
    ),
    "runs while loading": (
        "def examples():\n    while True:\n        pass\nroot.matches(examples(), points=0)",
        ["`examples`", "did not finish"],
    ),
    "cannot be interrupted": (
        "import itertools\ndef counting(rng):\n    sum(itertools.count())\nroot.matches(counting, points=0)",
        ["Timeout", "in counting"],
    ),
    "is a check": (
        "@root.check(points=0)\ndef settles(answer):\n    while True:\n        pass",
        ["on the reference, did not finish in 4 s", "inside `settles`"],
    ),
    "is the reference": (
        "root.matches([(-2.0, 0.1)], points=0, name='negative')",
        ["the reference, on a case of 'negative'", "inside `newton_sqrt`"],
    ),
}


def test_a_reference_that_loops_on_other_arguments_is_audited_and_grades(tmp_path):
    course = make_course(tmp_path / "course", ROOTS, ASSIGNMENT, QUICK)
    assert "passes its audit" in run("release", "hw", "--out", "out", cwd=course).output
    wrong = "def newton_sqrt(a, tol):\n    return a / 3 + 1"
    submissions = {
        "wrong": notebook(
            wrong, "def hypotenuse(a, b):\n    return newton_sqrt(a**2 + b**2, 1e-9)"
        ),
        "hangs-the-stand-in": notebook(
            wrong, "def hypotenuse(a, b):\n    return newton_sqrt(-a, 1e-9)"
        ),
    }
    results = grade(tmp_path, "hw", submissions, "--course", course)
    assert {result["status"] for result in results.values()} == {"graded"}
    assert lost(results["wrong"]) == {"newton_sqrt"}
    assert lost(results["hangs-the-stand-in"]) == {"newton_sqrt", "hypotenuse"}


def test_set_up_that_never_ends_is_stopped_and_named(tmp_path):
    audits = {}
    try:
        # All at once, since each takes its whole limit.
        for index, (name, (code, _)) in enumerate(ENDLESS.items()):
            course = make_course(tmp_path / str(index), ROOTS, ASSIGNMENT, QUICK, more=code)
            audits[name] = subprocess.Popen(
                [*IMPATIENT, "audit", "hw"], cwd=course, stderr=subprocess.PIPE, text=True
            )
        for name, audit in audits.items():
            printed = audit.communicate(timeout=300)[1]
            assert (audit.returncode, "Traceback" in printed) == (1, False), printed
            assert [words for words in ENDLESS[name][1] if words not in printed] == [], printed
    finally:
        for audit in audits.values():
            audit.kill()


def test_raising_the_limit_in_the_file_that_new_writes_lets_a_slow_reference_load(tmp_path):
    write_files(tmp_path, {"solved.ipynb": notebook("# Your code here\nbest = 3.5")})
    run("init", tmp_path, "--empty")
    run("new", "hw9", "--from", "solved.ipynb", cwd=tmp_path)
    audits = []
    for name in ("hw1", "hw9"):
        with (tmp_path / f"reference/{name}.py").open("a") as file:
            file.write("import time\ntime.sleep(15)\n")  # Longer than 5 s and 8 s together.
        edit(tmp_path / f"assignments/{name}/assignment.py", "call_seconds=5", "call_seconds=90")
        audits.append(subprocess.Popen([*IMPATIENT, "audit", name], cwd=tmp_path))
    assert [audit.wait() for audit in audits] == [0, 0]
