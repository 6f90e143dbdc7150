"""Slow cells run again after a hang only where the hang may have changed what an answer reads."""

import pytest
from otter_courses import INIT, book, generate, ok_file
from support import DOUBLE, DOUBLE_CHECKS, grade, lost, make_course, notebook

READS_A_LIST = "def double(x):\n    return factors[0] * x"
CHANGES_IT = "while True:\n    factors[0] += 1"
# By student: the cells after the slow one, and how often that must run.
CLASS = {
    "endless": (["while True:\n    pass", DOUBLE], 1),
    "resizes": (
        [
            "import numpy\na = numpy.zeros(2)\na.resize(5)\nk = len(a) - 3",
            "time.sleep(999)",
            "double = lambda x: k * x",
        ],
        1,
    ),
    "asleep": ([DOUBLE, "time.sleep(999)"], 1),
    "twice": (["while True:\n    pass", DOUBLE, "time.sleep(999)"], 1),
    "swallowed": (["try:\n    time.sleep(999)\nexcept:\n    del time", DOUBLE], 1),
    "rebinds": (["two = 2", "while True:\n    two += 1", "def double(x):\n    return two * x"], 1),
    "other_data": (["factors = [2]", CHANGES_IT, DOUBLE], 1),
    "own_data": (["factors = [2]", CHANGES_IT, READS_A_LIST], 2),
    "alias": (
        [
            "factors = [2]\nput = factors.insert",
            "while True:\n    put(0, 3)\n    time.sleep(1)",
            READS_A_LIST,
        ],
        2,
    ),
    "derived": (["factors = [2]", CHANGES_IT, "k = factors[0]\ndouble = lambda x: k * x"], 2),
    "stubborn": (
        ["while True:\n    try:\n        time.sleep(9)\n    except:\n        pass", DOUBLE],
        2,
    ),
}


def slow_cell(folder, student):
    """With no sandbox, it can count its runs in a file of the test's."""
    return f"import time\nopen({str(folder / student)!r}, 'a').write('+')\ntime.sleep(0.4)"


@pytest.mark.parametrize("kind", ["course", "otter"])
def test_points_are_kept_and_slow_cells_run_again_only_if_they_must(tmp_path, kind):
    runs = {name: count for name, (_, count) in CLASS.items()}
    cells = {name: [slow_cell(tmp_path, name), *rest] for name, (rest, _) in CLASS.items()}
    if kind == "course":
        course = make_course(
            tmp_path / "course", DOUBLE, DOUBLE_CHECKS, "limits=Limits(cell_seconds=1.5)"
        )
        name, flags = "hw", ["--course", course]
        files = {student: notebook(*each) for student, each in cells.items()}
    else:
        name = generate(tmp_path / "made", {"q1": ok_file("q1", ">>> double(2)\n4")})
        flags, runs["other_data"] = (
            ["--limit", "cell_seconds=1.5"],
            2,
        )  # Its tests may read anything.
        files = {student: book(INIT, *each) for student, each in cells.items()}
    results = grade(tmp_path, name, files, *flags, "--no-sandbox", "--jobs", 4)
    assert {student: lost(result) for student, result in results.items()} == {
        s: set() for s in runs
    }
    assert {student: len((tmp_path / student).read_text()) for student in runs} == runs
    for result in results.values():
        assert "did not finish in 1.5 s" in " ".join(result["notes"])


def test_naps_between_calls_of_the_judge_count_towards_the_limit(tmp_path):
    checks = "hw.question(solutions.apply, points=1).matches([(abs, -1.5), (abs, 4.0)])"
    reference = "def apply(function, x):\n    return function(x)"
    course = make_course(tmp_path / "course", reference, checks, "limits=Limits(call_seconds=0.5)")
    naps = """
        import time
        def apply(function, x):
            for _ in range(100):
                time.sleep(0.02)
                result = function(x)
            return result
    """
    results = grade(tmp_path, "hw", {"naps": notebook(naps)}, "--course", course)
    assert results["naps"]["status"] == "needs_review"
    assert "did not finish in 0.5 s" in results["naps"]["questions"]["apply"]["message"]
