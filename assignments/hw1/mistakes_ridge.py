"""Known mistakes in the ridge loss, its gradient and its minimizer."""

from typing import Any

import numpy as np

from assignments.hw1.assignment import ridge_fit, ridge_gradient, ridge_loss
from reference import linear
from reference.linear import Array


@ridge_loss.mistake(
    "This is another scaling, with both sums divided by 2n. Use this question's formula."
)
def loss_over_2n(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.ridge_loss(beta, X, y, lam / len(y)) / 2


@ridge_loss.mistake(
    "This is another scaling: summed errors and half the penalty. Use this question's formula."
)
def loss_summed_with_half_the_penalty(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.sum((y - X @ beta) ** 2) + lam / 2 * np.sum(beta[1:] ** 2)


@ridge_gradient.mistake(
    "The penalty's part is missing. It belongs in the gradient, for all but the intercept.",
    cost=1,
)
def gradient_without_a_penalty(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, 0)


@ridge_gradient.mistake("This is the gradient of another loss, which divides both sums by 2n.")
def gradient_over_2n(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, lam / len(y)) / 2


def solved_with(X: Array, y: Array, penalty: Any) -> Array:
    return np.linalg.solve(X.T @ X + penalty, X.T @ y)


@ridge_fit.mistake("The penalty is scaled by the number of columns instead of the number of rows.")
def fit_scales_by_d(X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_fit(X, y, lam * X.shape[1] / len(y))


@ridge_fit.mistake("This is plain least squares: `lam` has no effect.", cost=1)
def fit_without_a_penalty(X: Array, y: Array, lam: float) -> Array:
    return np.linalg.pinv(X).dot(y)


@ridge_fit.mistake(
    "This is the fit for a strength of 0.1, whatever `lam` is. Use the argument, not a number or "
    "a variable from elsewhere in the notebook.",
    cost=0.5,
)
def fit_uses_a_notebook_global(X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_fit(X, y, 0.1)


@ridge_fit.mistake(
    "The penalty is added to every entry of the matrix. It belongs on the diagonal.", cost=0.5
)
def penalty_on_every_entry(X: Array, y: Array, lam: float) -> Array:
    return solved_with(X, y, len(y) * lam)


@ridge_fit.mistake(
    "`beta[1]` escapes the penalty and the intercept gets it. Python counts from 0, so the "
    "intercept is `beta[0]`."
)
def wrong_entry_spared(X: Array, y: Array, lam: float) -> Array:
    penalty = np.diag(np.arange(X.shape[1]) != 1)
    return solved_with(X, y, len(y) * lam * penalty)


@ridge_fit.mistake(
    "The weights are right, but the intercept is the mean of `y`. That holds only when the "
    "features are centred.",
    cost=0.5,
)
def intercept_is_the_mean(X: Array, y: Array, lam: float) -> Array:
    return np.r_[y.mean(), linear.ridge_fit(X, y, lam)[1:]]


@ridge_fit.mistake(
    "The penalty is added as a vector, which broadcasts to every row. It belongs on the diagonal.",
    cost=0.5,
)
def penalty_broadcast(X: Array, y: Array, lam: float) -> Array:
    n, d = X.shape
    return np.linalg.solve(X.T @ X + n * lam * (np.arange(d) > 0), X.T @ y)
