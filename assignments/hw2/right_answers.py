"""Right answers in the styles that students use. Each must get full marks."""

from typing import Any

import numpy as np

from assignments.hw2.assignment import (
    error_rate,
    expand_features,
    logistic_fit,
    nll,
    nll_gradient,
    predict,
    predict_proba,
    regularized_gradient,
    regularized_nll,
    sigmoid,
    weight_decay_step,
)
from reference import logistic
from reference.logistic import Array, Labels


@sigmoid.right_answer
def textbook_sigmoid(z: Array) -> Array:
    # This warns of overflow at -800, and still gives the right value.
    return 1 / (1 + np.exp(-z))


@sigmoid.right_answer
def tanh_sigmoid(z: Array) -> Array:
    return 0.5 * (1 + np.tanh(z / 2))


@sigmoid.right_answer
def vectorized_sigmoid(z: Array) -> Array:
    import math

    one = np.vectorize(lambda t: 1 / (1 + math.exp(-t)) if t > 0 else 1 - 1 / (1 + math.exp(t)))
    return one(z)


@predict_proba.right_answer
def proba_by_rows(beta: Array, X: Array) -> list[float]:
    return [1 / (1 + np.exp(-sum(row[j] * beta[j] for j in range(len(beta))))) for row in X]


@predict_proba.right_answer
def proba_with_separate_intercept(beta: Array, X: Array) -> Array:
    return logistic.sigmoid(beta[0] + np.sum(X[:, 1:] * beta[1:], axis=1))


@predict_proba.right_answer
def proba_as_column(beta: Array, X: Array) -> Array:
    return logistic.sigmoid(np.dot(X, beta.reshape(-1, 1)))


@predict.right_answer
def labels_as_booleans(beta: Array, X: Array) -> Any:
    return X.dot(beta) >= 0


@predict.right_answer
def labels_from_probabilities(beta: Array, X: Array) -> list[int]:
    return [1 if p >= 0.5 else 0 for p in logistic.predict_proba(beta, X)]


@predict.right_answer
def labels_as_floats(beta: Array, X: Array) -> Array:
    result = np.ones(len(X))
    result[logistic.sigmoid(X @ beta) < 0.5] = 0
    return result


@error_rate.right_answer
def errors_counted_in_loop(y: Labels, y_pred: Labels) -> float:
    wrong = 0
    for i in range(len(y)):
        if y[i] != y_pred[i]:
            wrong += 1
    return wrong / len(y)


@error_rate.right_answer
def one_minus_accuracy(y: Labels, y_pred: Labels) -> float:
    return 1 - (y == y_pred).mean()


@error_rate.right_answer
def mean_absolute_difference(y: Labels, y_pred: Labels) -> float:
    return np.abs(y - y_pred).sum() / y.size


@nll.right_answer
def loss_by_margins(beta: Array, X: Array, y: Labels) -> float:
    return np.logaddexp(0, -(2 * y - 1) * X.dot(beta)).sum()


@nll.right_answer
def loss_in_loop(beta: Array, X: Array, y: Labels) -> float:
    import math

    total = 0.0
    for i in range(len(y)):
        z = sum(X[i][j] * beta[j] for j in range(len(beta)))
        total += max(z, 0) - y[i] * z + math.log1p(math.exp(-abs(z)))
    return total


@nll.right_answer
def loss_as_one_element_array(beta: Array, X: Array, y: Labels) -> Array:
    def log_sigmoid(z: Array) -> Array:
        return np.minimum(z, 0) - np.log(1 + np.exp(-np.abs(z)))

    z = X @ beta.reshape(-1, 1)
    return -(y @ log_sigmoid(z) + (1 - y) @ log_sigmoid(-z))


@nll_gradient.right_answer
def gradient_in_loops(beta: Array, X: Array, y: Labels) -> list[float]:
    result = [0.0] * len(beta)
    for i in range(len(y)):
        p = 1 / (1 + np.exp(-np.dot(X[i], beta)))
        for j in range(len(beta)):
            result[j] += (p - y[i]) * X[i, j]
    return result


@nll_gradient.right_answer
def gradient_as_column(beta: Array, X: Array, y: Labels) -> Array:
    return X.T @ (logistic.sigmoid(X @ beta[:, None]) - y[:, None])


