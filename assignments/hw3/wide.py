"""Hidden cases that are large, long or far from unit scale.

They catch caps, thresholds and early exits. Each stays small enough for plain loops.
"""

import numpy as np
from numpy.random import Generator

from assignments.hw3 import cases
from assignments.hw3.cases import Cases, nonzero


def regressions(rng: Generator) -> Cases:
    yield *cases.regression(rng, 120, 12, centred=False), 30.0
    for scale, reg in [(1e4, 20.0), (5e-4, 3.0)]:
        theta, X, y = cases.regression(rng, 9, 3, centred=False)
        yield scale * theta, X, scale * y, reg


def noisy_regressions(rng: Generator) -> Cases:
    yield *cases.regression(rng, 120, 12, centred=False), 6.5
    # No sigma is tiny, since an epsilon inside a logarithm is allowed.
    beta, X, y = cases.regression(rng, 9, 3, centred=False)
    yield 1e5 * beta, X, 1e5 * y, 3e5


def bowls(rng: Generator) -> Cases:
    for d, curvature, distance in [(110, 1, 1), (3, 0.01, 1e5), (3, 1e6, 2e-4)]:
        root = nonzero(rng, (d, d))
        matrix, start = curvature * (root @ root.T / d + np.eye(d)), distance * nonzero(rng, d)
        yield *cases.bowl(matrix, matrix @ (distance * nonzero(rng, d)), 0.0), start


def class_statistics(rng: Generator) -> Cases:
    for k, scale, prior in [(110, 1, 0.4), (3, 1e4, 0.03), (3, 5e-4, 0.9)]:
        yield *(scale * each for each in cases.class_statistics(rng, k)), prior


def score_tables(rng: Generator) -> Cases:
    for shape in [(120, 3), (2, 120)]:
        yield (rng.uniform(-2, 2, shape),)


def problems(rng: Generator) -> Cases:
    yield cases.problem(rng, 110, 2, 3, centred=False)
    yield cases.problem(rng, 14, 3, 12, centred=False)
    # A student's own check by finite differences would fail on larger features.
    for units in ([1, 30, 3], [1, 1e-4, 1e-2]):
        W, X, y = cases.problem(rng, 7, 3, 3, centred=False)
        yield W / np.array(units)[:, None], X * units, y


def trainings(rng: Generator) -> Cases:
    yield cases.training(rng, 4, 2, 2, 1100)
    yield cases.training(rng, 110, 2, 3, 2)
    # The steps are tiny. Mirrored rows of the other class leave the intercepts at zero.
    step, n_steps, X, y, X_new = cases.training(rng, 6, 2, 2, 4)
    X, y = np.r_[X, X * [1, -1]], np.r_[y, 1 - y]
    yield step * 1e-6, n_steps, X * [1, 30], y, X_new * [1, 30]
