"""A gradient question asks for the formula, however the differences are spelled."""

import pytest
from support import definitions, grade, lost, notebook, solved

LOSS = "np.sum(np.logaddexp(0, X @ b) - y * (X @ b))"
CENTRAL = "np.array([f(beta + h) - f(beta - h) for h in 1e-5 * np.eye(len(beta))]) / 2e-5"
EXACT = "X.T @ (sigmoid(X @ beta) - y)"
IN_PLACE = """
    numeric = np.zeros(len(beta))
    for j in range(len(beta)):
        beta[j] += 1e-5
        above = nll(beta, X, y)
        beta[j] -= 2e-5
        numeric[j] = (above - nll(beta, X, y)) / 2e-5
        beta[j] += 1e-5"""
DIFFERENCES = {
    "nested": f"def f(b):\n        return {LOSS}\n    return {CENTRAL}",
    "lambda": f"f = lambda b: {LOSS}\n    return {CENTRAL}",
    "in-place": f"{IN_PLACE}\n    return numeric",
    "lists": f"f = lambda b: nll(list(b), X, y)\n    return {CENTRAL}",
    "scipy": "from scipy.optimize import approx_fprime\n"
    f"    return approx_fprime(beta, lambda b: {LOSS})",
    "complex-step": "f = lambda b: np.sum(np.log(1 + np.exp(X @ b)) - y * (X @ b))\n"
    "    return [f(beta + 1e-20j * h).imag / 1e-20 for h in np.eye(len(beta))]",
}
FORMULAS = {
    "asserts": f"f = lambda b: {LOSS}\n    assert np.allclose({EXACT}, {CENTRAL}, atol=1e-4)\n"
    f"    return {EXACT}",
    "prints-in-place": f"{IN_PLACE}\n    print(numeric)\n    return {EXACT}",
    "by-coordinate": f"f = lambda axis: axis @ ({EXACT})\n"
    "    return [f(axis) for axis in np.eye(len(beta))]",
    "many-calls": f"for _ in range(3000): (lambda b: b)(beta)\n    return {EXACT}",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    submissions = {
        name: notebook(*definitions(nll_gradient=f"def nll_gradient(beta, X, y):\n    {body}"))
        for name, body in (DIFFERENCES | FORMULAS).items()
    }
    return grade(tmp_path_factory.mktemp("differences"), "hw2", submissions)


@pytest.mark.parametrize("name", DIFFERENCES)
def test_differences_score_nothing(results, name):
    answer = results[name]["questions"]["nll_gradient"]
    assert (answer["score"], "finite differences" in str(answer["diagnosis"])) == (0, True)
    assert lost(results[name]) == {"nll_gradient"}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_loses_nothing(results, name):
    assert lost(results[name]) == set()


@pytest.mark.parametrize(
    ("name", "gradient", "loss"),
    [
        ("hw1", "ridge_gradient", "ridge_loss"),
        ("hw2", "regularized_gradient", "regularized_nll"),
        ("hw3", "half_mse_gradient", "half_mse_cost"),
        ("hw3", "softmax_gradient", "softmax_nll"),
    ],
)
def test_every_gradient_question_refuses_them_even_with_a_stand_in(tmp_path, name, gradient, loss):
    code = f"""
        def {gradient}(at, *rest):
            steps = 1e-5 * np.eye(at.size).reshape(-1, *at.shape)
            slopes = [{loss}(at + h, *rest) - {loss}(at - h, *rest) for h in steps]
            return np.reshape(slopes, at.shape) / 2e-5"""
    wrong_loss = {loss: f"def {loss}(*_):\n    return 0.0"}
    submissions = {
        "own": notebook(*definitions(name, **{gradient: code})),
        "lent": notebook(*definitions(name, **{gradient: code}, **wrong_loss)),
    }
    for result in grade(tmp_path, name, submissions).values():
        assert result["questions"][gradient]["score"] == 0


SELF_CHECKED = """
def {gradient}(w, *data):
    exact = formula(w, *data)
    for index in np.ndindex(w.shape):
        h = np.zeros(w.shape)
        h[index] = 1e-5
        slope = ({loss}(w + h, *data) - {loss}(w - h, *data)) / 2e-5
        assert np.isclose(exact[index], slope, rtol=1e-4, atol=1e-4)
    return exact
"""


@pytest.mark.parametrize(
    ("name", "loss", "gradient"),
    [
        ("hw1", "ridge_loss", "ridge_gradient"),
        ("hw2", "regularized_nll", "regularized_gradient"),
        ("hw3", "half_mse_cost", "half_mse_gradient"),
        ("hw3", "softmax_nll", "softmax_gradient"),
    ],
)
def test_no_case_is_too_wide_for_a_students_own_check(tmp_path, name, loss, gradient):
    formula = solved(name)[gradient].replace(f"def {gradient}(", "def formula(")
    code = formula + SELF_CHECKED.format(loss=loss, gradient=gradient)
    result = grade(tmp_path, name, {"a": notebook(*definitions(name, **{gradient: code}))})["a"]
    answer = result["questions"][gradient]
    assert answer["score"] == answer["max_score"], answer["message"]