@nll_gradient.right_answer
def gradient_by_broadcasting(beta: Array, X: Array, y: Labels) -> Array:
    return -np.sum((y - np.ravel(logistic.predict_proba(beta, X))) * X.T, axis=1)


@logistic_fit.right_answer
def fit_with_progress(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    beta = np.zeros_like(X[0])
    for i in range(n_steps):
        beta -= step * np.ravel(logistic.nll_gradient(beta, X, y))
        if i % 20 == 0:
            print("step", i, beta)
    return beta


@logistic_fit.right_answer
def fit_in_loops(X: Array, y: Labels, step: float, n_steps: int) -> list[float]:
    import math

    n, d = X.shape
    beta = [0.0] * d
    for _ in range(n_steps):
        p = [1 / (1 + math.exp(-sum(X[i, j] * beta[j] for j in range(d)))) for i in range(n)]
        beta = [beta[j] + step * sum((y[i] - p[i]) * X[i, j] for i in range(n)) for j in range(d)]
    return beta


@logistic_fit.right_answer
def fit_as_column(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    beta = np.zeros((X.shape[1], 1))
    while n_steps > 0:
        beta += step * X.T @ (y.reshape(-1, 1) - 1 / (1 + np.exp(-X @ beta)))
        n_steps -= 1
    return beta


@regularized_nll.right_answer
def penalty_by_norm(beta: Array, X: Array, y: Labels, alpha: float) -> Any:
    return logistic.nll(beta, X, y) + 0.5 * alpha * np.linalg.norm(beta[1:]) ** 2


@regularized_nll.right_answer
def penalty_in_loop(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    total = logistic.nll(beta, X, y)
    for j in range(1, len(beta)):
        total += alpha * beta[j] * beta[j] / 2
    return total


@regularized_nll.right_answer
def penalized_loss_with_epsilon(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    p = 1 / (1 + np.exp(-X @ beta))
    loss = -np.sum(y * np.log(p + 1e-7) + (1 - y) * np.log(1 - p + 1e-7))
    return loss + alpha * (beta @ beta - beta[0] ** 2) / 2


@regularized_gradient.right_answer
def pull_added_to_slice(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    result = np.ravel(logistic.nll_gradient(beta, X, y))
    result[1:] += alpha * beta[1:]
    return result


@regularized_gradient.right_answer
def pull_from_changed_argument(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    result = (1 / (1 + np.exp(-X @ beta)) - y) @ X
    beta[0] = 0
    return result + alpha * beta


@regularized_gradient.right_answer
def pull_by_matrix(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    mask = np.eye(len(beta))
    mask[0, 0] = 0
    column = beta.reshape(-1, 1)
    return X.T @ (logistic.sigmoid(X @ column) - y.reshape(-1, 1)) + alpha * mask @ column


@weight_decay_step.right_answer
def decay_in_place(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    beta[1:] *= 1 - step * alpha
    beta -= step * grad
    return beta


@weight_decay_step.right_answer
def decay_as_penalized_gradient(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return beta - step * (grad + alpha * beta * (np.arange(len(beta)) > 0))


@weight_decay_step.right_answer
def decay_as_tuple(beta: Array, grad: Array, step: float, alpha: float) -> tuple[float, ...]:
    result = [beta[0] - step * grad[0]]
    for j in range(1, len(beta)):
        result.append(beta[j] - step * alpha * beta[j] - step * grad[j])
    return tuple(result)


@expand_features.right_answer
def monomials_by_rows(X: Array, degree: int) -> list[list[float]]:
    return [
        [a**i * b ** (total - i) for total in range(degree + 1) for i in range(total, -1, -1)]
        for a, b in X
    ]


@expand_features.right_answer
def monomials_from_previous_degree(X: Array, degree: int) -> Array:
    blocks: list[Array] = [np.ones((len(X), 1))]
    for _ in range(degree):
        blocks.append(np.hstack([blocks[-1] * X[:, :1], blocks[-1][:, -1:] * X[:, 1:]]))
    return np.hstack(blocks)


@expand_features.right_answer
def monomials_by_combinations(X: Array, degree: int) -> Array:
    from itertools import combinations_with_replacement

    columns = []
    for total in range(degree + 1):
        for chosen in combinations_with_replacement([0, 1], total):
            columns.append(np.prod(X[:, list(chosen)], axis=1))
    return np.array(columns).T
