"""Hidden cases that are large, long or far from unit scale.

They catch caps, thresholds and early exits. Each stays small enough for plain loops.
"""

import numpy as np
from numpy.random import Generator

from assignments.hw1.cases import Cases, design, lasso, random_bowl, regression, validation, weights
from assignments.hw1.examples import with_ones


def powers(rng: Generator) -> Cases:
    yield weights(rng, 120), 2
    yield weights(rng, 3), 14
    yield weights(rng, 3) * [1e3, 1, 1e-2], 3


def columns(rng: Generator) -> Cases:
    yield (design(rng, 120, 12),)
    # A deviation of 2e-4 is small, yet even its square passes `np.isclose` as more than zero.
    for n, deviations, shifts in [(12, [2e-4, 1e6], [0, 0]), (9, [4e-4, 1], [2, 1e3])]:
        features = design(rng, n, 3)[:, 1:]
        yield (
            with_ones(features / features.std(axis=0) * np.array(deviations) + np.array(shifts)),
        )


def splits(rng: Generator) -> Cases:
    for (X,) in columns(rng):
        yield X, X.mean(axis=0) + X.std(axis=0) * rng.normal(0, 8, size=(len(X) - 2, X.shape[1]))


def losses(rng: Generator) -> Cases:
    yield weights(rng, 12), *regression(rng, 120, 12), 0.8
    # With a larger loss, rounding would spoil a student's own check by finite differences.
    for scale, lam in [(1e4, 20.0), (5e-4, 3.0)]:
        X, y = regression(rng, 9, 3)
        yield scale * weights(rng, 3), X, scale * y, lam
    X, y = regression(rng, 8, 3)
    yield weights(rng, 3) * [1, 1e4, 1e4], X * [1, 1e-4, 1e-4], y, 5e-5


def fits(rng: Generator) -> Cases:
    yield *regression(rng, 120, 12), 0.8
    for units, scale, lam in [([1, 300, 100], 1e6, 2e4), ([1, 0.05, 1], 5e-4, 2e-4)]:
        X, y = regression(rng, 14, 3)
        yield X * np.array(units), scale * y, lam


def descents(rng: Generator) -> Cases:
    yield random_bowl(rng, 2), weights(rng, 2), 5e-4, 1100
    yield random_bowl(rng, 110), weights(rng, 110), 0.1, 3
    yield random_bowl(rng, 3), 1e7 * weights(rng, 3), 0.2, 4
    # Entry 0 is at its minimum from the start.
    yield (lambda beta: np.asarray(beta) * 1.0), np.r_[0, weights(rng, 2)], 0.1, 6


def validations(rng: Generator) -> Cases:
    X, y, X_val, y_val, lams = validation(rng, 9, 8, 5, np.geomspace(0.005, 25, 7))
    for scale in (1e3, 1e-4):
        yield X, scale * y, X_val, scale * y_val, lams
    # Smaller features call for smaller candidates.
    units = [1, *[0.01] * 4]
    yield X * units, y, X_val * units, y_val, lams * 1e-4
    # The first hundred rows mislead, and the winner is far down a long list.
    X, beta = design(rng, 140, 3), weights(rng, 3)
    y = X @ beta * np.where(np.arange(140) < 100, 1, 4)
    yield X, y, X[:9], X[:9] @ beta, np.geomspace(1e-4, 30, 16)


def thresholds(rng: Generator) -> Cases:
    for count, t in [(120, 1.5), (6, 2e-5), (6, 3e6)]:
        yield t * weights(rng, count) * np.resize([0.3, 1.5], count), t


def lassos(rng: Generator) -> Cases:
    # Large weights, so that a solver which stops once they settle is still near enough.
    X, y, lam, step, n_steps = lasso(rng, 12, 4, 0.5, zeros=1, shift=0)
    yield X, 20 * (y - y.mean()), 20 * lam, step / 2, n_steps
    X, y, lam, step, n_steps = lasso(rng, 110, 3, 0.7, zeros=0, shift=0.5)
    yield X, 2e3 * (y + 5 * (np.arange(110) >= 100)), 2e3 * lam, step, 60
    X, y, lam, *_ = lasso(rng, 6, 3, 0.4, zeros=0, shift=0)
    yield X, 20 * y, 20 * lam, 0.015, 600


def selections(rng: Generator) -> Cases:
    yield *regression(rng, 120, 12), weights(rng, 12) * (np.arange(12) % 4 != 2)
    for scale in (1e6, 5e-4):
        X, y = regression(rng, 10, 4)
        yield X, scale * y, scale * weights(rng, 4) * [1, 1, 0, 1]
