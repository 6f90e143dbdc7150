"""Inputs for hw3's checks. Outside the extreme cases, scores stay within 2 of zero.

Two classes' scores then differ by at most 4, so an epsilon inside a logarithm stays harmless.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from reference import multiclass
from reference.conventions import Array, Field
from reference.multiclass import Labels

Cases = Iterator[tuple[Any, ...]]

# The public examples. No two sizes or weights coincide, so that a wrong factor has one explanation.
X_5 = np.array([[1, 0.5, 2], [1, 1.5, -1], [1, -1, 0.5], [1, 2, 1], [1, 0.5, -1.5]])
X_7 = np.array([[1, 2], [1, -1], [1, 0.5], [1, 1.5], [1, -2], [1, -0.5], [1, 1]])
SMALL = np.array([0.6, -1.3, 0.8]), X_5, np.array([2.0, -1, 3.5, 0.5, -2])
LARGER = np.array([-0.7, 0.4]), X_7, np.array([1.0, -2, 0.5, 3, -1.5, 0, 2])
COST_EXAMPLES = [(*SMALL, 0.7), (*SMALL, 0.0), (*LARGER, 2.6)]
GAUSSIAN_EXAMPLES = [(*SMALL, 0.7), (*LARGER, 2.6)]
BAYES_EXAMPLES = [
    (np.array([0.5, -1]), np.array([2, 0.4]), np.array([1.5, 0.6]), 0.3),
    (np.array([1, 3, -0.5]), np.array([-2, 2.5, 1.5]), np.array([0.8, 3, 1.2]), 0.85),
]
SCORE_EXAMPLES = [
    (np.array([[1, 0.5, -1.5], [-0.3, 2, 0.8]]),),
    (np.array([[0.2, -1], [1.5, 0.4], [-2, -0.5]]),),
]
W_3_4 = np.array([[0.2, -0.4, 0.1, 0.5], [0.3, 0.6, -0.5, -0.2], [-0.4, 0.1, 0.3, 0.2]])
W_2_3 = np.array([[0.5, -0.2, 0.1], [-0.6, 0.3, 0.8]])
Y_5, Y_7 = np.array([0, 3, 1, 2, 3]), np.array([2, 0, 1, 2, 0, 0, 1])
SOFTMAX_EXAMPLES = [(W_3_4, X_5, Y_5), (W_2_3, X_7, Y_7)]
CLASSIFIER_EXAMPLES = [
    (0.15, 4, X_5, Y_5, np.array([[1, 1, -0.5], [1, -1.5, 1]])),
    (0.07, 6, X_7, Y_7, np.array([[1, -1.5], [1, 0.8], [1, 2.5], [1, -0.7]])),
]


def nonzero(rng: Generator, size: int | tuple[int, int]) -> Array:
    return rng.choice([-1, 1], size) * rng.uniform(0.5, 1.5, size)


def design(rng: Generator, n: int, d: int, centred: bool) -> Array:
    X = rng.normal(size=(n, d))
    X += -X.mean(axis=0) if centred else nonzero(rng, d)
    X[:, 0] = 1
    return X


def regression(rng: Generator, n: int, d: int, centred: bool) -> tuple[Array, Array, Array]:
    return nonzero(rng, d), design(rng, n, d, centred), rng.normal(2, 2, n)


def regressions(rng: Generator) -> Cases:
    for n, d, centred in [(9, 2, False), (14, 5, True), (4, 7, False)]:
        yield *regression(rng, n, d, centred), rng.uniform(2.5, 3.5)


def penalty_sweep(rng: Generator) -> Cases:
    arguments = regression(rng, 12, 4, centred=False)
    for reg in (0.0, 0.3, 45.0):
        yield *arguments, reg


def small_and_large_noise(rng: Generator) -> Cases:
    for n, sigma in [(11, 0.7), (1, 1.6), (8, 20.0)]:
        yield *regression(rng, n, 3, centred=False), sigma
    # A close fit, whose NLL is negative.
    beta, X, _ = regression(rng, 9, 3, centred=False)
    yield beta, X, X @ beta + rng.normal(0, 0.05, 9), 0.06


def bowl(curvature: Array, pull: Array, quartic: float) -> tuple[Field, Field]:
    """The derivatives of b^T curvature b / 2 - pull^T b + quartic * sum(b^4) / 4."""

    def gradient(beta: Array) -> Array:
        point = np.ravel(beta)
        return (curvature @ point - pull + quartic * point**3).reshape(np.shape(beta))

    def hessian(beta: Array) -> Array:
        return curvature + np.diag(3 * quartic * np.ravel(beta) ** 2)

    return gradient, hessian


NEWTON_EXAMPLES = [
    (*bowl(np.array([[3, 1.0], [1, 2]]), np.array([1, -2.0]), 0.5), np.array([1.5, -0.5])),
    (*bowl(np.eye(3) * 4 + 0.5, np.array([2, 0.5, -1]), 0.2), np.array([-1, 2, 0.5])),
]


def bowls(rng: Generator, sizes: list[int], quartic: float) -> Cases:
    for d in sizes:
        root = nonzero(rng, (d, d))
        yield *bowl(root @ root.T + np.eye(d), nonzero(rng, d), quartic), nonzero(rng, d)


def quadratics(rng: Generator) -> Cases:
    return bowls(rng, [1, 2, 5], 0.0)


def quartics(rng: Generator) -> Cases:
    return bowls(rng, [2, 3, 6], 0.7)


def class_statistics(rng: Generator, k: int) -> tuple[Array, Array, Array]:
    return nonzero(rng, k), 3 * nonzero(rng, k), rng.uniform(1.3, 2.5, k) ** rng.choice([-1, 1], k)


def unequal_priors(rng: Generator) -> Cases:
    for k, prior in [(1, 0.2), (3, 0.7), (6, 0.01)]:
        yield *class_statistics(rng, k), prior


def equal_priors(rng: Generator) -> Cases:
    for k in (2, 5):
        yield *class_statistics(rng, k), 0.5


def score_tables(rng: Generator) -> Cases:
    for shape in [(6, 3), (2, 5), (15, 4)]:
        yield (rng.uniform(-2, 2, shape),)


def odd_tables(rng: Generator) -> Cases:
    for shape in [(1, 4), (3, 3), (5, 2)]:
        yield (rng.uniform(-2, 2, shape),)


def extreme_scores(rng: Generator) -> Cases:
    # Rows far apart, so that one shift for the whole table does not do.
    for size in (40, 800):
        yield (
            size * np.array([[1, 1, -1], [-1, -1, -1], [0, 1, 0], [0, 0, 0]])
            + nonzero(rng, (4, 3)),
        )
    # Nor does a shift by the row's mean.
    yield (800 * np.array([[1, -1, -1, -1], [-1, -1, 1, -1]]) + nonzero(rng, (2, 4)),)


def problem(rng: Generator, n: int, d: int, c: int, centred: bool) -> tuple[Array, Array, Labels]:
    W, X = nonzero(rng, (d, c)), design(rng, n, d, centred)
    return W * min(1, 2 / np.abs(X @ W).max()), X, rng.permutation(np.arange(n) % c)


def problems(rng: Generator) -> Cases:
    for n, d, c, centred in [(9, 2, 3, False), (14, 5, 4, True), (20, 3, 5, False)]:
        yield problem(rng, n, d, c, centred)


def few_rows_or_two_classes(rng: Generator) -> Cases:
    for n, d, c in [(3, 6, 3), (8, 3, 2)]:
        yield problem(rng, n, d, c, centred=False)


def missing_classes(rng: Generator) -> Cases:
    for absent in (1, 3):
        W, X, y = problem(rng, 7, 3, 4, centred=False)
        yield W, X, np.where(y == absent, 0, y)


def extreme_problems(rng: Generator) -> Cases:
    for size in (40, 800):
        X = np.column_stack([np.ones(4), [1, -1, 1, 0]])
        W = size * np.array([[0, 0, 0], [1, -1, 0.9]]) + nonzero(rng, (2, 3))
        yield W, X, np.array([0, 2, 1, 2])


def training(rng: Generator, n: int, d: int, c: int, n_steps: int) -> tuple[Any, ...]:
    """Draw a stable descent after which no new row is near a tie, and the labels differ."""
    while True:
        _, X, y = problem(rng, n, d, c, centred=n_steps % 2 == 0)
        step = float(rng.uniform(1, 2) / np.linalg.norm(X, 2) ** 2 / max(1, n_steps / 10))
        X_new = design(rng, 11, d, centred=False)
        model = multiclass.SoftmaxClassifier(step, n_steps).fit(X, y)
        ranked = np.sort(model.predict_proba(X_new))
        is_clear = (ranked[:, -1] - ranked[:, -2]).min() > 1e-3
        is_moderate = np.abs(np.vstack([X, X_new]) @ model.W).max() < 2
        if is_clear and is_moderate and len(set(model.predict(X_new))) > 1:
            return step, n_steps, X, y, X_new


def trainings(rng: Generator) -> Cases:
    for sizes in [(9, 2, 3, 1), (14, 5, 4, 20), (8, 3, 2, 7)]:
        yield training(rng, *sizes)
