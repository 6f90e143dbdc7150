"""Estimators as arguments and variables, arguments that change in place, and scaffolding."""

import pytest
from support import grade, lost, notebook, run, write_files

IMPORTS = """import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler"""
SCAFFOLDING = "def step(w, state):\n    new = None\n    # TODO\n    state['steps'] = state['steps'] + np.int64(1)\n    return new"
RIGHT = {
    "fitted": "def fitted(model, X, y):\n    return model.fit(X, y).score(X, y)",
    "step": SCAFFOLDING.replace("None\n    # TODO", "w - state['rate']\n    state['rate'] /= 2"),
    "X": "X = np.array([[0.0], [1.0], [5.0]])",
    "scaler": "scaler = StandardScaler()",
    "pipeline": "pipeline = make_pipeline(scaler, LinearRegression()).fit(X, X[:, 0])",
    "names": "names = ['b', 'a']",
}
ASSIGNMENT = """
    import numpy as np
    from sklearn.linear_model import Ridge
    from autograder import Assignment, assert_close
    from reference import solutions

    hw = Assignment("Models", packages=["scikit-learn"])

    def with_ridge(fitted, alpha):
        return fitted(Ridge(alpha), np.arange(4.0)[:, None], np.array([0, 1, 4, 9.0]))

    hw.question(solutions.fitted, points=1).matches([(1.0,), (9.0,)], via=with_ridge)

    def two_steps(step, w, state):
        return step(step(w, state), state), state, w

    cases = [(np.ones(2), {"rate": 0.5, "steps": 0}), (np.arange(3.0), {"rate": 2.0, "steps": 4})]
    hw.question(solutions.step, points=1).matches(cases, via=two_steps)

    @hw.variable("scaler", solutions.scaler, points=1).check()
    def centres(scaler):
        assert_close(scaler.fit_transform([[10.0], [30.0]]), [-1, 1])

    @hw.variable("pipeline", solutions.pipeline, points=1).check()
    def is_fitted(pipeline):
        assert_close(pipeline.predict([[2.0]]), 2)
        assert_close(pipeline[0].transform([[2.0]]), 0)

    hw.variable("names", ["b", "a"], points=1)
"""
CHANGES = {
    "right": {},
    "in-place": {"step": RIGHT["step"].replace("new = w - ", "new = w\n    new -= ")},
    "keeps-its-rate": {"step": RIGHT["step"].replace("/= 2", "/= 1")},
    "untouched": {"step": SCAFFOLDING},
    "not-fitted": {"pipeline": "pipeline = make_pipeline(scaler, LinearRegression())"},
    "unsorted": {"names": "names = ['c', 'a']\ngrader.check('names')\nnames.sort()"},
    "wrong-scaler": {"scaler": "scaler = MinMaxScaler()"},
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    stubs = [f"{name} = ..." for name in ("X", "scaler", "pipeline", "names")]
    fitted = "def fitted(model, X, y):\n    raise NotImplementedError"
    files = {
        "reference/solutions.py": "\n".join([IMPORTS, *RIGHT.values()]),
        "assignments/hw/assignment.py": ASSIGNMENT,
        "student_template/hw.ipynb": notebook(IMPORTS, fitted, SCAFFOLDING, *stubs, "names.sort()"),
    }
    return write_files(tmp_path_factory.mktemp("models") / "course", files)


@pytest.fixture(scope="module")
def results(course):
    files = {name: notebook(*(RIGHT | it).values()) for name, it in CHANGES.items()}
    return grade(course.parent, "hw", files, "--course", course)


def test_the_audit_fills_the_working_and_warns_of_a_later_change(course):
    output = run("audit", "hw", cwd=course).output
    assert "passes its audit" in output and "cell 8, changes `names`" in output


@pytest.mark.parametrize("name", ["right", "in-place"])
def test_right_answers_keep_their_points(results, name):
    assert (lost(results[name]), results[name]["status"]) == (set(), "graded")


@pytest.mark.parametrize(
    ("name", "question", "words"),
    [
        ("keeps-its-rate", "step", "is wrong"),
        ("untouched", "step", "as it was handed out"),
        ("not-fitted", "pipeline", "NotFittedError"),
    ],
)
def test_wrong_answers_lose_theirs(results, name, question, words):
    assert lost(results[name]) == {question}
    assert words in results[name]["questions"][question]["message"]


def test_a_wrong_variable_that_the_handout_goes_on_to_change_goes_to_a_person(results):
    assert results["unsorted"]["doubts"][0]["id"] == "changed_by_handout"
    assert results["unsorted"]["status"] == "needs_review"


def test_what_is_built_on_a_wrong_object_goes_to_a_person(results):
    (doubt,) = results["wrong-scaler"]["doubts"]
    assert (doubt["id"], doubt["questions"]) == ("after_wrong_object(scaler)", ["pipeline"])
