"""Hidden cases that are large, long or far from unit scale.

They catch caps, thresholds and early exits. Each stays small enough for plain loops.
"""

import numpy as np
from numpy.random import Generator

from assignments.hw2.cases import Cases, descent, labels, nonzero, problem, with_scores


def scores(rng: Generator) -> Cases:
    yield (rng.uniform(-6, 6, 120),)
    yield (np.array([-8e-4, 5e-4, 3e-3]),)


def problems(rng: Generator, largest: float = 1e5) -> Cases:
    yield problem(rng, 120, 12, centred=False)
    # Other units for the features leave the scores as they are.
    for units in ([1, largest, largest / 10], [1, 1e-4, 1e-2]):
        beta, X, y = problem(rng, 9, 3, centred=False)
        yield beta / units, X * units, y


def gradient_problems(rng: Generator) -> Cases:
    # A student's own check by finite differences would fail on larger features.
    yield from problems(rng, largest=30)


def models(rng: Generator) -> Cases:
    for beta, X, _ in problems(rng):
        yield beta, X


def decisions(rng: Generator) -> Cases:
    yield with_scores(rng, rng.uniform(0.1, 4, 120) * np.resize([-1, 1], 120), 12)
    yield with_scores(rng, np.array([-64, -1, 1, 64]) / 2**17, 3)


def predictions(rng: Generator) -> Cases:
    yield labels(rng, 1201, 170, 143)
    yield labels(rng, 1103, 1, 0)


def descents(rng: Generator) -> Cases:
    yield descent(rng, 5, 2, False, 1100)
    yield descent(rng, 120, 12, False, 2)
    X, y, step, n_steps = descent(rng, 8, 3, False, 4)
    yield X * [1, 30, 30], y, step * 3e-6, n_steps
    # Mirrored rows of opposite classes leave the intercept at zero.
    yield np.r_[X, X * [1, -1, -1]], np.r_[y, 1 - y], step / 2, n_steps


def penalized_problems(rng: Generator) -> Cases:
    for arguments, alpha in zip(gradient_problems(rng), (0.8, 4e3, 5e-5), strict=True):
        yield *arguments, alpha


def decay_steps(rng: Generator) -> Cases:
    for d, weight, slope, step, alpha in [
        (120, 1, 1, 0.1, 0.8),
        (4, 1e6, 1e8, 5e-5, 3e3),
        (4, 5e-4, 1e-5, 20.0, 5e-4),
    ]:
        yield weight * nonzero(rng, d), slope * nonzero(rng, d), step, alpha


def expansions(rng: Generator) -> Cases:
    yield nonzero(rng, 240).reshape(120, 2), 2
    yield nonzero(rng, 4).reshape(2, 2), 11
    yield nonzero(rng, 6).reshape(3, 2) * [1e3, 1e-2], 3
