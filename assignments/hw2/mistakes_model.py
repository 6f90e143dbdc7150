"""Known mistakes in making predictions: the sigmoid, the decisions, the metric and the features."""

import numpy as np

from assignments.hw2.assignment import error_rate, expand_features, predict, predict_proba, sigmoid
from reference import logistic
from reference.logistic import Array, Labels


@sigmoid.mistake("This is sigmoid(-z): it falls as z grows. Check the sign of the exponent.")
def mirrored(z: Array) -> Array:
    return 1 / (1 + np.exp(z))


@sigmoid.mistake("The exponential is added after the division. Check the denominator's brackets.")
def no_brackets(z: Array) -> Array:
    return 1 / 1 + np.exp(-z)


@sigmoid.mistake("The exponential is subtracted in the denominator, where it should be added.")
def minus_in_denominator(z: Array) -> Array:
    return 1 / (1 - np.exp(-z))


@sigmoid.mistake("The minus sign is in front of the exponential; it belongs in the exponent.")
def minus_outside_exponential(z: Array) -> Array:
    return 1 / (1 - np.exp(z))


@sigmoid.mistake("These are the odds, exp(z). A probability must stay below 1.", cost=1)
def one_left_out(z: Array) -> Array:
    return 1 / np.exp(-z)


@sigmoid.mistake("The 1 is added inside the exponential; it belongs outside.", cost=0.5)
def one_in_exponent(z: Array) -> Array:
    return 1 / np.exp(1 - z)


@sigmoid.mistake(
    "The numerator of one form of the sigmoid sits over the denominator of the other.", cost=0.5
)
def forms_mixed(z: Array) -> Array:
    return np.exp(z) / (1 + np.exp(-z))


@sigmoid.mistake("This is the sigmoid's derivative, not the sigmoid.", cost=1)
def derivative(z: Array) -> Array:
    return logistic.sigmoid(z) * logistic.sigmoid(-z)


@sigmoid.mistake("This is sigmoid(2z), which is too steep. A form with tanh needs half the score.")
def tanh_of_whole_score(z: Array) -> Array:
    return (1 + np.tanh(z)) / 2


@sigmoid.mistake(
    "Large positive scores give NaN, as when exp(z) overflows and infinity is divided by infinity. "
    "Use a form that is safe for those scores."
)
def overflows_to_nan(z: Array) -> Array:
    return np.exp(z) / (1 + np.exp(z))


@sigmoid.mistake("Probabilities are clipped away from 0 and 1, so the smallest are far too large.")
def clipped_probability(z: Array) -> Array:
    return np.clip(logistic.sigmoid(z), 1e-7, 1 - 1e-7)


@sigmoid.mistake("Scores are cut off at 10, so the smallest probabilities are far too large.")
def clipped_score(z: Array) -> Array:
    return logistic.sigmoid(np.clip(z, -10, 10))


@predict_proba.mistake(
    "All rows are summed into one score. Each row needs its own: mind the axis.", cost=1
)
def summed_without_axis(beta: Array, X: Array) -> Array:
    return logistic.sigmoid(np.sum(X * beta))


@predict_proba.mistake(
    "The sum runs down the columns, where each row needs a score: wrong axis.", cost=1
)
def summed_down_columns(beta: Array, X: Array) -> Array:
    return logistic.sigmoid(np.sum(X * beta, axis=0))


@predict_proba.mistake(
    "The sigmoid is applied to the features. It belongs on the finished score.", cost=1
)
def sigmoid_of_features(beta: Array, X: Array) -> Array:
    return logistic.sigmoid(X) @ beta


@predict.mistake(
    "Points exactly on the boundary get class 0, and should get class 1. "
    "A strict comparison does this, and so does rounding 0.5.",
    cost=0.15,
)
def strict_comparison(beta: Array, X: Array) -> Labels:
    return (logistic.predict_proba(beta, X) > 0.5).astype(int)


@predict.mistake(
    "The score is cut at about 0.5. That threshold is meant for a probability.", cost=0.5
)
def score_against_half(beta: Array, X: Array) -> Labels:
    return (X @ beta >= 0.5).astype(int)


