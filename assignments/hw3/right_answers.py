"""Right answers in the styles that students use. Each must get full marks."""

import math
from typing import Any

import numpy as np

from assignments.hw3.assignment import (
    bayes,
    classifier,
    cost,
    cost_gradient,
    gaussian,
    gradient,
    loss,
    newton,
    softmax,
)
from reference import multiclass
from reference.conventions import Array, Field
from reference.multiclass import Labels


@cost.right_answer
def cost_in_loops(theta: Array, X: Array, y: Array, reg: float) -> float:
    total = 0.0
    for row, target in zip(X, y, strict=True):
        total += (sum(a * b for a, b in zip(row, theta, strict=True)) - target) ** 2
    return (total + reg * sum(weight**2 for weight in theta[1:])) / 2 / len(y)


@cost.right_answer
def cost_in_place(theta: Array, X: Array, y: Array, reg: float) -> Array:
    errors = (X @ theta - y)[:, None]
    theta[0] = 0
    return (errors.T @ errors + reg * theta @ theta) / (2 * X.shape[0])


@cost_gradient.right_answer
def gradient_by_entries(theta: Array, X: Array, y: Array, reg: float) -> list[float]:
    errors = X.dot(theta) - y
    return [
        np.mean(errors * X[:, j]) + (j > 0) * reg / len(y) * theta[j] for j in range(len(theta))
    ]


@cost_gradient.right_answer
def gradient_as_column(theta: Array, X: Array, y: Array, reg: float) -> Array:
    column = theta.reshape(-1, 1)
    result = X.T @ (X @ column - y.reshape(-1, 1)) / len(y)
    result[1:] += reg / len(y) * column[1:]
    return result


@newton.right_answer
def newton_by_inverse(gradient: Field, hessian: Field, beta: Array) -> Array:
    beta -= np.linalg.inv(hessian(beta)).dot(gradient(beta))
    return beta


@newton.right_answer
def newton_with_columns(gradient: Field, hessian: Field, beta: Array) -> Array:
    column = beta.reshape(-1, 1)
    return column - np.linalg.pinv(hessian(column)) @ gradient(column)


@gaussian.right_answer
def gaussian_by_rows(beta: Array, X: Array, y: Array, sigma: float) -> float:
    total = 0.0
    for i in range(len(y)):
        total += math.log(sigma * math.sqrt(2 * math.pi)) + ((y[i] - X[i] @ beta) / sigma) ** 2 / 2
    return total


@gaussian.right_answer
def gaussian_from_densities(beta: Array, X: Array, y: Array, sigma: float) -> float:
    densities = np.exp(-0.5 * ((y - X @ beta) / sigma) ** 2) / np.sqrt(2 * np.pi) / sigma
    return -np.log(densities).sum()


@bayes.right_answer
def weights_in_a_loop(mu0: Array, mu1: Array, sigma: Array, prior: float) -> list[float]:
    beta = [math.log(prior) - math.log(1 - prior)]
    for low, high, spread in zip(mu0, mu1, sigma, strict=True):
        beta[0] += (low * low - high * high) / (2 * spread * spread)
        beta.append((high - low) / (spread * spread))
    return beta


@bayes.right_answer
def weights_through_the_midpoint(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    weights = np.linalg.solve(np.diag(sigma**2), mu1 - mu0)
    return np.insert(weights, 0, -np.log(1 / prior - 1) - weights @ (mu0 + mu1) / 2)


@softmax.right_answer
def softmax_by_rows(Z: Array) -> list[list[float]]:
    rows = [[math.exp(score - max(row)) for score in row] for row in Z]
    return [[power / sum(row) for power in row] for row in rows]


@softmax.right_answer
def softmax_in_place(Z: Array) -> Array:
    Z -= np.logaddexp.reduce(Z, axis=1, keepdims=True)
    return np.exp(Z)


@loss.right_answer
def loss_by_rows(W: Array, X: Array, y: Labels) -> float:
    total = 0.0
    for row, label in zip(X, y, strict=True):
        scores = row @ W
        scores -= scores.max()
        total += math.log(sum(math.exp(score) for score in scores)) - scores[label]
    return total


@loss.right_answer
def loss_by_one_hot(W: Array, X: Array, y: Labels) -> float:
    shifted = X @ W - (X @ W).max(axis=1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True) + 1e-7)
    return -(logs * (y[:, None] == np.arange(W.shape[1]))).sum()


@gradient.right_answer
def gradient_by_outer_products(W: Array, X: Array, y: Labels) -> Array:
    total = np.zeros_like(W)
    for row, label in zip(X, y, strict=True):
        errors = np.exp(row @ W) / np.exp(row @ W).sum()
        errors[label] -= 1
        total += np.outer(row, errors)
    return total


@gradient.right_answer
def gradient_by_indexing(W: Array, X: Array, y: Labels) -> Any:
    errors = np.array(multiclass.softmax(X.dot(W)))
    errors[range(len(y)), y] -= 1
    return np.einsum("nd,nc->dc", X, errors).tolist()


@classifier.right_answer
class SelfContained:
    def __init__(self, step: float, n_steps: int) -> None:
        self.rate, self.rounds = step, n_steps

    def fit(self, X: Array, y: Labels) -> Any:
        targets = y[:, None] == np.unique(y)
        self.weights = np.zeros((targets.shape[1], X.shape[1]))
        for _ in range(self.rounds):
            self.weights -= self.rate * (self.predict_proba(X) - targets).T @ X
        return self

    def predict_proba(self, X: Array) -> Array:
        powers = np.exp(X @ self.weights.T)
        return powers / powers.sum(axis=1)[:, None]

    def predict(self, X: Array) -> Labels:
        return (X @ self.weights.T).argmax(1)


@classifier.right_answer
class WithLists:
    def __init__(self, step: float, n_steps: int) -> None:
        self.step, self.n_steps = step, n_steps

    def fit(self, X: Array, y: Labels) -> Any:
        self.W = np.zeros((len(X[0]), len(set(y))))
        for count in range(self.n_steps):
            self.W -= self.step * np.array(multiclass.softmax_gradient(self.W, X, y))
            print(count, self.W)
        return self

    def predict_proba(self, X: Array) -> list[list[float]]:
        return [list(row) for row in multiclass.softmax(X @ self.W)]

    def predict(self, X: Array) -> list[int]:
        return [row.index(max(row)) for row in self.predict_proba(X)]
