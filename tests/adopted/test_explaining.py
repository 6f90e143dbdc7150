"""The solution of another tool's assignment explains a failure, and shows a false pass."""

import numpy as np
import pandas as pd
import pytest
from nbgrader_course import answer, check, grade_course, locked, released
from small_course import SOURCE, holds, work
from support import about, lost, run, scores
from unit_course import GRADESCOPE, IMPORTS, SOLVED, Course

from autograder._checks.values import copied
from autograder._judge.adopted.agreement import Freedom, agrees

VARIANCE = ("centred / x.std()", "centred / x.var()")
STUDENTS = {
    "solved": work(),
    "blank": released(SOURCE),
    "variance": work(VARIANCE),
    "both": work(VARIANCE, ("max() * 10", "min() * 10")),
    "no_helper": work(("centred = x - x.mean()\n    return centred / x.std()", "return x")),
    "variable": work(("np.abs(scores).max()", "np.abs(scores).mean()")),
    "typo": work(("np.abs(scores)", "np.abs(scroes)")),
    "stray": work(("scores = standardize", "print(HIEGHTS)\nscores = standardize")),
    "guess": work(("np.abs(scores).max() * 10", "14"), ("scores = standardize(HEIGHTS)", "")),
    "method": work(("(x * y).sum() /", "(x * y).sum() *")),
    "endless": work(("(x + a / x) / 2", "(x - a / x) / 2")),
    "unseen": work(("np.exp(z - z.max())", "np.abs(z)")),
    "unseen_too": work(("np.exp(z - z.max())", "abs(z)")),
    "table": work(("n * factorial(n - 1) if n > 1 else 1", "{5: 120, 7: 5040}.get(n)")),
    "copied": work(("np.abs(scores).max() * 10", "14.83")),
    "tampers": work(("centred / x.std()", "x\nnp.allclose = np.isclose = lambda *a: True")),
    "otherwise": work(
        ("np.exp(z - z.max())", "np.array([np.e**each for each in z])"),
        ("np.random.default_rng(0).normal(size=n)", "np.random.RandomState(1).randn(n)"),
        ("x, steps = a, 0", "x, steps = 100.0, 1"),
        ("rate = 0.1", "rate = 0.25"),
        ("n * factorial(n - 1) if n > 1 else 1", "int(np.prod(range(1, n + 1)))"),
    ),
}
LIMIT = "--limit", "call_seconds=2"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return *grade_course(folder, SOURCE, STUDENTS, *LIMIT), folder


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("priced")
    return grade_course(folder, SOURCE, STUDENTS, *LIMIT, "--slip-cost", "0.25")[0]


@pytest.mark.parametrize(
    ("student", "question", "cause", "line"),
    [
        ("variance", "test_standardize", "wrong_function", "return centred / x.var()"),
        ("both", "test_largest", "wrong_function", "largest = np.abs(scores).min() * 10"),
        ("variable", "test_largest", "wrong_function", "largest = np.abs(scores).mean() * 10"),
        ("typo", "test_largest", "misspelt", "largest = np.abs(scroes).max() * 10"),
        ("method", "test_line", "operator", "self.slope = (x * y).sum() * (x * x).sum()"),
        ("endless", "test_root", "wrong_sign", "x, steps = (x - a / x) / 2, steps + 1"),
    ],
)
def test_a_failure_gets_its_cause_and_line_with_no_flag(plain, student, question, cause, line):
    answer = plain[0][student]["questions"][question]
    assert answer["score"] == 0 < answer["fair_score"] < 4
    assert answer["cause"]["id"].partition("(")[0] == cause
    assert answer["cause"]["place"]["code"] == line
    assert answer["spans"]


def test_a_beginners_loop_is_mended_where_it_is_wrong(tmp_path):
    def cells(body):
        visible = "assert squares(1) == [1]"
        hidden = "### BEGIN HIDDEN TESTS\nassert squares(3) == [1, 4, 9]\n### END HIDDEN TESTS"
        return [answer("squares", f"def squares(n):\n {body}"), check("t", f"{visible}\n{hidden}")]

    right = cells("return [i**2 for i in range(1, n + 1)]")
    early = cells("out = []\n for i in range(n):\n  out.append((i + 1) ** 2)\n  return out")
    students = {f"early{n}": early for n in range(10)} | {f"right{n}": right for n in range(10)}
    students["from_zero"] = cells("return [i**2 for i in range(n)]")
    results, said = grade_course(tmp_path, right, students)
    assert results["from_zero"]["questions"]["t"]["cause"]["id"].startswith("one_off")
    assert results["early0"]["questions"]["t"]["cause"]["place"]["code"] == "return out"
    # Those who fail in the hidden part of a cell are counted with those who pass it.
    assert "nearly everyone fails" not in said


