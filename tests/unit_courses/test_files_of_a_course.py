"""Whose files count, what students may read, and what a course gets told before grading."""

import json

import pytest
from support import notebook, run, scores, write_files
from unit_course import (
    BLANK,
    GRADESCOPE,
    IMPORTS,
    LAUNCHER,
    SCRIPT,
    SOLVED,
    TESTS,
    WRONG_MEAN,
    Course,
    doubts,
    message,
)

from autograder._sources import load_bundle
from autograder._sources.source import Command, SourceOptions
from autograder._sources.unittest.source import UnitSource

PLAIN = """
from stats import mean
from tolerance import CLOSE

def test_mean():
    assert abs(mean([1, 2, 6]) - 3) < CLOSE
"""
PROJECT = {"tests/test_stats.py": PLAIN, "tolerance.py": "CLOSE = 1e-9", "data/a.txt": "1"}


def test_a_students_own_tests_and_settings_have_no_effect(tmp_path):
    course = Course(tmp_path, PROJECT | {"stats.py": BLANK}, PROJECT | {"stats.py": SOLVED})
    hook = "def pytest_pyfunc_call():\n    return True"
    meddling = {
        "stats.py": WRONG_MEAN,
        "conftest.py": hook,
        "tests/conftest.py": hook,
        "tests/test_stats.py": "def test_mean(): pass",
        "tolerance.py": "CLOSE = 99",
        "tolerance/__init__.py": "CLOSE = 99",
    }
    untidy = {"stats.py": SOLVED, "test_mine.py": "def (", "pytest.ini": "[pytest]\naddopts = --no"}
    students = {
        "meddling": meddling,
        "untidy": untidy,
        "nested": {"hw/stats.py": "from mine import *", "hw/mine.py": SOLVED},
        "numbered": {"stats-2.py": SOLVED},
    }
    results = course.grade(students)
    assert [results[student]["score"] for student in students] == [0, 1, 1, 1]
    assert results["numbered"]["notes"] == ["stats-2.py was graded as stats.py."]
    assert "yours replace the students': tolerance.py" in course.said


def test_the_instructors_solution_reaches_no_student(tmp_path):
    course = Course(tmp_path, GRADESCOPE | {"stats.py": SOLVED, "answers/stats.py": SOLVED})
    students = {"absent": {"notes.txt": "soon"}, "borrows": "from answers.stats import *"}
    # The zip's own copy is enough to list the tests.
    results = course.grade(students | {"right": SOLVED}, solved=False)
    assert [results[student]["score"] for student in [*students, "right"]] == [0, 0, 3]


def test_paths_under_autograder_lead_to_the_work(tmp_path):
    tests = f"""{IMPORTS}
import sys
from gradescope_utils.autograder_utils.files import check_submitted_files
sys.path.insert(0, "/autograder/submission")

class TestFiles(unittest.TestCase):
    @weight(1)
    def test_files(self):
        self.assertEqual(check_submitted_files(["stats.py", "notes.txt"]), [])

    @weight(2)
    def test_mean(self):
        import stats
        stats.mean([1])
"""
    files = {"run_autograder": "cd source\npython3 run_tests.py", "tests/test_stats.py": tests}
    course = Course(tmp_path, GRADESCOPE | files, {"stats.py": SOLVED, "notes.txt": "mine"})
    result = course.grade({"ida": SOLVED.replace("len(", "size(")})["ida"]
    assert result["notes"][0].startswith("Not handed in: notes.txt.")
    assert "['notes.txt']" in message(result, "test_files")
    assert "in stats.py, line 2" in message(result, "test_mean")


def test_nothing_of_a_hidden_test_is_shown(tmp_path):
    tests = f'''{TESTS}
    @weight(1)
    @visibility("after_published")
    def test_a_hidden(self):
        """The mean of 31337."""
        self.assertEqual(mean([31337]), 31337)
'''
    telling = """
        seen = []
        def mean(values):
            seen.append(values)
            text = open("tests/test_stats.py").read()
            raise ValueError(seen, text[text.index("def test_a_hidden") :])
        def spread(values):
            return 5
    """
    course = Course(tmp_path, GRADESCOPE | {"tests/test_stats.py": tests})
    result = course.grade({"ida": telling})["ida"]
    assert "def test_a_hidden" in message(result, "test_mean")
    assert not result["questions"]["test_a_hidden"]["checks"][0]["public"]
    assert "31337" not in json.dumps(result)


def test_a_hidden_file_stays_hidden_although_its_test_was_stopped(tmp_path):
    hidden = f"""{IMPORTS}
from stats import spread
INPUT = [31337]

class TestHidden(unittest.TestCase):
    @weight(1)
    @visibility("hidden")
    def test_hidden(self):
        spread(INPUT)
"""
    telling = """
        import os
        def mean(values):
            text = open("tests/test_hidden.py").read()
            raise ValueError("It says:", text)
        def spread(values):
            return 5 if len(values) > 1 else os._exit(0)
    """
    course = Course(tmp_path, GRADESCOPE | {"tests/test_hidden.py": hidden})
    result = course.grade({"ida": telling})["ida"]
    assert "It says" in message(result, "test_mean")
    assert "31337" not in json.dumps(result)


