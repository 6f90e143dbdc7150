"""A wrong answer costs once, however many right variables are computed from it in turn."""

from support import grade, lost, make_course, notebook

REFERENCE = """
import numpy as np

def by_day(hours):
    return hours.reshape(-1, 3)

hours = np.arange(12.0) ** 2
days = by_day(hours)
usual = days.mean(axis=0)
worst = (hours - np.tile(usual, 4)).max()
"""
QUESTIONS = """
q = hw.question(solutions.by_day, points=1)
q.matches([(solutions.hours[:6],)], public=True)
q.matches([(solutions.hours[3:],)])
for name in ("days", "usual", "worst"):
    hw.variable(name, getattr(solutions, name), points=1)
"""


def student(by_day="hours.reshape(-1, 3)", days="by_day(hours)", worst="max"):
    return notebook(
        "import numpy as np\nhours = np.arange(12.0) ** 2",
        f"def by_day(hours):\n    return {by_day}",
        f"days = {days}",
        "usual = days.mean(axis=0)",
        "model = np.tile(usual, 4)",
        f"worst = (hours - model).{worst}()",
    )


def test_follow_through_reaches_the_end_of_a_chain(tmp_path):
    stubs = ["days = ...", "usual = ...", "worst = ..."]
    course = make_course(tmp_path / "course", REFERENCE, QUESTIONS, cells=stubs)
    by_columns = "hours.reshape(3, -1).T"
    submissions = {
        "variable": student(days=by_columns),
        "function": student(by_day=by_columns),
        "two": student(days=by_columns, worst="min"),
    }
    results = grade(tmp_path, "hw", submissions, "--course", course)
    assert {name: lost(result) for name, result in results.items()} == {
        "variable": {"days"},
        "function": {"by_day"},
        "two": {"days", "worst"},
    }
    assert results["variable"]["questions"]["worst"]["follow_through"] == ["days"]


def test_a_skipped_look_at_a_table_holds_no_wrong_answer(tmp_path):
    table = "import pandas as pd\ntable = pd.DataFrame({'a': [3, 1, 2]})"
    given = [table, "# Experiment\ntable.loc[1:].head()", "# Experiment\nother.pop('a')"]
    given.insert(1, "other = table.copy()")
    questions = "hw.variable('most', 3, points=1)\nhw.variable('width', 0, points=1)"
    stubs = ["most = ...", "width = ..."]
    course = make_course(tmp_path / "course", "", questions, cells=[*given, *stubs])
    submissions = {
        "wrong": notebook(*given, "most = table.a.min()", "width = 0"),
        "needs-it": notebook(*given, "most = 3", "width = other.shape[1]"),
    }
    results = grade(tmp_path, "hw", submissions, "--course", course)
    assert (lost(results["wrong"]), results["wrong"]["status"]) == ({"most"}, "graded")
    assert results["needs-it"]["status"] == "needs_review"