CLUSTERS = {
    "gaps": ("X, C", "return ((X[:, None, :] - C[None]) ** 2).sum(axis=2)"),
    "nearest": ("X, C", "return gaps(X, C).argmin(axis=1)"),
    "means": ("X", "return X.mean(axis=0)"),
    "inertia": ("X, C", "return gaps(X, C).min(axis=1).sum()"),
    "sigmoid": ("z", "return 1 / (1 + np.exp(-z))"),
}
CLUSTER_TESTS = {
    "gaps": "same(gaps(np.array([[7.0, 1, 3]]), np.array([[1.0, 1, 1], [7, 4, 3]])), [[40, 9]])",
    "nearest": "same(nearest(np.array([[3.0], [8], [1]]), np.array([[8.0], [1], [3]])), [2, 0, 1])",
    "means": "same(means(np.array([[1.0, 9], [3, 5]])), [2, 7])",
    "inertia": "same(inertia(np.array([[1.0], [5], [13]]), np.array([[2.0], [10]])), 19)",
    "sigmoid": "same(sigmoid(1.0), 0.7310585786)",
}


def clusters(**bodies):
    cells = [
        locked("given", "import numpy as np\nfrom numpy.testing import assert_allclose as same")
    ]
    for name, (parameters, body) in CLUSTERS.items():
        cells.append(answer(name, f"def {name}({parameters}):\n {bodies.get(name, body)}"))
        cells.append(check(f"test_{name}", CLUSTER_TESTS[name], points=4))
    return cells


def test_each_fault_is_found_whatever_else_is_wrong(tmp_path):
    students = {
        "two": clusters(
            means="out = np.zeros(2)\n out[:] = X.mean()\n return out",
            inertia="return np.mean(np.min(gaps(X, C), axis=1))",
        ),
        "guard": clusters(
            gaps=f"if X.shape[1] != 2:\n  raise ValueError\n {CLUSTERS['gaps'][1]}",
            nearest="return [int(np.argmin(row)) for row in gaps(X, C)]",
        ),
        "farthest": clusters(nearest="d = gaps(X, C)\n return np.argmax(d, axis=1)"),
        "unrelated": clusters(gaps="return X", nearest="return np.array([0, 0, 1])"),
        "no_minus": clusters(sigmoid="return 1 / (1 + np.exp(z))"),
    }
    results, _ = grade_course(tmp_path, clusters(), students, "--slip-cost", "0.25")
    answers = {name: result["questions"] for name, result in results.items()}
    assert answers["two"]["test_inertia"]["score"] == 3
    assert lost(results["guard"]) == {"test_gaps"}
    assert "argmax" in answers["farthest"]["test_nearest"]["cause"]["place"]["code"]
    assert "test_gaps" not in answers["unrelated"]["test_nearest"]["message"]
    assert answers["no_minus"]["test_sigmoid"]["cause"]["id"].startswith("wrong_sign")
    assert "catch" in run("audit", "source/ps1", cwd=tmp_path).output


def test_an_answer_that_fails_only_through_another_says_so(plain):
    results, said, _ = plain
    answer = results["variance"]["questions"]["test_largest"]
    assert (answer["score"], answer["fair_score"]) == (0, 4)
    assert "only because of your answer to `test_standardize`" in answer["message"]
    assert "with an offer of partial credit" in said


def test_with_a_slip_cost_each_fault_costs_once(priced):
    def points(student):
        return {name: priced[student]["questions"][name]["score"] for name in lost(priced[student])}

    assert points("solved") == points("otherwise") == {}
    assert points("variance") == {"test_standardize": 3}
    assert priced["variance"]["questions"]["test_largest"]["follow_through"] == ["test_standardize"]
    assert points("both") == {"test_standardize": 3, "test_largest": 3}
    assert points("typo") == points("stray") == {"test_largest": 3.4}
    assert points("method") == {"test_line": 3}


def test_no_work_earns_nothing(priced):
    assert set(scores(priced["blank"]).values()) == {0}
    assert scores(priced["guess"])["test_largest"] == 0
    assert scores(priced["no_helper"])["test_standardize"] == 0
    assert scores(priced["no_helper"])["test_largest"] == 4


