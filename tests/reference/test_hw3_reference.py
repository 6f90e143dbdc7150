"""The hw3 solutions against SciPy and scikit-learn."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import mean_squared_error
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import PolynomialFeatures

from autograder import assert_gradient
from reference import conventions, multiclass

RNG = np.random.default_rng(0)
X = np.c_[np.ones(90), RNG.normal(0.3, 1, (90, 3))]
TARGETS, LABELS, W = RNG.normal(2, 1, 90), RNG.integers(3, size=90), RNG.normal(size=(4, 3))


def test_the_csv_is_the_data_that_scikit_learn_ships():
    path = Path(__file__).parents[2] / "assignments/hw3/data/iris.csv"
    assert_allclose(np.loadtxt(path, delimiter=",", skiprows=1), np.c_[load_iris(return_X_y=True)])


def test_one_newton_step_on_the_cost_is_ridge():
    model = Ridge(alpha=7).fit(X[:, 1:], TARGETS)
    theta = conventions.newton_step(
        lambda point: conventions.half_mse_gradient(point, X, TARGETS, 7),
        lambda _: (X.T @ X + np.diag([0, 7, 7, 7])) / 90,
        W[:, 0],
    )
    assert_allclose(theta, np.r_[model.intercept_, model.coef_])
    plain = mean_squared_error(TARGETS, model.predict(X[:, 1:])) / 2
    assert conventions.half_mse_cost(theta, X, TARGETS, 0) == pytest.approx(plain)
    assert_gradient(
        conventions.half_mse_cost, conventions.half_mse_gradient, W[:, 0], X, TARGETS, 7
    )


@pytest.mark.parametrize("sigma", [1e-3, 0.7, 50])
def test_gaussian_nll_follows_scipy(sigma):
    expected = -stats.norm.logpdf(TARGETS, X @ W[:, 0], sigma).sum()
    assert conventions.gaussian_nll(W[:, 0], X, TARGETS, sigma) == pytest.approx(expected)


def test_the_weights_reproduce_gaussian_naive_bayes():
    # The second class is a shifted double copy of the first, so that they share their variances.
    first = X[:, 1:]
    points = np.vstack([first, first + W[0], first + W[0]])
    model = GaussianNB(var_smoothing=0).fit(points, np.arange(270) >= 90)
    beta = conventions.naive_bayes_weights(*model.theta_, np.sqrt(model.var_[0]), 2 / 3)
    assert_allclose(special.expit(X @ beta), model.predict_proba(first)[:, 1])


def test_the_chosen_degree_is_a_clear_winner():
    iris, held_out = load_iris().data, np.arange(150) % 3 == 0
    x, y = iris[:, 2], iris[:, 0]
    errors = []
    for degree in range(1, 6):
        powers = PolynomialFeatures(degree).fit_transform((x[:, None] - x.mean()) / x.std())
        model = LinearRegression().fit(powers[~held_out], y[~held_out])
        errors.append(mean_squared_error(y[held_out], model.predict(powers[held_out])))
    split = x[~held_out], y[~held_out], x[held_out], y[held_out]
    assert conventions.choose_degree(*split, range(1, 6)) == np.argmin(errors) + 1
    assert sorted(errors)[1] > 1.01 * min(errors)


@pytest.mark.parametrize("scale", [1, 40, 800])
def test_softmax_and_its_loss_follow_scipy(scale):
    scores = X @ W * scale
    assert_allclose(multiclass.softmax(scores), special.softmax(scores, axis=1))
    expected = -special.log_softmax(scores, axis=1)[np.arange(90), LABELS].sum()
    assert multiclass.softmax_nll(W * scale, X, LABELS) == pytest.approx(expected)


def test_the_classifier_reaches_multinomial_logistic_regression():
    assert_gradient(multiclass.softmax_nll, multiclass.softmax_gradient, W, X, LABELS)
    theirs = LogisticRegression(C=1e12, tol=1e-12, solver="newton-cg").fit(X[:, 1:], LABELS)
    ours = multiclass.SoftmaxClassifier(0.01, 2000).fit(X, LABELS)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X[:, 1:]), rtol=1e-6)
    assert_array_equal(ours.predict(X), theirs.predict(X[:, 1:]))
