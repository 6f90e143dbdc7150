"""Softmax regression.

`X` is `(n, d)` with ones in column 0, `W` is `(d, c)`, and `y` is `(n,)` with labels 0 to c - 1.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Labels = NDArray[np.int64]


def softmax(Z: Array) -> Array:
    """Return exp(Z[i, k]) / sum_j exp(Z[i, j]), for each row i and class k."""
    # A shift of a row changes nothing, and after this one no exponent is positive.
    powers = np.exp(Z - np.max(Z, axis=-1, keepdims=True))
    return powers / np.sum(powers, axis=-1, keepdims=True)


def softmax_nll(W: Array, X: Array, y: Labels) -> float:
    """Return -sum_i log(softmax(X W)[i, y[i]])."""
    scores = X @ W
    # A row's term is log(sum(exp(scores))) minus its own class's score. That needs no probability.
    log_totals = np.logaddexp.reduce(scores, axis=1)
    return float(np.sum(log_totals - scores[np.arange(len(y)), y]))


def softmax_gradient(W: Array, X: Array, y: Labels) -> Array:
    """Return X^T (softmax(X W) - Y), where Y[i, k] is 1 if y[i] = k and 0 otherwise."""
    one_hot = np.eye(W.shape[1])[y]
    return X.T @ (softmax(X @ W) - one_hot)


class SoftmaxClassifier:
    """n_steps of W <- W - step * softmax_gradient(W), from zeros, with max(y) + 1 classes."""

    def __init__(self, step: float, n_steps: int) -> None:
        self.step = step
        self.n_steps = n_steps

    def fit(self, X: Array, y: Labels) -> "SoftmaxClassifier":
        self.W: Array = np.zeros((X.shape[1], np.max(y) + 1))
        for _ in range(self.n_steps):
            self.W = self.W - self.step * softmax_gradient(self.W, X, y)
        return self

    def predict_proba(self, X: Array) -> Array:
        return softmax(X @ self.W)

    def predict(self, X: Array) -> Labels:
        return np.argmax(self.predict_proba(X), axis=1)
