"""One small assignment in each tool's form: `double`, with a public test and a hidden one.

Each hides something wherever its tool lets a course do so. Whatever is hidden has 4321 in it.
"""

import shutil
from collections.abc import Callable
from typing import NamedTuple

import nbgrader_course as nb
import otter_courses as ot
import unit_course as unit
from nbformat import v4
from support import run, write_files

RIGHT = "def double(x):\n    return 2 * x"


class Kind(NamedTuple):
    hw: str
    """How `open` and `grade` name it."""
    flags: str
    """For `open` alone, since they are stored."""
    question: str
    """The one with the public test."""
    file: str
    work: Callable[[str], bytes]
    solution: str
    """A file of the instructor's."""


def otter_master(folder):
    def test(source, shown):
        cell = ot.code(source)
        cell.outputs = [v4.new_output("execute_result", {"text/plain": shown})]
        return cell

    config = """# ASSIGNMENT CONFIG
name: hw
autograder_files: [answers.txt]
seed: {variable: rng_seed, autograder_value: 4321, student_value: 7}
export_cell: {pdf: false}
"""
    tests = [
        test("double(3)", "6"),
        test("# HIDDEN\ndouble(-4321) == int(open('answers.txt').read().split()[1])", "True"),
    ]
    answer = ot.code(f"{RIGHT} # SOLUTION")
    master = ot.book(
        v4.new_raw_cell(config),
        "rng_seed = 4321",
        *ot.question("name: q1\npoints: 2", "Write `double`.", answer, tests),
    )
    write_files(folder, {"master/hw.ipynb": master, "master/answers.txt": "-4321 -8642"})
    return Kind("master/hw.ipynb", "", "q1", "hw.ipynb", _otter_work, "master/hw.ipynb")


def _otter_work(code):
    return ot.book(ot.INIT, "rng_seed = 7", code, 'grader.check("q1")')


OTTER_FUNCTIONS = """\
from otter.test_files import test_case

OK_FORMAT = False
name = "q1"
CASES = [-4321]


@test_case(points=1)
def test_small(double):
    assert double(3) == 6


@test_case(points=1, hidden=True)
def test_large(double):
    from oracle import times_4321

    assert all(double(x) == 2 * x for x in CASES) and times_4321(0) == 0
"""


def otter_zip(folder):
    """With no notebook around it. It shows hidden tests once they are graded."""
    files = {"oracle.py": "def times_4321(x):\n    return 4321 * x\n"}
    tests = {"q1": OTTER_FUNCTIONS}
    archive = ot.generate(folder / "made", tests, files, assignment_name="hw", show_hidden=True)
    ot.alone(archive, folder / "alone")
    write_files(folder, {"solved.ipynb": _otter_work(RIGHT)})
    flags = "--solution solved.ipynb --slip-cost 0.25"
    return Kind("alone/autograder.zip", flags, "q1", "hw.ipynb", _otter_work, "solved.ipynb")


NBGRADER = [
    nb.answer("double", RIGHT),
    nb.check(
        "test_double",
        """
        assert double(3) == 6
        ### BEGIN HIDDEN TESTS
        import math as math_4321
        assert math_4321.isclose(double(-4321), -8642)
        ### END HIDDEN TESTS
        """,
        points=2,
    ),
    nb.manual("why", "Since 4321 is so.", points=1),
]


def _nbgrader_work(code, source=NBGRADER):
    cells = nb.filled(nb.released(source), why="Because.")
    cells[0]["source"] = code
    return nb.book(cells)


def nbgrader(folder):
    nb.write_course(folder, NBGRADER, {})
    return Kind("source/ps1", "", "test_double", "hw.ipynb", _nbgrader_work, "source/ps1/hw.ipynb")


def grown(folder):
    """Its source has only a public test. The course adds the hidden check, and the limit."""
    source = [NBGRADER[0], nb.check("test_double", "assert double(3) == 6", 2), NBGRADER[2]]
    nb.write_course(folder, source, {})
    run("init", "--empty", "course", cwd=folder)
    run("new", "ps", "--from", "../source/ps1", cwd=folder / "course")
    path = folder / "course/assignments/ps/assignment.py"
    text = path.read_text().replace("import Assignment", "import Assignment, Limits")
    text = text.replace("source=", "limits=Limits(cell_seconds=7), seed=5, source=")
    path.write_text(text + 'hw.question("double").matches([(-4321,)], points=1)\n')

    def work(code):
        return _nbgrader_work(code, source)

    return Kind("ps --course course", "", "test_double", "hw.ipynb", work, "source/ps1/hw.ipynb")


UNITTEST = f"""{unit.IMPORTS}
import oracle
from stats import double

LARGE = -4321


def expected():
    return int(open("answers.txt").read().split()[1])


class TestDouble(unittest.TestCase):
    @weight(1)
    def test_small(self):
        self.assertEqual(double(3), 6)

    @weight(1)
    @visibility("after_published")
    def test_large(self):
        self.assertEqual(double(LARGE), expected())
        self.assertEqual(double(4321), oracle.double(4321))
"""


def gradescope_zip(folder):
    files = unit.GRADESCOPE | {
        "tests/test_stats.py": UNITTEST,
        "answers.txt": "-4321 -8642",
        "oracle.py": f"# 4321\n{RIGHT}",
        "old/stats_solved.py": f"# 4321\n{RIGHT}",
    }
    course = unit.Course(folder, files, {"stats.py": RIGHT})
    shutil.move(course.zipped(), folder / "hw-autograder.zip")
    flags = "--solution solved"
    return Kind("hw-autograder.zip", flags, "test_small", "stats.py", str.encode, "solved/stats.py")


PYTEST = """\
import pytest
from gradescope_utils.autograder_utils.decorators import visibility
from stats import double

CASES = [-4321]


@pytest.fixture
def expected():
    return int(open("hidden/" + "0.txt").read().split()[1])


def test_small():
    assert double(3) == 6


@pytest.mark.parametrize("x", CASES)
@visibility("hidden")
def test_large(x, expected):
    assert double(x) == expected
"""


def pytest_folder(folder):
    files = {"test_stats.py": PYTEST, "hidden/0.txt": "-4321 -8642"}
    unit.Course(folder, files, {"stats.py": RIGHT})
    flags = "--solution solved"
    return Kind("autograder", flags, "test_small", "stats.py", str.encode, "solved/stats.py")


KINDS = [otter_master, otter_zip, nbgrader, grown, gradescope_zip, pytest_folder]
