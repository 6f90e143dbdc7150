"""After a change to the course, `grade` runs only what it touches, and stores a fresh run's results."""

import pytest
from support import edit, lost, make_course, notebook, read_results, run, scores, write_files

REFERENCE = """
import numpy as np

SPREAD = 1.0

def centre(x):
    return x - np.mean(x)

def spread(x):
    return float(np.sqrt(np.mean(centre(x) ** 2))) * SPREAD

def largest(x):
    return float(np.max(np.abs(x)))

def total(x):
    return float(np.sum(x))
"""
# Each question's last check notes in a file that it has run.
ASSIGNMENT = """
import numpy as np

def vectors(rng):
    for size in (3, 6):
        yield (rng.uniform(1, 2, size),)

def negatives(rng):
    yield (rng.uniform(-2, -1, 5),)

def declare(question):
    question.matches([(np.array([1.0, 2.0, 6.0]),)], public=True)
    question.matches(vectors)
    name = question._question.name

    @question.check(points=0)
    def is_noted(answer):
        with open(LOG, "a") as log:
            print(name, file=log)

    return question

centre = declare(hw.question(solutions.centre, points=4))
spread = declare(hw.question(solutions.spread, points=4, builds_on=[centre]))
largest = declare(hw.question(solutions.largest, points=4))
total = declare(hw.question(solutions.total, points=4))
"""
RIGHT = {
    "centre": "def centre(x):\n    return x - x.mean()",
    "spread": "def spread(x):\n    return np.mean(centre(x) ** 2) ** 0.5",
    "largest": "def largest(x):\n    return np.abs(x).max()",
    "total": "def total(x):\n    return x.sum()",
}
CLASS = {
    "right": {},
    "follows": {"centre": "def centre(x):\n    return x + x.mean()"},
    "by_size": {"centre": "def centre(x):\n    return x - np.abs(x).mean()"},
    "no_abs": {"largest": "def largest(x):\n    return x.max()"},
    "two_wrong": {
        "spread": "def spread(x):\n    return np.mean(centre(x) ** 2)",
        "total": "def total(x):\n    return x[1:].sum()",
    },
    "exits": {"total": "def total(x):\n    raise SystemExit"},
    "stateful": {
        "centre": "seen = []\ndef centre(x):\n    seen.append(x)\n    return x - x.mean()",
        "largest": "def largest(x):\n    return np.abs(x).max() * bool(seen)",
    },
}
NEW_CHECK = "total = declare("


class Course:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log"
        more = f"LOG = {str(self.log)!r}\n"
        make_course(folder, REFERENCE, ASSIGNMENT, "slip_cost=0.25", more)
        self.assignment = folder / "assignments/hw/assignment.py"
        self.reference = folder / "reference/solutions.py"

    def grade(self, out, students=CLASS):
        files = {
            f"{name}.ipynb": notebook("import numpy as np", *(RIGHT | CLASS[name]).values())
            for name in students
        }
        work = write_files(self.folder / f"{out}-work", files)
        self.log.write_text("")
        done = run("grade", "hw", work, "--out", self.folder / out, "--course", self.folder)
        self.said, self.checked = done.output, self.log.read_text().split()
        return read_results(self.folder / out)

    def regrade(self):
        """Both folders must end up with the same results."""
        fresh = self.grade(f"fresh{len(list(self.folder.glob('fresh*')))}")
        assert self.grade("out") == fresh
        return fresh


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Each test changes it further."""
    course = Course(tmp_path_factory.mktemp("course"))
    course.grade("out")
    return course


def test_a_new_check_regrades_its_question(course):
    edit(course.assignment, NEW_CHECK, f"largest.matches(negatives)\n{NEW_CHECK}")
    results = course.regrade()
    assert "Regrading largest, and" in course.said
    assert lost(results["no_abs"]) == {"largest"}
    assert lost(results["stateful"]) == set()
    assert course.checked.count("largest") >= course.checked.count("spread") + 4


def test_a_new_check_on_a_helper_keeps_follow_through(course):
    edit(course.assignment, NEW_CHECK, f"centre.matches(negatives)\n{NEW_CHECK}")
    results = course.regrade()
    assert "Regrading centre, and" in course.said
    assert lost(results["by_size"]) == lost(results["follows"]) == {"centre"}
    assert results["follows"]["questions"]["spread"]["follow_through"] == ["centre"]


def test_changed_points_regrade_one_question(course):
    edit(course.assignment, "spread, points=4", "spread, points=6")
    results = course.regrade()
    assert "Regrading spread, and" in course.said
    assert scores(results["follows"])["spread"] == 6


def test_a_changed_helper_regrades_those_whose_reference_uses_it(course):
    edit(course.reference, "x - np.mean(x)", "x - np.median(x)")
    results = course.regrade()
    assert "Regrading centre, spread, and" in course.said
    assert results["right"]["questions"]["spread"]["follow_through"] == ["centre"]


def test_a_change_that_cannot_be_placed_regrades_everything(course):
    edit(course.assignment, "def vectors", "np.seterr(under='ignore')\n\ndef vectors")
    course.regrade()
    assert "Regrading" not in course.said
    assert min(map(course.checked.count, RIGHT)) >= len(CLASS)


def test_an_answer_that_falls_is_tried_after_all_the_earlier_ones(tmp_path, monkeypatch):
    """Its state lies in a library, where no reading of the code finds it."""
    allows_more = "def centre(x):\n    sys.setrecursionlimit(9000)\n    return x - x.mean()"
    recurses = "def total(x):\n    return x[0] + total(x[1:]) if len(x) else 0.0"
    monkeypatch.setitem(CLASS, "deep", {"centre": f"import sys\n{allows_more}", "total": recurses})
    course = Course(tmp_path)
    course.grade("out", ["deep"])
    with course.assignment.open("a") as assignment:
        assignment.write("total.matches([(np.ones(4000),)])\n")
    assert not lost(course.grade("out", ["deep"])["deep"])
