"""A two-layer network whose questions live in a package of .py files."""

import zipfile
from pathlib import Path

import pytest
from desk import Desk, warnings_in
from released_course import COURSES, Released
from runner_support import otter_run, scored
from support import about, lost, scores, write_files

FILES = ["net/layers.py", "net/model.py"]
NET = """
    class TwoLayerNet:
        def __init__(self, inputs, hidden, classes, reg=0.0):
            self.reg = reg
            self.params = dict(W1=np.ones((inputs, hidden)), b1=np.zeros(hidden), W2=np.ones((hidden, classes)), b2=np.zeros(classes))

        def loss(self, X, y):
            W1, b1, W2, b2 = (self.params[name] for name in ("W1", "b1", "W2", "b2"))
            a, one = affine_forward(X, W1, b1)
            h, two = relu_forward(a)
            scores, three = affine_forward(h, W2, b2)
            loss, d = softmax_loss(scores, y)
            d, dW2, db2 = affine_backward(d, three)
            _, dW1, db1 = affine_backward(relu_backward(d, two), one)
            loss += self.reg / 2 * ((W1**2).sum() + (W2**2).sum())
            return loss, dict(W1=dW1 + self.reg * W1, b1=db1, W2=dW2 + self.reg * W2, b2=db2)
"""
GRADIENT = """
    def penalty_gradient(X, params):
        h = np.tanh(X @ params["W"] + params["b"])
        return {"b": (2 * h * (1 - h * h)).sum(0), "W": 2 * X.T @ (h * (1 - h * h))}
"""
RIGHT = {
    "affine_forward": "def affine_forward(x, w, b):\n    return x.dot(w) + b, (x, w, b)",
    "affine_backward": "def affine_backward(dout, cache):\n    x, w, b = cache\n    return dout @ w.T, x.T @ dout, dout.sum(0)",
    "relu_forward": "def relu_forward(x):\n    return x * (x > 0), x > 0",
    "relu_backward": "def relu_backward(dout, cache):\n    return dout * cache",
    "TwoLayerNet": NET,
    "penalty_gradient": GRADIENT,
}
OWN_CACHES = {
    "affine_forward": "import collections\nKept = collections.namedtuple('Kept', 'x w')\ndef affine_forward(x, w, b):\n    return x @ w + b, Kept(x, w)",
    "affine_backward": "def affine_backward(dout, cache):\n    return [dout @ cache.w.T, cache.x.T @ dout, dout.sum(0)]",
    "relu_forward": "def relu_forward(x):\n    return np.clip(x, 0, None), lambda dout: np.where(x > 0, dout, 0)",
    "relu_backward": "def relu_backward(dout, cache):\n    return cache(dout)",
}
DIFFERENCES = """
    def penalty_gradient(X, params):
        loss = lambda p: np.sum(np.tanh(X @ p["W"] + p["b"]) ** 2)
        grads = {name: np.zeros_like(value) for name, value in params.items()}
        for name, value in params.items():
            for at in np.ndindex(value.shape):
                value[at] += 1e-6
                above = loss(params)
                value[at] -= 2e-6
                grads[name][at] = (above - loss(params)) / 2e-6
                value[at] += 1e-6
        return grads
"""


def changed(question, old, new):
    assert old in RIGHT[question]
    return question, RIGHT[question].replace(old, new)


# Each has its question and code, the points that it keeps, and words of its feedback.
WRONG = {
    "mean-for-db": (*changed("affine_backward", "dout.sum(0)", "dout.mean(0)"), 3, "`db` is a mean"),
    "wrong-dw": (*changed("affine_backward", "x.T @ dout", "abs(x).T @ dout**3"), about(2.7, 4), "the parameter `w`"),
    "no-bias": (*changed("affine_forward", " + b,", ","), about(0.9, 2), "`b`"),
    "loops": (*changed("affine_forward", "x.dot(w)", "np.array([r @ w for r in x])"), 0, "It uses a loop"),
    "syntax": (*changed("relu_backward", "dout * cache", "dout * * cache"), 0, "SyntaxError in net/layers.py, line"),
    "deleted": ("relu_backward", "# I will write this later.", 0, "Not answered"),
    "stub": ("relu_backward", None, 0, "Not answered"),
    "in-place-pair": ("relu_backward", "def relu_backward(dout, cache):\n    return dout * (cache >= 0)", about(1.5, 2), "not the gradient"),
    "no-decay": (*changed("TwoLayerNet", "dW2 + self.reg * W2", "dW2"), about(6, 8), "the key `W2`"),
    "wrong-b": (*changed("penalty_gradient", ").sum(0)", ").max(0)"), about(3, 4), "the parameter `b`"),
    "differences": ("penalty_gradient", DIFFERENCES, 0, "finite differences"),
}  # fmt: skip


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return Released("network", "twolayer", tmp_path_factory.mktemp("network"))


