"""The hidden cases. Each function yields the arguments of one kind of call."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from assignments.hw1.examples import with_ones
from reference import linear
from reference.linear import Array

Cases = Iterator[tuple[Any, ...]]


def weights(rng: Generator, d: int) -> Array:
    """None is near zero, and neighbours differ in sign."""
    return rng.uniform(0.7, 2.5, size=d) * (-1) ** (np.arange(d) + rng.integers(2))


def design(rng: Generator, n: int, d: int, *, centred: bool = False) -> Array:
    features = rng.normal(weights(rng, d - 1), rng.uniform(0.5, 2, size=d - 1), size=(n, d - 1))
    return with_ones(features - features.mean(axis=0) if centred else features)


def regression(rng: Generator, n: int, d: int, *, centred: bool = False) -> tuple[Array, Array]:
    X = design(rng, n, d, centred=centred)
    return X, X @ weights(rng, d) + rng.normal(size=n)


def several_degrees(rng: Generator) -> Cases:
    for n, degree in [(6, 2), (3, 5), (11, 7), (4, 3)]:
        yield weights(rng, n), degree


def the_lowest_degrees(rng: Generator) -> Cases:
    for n, degree in [(4, 0), (5, 1), (3, 2)]:
        yield weights(rng, n), degree


def a_zero_or_a_single_point(rng: Generator) -> Cases:
    yield np.r_[weights(rng, 2), 0], 4
    yield weights(rng, 1), 3


def columns_of_several_sizes(rng: Generator) -> Cases:
    for n, d, centred in [(9, 2, False), (20, 5, False), (3, 6, False), (12, 4, True)]:
        yield (design(rng, n, d, centred=centred),)


def columns_in_very_different_units(rng: Generator) -> Cases:
    for n, units in [(10, [1, 1000, 0.05]), (15, [1, 0.1, 40, 300])]:
        yield (design(rng, n, len(units)) * units,)


def constant_columns(rng: Generator) -> Cases:
    # With n a power of two, these means are exact however they are accumulated.
    for n, d, columns, values in [(8, 4, [2], [3.5]), (4, 6, [1, 3, 5], [-2.0, 0.0, 1.0])]:
        X = design(rng, n, d)
        X[:, columns] = values
        yield (X,)
    # Nearly constant is not constant: here one row differs, and it is at neither end.
    X = design(rng, 8, 3)
    X[np.arange(8) != 3, 1] = 2.0
    yield (X,)


def splits_of_several_sizes(rng: Generator) -> Cases:
    for n, m, d in [(10, 4, 3), (6, 15, 2), (4, 4, 7), (20, 9, 5)]:
        yield design(rng, n, d, centred=n == 20), design(rng, m, d)


def a_single_test_row(rng: Generator) -> Cases:
    for n, d in [(9, 4), (5, 3)]:
        yield design(rng, n, d), design(rng, 1, d)


def a_column_that_is_constant_in_training(rng: Generator) -> Cases:
    for (X,) in constant_columns(rng):
        yield X, design(rng, 3, X.shape[1])


def losses_of_several_sizes(rng: Generator) -> Cases:
    for n, d, lam in [(9, 2, 0.4), (25, 6, 1.7), (4, 7, 0.06), (5, 5, 0.9)]:
        yield weights(rng, d), *regression(rng, n, d, centred=n == 25), lam


def one_problem_at_several_strengths(rng: Generator) -> Cases:
    beta, (X, y) = weights(rng, 5), regression(rng, 11, 5)
    for lam in [0.0, 0.35, 6.0]:
        yield beta, X, y, lam


def a_large_intercept_and_a_zero_weight(rng: Generator) -> Cases:
    for n, d, lam in [(8, 3, 2.5), (13, 5, 0.8)]:
        beta = np.r_[40, weights(rng, d - 2), 0]
        X = design(rng, n, d)
        yield beta, X, X @ beta + rng.normal(size=n), lam


def no_penalty(rng: Generator) -> Cases:
    for n, d in [(10, 4), (3, 5)]:
        yield weights(rng, d), *regression(rng, n, d), 0.0


def fits_of_several_sizes(rng: Generator) -> Cases:
    for n, d, lam in [(9, 2, 0.4), (25, 6, 1.7), (14, 4, 0.06), (11, 3, 50.0)]:
        yield *regression(rng, n, d, centred=n == 25), lam


def least_squares_when_lam_is_0(rng: Generator) -> Cases:
    for n, d in [(12, 3), (30, 5)]:
        yield *regression(rng, n, d), 0.0


def more_columns_than_rows(rng: Generator) -> Cases:
    for n, d, lam in [(4, 7, 0.3), (6, 11, 1.4)]:
        yield *regression(rng, n, d), lam


def random_bowl(rng: Generator, d: int) -> Callable[[Array], Array]:
    """The gradient of a quadratic, which takes a list or a column as readily as a vector."""
    axes = np.linalg.qr(rng.normal(size=(d, d)))[0]
    curvature = axes * np.linspace(0.5, 2, d) @ axes.T
    bottom = 3 * weights(rng, d)

    def gradient(beta: Array) -> Array:
        return np.reshape(curvature @ (np.ravel(beta) - bottom), np.shape(beta))

    return gradient


def descents_of_several_lengths(rng: Generator) -> Cases:
    # All stop well short of the bottom, so that one step more or less shows.
    for d, step, n_steps in [(2, 0.3, 5), (5, 0.08, 12), (3, 0.02, 30)]:
        yield random_bowl(rng, d), weights(rng, d), step, n_steps


def tiny_gradients_and_tiny_steps(rng: Generator) -> Cases:
    bowl = random_bowl(rng, 3)
    yield lambda beta: 1e-9 * bowl(beta), weights(rng, 3), 2e8, 6
    yield random_bowl(rng, 4), np.zeros(4), 2e-8, 40


def zero_one_and_two_steps(rng: Generator) -> Cases:
    for d, n_steps in [(3, 0), (4, 1), (5, 2)]:
        yield random_bowl(rng, d), weights(rng, d), 0.35, n_steps


def steps_that_overshoot_the_minimum(rng: Generator) -> Cases:
    for d, step, n_steps in [(4, 0.9, 7), (3, 0.8, 4)]:
        yield random_bowl(rng, d), weights(rng, d), step, n_steps


def validation(rng: Generator, n: int, m: int, d: int, lams: Array) -> tuple[Array, ...]:
    """A problem whose clear winner is at neither end of `lams`, by position or by size.

    Scoring with the penalty, the commonest mistake, picks another.
    """
    while True:
        X = with_ones(rng.normal(0.5, 1, size=(n + m, d - 1)))
        y = X @ weights(rng, d) + rng.normal(0, 3, size=n + m)
        fits = np.array([linear.ridge_fit(X[:n], y[:n], lam) for lam in lams])
        errors = np.mean((fits @ X[n:].T - y[n:]) ** 2, axis=1)
        best, runner_up = np.argsort(errors)[:2]
        with_penalty = np.argmin(errors + lams * np.sum(fits[:, 1:] ** 2, axis=1))
        lucky_guesses = (0, len(lams) - 1, lams.argmin(), lams.argmax(), with_penalty)
        if errors[runner_up] > 1.02 * errors[best] and best not in lucky_guesses:
            return X[:n], y[:n], X[n:], y[n:], lams


def candidates_in_rising_order(rng: Generator) -> Cases:
    for n, m, d, count in [(10, 14, 5, 7), (6, 11, 8, 8), (12, 7, 4, 9)]:
        yield validation(rng, n, m, d, np.geomspace(0.004, 30, count))


def candidates_in_no_order(rng: Generator) -> Cases:
    for n, m, d, count in [(9, 15, 6, 8), (8, 6, 3, 7), (7, 12, 9, 9)]:
        yield validation(rng, n, m, d, rng.permutation(np.geomspace(0.006, 40, count)))


def the_best_candidate_first_or_last(rng: Generator) -> Cases:
    for n, m, d, position in [(11, 9, 4, 0), (8, 13, 5, -1)]:
        *data, lams = problem = validation(rng, n, m, d, np.geomspace(0.005, 20, 7))
        best = np.flatnonzero(lams == linear.choose_lambda(*problem))[0]
        yield *data, np.roll(lams, position - best)
    # With no noise, no penalty wins.
    X, beta = design(rng, 20, 3), weights(rng, 3)
    yield X[:12], X[:12] @ beta, X[12:], X[12:] @ beta, np.array([0, 0.5, 4])


def entries_on_both_sides_of_the_threshold(rng: Generator) -> Cases:
    for d, t in [(6, 0.3), (9, 1.6), (14, 25.0)]:
        sizes = np.resize([3, 0.6, 0.3, 1.5, 1.7, 4], d) * rng.uniform(0.9, 1.1, size=d)
        yield t * sizes * np.sign(weights(rng, d)), t


def entries_at_the_threshold_or_at_zero(rng: Generator) -> Cases:
    for t in [0.75, 4.0]:
        yield np.r_[t, 0, -t, 2 * t * weights(rng, 2)], t


def a_zero_threshold_or_a_single_entry(rng: Generator) -> Cases:
    yield weights(rng, 5), 0.0
    yield -rng.uniform(1, 2, size=1), 0.4


def lasso(rng: Generator, n: int, d: int, lam: float, zeros: int, shift: float) -> tuple[Any, ...]:
    """A well-conditioned problem, built backwards from a solution with this many zero weights.

    Whatever the seed, no weight is close to entering or leaving, so every method finds the same
    zeros. `shift` is how far the features' means are from the origin.
    """
    basis = np.linalg.qr(with_ones(rng.normal(size=(n, d))))[0] * np.sqrt(n)
    rotation = np.linalg.qr(rng.normal(size=(d - 1, d - 1)))[0]
    means = weights(rng, d - 1)
    features = basis[:, 1:d] * np.linspace(0.85, 1.25, d - 1) @ rotation
    X = with_ones(features + shift * means / np.linalg.norm(means))

    beta = 1.5 * weights(rng, d)
    subgradient = np.r_[0, np.sign(beta[1:])]
    dropped = rng.choice(np.arange(1, d), size=zeros, replace=False)
    beta[dropped] = 0
    subgradient[dropped] *= rng.uniform(0.4, 0.8, size=zeros)
    residual = X @ np.linalg.solve(X.T @ X, n * lam / 2 * subgradient) + basis[:, d]
    return X, X @ beta + residual, lam, float(0.45 * n / np.linalg.norm(X, 2) ** 2), 150


def centred_and_uncentred_features(rng: Generator) -> Cases:
    yield lasso(rng, 9, 3, 0.6, zeros=1, shift=0.6)
    yield lasso(rng, 20, 6, 1.4, zeros=2, shift=0)
    yield lasso(rng, 12, 5, 0.4, zeros=0, shift=0.5)


def sparse_solutions(rng: Generator) -> Cases:
    yield lasso(rng, 15, 7, 0.9, zeros=4, shift=0.6)
    yield lasso(rng, 10, 4, 1.6, zeros=1, shift=0)


def no_penalty_and_an_overwhelming_one(rng: Generator) -> Cases:
    yield lasso(rng, 8, 3, 0.0, zeros=0, shift=0.5)
    yield lasso(rng, 11, 4, 7.0, zeros=3, shift=0.5)


def selection(rng: Generator, n: int, d: int, dropped: list[int]) -> tuple[Array, ...]:
    beta = weights(rng, d) * np.resize([1, 1, 0.02], d)
    beta[dropped] = 0
    return *regression(rng, n, d, centred=n == 20), beta


def selections_of_several_sizes(rng: Generator) -> Cases:
    yield selection(rng, 10, 4, [1])
    yield selection(rng, 20, 7, [2, 3, 6])
    yield selection(rng, 8, 10, [1, 3, 4, 6, 7, 9])


def an_intercept_of_zero(rng: Generator) -> Cases:
    yield selection(rng, 12, 5, [0, 2])
    yield selection(rng, 9, 3, [0, 1])


def no_feature_selected_or_all_of_them(rng: Generator) -> Cases:
    X, y, beta = selection(rng, 7, 4, [1, 2, 3])
    yield X, y, beta
    yield X, y, np.ones(4) * [1, 1e-5, -1, 1]
    yield selection(rng, 14, 5, [])
