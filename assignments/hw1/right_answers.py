"""Right answers in the styles that students write. The audit gives each of them full marks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from assignments.hw1.assignment import (
    choose_lambda,
    column_stats,
    gradient_descent,
    lasso_fit,
    lasso_loss,
    polynomial_features,
    refit_selected,
    ridge_fit,
    ridge_gradient,
    ridge_loss,
    soft_threshold,
    standardize,
)
from reference import linear
from reference.linear import Array


@polynomial_features.right_answer
def powers_as_lists(x: Array, degree: int) -> list[list[float]]:
    return [[value**j for j in range(degree + 1)] for value in x]


@polynomial_features.right_answer
def vandermonde(x: Array, degree: int) -> Array:
    return np.vander(x, degree + 1, increasing=True)


@polynomial_features.right_answer
def each_power_from_the_last(x: Array, degree: int) -> Array:
    features = np.ones((len(x), degree + 1))
    for j in range(degree):
        features[:, j + 1] = features[:, j] * x
    return features


@column_stats.right_answer
def statistics_by_loops(X: Array) -> list[list[float]]:
    n, d = X.shape
    means, deviations = [0.0], [1.0]
    for j in range(1, d):
        mean = sum(X[i, j] / n for i in range(n))
        variance = sum((X[i, j] - mean) ** 2 / n for i in range(n))
        means.append(mean)
        deviations.append(variance**0.5 or 1.0)
    return [means, deviations]


@column_stats.right_answer
def statistics_from_moments(X: Array) -> tuple[Array, Array]:
    means = X.sum(axis=0) / len(X)
    variances = (X**2).sum(axis=0) / len(X) - means**2
    return np.r_[0, means[1:]], np.sqrt(np.where(variances > 1e-12, variances, 1))


@column_stats.right_answer
def statistics_as_rows(X: Array) -> tuple[Array, Array]:
    means, deviations = X.mean(axis=0, keepdims=True), X.std(axis=0, keepdims=True)
    means[0, 0] = 0
    deviations[np.isclose(deviations, 0)] = 1
    return means, deviations


@standardize.right_answer
def scaled_in_place(X_train: Array, X_test: Array) -> tuple[Array, Array]:
    for j in range(1, X_train.shape[1]):
        mean, deviation = X_train[:, j].mean(), X_train[:, j].std() or 1.0
        for rows in (X_train, X_test):
            rows[:, j] = (rows[:, j] - mean) / deviation
    return X_train, X_test


@standardize.right_answer
def scaled_together_then_split(X_train: Array, X_test: Array) -> list[Array]:
    means, deviations = linear.column_stats(X_train)
    scaled = (np.vstack([X_train, X_test]) - means) @ np.diag(1 / deviations)
    return np.split(scaled, [len(X_train)])


@ridge_loss.right_answer
def ridge_loss_by_loops(beta: Array, X: Array, y: Array, lam: float) -> float:
    total = 0.0
    for row, target in zip(X, y, strict=True):
        total += (target - sum(row[j] * beta[j] for j in range(len(beta)))) ** 2
    return total / len(y) + lam * sum(weight**2 for weight in beta[1:])


@ridge_loss.right_answer
def ridge_loss_as_a_one_by_one_matrix(beta: Array, X: Array, y: Array, lam: float) -> Array:
    column = beta.reshape(-1, 1)
    residual = y.reshape(-1, 1) - X @ column
    return residual.T @ residual / len(y) + lam * column[1:].T @ column[1:]


@ridge_loss.right_answer
def ridge_loss_zeroing_the_intercept(beta: Array, X: Array, y: Array, lam: float) -> Any:
    error = np.linalg.norm(X.dot(beta) - y) ** 2 / X.shape[0]
    beta[0] = 0
    return error + lam * beta.dot(beta)


@ridge_gradient.right_answer
def ridge_gradient_by_loops(beta: Array, X: Array, y: Array, lam: float) -> list[float]:
    n, d = X.shape
    partials = [0.0] + [2 * lam * beta[j] for j in range(1, d)]
    for i in range(n):
        residual = y[i] - sum(X[i, j] * beta[j] for j in range(d))
        for j in range(d):
            partials[j] -= 2 * residual * X[i, j] / n
    return partials


@ridge_gradient.right_answer
def ridge_gradient_as_a_column(beta: Array, X: Array, y: Array, lam: float) -> Array:
    curvature = X.T @ X / len(y) + np.diag([0] + [lam] * (len(beta) - 1))
    return 2 * (curvature @ beta[:, None] - X.T @ y[:, None] / len(y))


@ridge_gradient.right_answer
def ridge_gradient_zeroing_the_intercept(beta: Array, X: Array, y: Array, lam: float) -> Array:
    error_part = -2 * np.mean((y - X @ beta)[:, None] * X, axis=0)
    beta[0] = 0
    return error_part + 2 * lam * beta


@ridge_fit.right_answer
def ridge_by_matrix_inverse(X: Array, y: Array, lam: float) -> Any:
    design = np.asmatrix(X)
    penalty = np.diag([0] + [lam] * (X.shape[1] - 1))
    return np.linalg.inv(design.T * design / len(y) + penalty) * design.T * y[:, None] / len(y)


@ridge_fit.right_answer
def ridge_by_centring(X: Array, y: Array, lam: float) -> Array:
    means = X[:, 1:].mean(axis=0)
    centred = X[:, 1:] - means
    gram = centred.T @ centred + len(y) * lam * np.identity(len(means))
    weights = np.linalg.pinv(gram) @ centred.T @ (y - y.mean())
    return np.r_[y.mean() - means @ weights, weights]


@ridge_fit.right_answer
def ridge_by_extra_rows(X: Array, y: Array, lam: float) -> Array:
    extra = np.sqrt(len(y) * lam) * np.eye(X.shape[1])[1:]
    return np.linalg.lstsq(np.vstack([X, extra]), np.r_[y, np.zeros(len(extra))], rcond=None)[0]


@gradient_descent.right_answer
def descent_in_place(gradient: Callable[..., Any], beta0: Array, step: float, n_steps: int) -> Any:
    while n_steps > 0:
        beta0 -= step * gradient(beta0)
        n_steps -= 1
        print(n_steps, "steps to go")
    return beta0


@gradient_descent.right_answer
def descent_on_lists(gradient: Callable[..., Any], beta0: Array, step: float, n_steps: int) -> Any:
    point = list(beta0)
    for _ in range(n_steps):
        point = [value - step * slope for value, slope in zip(point, gradient(point), strict=True)]
    return point


@gradient_descent.right_answer
def descent_on_columns(
    gradient: Callable[..., Any], beta0: Array, step: float, n_steps: int
) -> Any:
    history = [beta0.reshape(-1, 1)]
    for k in range(n_steps):
        history.append(history[k] - step * gradient(history[k]))
    return history[-1]


@choose_lambda.right_answer
def best_so_far(X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array) -> Any:
    best, lowest = None, float("inf")
    for lam in lams:
        error = linear.ridge_loss(linear.ridge_fit(X_train, y_train, lam), X_val, y_val, 0)
        if error <= lowest:
            best, lowest = lam, error
    return best


@choose_lambda.right_answer
def best_by_key(X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array) -> Any:
    return min(
        lams,
        key=lambda lam: np.linalg.norm(X_val @ linear.ridge_fit(X_train, y_train, lam) - y_val),
    )


@choose_lambda.right_answer
def best_by_mask(X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array) -> Array:
    weights = np.array([linear.ridge_fit(X_train, y_train, lam) for lam in lams])
    scores = np.square(weights @ X_val.T - y_val).mean(axis=1)
    return lams[scores == scores.min()]


@lasso_loss.right_answer
def lasso_loss_by_loops(beta: Array, X: Array, y: Array, lam: float) -> float:
    total = 0.0
    for i in range(len(y)):
        total += (np.dot(X[i], beta) - y[i]) ** 2 / len(y)
    for weight in beta[1:]:
        total += lam * abs(weight)
    return total


@lasso_loss.right_answer
def lasso_loss_from_ridge(beta: Array, X: Array, y: Array, lam: float) -> Any:
    return linear.ridge_loss(beta, X, y, 0) + lam * np.linalg.norm(beta[1:], 1)


@soft_threshold.right_answer
def threshold_by_cases(v: Array, t: float) -> list[float]:
    return [value - t if value > t else value + t if value < -t else 0 for value in v]


@soft_threshold.right_answer
def threshold_by_clipping(v: Array, t: float) -> Array:
    return v - np.clip(v, -t, t)


@soft_threshold.right_answer
def threshold_in_place(v: Array, t: float) -> Array:
    v[np.abs(v) <= t] = 0
    v -= t * np.sign(v)
    return v


@lasso_fit.right_answer
def coordinate_descent(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    weights = np.zeros(X.shape[1])
    for _ in range(n_steps):
        previous = weights.copy()
        for j, column in enumerate(X.T):
            pull = column @ (y - X @ weights + column * weights[j])
            if j > 0:
                pull = np.sign(pull) * max(abs(pull) - len(y) * lam / 2, 0)
            weights[j] = pull / (column @ column)
        if np.max(np.abs(weights - previous)) < 1e-4:
            break
    return weights


@lasso_fit.right_answer
def accelerated_steps(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    weights = ahead = np.zeros(X.shape[1])
    for k in range(n_steps):
        moved = ahead - step * linear.ridge_gradient(ahead, X, y, 0)
        moved[1:] = linear.soft_threshold(moved[1:], step * lam)
        weights, ahead = moved, moved + k / (k + 3) * (moved - weights)
    return weights


@lasso_fit.right_answer
def stops_when_the_loss_settles(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Any:
    n, d = X.shape
    weights, previous = [0.0] * d, float("inf")
    for _ in range(n_steps):
        residuals = [y[i] - sum(X[i, j] * weights[j] for j in range(d)) for i in range(n)]
        loss = sum(r * r for r in residuals) / n + lam * sum(abs(w) for w in weights[1:])
        if previous - loss < 1e-6:
            break
        previous = loss
        for j in range(d):
            moved = weights[j] + 2 * step * sum(X[i, j] * residuals[i] for i in range(n)) / n
            cut = step * lam if j > 0 else 0
            weights[j] = max(moved - cut, 0) + min(moved + cut, 0)
    return weights


@refit_selected.right_answer
def refit_with_ridge(X: Array, y: Array, beta: Array) -> Array:
    columns = [j for j in range(len(beta)) if j == 0 or abs(beta[j]) > 1e-8]
    beta[columns] = linear.ridge_fit(X[:, columns], y, 0)
    return beta


@refit_selected.right_answer
def refit_with_blanked_columns(X: Array, y: Array, beta: Array) -> Array:
    X[:, 1:] *= beta[1:] != 0
    return np.linalg.pinv(X) @ y


@refit_selected.right_answer
def refit_by_normal_equations(X: Array, y: Array, beta: Array) -> Array:
    columns = np.union1d([0], np.flatnonzero(beta))
    kept = X[:, columns]
    result = np.zeros((len(beta), 1))
    result[columns] = np.linalg.inv(kept.T @ kept) @ kept.T @ y.reshape(-1, 1)
    return result
