"""Inputs for hw2's checks. Outside the extreme cases, every score lies within 6 of zero."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from reference import logistic
from reference.logistic import Array, Labels

Cases = Iterator[tuple[Any, ...]]

# The public examples. No two sizes or weights coincide, so that a wrong factor has one explanation.
SMALL = (
    np.array([0.6, -1.3, 0.8]),
    np.array([[1, 0.5, 2], [1, 1.5, -1], [1, -1, 0.5], [1, 2, 3], [1, 0.5, -1.5]]),
    np.array([0, 0, 1, 1, 1]),
)
LARGER = (
    np.array([-0.7, 0.4, 1.2, -0.5]),
    np.array(
        [
            [1, 2, 0.5, -1],
            [1, -1, 1.5, 3],
            [1, 0.5, -1, 2],
            [1, 3, 1, 0.5],
            [1, -2, 0.5, -1.5],
            [1, 1.5, -0.5, 1],
            [1, 1, 2, 1.5],
        ]
    ),
    np.array([1, 0, 1, 1, 0, 0, 0]),
)
SCORE_EXAMPLES = [(np.array([-1.5, 0, 0.4, 3]),), (np.array([[0.7, -2.5, 4], [-0.3, 1.2, -5]]),)]
MODEL_EXAMPLES = [SMALL[:2], LARGER[:2]]
# The scores are 2, 0, 0.25, -0.25, -2.5, 0.75, then -0.5, 0.25, 2.25, 0, -3.75, 1.25, -1.
DECISION_EXAMPLES = [
    (
        np.array([0.5, -1.5, 1]),
        np.array([[1, 1, 3], [1, 1, 1], [1, 0.5, 0.5], [1, -0.5, -1.5], [1, 2, 0], [1, 1.5, 2.5]]),
    ),
    (
        np.array([-1, 0.5, 1.5, -0.5]),
        np.array(
            [
                [1, 3, 0, 2],
                [1, -1, 1.5, 1],
                [1, 2, 1, -1.5],
                [1, 1, 1, 2],
                [1, -2, -1, 0.5],
                [1, 0.5, 2, 2],
                [1, 4, -1, 1],
            ]
        ),
    ),
]
LABEL_EXAMPLES = [
    (np.array([1, 0, 0, 1, 0, 1, 0]), np.array([0, 0, 1, 1, 1, 1, 0])),
    (np.array([0, 1, 1, 1, 0, 1, 0, 1, 1, 0, 1]), np.array([0, 0, 1, 0, 1, 1, 0, 1, 1, 0, 0])),
]
LOSS_EXAMPLES = [SMALL, LARGER]
FIT_EXAMPLES = [(*SMALL[1:], 0.15, 4), (*LARGER[1:], 0.07, 6)]
PENALTY_EXAMPLES = [(*SMALL, 0.7), (*SMALL, 0.0), (*LARGER, 2.6)]
DECAY_EXAMPLES = [
    (SMALL[0], np.array([1.5, 0.4, -2.2]), 0.1, 0.7),
    (LARGER[0], np.array([-0.9, 3.0, 0.6, -1.4]), 0.05, 2.6),
]
EXPANSION_EXAMPLES = [
    (np.array([[2.0, 3], [-1.5, 0.5], [0.5, -2], [3, 1.5], [-2, -0.5]]), 3),
    (np.array([[3.0, 2], [0.5, -1.5], [-2, 2.5]]), 4),
]


def nonzero(rng: Generator, size: int) -> Array:
    return rng.choice([-1, 1], size) * rng.uniform(0.5, 1.5, size)


def problem(rng: Generator, n: int, d: int, centred: bool) -> tuple[Array, Array, Labels]:
    """Draw `(beta, X, y)`, with no coefficient near zero and no score beyond 4."""
    X = rng.normal(size=(n, d))
    X += -X.mean(axis=0) if centred else nonzero(rng, d)
    X[:, 0] = 1
    beta = nonzero(rng, d)
    beta *= min(1, 4 / np.abs(X @ beta).max())
    y = rng.integers(2, size=n)
    # One misclassified row keeps the loss large enough to hide an epsilon inside a logarithm.
    y[0] = X[0] @ beta < 0
    y[1:2] = 1 - y[0]
    return beta, X, y


def vectors(rng: Generator) -> Cases:
    for n in (1, 5, 24):
        yield (rng.uniform(-6, 6, n),)
    # Where the two branches of a stable form meet.
    yield (np.r_[rng.uniform(-6, 6, 2), 0],)


def grids(rng: Generator) -> Cases:
    for shape in [(4, 3), (5, 1), (2, 3, 4)]:
        yield (rng.uniform(-6, 6, shape),)


def extreme_scores(rng: Generator) -> Cases:
    for size in (20, 40, 800):
        yield (np.array([-size, 0, size]) + rng.uniform(-1, 1, 3),)
    yield (np.array([[-800.5, 1.5], [-0.5, 800.5]]),)


def problems(rng: Generator) -> Cases:
    for n, d, centred in [(9, 2, False), (14, 5, True), (25, 4, False)]:
        yield problem(rng, n, d, centred)


def few_rows(rng: Generator) -> Cases:
    for n, d in [(1, 3), (4, 7), (5, 5)]:
        yield problem(rng, n, d, centred=False)


def few_rows_or_one_class(rng: Generator) -> Cases:
    yield from few_rows(rng)
    beta, X, y = problem(rng, 8, 3, centred=False)
    yield beta, X, np.full_like(y, y[0])


def gradient_points(rng: Generator) -> Cases:
    for n, d, centred in [(11, 3, False), (6, 4, True)]:
        yield problem(rng, n, d, centred)


def extreme_problems(rng: Generator) -> Cases:
    # Each class is once confidently right and once confidently wrong.
    y = np.array([0, 1, 0, 1, 1])
    for size in (40, 800):
        beta, X, _ = problem(rng, 5, 3, centred=False)
        scores = size * np.array([-1, -1, 1, 1, 0]) + rng.uniform(0, 1, 5)
        X[:, 1] += (scores - X @ beta) / beta[1]
        yield beta, X, y


def models(rng: Generator) -> Cases:
    for beta, X, _ in problems(rng):
        yield beta, X


def models_with_few_rows(rng: Generator) -> Cases:
    for beta, X, _ in few_rows(rng):
        yield beta, X


def with_scores(rng: Generator, scores: Array, d: int) -> tuple[Array, Array]:
    """Draw `(beta, X)` with these scores. Multiples of 1/64 come out exactly, in any order."""
    beta = rng.choice(np.array([-2, -1, -0.5, 0.5, 1, 2]), d)
    X = rng.integers(-6, 7, (len(scores), d)) / 4
    X[:, 0] = 1
    X[:, -1] += (rng.permutation(scores) - X @ beta) / beta[-1]
    return beta, X


def both_sides(rng: Generator) -> Cases:
    for n, d in [(8, 2), (14, 5), (24, 4)]:
        yield with_scores(rng, rng.uniform(0.1, 4, n) * np.resize([-1, 1], n), d)


def near_the_boundary(rng: Generator) -> Cases:
    for d in (3, 8):
        yield with_scores(rng, np.array([-20, -4, -1, 1, 4, 20]) / 64, d)


def on_the_boundary(rng: Generator) -> Cases:
    for d in (3, 4):
        yield with_scores(rng, np.array([-2, -0.5, 0, 0, 0, 1.5]), d)


def labels(rng: Generator, n: int, false_ones: int, false_zeros: int) -> tuple[Labels, Labels]:
    right = rng.integers(2, size=n - false_ones - false_zeros)
    pairs = [(0, 1)] * false_ones + [(1, 0)] * false_zeros + [(label, label) for label in right]
    y, y_pred = rng.permutation(np.array(pairs)).T
    return y.copy(), y_pred.copy()


def mixed_errors(rng: Generator) -> Cases:
    for counts in [(9, 1, 3), (20, 5, 2), (37, 12, 12)]:
        yield labels(rng, *counts)


def none_some_or_all_wrong(rng: Generator) -> Cases:
    for counts in [(6, 0, 0), (13, 1, 2), (8, 5, 3), (1, 0, 1)]:
        yield labels(rng, *counts)


def descent(rng: Generator, n: int, d: int, centred: bool, n_steps: int) -> tuple[Any, ...]:
    """Draw a stable descent that is still moving when it ends, and whose scores stay moderate."""
    while True:
        _, X, y = problem(rng, n, d, centred)
        step = float(rng.uniform(1, 2) / np.linalg.norm(X, 2) ** 2 / max(1, n_steps / 15))
        beta: Array = np.zeros(d)
        largest = 0.0
        for _step in range(n_steps):
            beta = beta - step * logistic.nll_gradient(beta, X, y)
            largest = max(largest, np.abs(X @ beta).max())
        if largest < 5:
            return X, y, step, n_steps


def overshoot(rng: Generator) -> tuple[Any, ...]:
    """Draw two steps of which the first raises the loss, while the scores stay moderate."""
    while True:
        _, X, y = problem(rng, 10, 3, centred=False)
        step = float(rng.uniform(9, 14) / np.linalg.norm(X, 2) ** 2)
        path = [logistic.logistic_fit(X, y, step, n_steps) for n_steps in range(3)]
        rises = logistic.nll(path[1], X, y) > 1.05 * logistic.nll(path[0], X, y)
        if rises and np.abs(X @ np.transpose(path)).max() < 5:
            return X, y, step, 2


def first_steps(rng: Generator) -> Cases:
    for n, d, centred, n_steps in [(6, 3, False, 0), (9, 4, False, 1), (7, 5, True, 3)]:
        yield descent(rng, n, d, centred, n_steps)
    yield overshoot(rng)


def tiny_steps(rng: Generator) -> Cases:
    _, X, y = problem(rng, 12, 3, centred=False)
    yield X, y, 2e-8, 40


def longer_descents(rng: Generator) -> Cases:
    for n, d, centred, n_steps in [(15, 2, False, 40), (20, 4, True, 25), (4, 6, False, 12)]:
        yield descent(rng, n, d, centred, n_steps)


def penalized_problems(rng: Generator) -> Cases:
    for n, d, centred in [(9, 2, False), (14, 5, True), (4, 7, False)]:
        yield *problem(rng, n, d, centred), rng.uniform(2.5, 3.5)


def penalty_sweep(rng: Generator) -> Cases:
    arguments = problem(rng, 12, 4, centred=False)
    for alpha in (0.0, 0.3, 45.0):
        yield *arguments, alpha


def zero_intercept(rng: Generator) -> Cases:
    beta, X, y = problem(rng, 10, 4, centred=True)
    beta[0] = 0
    y[0] = X[0] @ beta < 0
    yield beta, X, y, rng.uniform(2.5, 3.5)


def penalized_gradient_points(rng: Generator) -> Cases:
    for arguments in gradient_points(rng):
        yield *arguments, rng.uniform(0.3, 0.8)


def decay_steps(rng: Generator) -> Cases:
    for d in (2, 5, 9):
        yield nonzero(rng, d), nonzero(rng, d), rng.uniform(0.05, 0.2), rng.uniform(2.5, 3.5)


def one_force_at_a_time(rng: Generator) -> Cases:
    beta, grad = nonzero(rng, 4), nonzero(rng, 4)
    for gradient, alpha in [(grad, 0.0), (np.zeros(4), 1.7), (grad, 1.7), (grad, 4.6)]:
        yield beta, gradient, 0.3, alpha


def decay_with_zero_intercept(rng: Generator) -> Cases:
    yield np.r_[0, nonzero(rng, 5)], nonzero(rng, 6), rng.uniform(0.05, 0.2), rng.uniform(2.5, 3.5)


def low_degrees(rng: Generator) -> Cases:
    for n, degree in [(4, 0), (5, 1), (7, 2)]:
        yield nonzero(rng, 2 * n).reshape(n, 2), degree


def high_degrees(rng: Generator) -> Cases:
    for n, degree in [(8, 3), (3, 6)]:
        yield nonzero(rng, 2 * n).reshape(n, 2), degree


def zeros_or_one_row(rng: Generator) -> Cases:
    yield nonzero(rng, 8).reshape(4, 2) * [[0, 1], [1, 0], [0, 0], [1, 1]], 3
    yield nonzero(rng, 2).reshape(1, 2), 4
    # Here different monomials have the same values.
    yield np.array([[0.0, 1], [1, 1], [1, 0], [0, 0], [1, 1]]), 3
