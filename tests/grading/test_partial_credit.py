"""What a named slip costs, through `autograder grade`. All students are synthetic."""

import pytest
from support import about, definitions, grade, lost, notebook

STABLE = "np.logaddexp(0, X @ beta) - y * (X @ beta)"
PLAIN = "-y * np.log(sigmoid(X @ beta)) - (1 - y) * np.log(1 - sigmoid(X @ beta))"
DESCENT = """
def logistic_fit(X, y, step, n_steps):
    beta = {start}
    for _ in range({steps}):
        move = step * nll_gradient(beta, X, y){scale}
        beta = beta - move
        if {stop}:
            break
    return beta
"""


def descent(start="np.zeros(X.shape[1])", steps="n_steps", scale="", stop="False"):
    return DESCENT.format(start=start, steps=steps, scale=scale, stop=stop)


def loss(body):
    return f"def nll(beta, X, y):\n    return {body}"


def penalized(body):
    return f"def regularized_nll(beta, X, y, alpha):\n    n = len(y)\n    return {body}"


# Each is a question, its code, the score, and words of the feedback.
HW2 = {
    "mean": ("nll", loss(f"np.mean({STABLE})"), 9, ["9 of 12. -3: This is the mean over rows"]),
    "unstable-mean": ("nll", loss(f"np.mean({PLAIN})"), 7, ["-3: This is the mean", "-2: Apart"]),
    "trifle": ("nll", loss(f"np.sum({STABLE}) / np.log(2)"), 10.2, ["-1.8: ", "base 2"]),
    "sign-and-mean": ("nll", loss(f"-np.mean({STABLE})"), 6, ["wrong sign", "mean"]),
    "base-and-mean": ("nll", loss(f"np.mean({STABLE}) / np.log(2)"), 7.2, ["base 2", "mean"]),
    "no-weights": (
        *("regularized_nll", penalized("nll(beta, X, y) + alpha / 2"), about(2, 8)),
        ["The data term is right; the penalty is not"],
    ),
    "ignores-an-array": (
        "error_rate",
        "def error_rate(y, y_pred):\n    return y.mean()",
        about(0.5, 5),
        [],
    ),
    "signed-labels": (
        *("nll", loss("np.mean(np.logaddexp(0, -y * (X @ beta)))"), 6),
        ["labels of -1 and 1", "mean"],
    ),
    "only-located": (
        "nll",
        loss(f"3.7 * np.sum({STABLE})"),
        about(9, 12),
        ["constant factor", "line 2"],
    ),
    "last-row": ("nll", loss(f"({STABLE})[-1]"), about(7.5, 12), ["last row alone"]),
    "wrong-on-hidden-cases": (
        *("nll", loss(f"np.mean({STABLE}) + (len(y) > 100)"), about(7.5, 12)),
        ["line 2"],
    ),
    "text": ("nll", loss(f"str(np.sum({STABLE}))"), about(9.5, 12), ["It returned"]),
    "coursera": (
        *("regularized_nll", penalized("(nll(beta, X, y) + alpha / 2 * beta @ beta) / n"), 4),
        ["-2: The intercept (entry 0) is penalized", "-2: The result is n times too small"],
    ),
    "three": (
        *("regularized_nll", penalized("nll(beta, X, y) / n + alpha * beta @ beta"), 2),
        ["intercept", "data term is n times too small", "penalty is twice"],
    ),
    "four": (
        "regularized_nll",
        penalized("np.mean(np.logaddexp(0, -y * (X @ beta))) + alpha * beta @ beta"),
        *(about(0.5, 8), ["intercept", "-1 and 1", "data term", "penalty is twice"]),
    ),
    "bare-call": ("regularized_nll", penalized("nll(beta, X, y)"), 0, ["`nll` alone"]),
    "zeros": (
        "logistic_fit",
        "def logistic_fit(X, y, step, n_steps):\n    return np.zeros(X.shape[1])",
        *(0, ["always zero"]),
    ),
    "no-steps": ("logistic_fit", descent(steps="0"), about(7, 10), ["always zero", "line 3"]),
    "constant": ("error_rate", "def error_rate(y, y_pred):\n    return 0.5", 0, ["the same"]),
    "unchanged": (
        *("weight_decay_step", "def weight_decay_step(beta, grad, step, alpha):\n    return beta"),
        *(0, ["`beta`, unchanged"]),
    ),
    "random-start": (
        *("logistic_fit", descent(start="np.random.randn(X.shape[1])"), 7.5),
        ["random start"],
    ),
    "random-start-and-mean": (
        "logistic_fit",
        descent(start="np.random.default_rng().normal(size=X.shape[1])", scale=" / len(y)"),
        *(5, ["random start", "divided by the number of rows"]),
    ),
    "other-start": (
        *("logistic_fit", descent(start="np.full(X.shape[1], 0.01)"), 7.5),
        ["another point"],
    ),
    "early-stop": ("logistic_fit", descent(stop="np.abs(move).max() < 1e-4"), 8, ["stops early"]),
    "early-stop-and-mean": (
        *("logistic_fit", descent(scale=" / len(y)", stop="np.abs(move).max() < 1e-6"), 5),
        ["stops early", "divided by the number of rows"],
    ),
    "cap": ("logistic_fit", descent(steps="min(n_steps, 1000)"), 9, ["9 of 10. -1: It stops"]),
    "columns": (
        "nll_gradient",
        "def nll_gradient(beta, X, y):\n    return X.T @ (sigmoid(X @ beta[:, :1]) - y) / len(y)",
        *(about(7, 12), ["expects `beta` as a column and `y` as a column", "mean over rows"]),
    ),
    "intercept-last": (
        "predict_proba",
        "def predict_proba(beta, X):\n    return sigmoid(X @ beta[:-1] + beta[-1])",
        *(about(2.7, 6), ["`beta` with the intercept last and `X` without its column of ones"]),
    ),
    "with-its-gradient": (
        *("nll", loss(f"np.sum({STABLE}), X.T @ (sigmoid(X @ beta) - y)"), 9),
        ["9 of 12. -3: It returns more values than are wanted. Keep only the first."],
    ),
    "unstable-mean-with-its-gradient": (
        *("nll", loss(f"X.T @ (sigmoid(X @ beta) - y), np.mean({PLAIN})"), 4),
        ["Keep only the second", "mean over rows", "-2: Apart"],
    ),
    "wrong-with-its-gradient": (
        *("nll", loss("np.cos(X @ beta - y).sum(), beta"), about(2.5, 12)),
        ["Keep only the first. That part is wrong too."],
    ),
    "a-product-in-the-sum-is-no-matrix": (
        *("nll", loss("np.sum(np.logaddexp(0, X @ beta) - y @ (X @ beta))"), about(9, 12)),
        ["line 2"],
    ),
    "nothing-with-a-gradient": ("nll", loss("0.0, beta"), 0, ["always zero"]),
    "many-guesses": (
        *(
            "nll",
            loss(f"tuple(np.sum({STABLE}) / k for k in (2, 1, len(y), -1, -len(y)))"),
            about(7.5, 12),
        ),
        [],
    ),
    "every-step-of-a-mean": (
        "logistic_fit",
        """
        def logistic_fit(X, y, step, n_steps):
            path = [np.zeros(X.shape[1])]
            for _ in range(n_steps):
                path.append(path[-1] - step * nll_gradient(path[-1], X, y) / len(y))
            return path
        """,
        *(5, ["holds every step", "divided by the number of rows"]),
    ),
    "every-step-but-the-start": (
        "logistic_fit",
        """
        def logistic_fit(X, y, step, n_steps):
            beta, path = np.zeros(X.shape[1]), []
            for _ in range(n_steps):
                beta = beta - step * nll_gradient(beta, X, y)
                path.append(beta)
            return np.array(path)
        """,
        *(7.5, ["holds every step"]),
    ),
    "in-a-dict": (
        *("nll", loss(f"dict(weights=beta, loss=np.sum({STABLE}))"), 9),
        ["Keep only the second"],
    ),
    "long-start-and-never-a-step": (
        *("logistic_fit", descent(start="np.zeros(len(y))", scale=" * rate"), about(5.5, 10)),
        [],
    ),
    "other-start-and-never-a-step": (
        "logistic_fit",
        descent(start="np.full(X.shape[1], 0.01)", scale=" * rate"),
        *(about(5.5, 10), ["NameError"]),
    ),
    "expects-ones": (
        "expand_features",
        """
        def expand_features(X, degree):
            pairs = [(total - j, j) for total in range(degree + 1) for j in range(total + 1)]
            return np.transpose([X[:, 1] ** i * X[:, 2] ** j for i, j in pairs])
        """,
        *(about(5, 8), ["expects `X` with a column of ones"]),
    ),
    "scalar-only": (
        "sigmoid",
        "def sigmoid(z):\n    return 1 / (1 + np.exp(-z)) if z > 0 else 1 - 1 / (1 + np.exp(z))",
        *(about(4, 6), ["as if it were one number", "line 2"]),
    ),
}

