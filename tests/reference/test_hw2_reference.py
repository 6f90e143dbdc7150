"""The hw2 solutions against SciPy and scikit-learn."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_expit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import zero_one_loss
from sklearn.preprocessing import PolynomialFeatures

from autograder import assert_gradient
from reference import logistic

RNG = np.random.default_rng(0)
X = np.c_[np.ones(80), RNG.normal(0.3, 1, (80, 3))]
BETA = np.array([0.5, 1, -1, 0.3])
Y = (RNG.random(80) < expit(X @ BETA)).astype(int)


def fitted(C):
    model = LogisticRegression(C=C, tol=1e-12, solver="newton-cg").fit(X[:, 1:], Y)
    return model, np.r_[model.intercept_, model.coef_[0]]


def test_the_csv_is_the_data_that_scikit_learn_ships():
    path = Path(__file__).parents[2] / "assignments/hw2/data/breast_cancer.csv"
    data = load_breast_cancer()
    assert_allclose(
        np.loadtxt(path, delimiter=",", skiprows=1), np.c_[data.data[:, :10], 1 - data.target]
    )


def test_sigmoid_is_expit_and_never_overflows():
    scores = np.array([-800, -700, -40, -1, 0, 2, 40, 800.0])
    with np.errstate(over="raise", invalid="raise"):
        assert_allclose(logistic.sigmoid(scores), expit(scores), rtol=1e-14)


@pytest.mark.parametrize("scale", [1, 40, 800])
def test_nll_follows_log_expit(scale):
    expected = -log_expit((2 * Y - 1) * (X @ BETA) * scale).sum()
    assert logistic.nll(BETA * scale, X, Y) == pytest.approx(expected, rel=1e-12)


def test_descent_reaches_the_unpenalized_model_and_predicts_as_it_does():
    model, beta = fitted(C=1e12)
    assert_allclose(logistic.logistic_fit(X, Y, 0.02, 2000), beta, rtol=1e-6)
    assert_allclose(logistic.predict_proba(beta, X), model.predict_proba(X[:, 1:])[:, 1])
    labels = logistic.predict(beta, X)
    assert_array_equal(labels, model.predict(X[:, 1:]))
    assert logistic.error_rate(Y, labels) == pytest.approx(zero_one_loss(Y, labels))


@pytest.mark.parametrize("alpha", [0.5, 10])
def test_alpha_is_one_over_scikit_learns_c(alpha):
    _, expected = fitted(C=1 / alpha)
    assert_allclose(logistic.regularized_gradient(expected, X, Y, alpha), 0, atol=1e-6)
    assert_gradient(logistic.regularized_nll, logistic.regularized_gradient, BETA, X, Y, alpha)
    beta = np.zeros(4)
    for _ in range(2000):
        beta = logistic.weight_decay_step(beta, logistic.nll_gradient(beta, X, Y), 0.02, alpha)
    assert_allclose(beta, expected, rtol=1e-6)


@pytest.mark.parametrize("degree", [0, 1, 2, 6])
def test_monomials_come_in_scikit_learns_order(degree):
    raw = X[:, 1:3]
    assert_allclose(
        logistic.expand_features(raw, degree), PolynomialFeatures(degree).fit_transform(raw)
    )
