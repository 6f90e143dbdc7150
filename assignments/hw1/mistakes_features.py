"""Known mistakes in building and scaling features."""

import numpy as np

from assignments.hw1.assignment import column_stats, polynomial_features, standardize
from reference import linear
from reference.linear import Array

Pair = tuple[Array, Array]


@polynomial_features.mistake("Every power is one too high: column 0 is for the power 0.")
def powers_one_too_high(x: Array, degree: int) -> Array:
    return linear.polynomial_features(x, degree + 1)[:, 1:]


@polynomial_features.mistake(
    "The values are right but scrambled, as when an array is reshaped instead of transposed."
)
def reshaped_not_transposed(x: Array, degree: int) -> Array:
    return np.array([x**j for j in range(degree + 1)]).reshape(len(x), degree + 1)


@polynomial_features.mistake("Column 0 holds zeros, but any number to the power 0 is 1.")
def first_column_left_empty(x: Array, degree: int) -> Array:
    features = linear.polynomial_features(x, degree)
    features[:, 0] = 0
    return features


@polynomial_features.mistake("The last column is all zeros: it never receives the highest power.")
def last_column_left_empty(x: Array, degree: int) -> Array:
    features = linear.polynomial_features(x, degree)
    features[:, -1] = 0
    return features


@polynomial_features.mistake(
    "Each column is a multiple of `x`, where it should be a power.", cost=1
)
def multiples_not_powers(x: Array, degree: int) -> Array:
    return np.outer(x, np.arange(degree + 1))


def with_special_columns(mu: Array, sigma: Array) -> Pair:
    mu[0] = 0
    sigma[0] = 1
    sigma[sigma == 0] = 1
    return mu, sigma


@column_stats.mistake(
    "The variance is divided by n - 1, where it should be divided by n.", cost=0.15
)
def sample_deviation(X: Array) -> Pair:
    return with_special_columns(X.mean(axis=0), X.std(axis=0, ddof=1))


@column_stats.mistake(
    "These are the statistics of the whole matrix. Each column needs its own: name an axis.",
    cost=0.5,
)
def no_axis(X: Array) -> tuple[float, float]:
    return float(X.mean()), float(X.std())


@column_stats.mistake(
    "These are the statistics of the rows, not the columns: check the axis.", cost=0.5
)
def along_the_rows(X: Array) -> Pair:
    return with_special_columns(X.mean(axis=1), X.std(axis=1))


@column_stats.mistake("`mu[0]` should be 0, or standardizing would wipe out the column of ones.")
def ones_keep_their_mean(X: Array) -> Pair:
    return X.mean(axis=0), linear.column_stats(X)[1]


@column_stats.mistake(
    "A constant feature gets `sigma = 0` here, and nothing can be divided by that. It should get 1."
)
def constant_column_gets_zero(X: Array) -> Pair:
    sigma = X.std(axis=0)
    sigma[0] = 1
    return linear.column_stats(X)[0], sigma


@column_stats.mistake(
    "Only column 0 gets `mu = 0`. Any other constant column keeps its mean.", cost=0.15
)
def constant_column_loses_its_mean(X: Array) -> Pair:
    mu, sigma = linear.column_stats(X)
    return np.where(X.std(axis=0) == 0, 0, mu), sigma


@column_stats.mistake(
    "These are the plain statistics. Column 0 and other constant columns have rules of their own.",
    cost=0.5,
)
def no_special_columns(X: Array) -> Pair:
    return X.mean(axis=0), X.std(axis=0)


@standardize.mistake(
    "The test rows are scaled by their own statistics. Both sets must use the training set's.",
    cost=0.5,
)
def each_by_its_own_statistics(X_train: Array, X_test: Array) -> Pair:
    return linear.standardize(X_train, X_train)[0], linear.standardize(X_test, X_test)[0]


@standardize.mistake(
    "The statistics come from both sets together, which leaks the test data into training.",
    cost=0.5,
)
def pooled_statistics(X_train: Array, X_test: Array) -> Pair:
    mu, sigma = linear.column_stats(np.vstack([X_train, X_test]))
    return (X_train - mu) / sigma, (X_test - mu) / sigma


@standardize.mistake(
    "The test rows come back unscaled. If you overwrite the training rows, take their statistics "
    "first.",
    cost=0.5,
)
def held_out_rows_unscaled(X_train: Array, X_test: Array) -> Pair:
    return linear.standardize(X_train, X_test)[0], X_test


@standardize.mistake(
    "The columns are centred but not divided by their standard deviations.", cost=0.5
)
def centred_only(X_train: Array, X_test: Array) -> Pair:
    mu, _ = linear.column_stats(X_train)
    return X_train - mu, X_test - mu


@standardize.mistake(
    "The scale comes from a variance over n - 1. Here the variance is over n.", cost=0.15
)
def scaled_by_the_sample_deviation(X_train: Array, X_test: Array) -> Pair:
    mu, sigma = with_special_columns(X_train.mean(axis=0), X_train.std(axis=0, ddof=1))
    return (X_train - mu) / sigma, (X_test - mu) / sigma


@standardize.mistake(
    "Column 0 and other constant columns come out as NaN, from 0 / 0. They have rules of their "
    "own, as in `column_stats`."
)
def by_the_plain_statistics(X_train: Array, X_test: Array) -> Pair:
    mu, sigma = X_train.mean(axis=0), X_train.std(axis=0)
    return (X_train - mu) / sigma, (X_test - mu) / sigma


@standardize.mistake("Column 0 has become zeros. It must stay ones, to carry the intercept.")
def ones_centred(X_train: Array, X_test: Array) -> Pair:
    mu, sigma = X_train.mean(axis=0), linear.column_stats(X_train)[1]
    return (X_train - mu) / sigma, (X_test - mu) / sigma


@polynomial_features.mistake(
    "Each column is the square of the one before. The power should rise by one at a time.", cost=0.5
)
def repeated_squaring(x: Array, degree: int) -> Array:
    return np.column_stack([x ** (2**j // 2) for j in range(degree + 1)])


@column_stats.mistake(
    "Every `sigma` below 1 is raised to 1. Replace only those that are zero.", cost=0.5
)
def floored_at_one(X: Array) -> Pair:
    mu, sigma = linear.column_stats(X)
    return mu, np.maximum(sigma, 1)


@standardize.mistake(
    "The test rows are centred, but not divided by the standard deviation.", cost=0.5
)
def held_out_rows_only_centred(X_train: Array, X_test: Array) -> Pair:
    mu, sigma = linear.column_stats(X_train)
    return (X_train - mu) / sigma, X_test - mu


@polynomial_features.mistake(
    "Every column holds the highest power, as when one array is stored and then changed in place.",
    cost=1,
)
def one_array_for_all_powers(x: Array, degree: int) -> Array:
    return np.column_stack([x**degree] * (degree + 1))
