import pytest
from support import about, definitions, grade, handout, lost, notebook

HALVED = """
def half_mse_gradient(theta, X, y, reg):
    return (X.T @ (X @ theta - y) + reg * np.r_[0, theta[1:]]) / len(y) / 2"""
CHOICES = {
    "from-the-experiment": "best_degree = int(degrees[np.argmin(costs[:, 1])])",
    "from-a-walrus": "[best_degree := int(d) for d in degrees if costs[d - 1, 1] == costs[:, 1].min()]",
    "from-a-loop": "found = []\nfor d in degrees:\n    found.append(costs_at(d)[1])\n"
    "best_degree = found.index(min(found)) + 1",
}


def test_a_computed_variable_follows_through(tmp_path):
    submissions = {
        name: handout("hw3", half_mse_gradient=HALVED, best_degree=code)
        for name, code in CHOICES.items()
    }
    submissions["by-training-cost"] = handout(
        "hw3", half_mse_gradient=HALVED, best_degree="best_degree = degrees[costs[:, 0].argmin()]"
    )
    submissions["typed"] = handout("hw3", half_mse_gradient=HALVED, best_degree="best_degree = 5")
    results = grade(tmp_path, "hw3", submissions)
    for name in CHOICES:
        assert lost(results[name]) == {"half_mse_gradient"}
        assert results[name]["questions"]["best_degree"]["follow_through"] == ["half_mse_gradient"]
    for name in ("by-training-cost", "typed"):
        assert lost(results[name]) == {"half_mse_gradient", "best_degree"}


def test_a_failure_says_where_to_look(tmp_path):
    code = [
        *definitions(error_rate="def error_rate(y, y_pred):\n    return np.sum(y != y_pred) / n"),
        "n = 426\nHALF = 0.5",
        "def predict(beta, X):\n    return predict_proba(beta, X) >= HALF",
        "def sigmoid(z):\n    return z",
    ]
    answers = grade(tmp_path, "hw2", {"a": notebook(*code)})["a"]["questions"]
    assert "variable `n`" in answers["error_rate"]["message"]
    places = (
        f"in cell 2, line 1, and in cell {len(code)}, line 1. The one in cell {len(code)} counts"
    )
    assert places in answers["sigmoid"]["message"]
    assert answers["predict"]["remarks"] == []


def test_no_habit_is_called_free_beside_its_failure(tmp_path):
    code = """
        def newton_step(gradient, hessian, beta):
            return beta - np.linalg.inv(hessian(beta)) * gradient(beta)"""
    result = grade(tmp_path, "hw3", {"a": notebook(*definitions("hw3", newton_step=code))})["a"]
    assert result["questions"]["newton_step"]["score"] == about(6, 8)
    assert "costs nothing" not in result["questions"]["newton_step"]["message"]


@pytest.mark.parametrize(
    ("name", "question", "start"),
    [
        ("hw1", "gradient_descent", "(gradient, beta, step, n_steps):"),
        (
            "hw2",
            "logistic_fit",
            "(X, y, step, n_steps):\n"
            "    beta, gradient = np.zeros(X.shape[1]), lambda b: nll_gradient(b, X, y)",
        ),
    ],
)
def test_a_descent_that_stops_early_loses_a_point(tmp_path, name, question, start):
    code = f"""def {question}{start}
    for _ in range(n_steps):
        beta, old = beta - step * gradient(beta), beta
        if np.linalg.norm(beta - old) < 1e-6:
            break
    return beta"""
    result = grade(tmp_path, name, {"a": notebook(*definitions(name, **{question: code}))})["a"]
    assert result["score"] == result["max_score"] - 1