LASSO = """
def lasso_fit(X, y, lam, step, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range({steps}):
        old = beta.copy()
        beta = beta - step * {scale} * X.T @ (X @ beta - y)
        beta[1:] = soft_threshold(beta[1:], step * lam)
        if {stop}:
            break
    return beta
"""


def lasso(steps="n_steps", scale="2 / len(y)", stop="False"):
    return LASSO.format(steps=steps, scale=scale, stop=stop)


def stats(body):
    return f"def column_stats(X):\n    mu, sigma = X.mean(0), X.std(0)\n    {body}\n    return mu, sigma"


HW1 = {
    "intercept-settles": ("lasso_fit", lasso(stop="abs(beta[0] - old[0]) < 1e-9"), 11, ["early"]),
    "capped": ("lasso_fit", lasso(steps="min(n_steps, 200)"), 11, ["stops early"]),
    "all-settle": ("lasso_fit", lasso(stop="np.abs(beta - old).max() < 1e-4"), 12, []),
    "diverges": ("lasso_fit", lasso(scale="3.3"), about(8.5, 12), ["diverges"]),
    "faulty-test": (
        *("lasso_fit", lasso(steps="10**4", stop="np.sum(beta - old) < 1"), 9),
        ["stops early"],
    ),
    "small-deviation": ("column_stats", stats("mu[0] = 0; sigma[sigma < 1e-3] = 1"), 6, []),
    "close-to-zero": (
        "column_stats",
        stats("mu[0] = 0; sigma[np.isclose(sigma**2, 0)] = 1"),
        7,
        [],
    ),
    "column-without-ones": (
        "polynomial_features",
        "def polynomial_features(x, degree):\n    return x[:, :1] ** np.arange(1, degree + 1)",
        *(about(3, 5), ["expects `x` as a column", "lacks the first"]),
    ),
    "least-squares": (
        *("ridge_fit", "def ridge_fit(X, y, lam):\n    return np.linalg.inv(X.T @ X) @ X.T @ y", 2),
        ["never uses the value of its argument `lam`"],
    ),
    "two-constants": (
        *("column_stats", stats("mu, sigma = np.zeros_like(mu), np.ones_like(mu)"), 0),
        ["only constants"],
    ),
    "min-max": (
        "standardize",
        """
        def standardize(X_train, X_test):
            low, high = X_train.min(0), X_train.max(0)
            return (X_train - low) / (high - low), (X_test - low) / (high - low)
        """,
        *(1.5, ["The smallest value and the range", "special case"]),
    ),
    "times-n-for-over-n": (
        "ridge_loss",
        """
        def ridge_loss(beta, X, y, lam):
            return len(y) * sum((X @ beta - y) ** 2) + lam * sum(beta[1:] ** 2)
        """,
        *(5.25, ["multiplied by n instead of divided"]),
    ),
    "three-values": (
        "column_stats",
        stats("mu[0] = 0; sigma[sigma == 0] = 1; return (X - mu) / sigma, mu, sigma"),
        *(5.25, ["Keep only the second and third"]),
    ),
    "one-mean-for-all": (
        "standardize",
        "def standardize(A, B):\n    return (A - A.mean()) / A.std(), (B - A.mean()) / A.std()",
        *(1.5, ["works on the whole array", "Entry 0"]),
    ),
    "own-ridge": (
        "choose_lambda",
        """
        def choose_lambda(X_train, y_train, X_val, y_val, lams):
            gram, eye = X_train.T @ X_train, np.eye(X_train.shape[1])
            fits = [np.linalg.solve(gram + lam * eye, X_train.T @ y_train) for lam in lams]
            return lams[np.argmin([np.mean((X_val @ fit - y_val) ** 2) for fit in fits])]
        """,
        *(3.5, ["intercept", "number of rows"]),
    ),
}
HW3 = {
    "added-intercept": (
        "naive_bayes_weights",
        """
        from numpy import c_
        def naive_bayes_weights(mu0, mu1, sigma, prior):
            intercept = np.log(prior / (1 - prior)) + np.sum((mu0**2 - mu1**2) / (2 * sigma**2))
            return c_[[intercept] + (mu1 - mu0) / sigma**2]
        """,
        *(9, ["adds, and does not join"]),
    ),
    "weights-negated": (
        "naive_bayes_weights",
        """
        def naive_bayes_weights(mu0, mu1, sigma, prior):
            intercept = np.log(prior / (1 - prior)) + np.sum((mu0**2 - mu1**2) / (2 * sigma**2))
            return np.r_[intercept, (mu0 - mu1) / sigma**2]
        """,
        *(9, ["wrong sign in all but its first entry"]),
    ),
    "slips-that-cancel": (
        *(
            "gaussian_nll",
            "def gaussian_nll(beta, X, y, sigma):\n    return sum((y - X @ beta) ** 2)",
        ),
        *(about(0.5, 8), ["never uses the value of its argument `sigma`"]),
    ),
    "star-for-a-product": (
        "half_mse_cost",
        """
        def half_mse_cost(theta, X, y, reg):
            errors = X * theta - y
            return (errors.T * errors + reg * theta[1:].T * theta[1:]) / (2 * len(y))
        """,
        *(about(4.5, 8), ["`np.matrix`", "`theta` as a column and `y` as a column"]),
    ),
    "mean-over-the-table": (
        "softmax_nll",
        "def softmax_nll(W, X, y):\n    return -np.mean(y * np.log(softmax(X @ W)))",
        *(0, ["one-hot rows", "number of columns of `W`"]),
    ),
    "raises-unless-square": (
        "softmax",
        """
        def softmax(Z):
            powers = np.exp(Z - Z.max(axis=1)[:, None])
            return powers / powers.sum(axis=1)
        """,
        *(about(7.5, 10), ["broadcast along the columns"]),
    ),
    "axis-dropped-is-no-matrix": (
        *(
            "softmax",
            "def softmax(Z):\n    return np.exp(Z) / np.exp(Z).sum(1) / 2",
            about(5.5, 10),
        ),
        ["On some inputs it raises ValueError"],
    ),
    "two-things-missing": (
        "SoftmaxClassifier",
        """
        class SoftmaxClassifier:
            def __init__(self, step, n_steps):
                self.step, self.n_steps = step, n_steps

            def fit(self, X, y):
                self.W = np.zeros((X.shape[1], y.max() + 1))
                for _ in range(self.n_steps):
                    self.W -= self.step * softmax_gradient(self.W, X, y)

            def predict(self, X):
                return np.argmax(X @ self.W, axis=1)
        """,
        *(
            about(5.5, 12),
            ["It has no attribute or method `predict_proba`. `fit` should return self."],
        ),
    ),
    "classes-in-rows": (
        "softmax_nll",
        """
        def softmax_nll(W, X, y):
            scores = np.exp(W @ X)
            return -np.sum(y * np.log(scores / scores.sum(0)))
        """,
        *(about(1, 10), ["`W` transposed", "examples in its columns", "one-hot columns"]),
    ),
}
ANSWERS = {"hw1": HW1, "hw2": HW2, "hw3": HW3}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    graded = {}
    for name, answers in ANSWERS.items():
        submissions = {
            key: notebook(*definitions(name, **{question: code}))
            for key, (question, code, *_) in answers.items()
        }
        graded |= grade(tmp_path_factory.mktemp(name), name, submissions)
    return graded


