"""Which questions a change to a course is taken to touch."""

import pytest
from support import copy_course, edit, make_course, write_files

from autograder._authoring.homework import load_homework
from autograder._sources.course.source import CourseSource

REFERENCE = """
from dataclasses import dataclass
from functools import cache

@dataclass
class Line:
    slope: float = 2.0

    @property
    def double(self):
        return 2 * self.slope

@cache
def offset():
    return 1.0

def first(x):
    return Line().double * x

def second(x):
    return x + offset()

def third(x):
    return -x
"""
ASSIGNMENT = """
import numpy as np

rng = np.random.default_rng(0)
LEAST = 0.5

first = hw.question(solutions.first, points=1)
first.matches([(rng.normal(),) for _ in range(2)])
second = hw.question(solutions.second, points=1)
second.matches([(rng.normal(),) for _ in range(3)])
third = hw.question(solutions.third, points=1)

@third.check()
def is_negative(answer):
    assert answer(LEAST) < 0

@third.mistake("The sign.")
def same(x):
    return x
"""
ASSIGNMENT_FILE, REFERENCE_FILE = "assignments/hw/assignment.py", "reference/solutions.py"
ALL = {"first", "second", "third"}


def touched(course, name, path, old, new):
    before = CourseSource(load_homework(course, name)).question_versions()
    edit(course / path, old, new)
    after = CourseSource(load_homework(course, name)).question_versions()
    return {question for question in after if after[question] != before[question]}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (ASSIGNMENT_FILE, "LEAST = 0.5", "# A comment.\nLEAST = 0.5", set()),
        (ASSIGNMENT_FILE, "LEAST = 0.5", "LEAST = 0.25", {"third"}),
        (ASSIGNMENT_FILE, "The sign.", "Mind the sign.", {"third"}),
        (ASSIGNMENT_FILE, "range(2)", "range(4)", {"first", "second"}),
        (ASSIGNMENT_FILE, "'Test', ", "'Test', slip_cost=0.5", ALL),
        (ASSIGNMENT_FILE, "LEAST = 0.5", "LEAST = 0.5\nnp.set_printoptions()", ALL),
        (REFERENCE_FILE, "2 * self.slope", "self.slope * 2", {"first"}),
        (REFERENCE_FILE, "return 1.0", "return 2 / 2", {"second"}),
        ("student_template/hw.ipynb", "import numpy as np", "import numpy", ALL),
    ],
)
def test_a_change_touches_the_questions_that_reach_it(tmp_path, path, old, new, expected):
    assert touched(make_course(tmp_path, REFERENCE, ASSIGNMENT), "hw", path, old, new) == expected


@pytest.mark.parametrize(
    "read",
    [
        "globals()['LEAST']",
        "getattr(solutions, 'offset')()",
        "__import__('reference.solutions').solutions.offset()",
    ],
)
def test_code_that_cannot_be_followed_is_touched_by_any_change(tmp_path, read):
    course = make_course(tmp_path, REFERENCE, ASSIGNMENT.replace("(LEAST)", f"({read})"))
    assert touched(course, "hw", REFERENCE_FILE, "2 * self", "3 * self") == {"first", "third"}


def test_each_question_of_hw2_stands_apart(tmp_path):
    change = "assignments/hw2/cases.py", "(37, 12, 12)", "(39, 12, 12)"
    assert touched(copy_course(tmp_path), "hw2", *change) == {"error_rate"}


def test_a_change_to_large_data_touches_every_question(tmp_path):
    course = make_course(tmp_path, REFERENCE, ASSIGNMENT)
    write_files(course, {"assignments/hw/data/rows.csv": b"1,2\n" * 3_000_000 + b"3,4\n"})
    assert touched(course, "hw", "assignments/hw/data/rows.csv", "3,4", "3,5") == ALL
