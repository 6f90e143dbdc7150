"""`audit`, `new --from` and assignment.py work on another tool's assignment."""

import csv

import pytest
from nbgrader_course import write_course
from small_course import SOURCE, holds, work
from support import edit, read_results, run, scores

from autograder._sources import SourceOptions, load_bundle, open_source

ADDED = """
import numpy as np

def vectors(rng):
    for size in (2, 5):
        yield (rng.normal(size=size),)

softmax = hw.question("softmax")
softmax.matches(vectors, points=3)

@softmax.mistake("Exponentiate first.", cost=0.5)
def without_exp(z):
    return np.abs(z) / np.abs(z).sum()

hw.question("test_factorial").matches([(0,), (1,)], name="the ends")
hw.written("why", points=3, rubric={"Gives a reason": 3})
"""
STUDENTS = {
    "solved": work(),
    "absolute": work(("np.exp(z - z.max())", "np.abs(z)")),
    "zero": work(("if n > 1 else 1", "if n > 1 else n")),
    "table": work(("n * factorial(n - 1) if n > 1 else 1", "{5: 120, 7: 5040}.get(n)")),
}


@pytest.fixture
def course(tmp_path):
    write_course(tmp_path, SOURCE, STUDENTS)
    run("init", "--empty", "course", cwd=tmp_path)
    run("new", "ps", "--from", "../source/ps1", cwd=tmp_path / "course")
    return tmp_path / "course"


def add(course, text):
    with (course / "assignments/ps/assignment.py").open("a") as file:
        file.write(text)


def grade(course, ok=True):
    return run("grade", "ps", "../submitted", "--out", "../out", cwd=course, ok=ok).output


def test_the_short_file_grades_as_the_source_does_and_then_grows(course):
    assert [path.name for path in (course / "assignments/ps").iterdir()] == ["assignment.py"]
    grade(course)
    before = read_results(course.parent / "out")
    assert {result["score"] for result in before.values()} == {32}
    assert holds(before["absolute"]) == {"test_softmax": "results_differ"}

    add(course, ADDED)
    grade(course)
    after = read_results(course.parent / "out")
    assert after["solved"]["score"] == 32 and not after["solved"]["doubts"]
    assert scores(after["absolute"])["test_softmax"] == 2
    assert "Exponentiate first." in after["absolute"]["questions"]["test_softmax"]["message"]
    assert holds(after["table"]) == {"test_factorial": "typed_in"}
    assert scores(after["zero"])["test_factorial"] == 2
    assert "else n" in after["zero"]["questions"]["test_factorial"]["cause"]["place"]["code"]


def test_a_late_policy_applies_and_regrades_nobody(course):
    (course.parent / "submitted/solved/ps1/timestamp.txt").write_text("2031-02-04 12:00:00 UTC")
    grade(course)
    path = course / "assignments/ps/assignment.py"
    edit(path, "import Assignment", "import Assignment, LatePolicy")
    edit(path, "source=", "late=LatePolicy(due='2031-02-03 23:59', zone='UTC'), source=")
    assert "Graded 0 of 4" in grade(course)
    with (course.parent / "out/grades.csv").open(encoding="utf-8-sig") as file:
        (row,) = [row for row in csv.DictReader(file) if "solved" in row.values()]
    assert row["days_late"] == "1" and float(row["final_score"]) < 32


def test_another_machine_gets_the_same_assignment(course, tmp_path):
    add(course, ADDED)
    with open_source("ps", SourceOptions(course), [], tmp_path / "out", None) as source:
        for name, path in source.bundle.items():
            (tmp_path / "far" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "far" / name).write_bytes(path.read_bytes())
        far = load_bundle(source.origin["kind"], tmp_path / "far", source.assignment.name)
        assert far.assignment == source.assignment
    assert far.assignment.by_id["why"].rubric == {"Gives a reason": 3}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("hw.question('q9').matches([(1,)])", "no question has this name"),
        ("hw.question('softmax').matches([(1, 2, 3)])", "a plain value on 0 of the 1 cases"),
        ("hw.question('softmax').matches([(1,)], points=9)", "it is worth 4 points"),
        ("hw.question('softmax').matches([(1,)], public=True)", "with hidden cases"),
        ("hw.written('how', points=1)", "They mark: why"),
        ("hw.variable('x', 1, points=1)", "the `source` has the questions"),
    ],
)
def test_a_fault_in_the_file_names_its_line(course, text, said):
    add(course, text)
    output = " ".join(grade(course, ok=False).split())
    assert said in output and "assignment.py, line" in output


def test_its_own_tool_makes_the_release(course):
    said = run("release", "ps", "--out", "release", cwd=course, ok=False).output
    assert "its own tool makes what students get" in said


def test_the_audit_shows_a_few_wrong_answers_that_pass(course):
    said = run("audit", "source/ps1", cwd=course.parent).output
    assert "test_softmax: The tests see a wrong `softmax`, and pass it." in said
    assert 1 <= said.count("\ntest_") <= 4
    assert "test_standardize" not in said and "test_draw" not in said
    add(course, ADDED)
    assert "test_softmax" not in run("audit", "ps", "--all", cwd=course).output


def test_the_audit_fails_if_the_solution_does(tmp_path):
    write_course(tmp_path, work(("x.std()", "x.var()")), {})
    said = run("audit", "source/ps1", cwd=tmp_path, ok=False).output
    assert "fails its own tests here, in test_standardize" in said
