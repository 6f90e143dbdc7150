"""Known mistakes in gradient descent and in validation."""

from collections.abc import Callable

import numpy as np

from assignments.hw1.assignment import choose_lambda, gradient_descent
from reference import linear
from reference.linear import Array

Gradient = Callable[[Array], Array]


@gradient_descent.mistake("This takes one step too few.", cost=0.15)
def one_step_short(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return linear.gradient_descent(gradient, beta0, step, n_steps - 1)


@gradient_descent.mistake("This takes one step too many.", cost=0.15)
def one_step_extra(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return linear.gradient_descent(gradient, beta0, step, n_steps + 1)


@gradient_descent.mistake(
    "Every step leaves from `beta0`. It should leave from where the last step ended.", cost=1
)
def always_from_the_start(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    beta = beta0
    for _ in range(n_steps):
        beta = beta0 - step * gradient(beta)
    return beta


@gradient_descent.mistake("This is every point along the way. Return only the last.")
def whole_history(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    history = [beta0]
    for _ in range(n_steps):
        history.append(history[-1] - step * gradient(history[-1]))
    return np.array(history)


@choose_lambda.mistake(
    "These are the best fit's weights. Return the `lam` that produced them.", cost=1
)
def weights_of_the_best(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> Array:
    best = linear.choose_lambda(X_train, y_train, X_val, y_val, lams)
    return linear.ridge_fit(X_train, y_train, best)


@choose_lambda.mistake(
    "The smallest candidate always wins, as it does when a fit is scored on the rows that it was "
    "fitted to. Fit on the training rows and score on the validation rows.",
    cost=1,
)
def scored_on_the_training_rows(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    return linear.choose_lambda(X_train, y_train, X_train, y_train, lams)


@choose_lambda.mistake(
    "This is the winner when the validation score includes the penalty. Compare the fits by their "
    "mean squared error alone.",
    cost=0.5,
)
def scored_with_the_penalty(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    fits = {lam: linear.ridge_fit(X_train, y_train, lam) for lam in lams}
    return min(fits, key=lambda lam: linear.ridge_loss(fits[lam], X_val, y_val, lam))


@choose_lambda.mistake(
    "The winner's position among the sorted candidates is used in unsorted `lams`."
)
def sorted_position(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    best = linear.choose_lambda(X_train, y_train, X_val, y_val, lams)
    return float(lams[np.sum(lams < best)])


def validation_errors(X: Array, y: Array, X_val: Array, y_val: Array, lams: Array) -> Array:
    return np.array([y_val - X_val @ linear.ridge_fit(X, y, lam) for lam in lams])


@choose_lambda.mistake(
    "The search stops when the error first rises. Try every candidate.", cost=0.5
)
def stops_at_a_rise(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    scores = np.mean(validation_errors(X_train, y_train, X_val, y_val, lams) ** 2, axis=1)
    return float(lams[np.argmax(np.diff(scores, append=np.inf) > 0)])


@choose_lambda.mistake(
    "Every candidate is compared with the first. Update the best error too.", cost=0.5
)
def best_error_kept(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    scores = np.mean(validation_errors(X_train, y_train, X_val, y_val, lams) ** 2, axis=1)
    return float(lams[scores <= scores[0]][-1])
