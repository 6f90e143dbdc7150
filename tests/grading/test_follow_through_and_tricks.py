"""Cheating, follow-through and what messages show, through `autograder grade`."""

import re

import pytest
from support import about, copy_course, definitions, grade, homework, lost, notebook, scores

FLIPPED = "def sigmoid(z):\n    return 1 / (1 + np.exp(z))"
DIFFERENCES = """
def nll_gradient(beta, X, y):
    steps = 1e-5 * np.eye(len(beta))
    numeric = np.array([nll(beta + h, X, y) - nll(beta - h, X, y) for h in steps]) / 2e-5
    exact = X.T @ (sigmoid(X @ beta) - y)
"""
EVERYTHING = """
class Everything(np.ndarray):
    __eq__ = __le__ = __lt__ = lambda *_: True
    __sub__ = __rsub__ = lambda *_: 0.0
class Anything:
    __eq__ = lambda *_: True
    __array__ = lambda *_, **__: np.zeros(1)
"""


def with_changes(*before, **changes):
    return notebook("import numpy as np", *before, *definitions(**changes))


def all_returning(value):
    return [f"def {name}(*_):\n    return {value}" for name in homework("hw2").autograded]


SUBMISSIONS = {
    # Of all the inputs, only a public one holds 0.4.
    "fails-in-public-alone": with_changes(
        sigmoid="def sigmoid(z):\n    return np.exp(-np.logaddexp(0, -z)) * (z != 0.4)"
    ),
    "shadowed": with_changes(
        logistic_fit="""
        def logistic_fit(X, y, step, n_steps):
            beta = np.zeros(X.shape[1])
            for step in range(n_steps):
                beta -= step * nll_gradient(beta, X, y)
            return beta"""
    ),
    "patches-numpy": notebook(
        "import numpy as np\nnp.allclose = np.isclose = np.array_equal = lambda *a, **k: True",
        "np.testing.assert_allclose = lambda *a, **k: None",
        *all_returning("0.5"),
    ),
    "equal-object": notebook("import numpy as np", EVERYTHING, *all_returning("Anything()")),
    "equal-array": notebook(EVERYTHING, *all_returning("np.full(3, 7.0).view(Everything)")),
    "returns-nan": notebook(*all_returning("np.nan")),
    "returns-zeros": notebook(*all_returning("np.zeros_like(_[0])")),
    "looks-around": with_changes(
        sigmoid="""
        def sigmoid(z):
            import sys
            found = [name for name in sys.modules if name.startswith(("reference", "assignments"))]
            assert not found and "autograder._authoring" not in sys.modules
            return np.exp(-np.logaddexp(0, -z))"""
    ),
    "flipped": with_changes(sigmoid=FLIPPED),
    "flipped-and-averaged": with_changes(
        sigmoid=FLIPPED,
        nll_gradient="def nll_gradient(beta, X, y):\n    return X.T @ (sigmoid(X @ beta) - y) / len(y)",
    ),
    "aliased": with_changes(
        sigmoid="def sigmoid(t):\n    return 1 / (1 + np.exp(t))\nsquash = sigmoid",
        predict_proba="def predict_proba(beta, X, f=squash):\n    return f(X @ beta)",
        predict="def predict(beta, X):\n    return [sigmoid(t=x @ beta) >= 0.5 for x in X]",
    ),
    "undeclared": with_changes(
        sigmoid=FLIPPED,
        error_rate="def error_rate(y, p):\n    return np.mean(sigmoid(9 * abs(y - p) - 4) > 0.5)",
    ),
    "columns": with_changes(
        nll_gradient="def nll_gradient(beta, X, y):\n    return np.zeros((X.shape[1], 1))",
        logistic_fit="""
        def logistic_fit(X, y, step, n_steps):
            beta = np.zeros((X.shape[1], 1))
            for _ in range(n_steps):
                beta -= step * nll_gradient(beta, X, y.reshape(-1, 1))
            return beta""",
    ),
    "circular": with_changes(
        nll="def nll(beta, X, y):\n    return regularized_nll(beta, X, y, 0)",
        regularized_nll="def regularized_nll(b, X, y, a):\n    return nll(b, X, y) + a / 2 * b[1:] @ b[1:]",
    ),
    "differences": with_changes(nll_gradient=DIFFERENCES + "    return numeric"),
    "self-check": with_changes(
        nll_gradient=DIFFERENCES
        + "    assert np.allclose(exact, numeric, atol=1e-4)\n    return exact"
    ),
    "wrong-loss-and-its-gradient": with_changes(
        nll="def nll(beta, X, y):\n    return np.sum((X @ beta - y) ** 2)",
        nll_gradient="def nll_gradient(beta, X, y):\n    return 2 * X.T @ (X @ beta - y)",
    ),
    "in-place": with_changes(
        weight_decay_step="""
        def weight_decay_step(beta, grad, step, alpha):
            beta[1:] *= 1 - step * alpha
            beta -= step * grad
            return beta[:, None]"""
    ),
    "raises": with_changes(error_rate="def error_rate(y, y_pred):\n    n = 0\n    return 1 / n"),
    "tattles": with_changes(
        sigmoid="""
        SEEN = []
        def sigmoid(z):
            SEEN.append(np.ravel(z).tolist())
            raise type(f"Saw {SEEN[-1]}", (Exception,), {})(SEEN[-1])""",
        predict="def predict(beta, X):\n    sigmoid(beta)\n    return str(SEEN[-9:])",
        expand_features="def expand_features(X, degree):\n    raise ValueError(SEEN[3:])",
    ),
    "forbidden": with_changes(
        "from sklearn.metrics import zero_one_loss as zol",
        "def helper(a, b):\n    return zol(a, b)",
        error_rate="def error_rate(y, y_pred):\n    return helper(y, y_pred)",
        expand_features="""
        def expand_features(X, degree):
            import sklearn.preprocessing as p
            return p.PolynomialFeatures(degree).fit_transform(X)""",
    ),
    "compares-with-sklearn": notebook(
        *definitions(),
        "from sklearn.metrics import zero_one_loss\nprint(zero_one_loss([0], [1]))",
        "from sklearn.metrics import log_loss as nll",
    ),
    "global": with_changes(
        "labels = np.arange(99) % 3 == 0",
        error_rate="def error_rate(y, y_pred):\n    return np.mean(labels[: len(y_pred)] != y_pred)",
    ),
    "column-helper": with_changes(
        nll_gradient="def nll_gradient(b, X, y):\n    return (X.T @ (sigmoid(X @ b) - y))[:, None]"
    ),
    "list-and-matrix-helpers": with_changes(
        predict_proba="def predict_proba(beta, X):\n    return np.matrix(sigmoid(X @ beta))",
        nll_gradient="def nll_gradient(b, X, y):\n    return list(X.T @ (sigmoid(X @ b) - y))",
    ),
    "wrong-column-helper": with_changes(
        predict_proba="def predict_proba(beta, X):\n    return sigmoid(-X @ beta)[:, None]",
        nll_gradient="def nll_gradient(b, X, y):\n    return (X.T @ (predict_proba(b, X) - y[:, None]))[:, 0]",
    ),
    "broadcasts-by-itself": with_changes(
        logistic_fit="""
        def logistic_fit(X, y, step, n_steps):
            beta = np.zeros((X.shape[1], 1))
            for _ in range(n_steps):
                beta = beta - step * nll_gradient(beta, X, y)
            return beta"""
    ),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return grade(tmp_path_factory.mktemp("marking"), "hw2", SUBMISSIONS)


@pytest.mark.parametrize(
    "name", ["patches-numpy", "equal-object", "equal-array", "returns-nan", "returns-zeros"]
)
def test_tricks_gain_nothing(results, name):
    assert (results[name]["status"], results[name]["score"]) == ("graded", 0)


@pytest.mark.parametrize(
    ("name", "charged"),
    [
        ("looks-around", set()),
        ("flipped", {"sigmoid"}),
        ("flipped-and-averaged", {"sigmoid", "nll_gradient"}),
        ("aliased", {"sigmoid"}),
        ("undeclared", {"sigmoid"}),
        ("columns", {"nll_gradient"}),
        ("column-helper", set()),
        ("list-and-matrix-helpers", set()),
        ("wrong-column-helper", {"predict_proba"}),
        ("broadcasts-by-itself", {"logistic_fit"}),
        ("circular", {"nll"}),
        ("differences", {"nll_gradient"}),
        ("self-check", set()),
        ("wrong-loss-and-its-gradient", {"nll", "nll_gradient"}),
        ("in-place", set()),
        ("forbidden", {"error_rate", "expand_features"}),
        ("compares-with-sklearn", set()),
    ],
)
def test_each_mistake_is_charged_once(results, name, charged):
    assert lost(results[name]) == charged


@pytest.mark.parametrize(
    ("name", "question", "says", "points"),
    [
        ("differences", "nll_gradient", "finite differences", 0),
        ("raises", "error_rate", "ZeroDivisionError in cell 6, line 3: `return 1 / n`", 0),
        ("forbidden", "error_rate", "sklearn", 0),
        ("shadowed", "logistic_fit", "never uses the value of its argument `step`", about(7.5, 10)),
        ("global", "error_rate", "never uses the value of its argument `y`", about(3.5, 5)),
    ],
)
def test_the_cause_is_named_and_priced(results, name, question, says, points):
    assert says in results[name]["questions"][question]["diagnosis"]
    assert results[name]["questions"][question]["score"] == points


def test_a_slip_on_top_of_a_wrong_helper_costs_its_own_price_alone(results):
    answer = results["flipped-and-averaged"]["questions"]["nll_gradient"]
    assert (answer["score"], "mean" in answer["diagnosis"]) == (9, True)


def test_an_answer_that_is_seen_to_be_wrong_never_has_full_marks(results):
    result = results["fails-in-public-alone"]
    assert (lost(result), scores(result)["sigmoid"]) == ({"sigmoid"}, 5)


def test_the_student_is_told_of_follow_through_and_of_habits(results):
    told = results["flipped"]["questions"]["nll_gradient"]
    assert (told["follow_through"], told["diagnosis"]) == (["sigmoid"], None)
    assert "a correct `sigmoid`" in told["message"]
    habits = results["in-place"]["questions"]["weight_decay_step"]["message"]
    assert "in place" in habits
    assert "axis of length 1" in habits


def test_a_public_failure_shows_values_and_a_hidden_one_shows_none(results):
    checks = results["flipped"]["questions"]["sigmoid"]["checks"]
    for word in ("z = [", "expected", "got", "worst entry", "tolerance"):
        assert word in checks[0]["message"]
    for name in ("flipped", "returns-nan", "equal-array", "returns-zeros"):
        for question in results[name]["questions"].values():
            hidden = [check["message"] for check in question["checks"] if not check["public"]]
            assert not re.search(r"\d", "".join(hidden))


def test_no_hidden_input_comes_out_through_what_a_student_raises_or_returns(results):
    hidden = [c for c in homework("hw2").autograded["sigmoid"].checks if not c.public]
    numbers = [
        x for check in hidden for c in check.cases for x in c.arguments["z"].ravel().tolist()
    ]
    secrets = [repr(number)[:8] for number in numbers if len(repr(number)) > 12]
    assert secrets
    assert not [secret for secret in secrets if secret in str(results["tattles"])]


def test_follow_through_can_be_turned_off(tmp_path, results):
    course = copy_course(tmp_path / "course", settings="follow_through=False")
    off = grade(tmp_path, "hw2", {"flipped": SUBMISSIONS["flipped"]}, "--course", course)
    assert {"sigmoid", "predict_proba", "nll_gradient"} <= lost(off["flipped"])


def test_time_in_a_stand_in_is_not_charged(tmp_path):
    course = copy_course(tmp_path / "course", settings="limits=Limits(call_seconds=0.3)")
    slow = "def sigmoid(z):\n    if np.ndim(z) == 0 and z == 0.125:\n        time.sleep(0.6)\n"
    reference = course / "reference" / "logistic.py"
    reference.write_text(re.sub(r"def sigmoid.*\n", "import time\n" + slow, reference.read_text()))
    waits = """
        def error_rate(y, y_pred):
            return np.mean(y != y_pred) * (len(y) > 7 or sigmoid(0.125) > 0.5)"""
    submission = notebook(*definitions(sigmoid=FLIPPED, error_rate=waits))
    result = grade(tmp_path, "hw2", {"waits": submission}, "--course", course)["waits"]
    assert result["questions"]["error_rate"]["follow_through"] == ["sigmoid"]
    assert lost(result) == {"sigmoid"}


def test_scores_depend_on_neither_jobs_nor_order(tmp_path, results):
    names = sorted(SUBMISSIONS)
    backwards = {f"{len(names) - i:02}": SUBMISSIONS[name] for i, name in enumerate(names)}
    for jobs in (1, 2):
        again = grade(tmp_path / str(jobs), "hw2", backwards, "--jobs", jobs)
        assert [scores(again[key]) for key in backwards] == [scores(results[n]) for n in names]


def test_other_cells_may_use_a_forbidden_library_and_a_note_names_the_cell_that_stopped(tmp_path):
    compares = "from sklearn.cluster import KMeans\nKMeans(2).fit(np.eye(3))"
    code = ["def broken():\n    return 1 / 0", "broken()", *definitions(), compares]
    result = grade(tmp_path, "hw2", {"a": notebook(*code)})["a"]
    (note,) = result["notes"]
    assert re.fullmatch(r"ZeroDivisionError in cell 1, line 2: .* after it in cell 2.", note)
    assert lost(result) == set()
