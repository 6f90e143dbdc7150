"""Known mistakes in the ridge loss, its gradient and its minimizer."""

from typing import Any

import numpy as np

from assignments.hw1.assignment import ridge_fit, ridge_gradient, ridge_loss
from reference import linear
from reference.linear import Array


@ridge_loss.mistake("The penalty includes the intercept. `beta[0]` is never penalized.")
def loss_penalizes_the_intercept(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.sum(beta**2)


@ridge_loss.mistake("The squared errors are summed. This loss takes their mean.")
def loss_summed(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.sum((y - X @ beta) ** 2) + lam * np.sum(beta[1:] ** 2)


@ridge_loss.mistake(
    "Two things: the squared errors are summed instead of averaged, and the intercept is penalized."
)
def loss_summed_with_the_intercept(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.sum((y - X @ beta) ** 2) + lam * np.sum(beta**2)


@ridge_loss.mistake("The penalty is divided by n. Only the squared errors are averaged.")
def loss_averages_the_penalty_too(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.ridge_loss(beta, X, y, lam / len(y))


@ridge_loss.mistake("The penalty is halved, as in another lecture. This one has no factor of 1/2.")
def loss_halves_the_penalty(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.ridge_loss(beta, X, y, lam / 2)


@ridge_loss.mistake("The error term is halved. This loss divides it by n, not by 2n.")
def loss_halves_the_error(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.ridge_loss(beta, X, y, 2 * lam) / 2


@ridge_loss.mistake(
    "This is another lecture's scaling, with both sums divided by 2n. Use this question's formula."
)
def loss_over_2n(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.ridge_loss(beta, X, y, lam / len(y)) / 2


@ridge_loss.mistake(
    "This is another lecture's scaling: summed errors and half the penalty. Use this question's "
    "formula."
)
def loss_summed_with_half_the_penalty(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.sum((y - X @ beta) ** 2) + lam / 2 * np.sum(beta[1:] ** 2)


@ridge_loss.mistake("The weights are added up without being squared.")
def weights_not_squared(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.sum(beta[1:])


@ridge_loss.mistake("The penalty uses the length of the weight vector, not its squared length.")
def norm_not_squared(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.linalg.norm(beta[1:])


@ridge_loss.mistake("The weights are summed and then squared. Square each one first.")
def square_of_the_sum(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.sum(beta[1:]) ** 2


@ridge_loss.mistake("The penalty averages the squared weights. It should add them up.")
def squared_weights_averaged(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.mean(beta[1:] ** 2)


@ridge_loss.mistake("This is the mean squared error alone: the penalty is missing.")
def loss_without_a_penalty(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.ridge_loss(beta, X, y, 0)


@ridge_loss.mistake("Only `beta[1]` is penalized. The penalty must cover any number of weights.")
def loss_for_two_coefficients(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * beta[1] ** 2


@ridge_loss.mistake(
    "The penalty leaves out `beta[1]` as well as the intercept. The slides count from 1, but "
    "Python counts from 0."
)
def loss_skips_the_first_weight(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.sum(beta[2:] ** 2)


@ridge_loss.mistake(
    "Only the last row's error counts, as when a loop overwrites its total instead of adding to it."
)
def loss_overwrites_its_total(beta: Array, X: Array, y: Array, lam: float) -> float:
    return (y[-1] - X[-1] @ beta) ** 2 / len(y) + lam * np.sum(beta[1:] ** 2)


@ridge_loss.mistake(
    "Every target is compared with every prediction. A column minus a flat array broadcasts to "
    "an n by n matrix."
)
def residuals_broadcast(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y[:, None] - X @ beta) ** 2) + lam * np.sum(beta[1:] ** 2)


@ridge_gradient.mistake("Entry 0 includes a penalty, but the intercept is never penalized.")
def gradient_penalizes_the_intercept(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, 0) + 2 * lam * beta


@ridge_gradient.mistake(
    "The penalty's part is missing. One slide drops it from the update rule, but it belongs there."
)
def gradient_without_a_penalty(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, 0)


@ridge_gradient.mistake("The penalty's part is half its size: differentiating a square gives a 2.")
def gradient_halves_the_penalty(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, lam / 2)


@ridge_gradient.mistake("The error's part is half its size: differentiating a square gives a 2.")
def gradient_halves_the_error(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, 2 * lam) / 2


@ridge_gradient.mistake("Both parts are half their size: this loss has no 1/2 to cancel the 2.")
def gradient_halved(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, lam) / 2


@ridge_gradient.mistake("The error's part is summed over the rows. The loss takes their mean.")
def gradient_summed(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return len(y) * linear.ridge_gradient(beta, X, y, lam / len(y))


@ridge_gradient.mistake(
    "Two things: the error's part is summed instead of averaged, and the intercept is penalized."
)
def gradient_summed_with_the_intercept(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return 2 * X.T @ (X @ beta - y) + 2 * lam * beta


@ridge_gradient.mistake("The penalty's part is divided by n. Only the error's part is averaged.")
def gradient_averages_the_penalty_too(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, lam / len(y))


@ridge_gradient.mistake(
    "This is the gradient of another lecture's loss, which divides both sums by 2n."
)
def gradient_over_2n(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, lam / len(y)) / 2


@ridge_gradient.mistake(
    "The error's part has the wrong sign. The chain rule brings a minus out of the residual."
)
def residual_sign_flipped(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return -linear.ridge_gradient(beta, X, y, -lam)


@ridge_gradient.mistake("The penalty's part has the wrong sign: it would make the weights grow.")
def penalty_sign_flipped(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, -lam)


@ridge_gradient.mistake(
    "Entry 0 is zero. The intercept has no penalty, but the error still depends on it."
)
def intercept_has_no_gradient(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return np.r_[0, linear.ridge_gradient(beta, X, y, lam)[1:]]


@ridge_gradient.mistake(
    "Each weight gets the sum of all the weights as its penalty. It should depend on that weight "
    "alone."
)
def penalty_summed_into_every_entry(beta: Array, X: Array, y: Array, lam: float) -> Array:
    result = linear.ridge_gradient(beta, X, y, 0)
    result[1:] += 2 * lam * np.sum(beta[1:])
    return result


@ridge_gradient.mistake("Only the first two entries are returned. There can be any number.")
def gradient_for_two_coefficients(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_gradient(beta, X, y, lam)[:2]


@ridge_gradient.mistake(
    "Only the last row counts, as when a loop overwrites its total instead of adding to it."
)
def gradient_overwrites_its_total(beta: Array, X: Array, y: Array, lam: float) -> Array:
    return 2 * X[-1] * (X[-1] @ beta - y[-1]) / len(y) + 2 * lam * np.r_[0, beta[1:]]


def solved_with(X: Array, y: Array, penalty: Any) -> Array:
    return np.linalg.solve(X.T @ X + penalty, X.T @ y)


@ridge_fit.mistake("The intercept is shrunk with the weights. It is never penalized.")
def fit_penalizes_the_intercept(X: Array, y: Array, lam: float) -> Array:
    return solved_with(X, y, len(y) * lam * np.eye(X.shape[1]))


@ridge_fit.mistake(
    "The penalty is n times too weak. This is the solution for summed squared errors, and the "
    "loss here takes their mean."
)
def fit_for_summed_errors(X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_fit(X, y, lam / len(y))


@ridge_fit.mistake(
    "This is the textbook formula, which sums the errors and penalizes the intercept. The loss "
    "here averages the errors and leaves the intercept alone."
)
def textbook_formula(X: Array, y: Array, lam: float) -> Array:
    return solved_with(X, y, lam * np.eye(X.shape[1]))


@ridge_fit.mistake("The penalty is half as strong as it should be: both terms bring down a 2.")
def fit_halves_the_penalty(X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_fit(X, y, lam / 2)


@ridge_fit.mistake("The penalty is twice as strong as it should be: both terms bring down a 2.")
def fit_doubles_the_penalty(X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_fit(X, y, 2 * lam)


@ridge_fit.mistake("The penalty is divided by n where it should be multiplied by n.")
def fit_divides_by_n(X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_fit(X, y, lam / len(y) ** 2)


@ridge_fit.mistake("The penalty is scaled by the number of columns instead of the number of rows.")
def fit_scales_by_d(X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_fit(X, y, lam * X.shape[1] / len(y))


@ridge_fit.mistake("This is plain least squares: `lam` has no effect.")
def fit_without_a_penalty(X: Array, y: Array, lam: float) -> Array:
    return np.linalg.pinv(X).dot(y)


@ridge_fit.mistake(
    "This is the fit for a strength of 0.1, whatever `lam` is. Use the argument, not a number or "
    "a variable from elsewhere in the notebook."
)
def fit_uses_a_notebook_global(X: Array, y: Array, lam: float) -> Array:
    return linear.ridge_fit(X, y, 0.1)


@ridge_fit.mistake("The penalty is added to every entry of the matrix. It belongs on the diagonal.")
def penalty_on_every_entry(X: Array, y: Array, lam: float) -> Array:
    return solved_with(X, y, len(y) * lam)


@ridge_fit.mistake(
    "`beta[1]` escapes the penalty and the intercept gets it. The slides count from 1, but Python "
    "counts from 0."
)
def wrong_entry_spared(X: Array, y: Array, lam: float) -> Array:
    penalty = np.diag(np.arange(X.shape[1]) != 1)
    return solved_with(X, y, len(y) * lam * penalty)


@ridge_fit.mistake(
    "The weights are right, but the intercept is the mean of `y`. That holds only when the "
    "features are centred."
)
def intercept_is_the_mean(X: Array, y: Array, lam: float) -> Array:
    return np.r_[y.mean(), linear.ridge_fit(X, y, lam)[1:]]


@ridge_fit.mistake(
    "The penalty is added as a vector, which broadcasts to every row. It belongs on the diagonal."
)
def penalty_broadcast(X: Array, y: Array, lam: float) -> Array:
    n, d = X.shape
    return np.linalg.solve(X.T @ X + n * lam * (np.arange(d) > 0), X.T @ y)