@predict.mistake(
    "Every row gets class 1, as when a probability is held to a score's threshold.", cost=1
)
def probability_against_zero(beta: Array, X: Array) -> Labels:
    return (logistic.predict_proba(beta, X) >= 0).astype(int)


@predict.mistake(
    "Every row gets class 0, as when a probability is cut down to a whole number.", cost=1
)
def truncated_probability(beta: Array, X: Array) -> Labels:
    return logistic.predict_proba(beta, X).astype(int)


@error_rate.mistake("This is the accuracy, the share of labels that agree.")
def accuracy(y: Labels, y_pred: Labels) -> float:
    return np.mean(y == y_pred)


@error_rate.mistake("This is a percentage. Return a share between 0 and 1.", cost=0.15)
def percentage(y: Labels, y_pred: Labels) -> float:
    return 100 * np.mean(y != y_pred)


@error_rate.mistake("The errors are divided by n - 1, and there are n rows.", cost=0.15)
def over_one_row_fewer(y: Labels, y_pred: Labels) -> float:
    return np.sum(y != y_pred) / (len(y) - 1)


@expand_features.mistake("Within each degree the power of x1 rises. It should fall.")
def rising_power(X: Array, degree: int) -> Array:
    return logistic.expand_features(X[:, ::-1], degree)


@expand_features.mistake("The columns are grouped by the power of x1. Group them by total degree.")
def grouped_by_first_power(X: Array, degree: int) -> Array:
    powers = [(i, j) for i in range(degree + 1) for j in range(degree + 1 - i)]
    return np.column_stack([X[:, 0] ** i * X[:, 1] ** j for i, j in powers])


@expand_features.mistake(
    "Each power goes up to `degree` on its own. The limit is on their sum.", cost=0.5
)
def full_grid(X: Array, degree: int) -> Array:
    powers = [(i, j) for i in range(degree + 1) for j in range(degree + 1)]
    return np.column_stack([X[:, 0] ** i * X[:, 1] ** j for i, j in powers])


@expand_features.mistake("The mixed terms, such as x1 times x2, are missing.", cost=0.5)
def no_mixed_terms(X: Array, degree: int) -> Array:
    return np.column_stack([np.ones(len(X)), *(X**power for power in range(1, degree + 1))])


@expand_features.mistake("Each degree stops one column early: the pure powers of x2 are missing.")
def inner_range_short(X: Array, degree: int) -> Array:
    powers = [(total - j, j) for total in range(1, degree + 1) for j in range(total)]
    return np.column_stack([X[:, 0] ** i * X[:, 1] ** j for i, j in [(0, 0), *powers]])


@expand_features.mistake(
    "Only the monomials of the highest degree are kept. Keep the lower too.", cost=1
)
def top_degree_only(X: Array, degree: int) -> Array:
    return logistic.expand_features(X, degree)[:, -degree - 1 :]


@expand_features.mistake("The powers of x1 and x2 are added. A monomial is their product.", cost=1)
def powers_added(X: Array, degree: int) -> Array:
    powers = [(total - j, j) for total in range(degree + 1) for j in range(total + 1)]
    return np.column_stack([X[:, 0] ** i + X[:, 1] ** j for i, j in powers])


@error_rate.mistake(
    "The count of errors is always 1, as is the length of what `np.where` returns.", cost=1
)
def length_of_a_tuple(y: Labels, y_pred: Labels) -> float:
    return len(np.where(y != y_pred)) / len(y)


@expand_features.mistake(
    "The two powers always add up to `degree`. They should add up to each total in turn.", cost=1
)
def always_the_top_degree(X: Array, degree: int) -> Array:
    powers = [j for total in range(degree + 1) for j in range(total + 1)]
    return np.column_stack([X[:, 0] ** (degree - j) * X[:, 1] ** j for j in powers])


@predict.mistake("Scores just below zero get class 1, as when they are cut to whole numbers first.")
def truncated_scores(beta: Array, X: Array) -> Labels:
    return np.where(np.trunc(X @ beta) >= 0, 1, 0)


@predict.mistake(
    "A point exactly on the boundary gets 0.5, since the sign of zero is zero.", cost=0.15
)
def shifted_sign(beta: Array, X: Array) -> Array:
    return (np.sign(X @ beta) + 1) / 2