@pytest.fixture(scope="module")
def results(released):
    answers = {name: {question: code} for name, (question, code, *_) in WRONG.items()}
    answers |= {"right": {}, "own-caches": OWN_CACHES}
    works = {name: released.work(RIGHT | changes, FILES) for name, changes in answers.items()}
    right = works["right"]
    works["own-helpers"] = right | {"helpers.py": "def softmax_loss(scores, y):\n    return 0, 0"}
    works["one-by-one"] = {
        Path(name).name.replace("rs.py", "rs-1.py"): it for name, it in right.items()
    }
    works["no-model"] = {name: it for name, it in right.items() if name != "net/model.py"}
    works["no-notebook"] = {name: right[name] for name in FILES}
    halved = {
        name: code.replace("x @ w", "x @ w / 2").replace(
            "dout @ cache.w.T, cache.x.T @ dout", "dout @ cache.w.T / 2, cache.x.T @ dout / 2"
        )
        for name, code in OWN_CACHES.items()
    }
    works["own-forward"] = released.work(RIGHT | halved, FILES)
    halved["affine_backward"] = OWN_CACHES["affine_backward"]
    halved["affine_forward"] = (
        OWN_CACHES["affine_forward"]
        .replace("Kept(x, w)", "Kept(x / 2, w)")
        .replace("x @ w", "x / 3 @ w")
    )
    works["own-cache"] = released.work(RIGHT | halved, FILES)
    added = {"net/model.py": right["net/model.py"].replace("softmax_loss", "my_loss")}
    works["added-helper"] = (
        right | added | {"helpers.py": "def my_loss(scores, y):\n    return 0, 0"}
    )
    works["own-module"] = right | {
        "net/layers.py": "from .extra import product\n"
        + right["net/layers.py"].replace("x.dot(w)", "product(x, w)"),
        "net/extra.py": "def product(x, w):\n    return x @ w",
    }
    works["blank"] = released.work({}, FILES)
    return released.grade(works)


def test_the_audit_passes_with_no_surviving_mutant(released):
    assert "passes its audit. Unexplained surviving mutants: 0." in released.output


@pytest.mark.parametrize("name", ["right", "own-caches", "own-helpers", "one-by-one"])
def test_right_answers_get_full_marks(results, name):
    messages = {q: results[name]["questions"][q]["message"] for q in lost(results[name])}
    assert (messages, results[name]["status"]) == ({}, "graded")
    assert "affine_backward(dout, cache)" in results[name]["questions"]["affine_backward"]["code"]


def test_a_module_that_an_answer_file_imports_is_used_and_not_called_ungraded(results):
    assert (lost(results["own-module"]), results["own-module"]["notes"]) == (set(), [])


def test_the_blank_handout_gets_nothing(results):
    assert (results["blank"]["score"], results["blank"]["status"]) == (0, "graded")


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_answer_costs_its_own_question_alone_and_is_explained(results, name):
    question, _, points, words = WRONG[name]
    answer = results[name]["questions"][question]
    assert words in answer["message"]
    assert (answer["score"], lost(results[name])) == (points, {question})
    assert results[name]["status"] == "graded"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("no-model", "net/model.py was not handed in"),
        ("no-notebook", "no notebook"),
        ("own-forward", "student's own forward pass"),
        ("own-cache", "may be charged twice"),
        ("added-helper", "put in helpers.py"),
    ],
)
def test_what_may_be_right_goes_to_a_person(results, name, words):
    assert results[name]["status"] == "needs_review"
    assert words in results[name]["notes"][0]


def test_stock_otter_gives_the_same_score(released, results, tmp_path):
    with zipfile.ZipFile(tmp_path / "work.zip", "w") as archive:
        answers = RIGHT | {"affine_backward": WRONG["mean-for-db"][1]}
        for name, content in released.work(answers, FILES).items():
            archive.writestr(name, content)
    assert scored(otter_run(released.folder, tmp_path / "work.zip")) == scores(
        results["mean-for-db"]
    )


def test_a_student_checks_the_files_as_saved_and_hands_them_in(released, tmp_path):
    desk = Desk("twolayer", tmp_path, "--course", COURSES / "network")
    try:
        work = released.work(RIGHT, FILES)
        desk.start(work["twolayer.ipynb"])
        assert "Not answered yet" in desk.check("affine_forward")
        for name, words in [
            ("loops", "It uses a loop"),
            ("syntax", "`net/layers.py`, line"),
            ("no-bias", "worst entry"),
        ]:
            question, code, *_ = WRONG[name]
            write_files(desk.folder, released.work(RIGHT | {question: code}, FILES))
            assert words in desk.check(question)
        write_files(desk.folder, work)
        assert "✓" in desk.check("affine_backward")
        assert "Ready to hand in" in desk.hand_in()
        assert desk.zipped().keys() >= {"twolayer.ipynb", *FILES}
        write_files(desk.folder, {"helpers.py": "def softmax_loss(scores, y):\n    return 0, 0"})
        assert "the grader uses the course's own copy" in " ".join(warnings_in(desk.hand_in()))
    finally:
        desk.close()
