"""Regularized linear regression.

`X` is (n, d) with ones in column 0, `y` is (n,) and `beta` is (d,). `beta[0]` is the intercept,
and is never penalized or thresholded.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def polynomial_features(x: Array, degree: int) -> Array:
    """The (n, degree + 1) matrix whose column j is x**j."""
    # Powers of integers would overflow silently.
    return np.power.outer(x, np.arange(degree + 1, dtype=float))


def column_stats(X: Array) -> tuple[Array, Array]:
    """mu[j] = mean(X[:, j]) and sigma[j] = sqrt(mean((X[:, j] - mu[j])^2)).

    A constant column gets sigma = 1. The column of ones also gets mu = 0, so it stays as it is.
    """
    mu = np.mean(X, axis=0)
    sigma = np.std(X, axis=0)
    mu[0] = 0.0
    # A constant column's range is exactly 0, whereas rounding can leave its deviation at 1e-17.
    sigma[np.ptp(X, axis=0) == 0] = 1.0
    return mu, sigma


def standardize(X_train: Array, X_test: Array) -> tuple[Array, Array]:
    """(X - mu) / sigma for both matrices, where mu and sigma are those of X_train."""
    mu, sigma = column_stats(X_train)
    return (X_train - mu) / sigma, (X_test - mu) / sigma


def ridge_loss(beta: Array, X: Array, y: Array, lam: float) -> float:
    """mean((y - X beta)^2) + lam * sum(beta[1:]^2)."""
    return float(np.mean((y - X @ beta) ** 2) + lam * np.sum(beta[1:] ** 2))


def ridge_gradient(beta: Array, X: Array, y: Array, lam: float) -> Array:
    """(2 / n) X^T (X beta - y) + 2 lam [0, beta[1], ..., beta[d - 1]]."""
    slope = 2 / len(y) * X.T @ (X @ beta - y)
    slope[1:] += 2 * lam * beta[1:]
    return slope


def ridge_fit(X: Array, y: Array, lam: float) -> Array:
    """The solution of (X^T X + n lam D) beta = X^T y, where D = diag(0, 1, ..., 1)."""
    n, d = X.shape
    penalized = np.eye(d)
    penalized[0, 0] = 0.0
    return np.linalg.solve(X.T @ X + n * lam * penalized, X.T @ y)


def gradient_descent(
    gradient: Callable[[Array], Array], beta0: Array, step: float, n_steps: int
) -> Array:
    """beta after n_steps updates beta <- beta - step * gradient(beta), starting from beta0."""
    beta = np.array(beta0, dtype=float)
    for _ in range(n_steps):
        beta = beta - step * gradient(beta)
    return beta


def choose_lambda(X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array) -> float:
    """The lam that minimizes mean((y_val - X_val ridge_fit(X_train, y_train, lam))^2)."""
    fits = [ridge_fit(X_train, y_train, lam) for lam in lams]
    errors = [np.mean((y_val - X_val @ beta) ** 2) for beta in fits]
    return float(lams[np.argmin(errors)])


def lasso_loss(beta: Array, X: Array, y: Array, lam: float) -> float:
    """mean((y - X beta)^2) + lam * sum(|beta[1:]|)."""
    return float(np.mean((y - X @ beta) ** 2) + lam * np.sum(np.abs(beta[1:])))


def soft_threshold(v: Array, t: float) -> Array:
    """sign(v) * max(|v| - t, 0), entry by entry."""
    return np.sign(v) * np.maximum(np.abs(v) - t, 0.0)


def lasso_fit(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    """The minimizer of mean((y - X beta)^2) + lam * sum(|beta[1:]|), by n_steps rounds from zeros.

    A round is a gradient step on the mean squared error, then soft thresholding at step * lam.
    It converges if step < n / s^2, where s is the largest singular value of X.
    """
    n, d = X.shape
    beta = np.zeros(d)
    for _ in range(n_steps):
        beta -= step * 2 / n * X.T @ (X @ beta - y)
        beta[1:] = soft_threshold(beta[1:], step * lam)
    return beta


def refit_selected(X: Array, y: Array, beta: Array) -> Array:
    """The b that minimizes sum((y - X b)^2), with b[j] = 0 wherever j >= 1 and beta[j] = 0."""
    selected = beta != 0
    selected[0] = True
    refitted = np.zeros(len(beta))
    refitted[selected] = np.linalg.lstsq(X[:, selected], y, rcond=None)[0]
    return refitted