@pytest.mark.parametrize("key", [*HW1, *HW2, *HW3])
def test_an_answer_gets_its_score_and_its_reasons(results, key):
    question, _, points, words = (HW1 | HW2 | HW3)[key]
    result = results[key]["questions"][question]
    assert result["score"] == points, result["message"]
    assert [each for each in words if each not in result["message"]] == [], result["message"]
    assert lost(results[key]) <= {question}
    deducted = sum(each["points"] for each in result["deductions"])
    assert deducted == pytest.approx(result["max_score"] - result["score"])
    assert not any("notebook's variable" in remark for remark in result["remarks"])


@pytest.mark.parametrize(
    ("key", "untrue"),
    [
        ("wrong-on-hidden-cases", "mean over rows"),
        ("a-product-in-the-sum-is-no-matrix", "np.matrix"),
        ("axis-dropped-is-no-matrix", "np.matrix"),
        ("many-guesses", "Keep only"),
    ],
)
def test_a_slip_that_only_seems_to_fit_is_not_named(results, key, untrue):
    question, *_ = (HW1 | HW2 | HW3)[key]
    assert untrue not in results[key]["questions"][question]["message"]


@pytest.mark.parametrize("key", ["long-start-and-never-a-step", "other-start-and-never-a-step"])
def test_a_start_alone_explains_nothing(results, key):
    assert results[key]["questions"]["logistic_fit"]["is_suggested"]
