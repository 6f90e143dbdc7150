"""The hw1 solutions against scikit-learn, SciPy and a published result."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from reference import linear

DIABETES = Path(__file__).parents[2] / "assignments/hw1/data/diabetes.csv"


def problem(n, d):
    rng = np.random.default_rng([n, d])
    X = rng.normal(0.5, 1, size=(n, d))
    X[:, 0] = 1
    return X, 3 + X @ rng.normal(size=d) + rng.normal(size=n)


def weights_of(model):
    return np.r_[model.intercept_, model.coef_]


@pytest.fixture(scope="module")
def diabetes():
    table = np.loadtxt(DIABETES, delimiter=",", skiprows=1)
    X = np.c_[np.ones(len(table)), table[:, :-1]]
    return linear.standardize(X, X)[0], table[:, -1]


def test_the_csv_is_the_data_that_scikit_learn_ships():
    data = load_diabetes(scaled=False)
    assert DIABETES.read_text().splitlines()[0].split(",")[:-1] == data.feature_names
    assert_allclose(np.loadtxt(DIABETES, delimiter=",", skiprows=1), np.c_[data.data, data.target])


@pytest.mark.parametrize("degree", [0, 1, 5])
def test_polynomial_features(degree):
    x = np.array([-2.5, 0.0, 0.3, 4.0])
    expected = PolynomialFeatures(degree).fit_transform(x[:, None])
    assert_allclose(linear.polynomial_features(x, degree), expected)


def test_powers_of_integers_do_not_overflow():
    assert linear.polynomial_features(np.array([100]), 12)[0, -1] == pytest.approx(1e24)


def test_scaling_matches_standard_scaler_and_keeps_the_ones():
    X, _ = problem(40, 5)
    X[:30, 2] = 0.1  # np.std of these is not 0
    scaler = StandardScaler().fit(X[:30, 1:])

    mu, sigma = linear.column_stats(X[:30])
    assert_allclose(mu, np.r_[0, scaler.mean_])
    assert_allclose(sigma, np.r_[1, scaler.scale_])
    Z = np.vstack(linear.standardize(X[:30], X[30:]))
    assert_allclose(Z, np.c_[X[:, 0], scaler.transform(X[:, 1:])], atol=1e-12)


def test_a_large_offset_does_not_hide_a_small_spread():
    X = np.array([[1, 1e9 - 1], [1, 1e9 + 1]])
    assert_allclose(linear.column_stats(X)[1], [1, 1])


@pytest.mark.parametrize(("loss", "order"), [(linear.ridge_loss, 2), (linear.lasso_loss, 1)])
def test_losses_add_a_norm_of_the_weights_to_the_mean_squared_error(loss, order):
    X, y = problem(12, 4)
    beta = np.array([5.0, -1.5, 0.0, 2.0])
    expected = mean_squared_error(y, X @ beta) + 0.3 * np.linalg.norm(beta[1:], order) ** order
    assert loss(beta, X, y, 0.3) == pytest.approx(expected)


def test_ridge_gradient_matches_differences():
    X, y = problem(12, 4)
    beta = np.array([5.0, -1.5, 0.0, 2.0])
    expected = approx_fprime(beta, linear.ridge_loss, 1e-7, X, y, 0.3)
    assert_allclose(linear.ridge_gradient(beta, X, y, 0.3), expected, atol=1e-5)


@pytest.mark.parametrize(("n", "d", "lam"), [(30, 4, 0), (30, 4, 0.7), (5, 9, 0.1), (30, 4, 1e20)])
def test_ridge_fit(n, d, lam):
    X, y = problem(n, d)
    # scikit-learn sums the squared errors.
    expected = weights_of(Ridge(alpha=n * lam).fit(X[:, 1:], y))
    assert_allclose(linear.ridge_fit(X, y, lam), expected)


def test_gradient_descent_takes_exactly_the_steps_asked_for():
    start = np.array([8.0, -16.0])
    assert_array_equal(linear.gradient_descent(lambda beta: beta, start, 0.5, 3), [1, -2])
    assert_array_equal(linear.gradient_descent(lambda beta: beta, start, 0.5, 0), [8, -16])


def test_gradient_descent_reaches_the_ridge_fit():
    X, y = problem(30, 4)
    beta = linear.gradient_descent(
        lambda beta: linear.ridge_gradient(beta, X, y, 0.7), np.zeros(4), 0.1, 500
    )
    assert_allclose(beta, weights_of(Ridge(alpha=30 * 0.7).fit(X[:, 1:], y)))


def test_choose_lambda_agrees_with_a_grid_search(diabetes):
    X, y = diabetes
    n = 40
    lams = np.geomspace(1e-3, 1e2, 11)
    search = GridSearchCV(
        Ridge(),
        {"alpha": n * lams},
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit([-1] * n + [0] * (len(y) - n)),
    ).fit(X[:, 1:], y)
    assert 0 < search.best_index_ < len(lams) - 1
    assert linear.choose_lambda(X[:n], y[:n], X[n:], y[n:], lams) == lams[search.best_index_]


def test_soft_threshold_shrinks_what_survives():
    v = np.array([-3.0, -0.5, -0.25, 0.0, 0.5, 0.75])
    assert_array_equal(linear.soft_threshold(v, 0.5), [-2.5, 0, 0, 0, 0, 0.25])


@pytest.mark.parametrize(("n", "d", "lam"), [(30, 6, 0.05), (30, 6, 1.5), (8, 12, 0.6)])
def test_lasso_fit(n, d, lam):
    X, y = problem(n, d)
    # scikit-learn halves the mean squared error.
    expected = weights_of(Lasso(alpha=lam / 2, tol=1e-12, max_iter=10**5).fit(X[:, 1:], y))
    beta = linear.lasso_fit(X, y, lam, 0.9 * n / np.linalg.norm(X, 2) ** 2, 3000)
    assert_allclose(beta, expected, atol=1e-7)
    assert_array_equal(beta == 0, expected == 0)


def test_variables_enter_the_lasso_in_the_order_of_efron_et_al(diabetes):
    names = np.array(load_diabetes().feature_names)
    chosen = [
        set(names[linear.lasso_fit(*diabetes, lam, 0.1, 1000)[1:] != 0])
        for lam in (95, 87, 60, 35, 20)
    ]
    order = ["bmi", "s5", "bp", "s3"]
    assert chosen == [set(order[:count]) for count in range(5)]


def test_refit_selected_keeps_the_intercept_even_at_zero():
    X, y = problem(20, 5)
    expected = np.zeros(5)
    expected[[0, 2, 4]] = weights_of(LinearRegression().fit(X[:, [2, 4]], y))
    assert_allclose(linear.refit_selected(X, y, np.array([0, 0, -0.1, 0, 2])), expected)
