"""Logistic regression.

`X` is `(n, d)` with ones in column 0, `y` is `(n,)` with labels 0 and 1, and `beta` is `(d,)`.
`beta[0]` is the intercept, which is never penalized or decayed.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Labels = NDArray[np.int64]


def sigmoid(z: Array | float) -> Array:
    """Return 1 / (1 + exp(-z)), elementwise."""
    # For z < 0 this is exp(z) / (1 + exp(z)), so no exponent is positive and nothing overflows.
    return np.exp(np.minimum(z, 0)) / (1 + np.exp(-np.abs(z)))


def predict_proba(beta: Array, X: Array) -> Array:
    """Return P(y = 1) = sigmoid(X beta) for each row."""
    return sigmoid(X @ beta)


def predict(beta: Array, X: Array) -> Labels:
    """Return 1 where X beta >= 0 and 0 elsewhere."""
    return np.where(X @ beta >= 0, 1, 0)


def error_rate(y: Labels, y_pred: Labels) -> float:
    """Return mean(y != y_pred), the share of labels that differ."""
    return float(np.mean(np.not_equal(y, y_pred)))


def nll(beta: Array, X: Array, y: Labels) -> float:
    """Return -sum(y log(p) + (1 - y) log(1 - p)), where p = sigmoid(X beta)."""
    scores = X @ beta
    # A row's term simplifies to log(1 + exp(score)) - y * score, which needs no probability.
    return float(np.sum(np.logaddexp(0, scores) - y * scores))


def nll_gradient(beta: Array, X: Array, y: Labels) -> Array:
    """Return X^T (sigmoid(X beta) - y), the gradient of `nll` in beta."""
    return X.T @ (predict_proba(beta, X) - y)


def logistic_fit(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    """Return beta after n_steps of beta <- beta - step * nll_gradient(beta), from zeros."""
    beta: Array = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta = beta - step * nll_gradient(beta, X, y)
    return beta


def regularized_nll(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    """Return nll(beta) + alpha / 2 * sum(beta[1:]^2)."""
    return nll(beta, X, y) + alpha / 2 * float(np.sum(np.square(beta[1:])))


def regularized_gradient(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    """Return nll_gradient(beta) + alpha * [0, beta[1], ..., beta[d - 1]]."""
    penalty_gradient = alpha * beta
    penalty_gradient[0] = 0
    return nll_gradient(beta, X, y) + penalty_gradient


def weight_decay_step(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    """Return (1 - step * alpha) * beta - step * grad, but beta[0] - step * grad[0] in entry 0.

    `grad` is the gradient of the unpenalized loss.
    """
    decayed = (1 - step * alpha) * beta
    decayed[0] = beta[0]
    return decayed - step * grad


def expand_features(X: Array, degree: int) -> Array:
    """Return the columns x1^i x2^j with i + j <= degree, for a raw (n, 2) array.

    They are ordered by i + j, then by falling i: 1, x1, x2, x1^2, x1 x2, x2^2, ...
    """
    x1, x2 = X.T
    monomials = [x1 ** (total - j) * x2**j for total in range(degree + 1) for j in range(total + 1)]
    return np.column_stack(monomials)
