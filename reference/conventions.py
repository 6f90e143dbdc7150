"""Least squares and logistic regression, as other books state them.

`X` is `(m, d)` with ones in column 0. Entry 0 of the parameters is the intercept.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Field = Callable[[Array], Array]


def half_mse_cost(theta: Array, X: Array, y: Array, reg: float) -> float:
    """Return (sum((X theta - y)^2) + reg * sum(theta[1:]^2)) / (2m), for m rows."""
    return float(np.sum((X @ theta - y) ** 2) + reg * np.sum(theta[1:] ** 2)) / (2 * len(y))


def half_mse_gradient(theta: Array, X: Array, y: Array, reg: float) -> Array:
    """Return (X^T (X theta - y) + reg * [0, theta[1], ..., theta[d - 1]]) / m."""
    penalty_gradient = reg * theta
    penalty_gradient[0] = 0
    return (X.T @ (X @ theta - y) + penalty_gradient) / len(y)


def newton_step(gradient: Field, hessian: Field, beta: Array) -> Array:
    """Return beta - H^-1 g, for the gradient g and the Hessian H at beta."""
    # Solving is quicker and more accurate than inverting.
    return beta - np.linalg.solve(hessian(beta), gradient(beta))


def gaussian_nll(beta: Array, X: Array, y: Array, sigma: float) -> float:
    """Return m/2 log(2 pi sigma^2) + sum((y - X beta)^2) / (2 sigma^2)."""
    constant = len(y) / 2 * np.log(2 * np.pi * sigma**2)
    return float(constant + np.sum((y - X @ beta) ** 2) / (2 * sigma**2))


def naive_bayes_weights(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    """Return [b, w], where w = (mu1 - mu0) / sigma^2 and
    b = log(prior / (1 - prior)) + sum((mu0^2 - mu1^2) / (2 sigma^2)).
    """
    weights = (mu1 - mu0) / sigma**2
    intercept = np.log(prior / (1 - prior)) + np.sum((mu0**2 - mu1**2) / (2 * sigma**2))
    return np.concatenate([[intercept], weights])


def choose_degree(
    x_train: Array, y_train: Array, x_val: Array, y_val: Array, degrees: Iterable[int]
) -> int:
    """Return the degree whose least-squares polynomial has the lowest validation error."""

    def validation_error(degree: int) -> float:
        fit = np.polynomial.Polynomial.fit(x_train, y_train, degree)
        return float(np.mean((fit(x_val) - y_val) ** 2))

    return min(degrees, key=validation_error)
