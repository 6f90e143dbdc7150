"""Scores equal those of the real gradescope-utils and the real pytest."""

import pytest
from support import notebook, scores
from unit_course import (
    BLANK,
    GRADESCOPE,
    IMPORTS,
    SOLVED,
    TESTS,
    WRONG_MEAN,
    Course,
    doubts,
    message,
)

DECORATED = f"""{IMPORTS}
import os, sys
import stats

RUNS = []


def setUpModule():
    RUNS.append("module")


class TestStats(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        RUNS.append("class")

    def setUp(self):
        with open("/autograder/source/data.txt") as file:
            self.values = [int(word) for word in file.read().split()]

    @weight(2)
    @number("1.10")
    def test_a_mean(self):
        self.assertEqual(
            stats.mean(self.values), 3
        )

    @weight(1.5)
    @number("1.2")
    @hide_errors("Look at the lecture again.")
    def test_b_secret_error(self):
        self.assertEqual(stats.mean([70, 80]), 75)

    @partial_credit(4)
    def test_c_partial(self, set_score=None):
        set_score(1)
        self.assertEqual(stats.spread(self.values), 5)
        set_score(3)
        self.assertEqual(stats.mean(self.values), 3)
        set_score(4)

    @partial_credit(2)
    def test_d_share(self, set_score=None):
        print("One point for each.")
        set_score((stats.mean([2]) == 2) + (stats.spread([2]) == 0))

    @weight(1)
    def test_e_parts(self):
        for value in 1, 2:
            with self.subTest(value):
                self.assertEqual(stats.mean([value]), value)

    @weight(1)
    def test_f_skips_wrong_work(self):
        if stats.mean([1]) != 1:
            self.skipTest("mean is wrong")

    @weight(1)
    def test_g_setting(self):
        print("kept")
        self.assertEqual(sys.stdout.getvalue(), "kept\\n")
        self.assertEqual((RUNS, os.environ["TERM_NAME"]), (["module", "class"], "fall"))

    def test_no_weight(self):
        pass

    @weight(5)
    @unittest.skip("next year")
    def test_skipped(self):
        pass

    @weight(5)
    def test_skips_itself(self):
        self.skipTest("no GPU")

    @leaderboard("speed")
    def test_leaderboard(self, set_leaderboard_value=None):
        set_leaderboard_value(3)
"""
CLASS = {
    "solved": SOLVED,
    "blank": BLANK,
    "wrong": WRONG_MEAN,
    "syntax": SOLVED.replace("max(values)", "max(values"),
    "exits": SOLVED + "raise SystemExit\n",
    "asks": SOLVED + "input()\n",
    "renamed": SOLVED.replace("def spread", "def range_of"),
    "missing": {"other.py": SOLVED},
}


@pytest.fixture(scope="module")
def decorated(tmp_path_factory):
    files = GRADESCOPE | {"tests/test_stats.py": DECORATED, "data.txt": "1 2 6"}
    files["run_autograder"] = files["run_autograder"].replace("cd ", "export TERM_NAME=fall\ncd ")
    course = Course(tmp_path_factory.mktemp("decorated"), files)
    return course, course.grade(CLASS, assignment=course.zipped())


@pytest.mark.parametrize("student", CLASS)
def test_gradescopes_runner_gives_the_same_scores(decorated, student):
    course, results = decorated
    theirs, ours = course.by_gradescope(student), results[student]["questions"]
    assert {name: (ours[name]["score"], ours[name]["max_score"]) for name in theirs} == theirs
    assert not any(it["score"] for name, it in ours.items() if name not in theirs)
    assert results[student]["status"] == "graded"


def test_the_questions_are_those_that_gradescope_shows_in_its_order(decorated):
    solved = decorated[1]["solved"]
    assert (solved["score"], solved["max_score"]) == (12.5, 12.5)
    assert list(solved["questions"])[:3] == ["test_b_secret_error", "test_a_mean", "test_c_partial"]
    assert list(solved["questions"])[-2:] == ["test_g_setting", "test_no_weight"]


def test_a_failure_shows_its_line_and_its_error(decorated):
    wrong = decorated[1]["wrong"]
    assert "stats.mean(self.values), 3\n)" in message(wrong, "test_a_mean")
    assert "AssertionError: 2.25 != 3" in message(wrong, "test_a_mean")
    assert message(wrong, "test_b_secret_error").endswith(": Look at the lecture again.")
    assert "70" not in message(wrong, "test_b_secret_error")
    assert "1 of 2 points.\nPrinted:\n    One point for each." in message(wrong, "test_d_share")
    assert "in stats.py, line 6" in message(decorated[1]["syntax"], "test_a_mean")


def test_staff_hear_of_a_test_that_the_original_drops(decorated):
    results = decorated[1]
    assert doubts(results["wrong"]) == ["subtest_failed", "test_skipped"]
    assert doubts(results["syntax"]) == doubts(results["missing"]) == ["tests_not_loaded"]
    assert "Not handed in: stats.py." in " ".join(results["missing"]["notes"])


