"""Known mistakes in gradient descent and in validation."""

from collections.abc import Callable

import numpy as np

from assignments.hw1.assignment import choose_lambda, gradient_descent
from reference import linear
from reference.linear import Array

Gradient = Callable[[Array], Array]


@gradient_descent.mistake("This takes one step too few.")
def one_step_short(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return linear.gradient_descent(gradient, beta0, step, n_steps - 1)


@gradient_descent.mistake("This takes one step too many.")
def one_step_extra(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return linear.gradient_descent(gradient, beta0, step, n_steps + 1)


@gradient_descent.mistake("The steps go uphill. Descent moves against the gradient.")
def ascent(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return linear.gradient_descent(gradient, beta0, -step, n_steps)


@gradient_descent.mistake("The descent starts from zeros. It should start from `beta0`.")
def starting_point_ignored(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return linear.gradient_descent(gradient, np.zeros(len(beta0)), step, n_steps)


@gradient_descent.mistake(
    "Every step uses the gradient at the starting point. Evaluate it afresh at the current weights."
)
def gradient_never_refreshed(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return beta0 - n_steps * step * gradient(beta0)


@gradient_descent.mistake(
    "This is the result of a single step. Check that each step starts from the last one's result, "
    "and that nothing ends the loop early."
)
def single_step(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return linear.gradient_descent(gradient, beta0, step, min(n_steps, 1))


@gradient_descent.mistake("The starting point comes back unchanged: no update reaches the result.")
def update_discarded(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    return beta0


@gradient_descent.mistake(
    "Every step leaves from `beta0`. It should leave from where the last step ended."
)
def always_from_the_start(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    beta = beta0
    for _ in range(n_steps):
        beta = beta0 - step * gradient(beta)
    return beta


@gradient_descent.mistake(
    "The coordinates move one at a time, each seeing the new values of the others. One gradient "
    "should move them all together."
)
def one_coordinate_at_a_time(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    beta = beta0.copy()
    for _ in range(n_steps):
        for j in range(len(beta)):
            beta[j] -= step * gradient(beta)[j]
    return beta


@gradient_descent.mistake(
    "`beta[0]` never moves. The intercept is not penalized, but it is learned."
)
def intercept_frozen(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    beta = beta0.copy()
    for _ in range(n_steps):
        beta[1:] -= step * gradient(beta)[1:]
    return beta


@gradient_descent.mistake("Only the first two coordinates move. There can be any number.")
def two_coordinates_only(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    beta = beta0.copy()
    for _ in range(n_steps):
        beta[:2] -= step * gradient(beta)[:2]
    return beta


@gradient_descent.mistake("This is every point along the way. Return only the last.")
def whole_history(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    history = [beta0]
    for _ in range(n_steps):
        history.append(history[-1] - step * gradient(history[-1]))
    return np.array(history)


def held_out_errors(X: Array, y: Array, X_val: Array, y_val: Array, lams: Array) -> list[float]:
    return [linear.ridge_loss(linear.ridge_fit(X, y, lam), X_val, y_val, 0) for lam in lams]


@choose_lambda.mistake("This is the winner's position in `lams`. Return the value found there.")
def position_of_the_best(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> int:
    return int(np.argmin(held_out_errors(X_train, y_train, X_val, y_val, lams)))


@choose_lambda.mistake("This is the lowest validation error. Return the `lam` that achieves it.")
def error_of_the_best(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    return min(held_out_errors(X_train, y_train, X_val, y_val, lams))


@choose_lambda.mistake("These are the best fit's weights. Return the `lam` that produced them.")
def weights_of_the_best(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> Array:
    best = linear.choose_lambda(X_train, y_train, X_val, y_val, lams)
    return linear.ridge_fit(X_train, y_train, best)


@choose_lambda.mistake(
    "The smallest candidate always wins, as it does when a fit is scored on the rows that it was "
    "fitted to. Fit on the training rows and score on the validation rows."
)
def scored_on_the_training_rows(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    return linear.choose_lambda(X_train, y_train, X_train, y_train, lams)


@choose_lambda.mistake(
    "This is the winner when the validation score includes the penalty. Compare the fits by their "
    "mean squared error alone."
)
def scored_with_the_penalty(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    fits = {lam: linear.ridge_fit(X_train, y_train, lam) for lam in lams}
    return min(fits, key=lambda lam: linear.ridge_loss(fits[lam], X_val, y_val, lam))


@choose_lambda.mistake("This is the candidate with the highest validation error, not the lowest.")
def worst_candidate(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    return lams[np.argmax(held_out_errors(X_train, y_train, X_val, y_val, lams))]


@choose_lambda.mistake(
    "The last candidate always comes back. Check that you keep track of the best error so far, "
    "and return the candidate that goes with it."
)
def last_candidate(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    return lams[-1]


@choose_lambda.mistake(
    "The first candidate always comes back. Check that each candidate gets a fit and a score of "
    "its own, and that all of them are compared."
)
def first_candidate(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    return lams[0]


@choose_lambda.mistake(
    "This is the winner when the two sets trade places. Fit on the training rows and score on the "
    "validation rows."
)
def sets_swapped(X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array) -> float:
    return linear.choose_lambda(X_val, y_val, X_train, y_train, lams)


@choose_lambda.mistake(
    "This is the winner when each fit's penalty is n times too weak, as it is for summed errors. "
    "The fits should minimize this homework's ridge loss."
)
def fits_for_summed_errors(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    return lams[np.argmin(held_out_errors(X_train, y_train, X_val, y_val, lams / len(y_train)))]


@choose_lambda.mistake(
    "The winner's position among the sorted candidates is used in unsorted `lams`."
)
def sorted_position(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    best = linear.choose_lambda(X_train, y_train, X_val, y_val, lams)
    return float(lams[np.sum(lams < best)])


@choose_lambda.mistake("The residuals are averaged before they are squared, so they cancel.")
def squared_mean(X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array) -> float:
    errors = [np.mean(y_val - X_val @ linear.ridge_fit(X_train, y_train, lam)) ** 2 for lam in lams]
    return float(lams[np.argmin(errors)])


def validation_errors(X: Array, y: Array, X_val: Array, y_val: Array, lams: Array) -> Array:
    return np.array([y_val - X_val @ linear.ridge_fit(X, y, lam) for lam in lams])


@choose_lambda.mistake("The fits are compared by absolute errors. Square the errors.")
def absolute_errors(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    errors = validation_errors(X_train, y_train, X_val, y_val, lams)
    return float(lams[np.argmin(np.abs(errors).mean(axis=1))])


@choose_lambda.mistake("The search stops when the error first rises. Try every candidate.")
def stops_at_a_rise(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    scores = np.mean(validation_errors(X_train, y_train, X_val, y_val, lams) ** 2, axis=1)
    return float(lams[np.argmax(np.diff(scores, append=np.inf) > 0)])


@choose_lambda.mistake("Every candidate is compared with the first. Update the best error too.")
def best_error_kept(
    X_train: Array, y_train: Array, X_val: Array, y_val: Array, lams: Array
) -> float:
    scores = np.mean(validation_errors(X_train, y_train, X_val, y_val, lams) ** 2, axis=1)
    return float(lams[scores <= scores[0]][-1])


@gradient_descent.mistake("It stops once the gradient is small. Take exactly `n_steps` steps.")
def stops_when_flat(gradient: Gradient, beta0: Array, step: float, n_steps: int) -> Array:
    is_flat = np.linalg.norm(gradient(beta0)) < 1e-6
    return linear.gradient_descent(gradient, beta0, step, 0 if is_flat else n_steps)