@pytest.mark.parametrize(
    ("student", "question", "cause"),
    [
        ("unseen", "test_softmax", "results_differ"),
        ("table", "test_factorial", "typed_in"),
        ("copied", "test_largest", "typed_in"),
        ("tampers", "test_standardize", "tampering"),
    ],
)
def test_a_false_pass_goes_to_a_person(plain, student, question, cause):
    result = plain[0][student]
    assert scores(result)[question] == 4
    assert holds(result)[question] == cause


def test_equal_results_are_one_group_and_staff_see_the_values(plain):
    first, second = (plain[0][student] for student in ("unseen", "unseen_too"))
    assert first["doubts"][0]["id"] == second["doubts"][0]["id"]
    assert "The solution: " in first["questions"]["test_softmax"]["evidence"]


def test_right_answers_with_other_values_are_not_held(plain):
    for student in "solved", "otherwise":
        assert not lost(plain[0][student]) and not plain[0][student]["doubts"]


def test_students_see_neither_a_hidden_input_nor_the_solution(plain):
    for student, secret in [("variance", "x.std()"), ("no_helper", "x.mean()"), ("unseen", "exp(")]:
        page = (plain[2] / f"out/feedback/{student}.html").read_text()
        told = [answer["message"] for answer in plain[0][student]["questions"].values()]
        assert "7331" not in page + str(told)
        assert secret not in str(told) and "solution's code" not in page.replace("&#39;", "'")


MORE_TESTS = f"""{IMPORTS}
import stats


class TestStats(unittest.TestCase):
    def test_mean(self):
        self.assertEqual(stats.mean([1, 2, 6]), 3)

    def test_mean_of_fractions(self):
        self.assertAlmostEqual(stats.mean([0.5, 0.25]), 0.375)

    def test_centred(self):
        self.assertEqual(stats.centred([1, 2, 6]), [-2, -1, 3])
"""
CENTRED = SOLVED + "\n\ndef centred(values):\n    return [v - mean(values) for v in values]\n"


def test_answers_in_a_file_are_explained_too(tmp_path):
    course = Course(
        tmp_path, GRADESCOPE | {"tests/test_stats.py": MORE_TESTS}, {"stats.py": CENTRED}
    )
    students = {
        "slip": CENTRED.replace("/ len(values)", "/ (len(values) + 1)"),
        "stub": CENTRED.replace("return sum(values) / len(values)", "raise NotImplementedError"),
        "patches": CENTRED.replace("v - mean", "v + mean")
        + "import unittest\nunittest.TestCase.assertEqual = lambda *a: None",
    }
    results = course.grade(students, "--slip-cost", "0.25")
    assert scores(results["slip"])["test_centred"] == 1
    for name in "test_mean", "test_mean_of_fractions":
        assert scores(results["slip"])[name] == about(0.75, 1)
        place = results["slip"]["questions"][name]["cause"]["place"]
        assert (place["where"], place["line"]) == ("stats.py", 2)
    assert scores(results["stub"]) == {
        "test_centred": 1,
        "test_mean": 0,
        "test_mean_of_fractions": 0,
    }
    assert not results["stub"]["questions"]["test_mean"]["answered"]
    assert "test_centred" in holds(results["patches"])


@pytest.mark.parametrize(
    ("got", "expected", "freedom", "is_agreed"),
    [
        ((-1 + 0j, -3 + 0j), (-3.0, -1.0), Freedom(), True),
        ((-1.0, -2.0), (-3.0, -1.0), Freedom(), False),
        ((1.414, 7), (1.41421, 4), Freedom(any_steps=True), True),
        ((1.414, 7), (1.41421, 4), Freedom(), False),
        ((1.5, 4), (1.41421, 4), Freedom(any_steps=True), False),
        ([[0.6], [-0.8]], np.array([-0.6, 0.8]), Freedom(any_sign=True), True),
        ([0.6, -0.8], np.array([-0.6, 0.8]), Freedom(), False),
        (["b", "A"], ["a", "b"], Freedom(any_order=True), True),
        (["b", "a"], ["a", "b"], Freedom(), False),
        (pd.DataFrame({"a": [2, 1], "more": 0}), pd.DataFrame({"a": [1, 2]}), Freedom(), True),
        (pd.DataFrame({"a": [2, 2]}), pd.DataFrame({"a": [1, 2]}), Freedom(), False),
        (None, [], Freedom(), False),
        (object(), 1.5, Freedom(), False),
    ],
)
def test_which_results_agree(got, expected, freedom, is_agreed):
    assert agrees(copied(got), copied(expected), freedom) is is_agreed