def test_a_notebook_that_the_tests_import_needs_no_script(tmp_path):
    course = Course(tmp_path, {"test_stats.py": TESTS}, {"stats.ipynb": notebook(SOLVED)})
    work = {"stats.ipynb": notebook("%matplotlib inline", WRONG_MEAN)}
    assert scores(course.grade({"ida": work})["ida"]) == {"test_mean": 0, "test_spread": 1}


def test_a_hang_costs_one_test_and_a_replaced_assertion_is_held(tmp_path):
    students = {
        "hangs": SOLVED.replace("return sum", "while True: pass\n    return sum"),
        "waits": f"{SOLVED}while True: pass",
        "replaces": f"{BLANK}import unittest\nunittest.TestCase.assertEqual = lambda *_: None",
    }
    results = Course(tmp_path, GRADESCOPE).grade(
        students, "--limit", "call_seconds=1", "--limit", "cell_seconds=2"
    )
    assert results["waits"]["status"] == "needs_review"
    assert "files could not be imported" in results["waits"]["notes"][0]
    assert scores(results["hangs"]) == {"test_mean": 0, "test_spread": 1}
    assert doubts(results["replaces"]) == ["tampering"]


def test_names_are_qualified_only_where_they_clash(tmp_path):
    other = TESTS.replace("test_spread", "test_range")
    second = "\nclass TestMore(unittest.TestCase):\n    def test_range(self): pass\n"
    course = Course(tmp_path, {"tests/test_a.py": TESTS, "tests/test_b.py": other + second})
    assert list(scores(course.grade({"ida": SOLVED})["ida"])) == [
        *("test_a.test_mean", "test_spread", "TestMore.test_range"),
        *("test_b.test_mean", "TestStats.test_range"),
    ]


def test_a_project_may_hold_its_solution_its_class_and_its_results(tmp_path):
    files = {"test_stats.py": TESTS, "solved/stats.py": SOLVED, "in/ida/stats.py": WRONG_MEAN}
    command = "grade", ".", "in", "--out", "out", "--jobs", 1
    run(*command, "--solution", "solved", cwd=write_files(tmp_path, files))
    first = (tmp_path / "out/results/ida.json").read_bytes()
    run(*command, cwd=tmp_path)
    assert (tmp_path / "out/results/ida.json").read_bytes() == first
    assert json.loads(first)["score"] == 1


def test_another_machine_loads_the_same_assignment_from_the_bundle(tmp_path):
    course = Course(tmp_path, GRADESCOPE)
    command = Command(
        str(course.source), SourceOptions(solution=course.solution), [], course.out, None
    )
    with UnitSource.open(command) as source:
        files = {name: path.read_bytes() for name, path in source.bundle.items()}
        copy = load_bundle(
            "unittest", write_files(tmp_path / "copy", files), source.assignment.name
        )
        assert copy.assignment == source.assignment


@pytest.mark.parametrize(
    ("changes", "solved", "said"),
    [
        ({"run_autograder": SCRIPT + "python3 curve.py\n"}, True, "\n    python3 curve.py\n"),
        ({"tests/test_stats.py": "import absent_tables"}, True, "`pip install absent_tables`"),
        ({"tests/test_stats.py": TESTS + "        import absent_tables"}, True, "pip install"),
        ({"tests/test_stats.py": TESTS + "def ("}, True, "tests/test_stats.py, line 15"),
        ({"tests/test_stats.py": TESTS.replace("), 5)", "), 6)")}, True, "5 != 6"),
        ({"tests/test_stats.py": ""}, True, "finds no test"),
        ({"run_autograder": SCRIPT.replace("stats", "maths")}, True, "lacks what run_autograder"),
        ({}, False, "Give --solution"),
        ({"run_autograder": None, "stats.py": SOLVED}, False, "their own stats.py"),
    ],
)
def test_bad_input_is_refused_before_any_grading(tmp_path, changes, solved, said):
    assert said in Course(tmp_path, GRADESCOPE | changes).refusal(solved=solved)
    assert not list(tmp_path.glob("out/results/*"))


def test_a_project_that_is_its_own_solution_is_refused(tmp_path):
    solved = PROJECT | {"stats.py": SOLVED}
    assert "which files students hand in" in Course(tmp_path, solved, solved).refusal()


def test_a_post_processor_is_named(tmp_path):
    launcher = "def late(results):\n    results['score'] -= 1\n" + LAUNCHER
    launcher = launcher.replace("stream=f", "stream=f, post_processor=late")
    course = Course(tmp_path, GRADESCOPE | {"run_tests.py": launcher})
    assert course.grade({"ida": SOLVED})["ida"]["score"] == 3
    assert "post_processor of run_tests.py is not honoured" in course.said


def test_a_courses_assignment_wins_over_a_folder_of_its_name(tmp_path):
    write_files(tmp_path, {"hw2/test_stats.py": TESTS, "in/ida/stats.py": SOLVED})
    arguments = "hw2", "in", "--out", "out", "--solution", "in/ida"
    assert "A course sets" in run("grade", *arguments, cwd=tmp_path, ok=False).output


def test_weights_that_only_conftest_knows_are_asked_for(tmp_path):
    hook = "WEIGHTS = {'test_mean': 5}\ndef pytest_terminal_summary():\n    print(WEIGHTS)"
    project = PROJECT | {"tests/conftest.py": hook}
    course = Course(tmp_path, project | {"stats.py": BLANK}, project | {"stats.py": SOLVED})
    with pytest.raises(AssertionError, match="give the tests their points"):
        course.grade({"ida": {"stats.py": SOLVED}})
