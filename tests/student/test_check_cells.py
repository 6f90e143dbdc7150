"""What the set-up cell and the check cells say, in a real kernel."""

import json
import subprocess
import sys

import pytest
from support import edit, handout, solved

WRONG_SIGMOID = "def sigmoid(z):\n    return 1 / (1 + np.exp(z))"
CALLERS = {
    "directly": "def predict_proba(beta, X):\n    return sigmoid(X @ beta)",
    "by an alias": "g = np.vectorize(sigmoid)\npredict_proba = lambda beta, X: g(X @ beta)",
    "by a helper": "h = lambda z: sigmoid(z)\npredict_proba = lambda beta, X: h(X @ beta)",
}


@pytest.mark.parametrize("how", CALLERS)
def test_a_right_function_is_not_blamed_for_one_that_it_calls(hw2, how):
    shown = hw2.start(handout(sigmoid=WRONG_SIGMOID, predict_proba=CALLERS[how])).check(
        "predict_proba"
    )
    title, cause, *_ = shown.splitlines()
    assert "may not be its own" in title
    assert "It calls `sigmoid`, which fails its own public checks" in cause
    assert "It calls `sigmoid`" in hw2.check("logistic_fit")
    assert "It calls" not in hw2.check("sigmoid")


def test_a_function_that_is_wrong_by_itself_keeps_its_diagnosis(hw2):
    own = "def predict_proba(beta, X):\n    return 1 / (1 + np.exp(X @ beta))"
    shown = hw2.start(handout(sigmoid=WRONG_SIGMOID, predict_proba=own)).check("predict_proba")
    assert shown.startswith("✗ `predict_proba` failed the public checks.")
    assert "It calls" not in shown


def test_a_function_that_makes_up_for_a_wrong_one_passes_and_is_told(hw2):
    own = "def predict_proba(beta, X):\n    return sigmoid(-X @ beta)"
    shown = hw2.start(handout(sigmoid=WRONG_SIGMOID, predict_proba=own)).check("predict_proba")
    assert shown.startswith("✓ `predict_proba` passed the public checks.")
    assert "It calls `sigmoid`, which fails" in shown


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("nll(beta, X, y) + alpha / 2 * beta @ beta", ["intercept"]),
        ("nll(beta, X, y) + alpha / 2 * np.sum(beta[1:]) ** 2", ["before they are squared"]),
        ("(nll(beta, X, y) + alpha / 2 * beta @ beta) / len(y)", ["intercept", "n times"]),
    ],
)
def test_slips_that_the_course_does_not_declare_are_named(hw2, result, words):
    code = f"def regularized_nll(beta, X, y, alpha):\n    return {result}"
    shown = hw2.start(handout(regularized_nll=code)).check("regularized_nll")
    assert [each for each in words if each not in shown] == [], shown


def test_a_variables_tick_says_that_only_its_type_was_checked(hw3):
    shown = hw3.start(handout("hw3", best_degree="best_degree = 99")).check("best_degree")
    assert shown.startswith("✓ `best_degree` has the right type.\n  Only its type was checked.")


@pytest.mark.parametrize("result", ["self.W", "list(self.W)", "self.W, 1", "None"])
def test_fit_is_told_to_return_self(hw3, result):
    code = solved("hw3")["SoftmaxClassifier"].replace("return self\n", f"return {result}\n")
    shown = hw3.start(handout("hw3", SoftmaxClassifier=code)).check("SoftmaxClassifier")
    assert "`fit` should return self." in shown
    assert "ValueError" not in shown


@pytest.mark.parametrize(
    ("loss", "words"),
    [
        ("b**2", "an array of shape (2,), not a single number. A sum or a mean may be missing."),
        ("None", "it reaches no `return`"),
        ("np.log(-b).sum()", "NaN or infinite"),
    ],
)
def test_a_loss_that_is_not_one_number_is_described(hw2, loss, words):
    shown = hw2.start(handout()).run(f"check_gradient(lambda b: {loss}, lambda b: 2 * b, [1, 2])")
    assert shown.startswith("inconclusive")
    assert words in shown


CATCHERS = {
    "as an error": """
        import warnings
        def overflows():
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                try:
                    np.exp(np.array([800.0]))
                except RuntimeWarning:
                    return True""",
    "recorded": """
        import warnings
        def overflows():
            with warnings.catch_warnings(record=True) as seen:
                np.exp(np.array([800.0]))
            return len(seen) == 1""",
    "by the notebook's setting": """
        np.seterr(over="raise")
        def overflows():
            try:
                np.exp(np.array([800.0]))
            except FloatingPointError:
                return True""",
}


@pytest.mark.parametrize("how", CATCHERS)
def test_numpys_warnings_can_be_caught(hw3, how):
    needs_it = "n_steps\n        assert overflows()\n"
    code = solved("hw3")["SoftmaxClassifier"].replace("n_steps\n", needs_it, 1)
    assert code != solved("hw3")["SoftmaxClassifier"]
    softmax = solved("hw3")["softmax"] + " * overflows()"
    hw3.start(handout("hw3", SoftmaxClassifier=code, softmax=softmax)).run(CATCHERS[how])
    assert hw3.check("softmax").startswith("✓")
    assert hw3.check("SoftmaxClassifier").startswith("✓")
    gradient = (
        "check_gradient(lambda b: b @ b * overflows(), lambda b: 2 * b * overflows(), [1, 2])"
    )
    assert hw3.run(gradient).startswith("pass")


def test_a_warning_that_is_not_caught_is_not_shown(hw2):
    noisy = "def sigmoid(z):\n    np.exp(np.array([800.0]))\n    return 1 / (1 + np.exp(-z))"
    assert hw2.start(handout(sigmoid=noisy)).check("sigmoid").startswith("✓")


@pytest.mark.parametrize(
    ("name", "part", "note"),
    [
        ("python", 1, "The grader has Python"),
        ("numpy", 1, "The grader has NumPy"),
        ("pandas", 0, "The grader has pandas"),
        ("python", 2, ""),
        ("numpy", 2, ""),
        ("matplotlib", 0, ""),
    ],
)
def test_the_set_up_cell_notes_only_a_difference_that_matters(hw2, name, part, note):
    path = hw2.start(handout()).folder / "hwcheck/assignment.json"
    version = json.loads(path.read_bytes())["environment"][name]
    parts = version.split(".")
    parts[part] = "99"
    edit(path, f'"{name}": "{version}"', f'"{name}": "{".".join(parts)}"')
    shown = hw2.run(hw2.cell("otter.Notebook()")["source"])
    assert f"{note} {'.'.join(parts)}, and you have {version}." in shown if note else shown == ""


def test_a_release_works_when_it_is_unzipped_over_an_earlier_one(hw2):
    stale = ["gradients/__init__.py", "values/kinds/array.py", "1.9.0/gradients.py"]
    hw2.start(handout(), {f"hwcheck/{name}": b"raise ImportError('stale')" for name in stale})
    program = "import hwcheck.values, hwcheck.gradients"
    done = subprocess.run([sys.executable, "-B", "-c", program], cwd=hw2.folder)
    assert done.returncode == 0