def test_an_error_in_a_class_fixture_costs_only_that_class(tmp_path):
    tests = f"""{GRADESCOPE["tests/test_stats.py"]}

class TestFitted(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.width = 1 / spread([1, 2])

    @weight(1)
    def test_one(self): pass

    @weight(1)
    def test_two(self): pass
"""
    course = Course(tmp_path, GRADESCOPE | {"tests/test_stats.py": tests})
    result = course.grade({"ida": SOLVED.replace("max(", "min(")})["ida"]
    assert scores(result) == {"test_one": 0, "test_two": 0, "test_mean": 2, "test_spread": 0}
    assert "ZeroDivisionError" in message(result, "test_two")
    assert doubts(result) == ["fixture_failed"]
    assert course.by_gradescope("ida") == {}


def test_a_score_above_its_weight_stands(tmp_path):
    bonus = "\n    @partial_credit(1)\n    def test_bonus(self, set_score): set_score(3)\n"
    course = Course(tmp_path, GRADESCOPE | {"tests/test_stats.py": TESTS + bonus})
    result = course.grade({"ida": SOLVED})["ida"]
    assert (result["score"], doubts(result)) == (6, ["score_out_of_range"])
    assert course.by_gradescope("ida")["test_bonus"] == (3, 1)


FOR_PYTEST = {
    "pytest.ini": "[pytest]\nfilterwarnings = error\n",
    "tests/conftest.py": """
        import pytest

        @pytest.fixture(scope="module")
        def calls():
            return []

        @pytest.fixture
        def values(calls, tmp_path):
            calls.append(1)
            (tmp_path / "data").write_text("1 2 6")
            return [int(word) for word in (tmp_path / "data").read_text().split()]
    """,
    "tests/test_alone.py": "def test_alone():\n    pass\n",
    "tests/test_stats.py": """
        import unittest
        import pytest
        from stats import mean, spread

        def test_mean(values):
            assert mean(values) == pytest.approx(3)

        def test_fixture_lasts(values, calls):
            assert len(calls) == 2

        @pytest.mark.parametrize("value", [0, 4])
        def test_single(value):
            assert mean([value]) == value

        class TestSpread:
            def test_empty(self):
                with pytest.raises(ValueError):
                    spread([])

            def test_silent(self, capsys):
                spread([1])
                assert not capsys.readouterr().out

        class Old(unittest.TestCase):
            def test_old(self):
                self.assertEqual(spread([1, 3]), 2)

        @pytest.mark.xfail
        def test_unfinished():
            assert spread([]) == 0
    """,
}


def test_pytest_passes_the_same_tests(tmp_path):
    students = {name: CLASS[name] for name in ("solved", "blank", "wrong", "renamed")}
    warning = "import warnings; print(1); warnings.warn('old'); return max"
    students["noisy"] = SOLVED.replace("return max", warning)
    course = Course(tmp_path, FOR_PYTEST)
    results = course.grade(students)
    assert (results["solved"]["score"], results["solved"]["max_score"]) == (8, 8)
    for student, result in results.items():
        passed = (name for name, score in scores(result).items() if score)
        names = {name.replace("(", "[").replace(")", "]") for name in passed}
        assert (student, names) == (student, course.by_pytest(student))
        assert result["status"] == "graded"
    assert "assert 2.0 == 4" in message(results["wrong"], "test_single(4)")
    assert "cannot import name 'spread'" in message(results["renamed"], "test_alone")


def test_a_converted_notebook_is_imported_as_its_script(tmp_path):
    convert = "jupyter nbconvert --to python /autograder/submission/*.ipynb --output-dir=/autograder/source --output stats"
    script = f"{convert}\ncd /autograder/source\npython3 run_tests.py\n"
    guarded = "if __name__ == '__main__':\n    1 / 0"
    solved = {"hw.ipynb": notebook(SOLVED, guarded)}
    course = Course(tmp_path, GRADESCOPE | {"run_autograder": script}, solved)
    students = {
        "wrong": {"My work (1).ipynb": notebook(WRONG_MEAN, guarded)},
        "raises": {"hw.ipynb": notebook("x = 1", SOLVED.replace("len(values)", "size"))},
        "broken": {"hw.ipynb": notebook(SOLVED, "x = 1\nx / 0")},
    }
    results = course.grade(students)
    assert [results[student]["score"] for student in students] == [1, 1, 0]
    assert course.by_gradescope("wrong") == {"test_mean": (0, 2), "test_spread": (1, 1)}
    assert course.by_gradescope("broken") == {}
    assert "in cell 2, line 2" in message(results["raises"], "test_mean")
    assert "in cell 2, line 2" in message(results["broken"], "test_spread")
    assert doubts(results["broken"]) == ["tests_not_loaded"]
