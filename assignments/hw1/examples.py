"""The public cases.

A notebook diagnoses from these alone, so the numbers are chosen to tell the mistakes apart. They
are fixed, so that another seed cannot undo that.
"""

from typing import Any

import numpy as np

from reference.linear import Array


def with_ones(features: Any) -> Array:
    return np.column_stack([np.ones(len(features)), features])


X_A = with_ones([[1.5, 1], [0.5, -1], [-1, 0.5], [0.5, 2], [-0.5, -1]])
Y_A = np.array([8, 4, -1.5, 3.5, 7.5])
X_VAL_A = with_ones([[1, 2], [2, 0], [1, 0], [1.5, -1]])
Y_VAL_A = np.array([4, 8, 9.5, 8])
BETA_A = np.array([3, 1.5, -2.5])

X_B = with_ones(
    [
        [-1.5, -1.5, -1],
        [0.5, 2, -1],
        [1.5, -1, -0.5],
        [1.5, 0, 2],
        [-0.5, 1, 0.5],
        [-1.5, 0, 0.5],
        [1.5, 1.5, 2],
    ]
)
Y_B = np.array([4, 9, 2, 0, 8.5, -0.5, 9])
X_VAL_B = with_ones([[1, -1, 0.5], [0, -1, 1], [-0.5, 0.5, -1.5]])
Y_VAL_B = np.array([0.5, 6, 8.5])
BETA_B = np.array([2.5, -0.5, 3, -1.5])

X_C = with_ones([[1, -1], [-1, 0], [1, 1.5], [-0.5, -0.5], [0.5, 1], [1, 0.5]])
Y_C = np.array([6.5, 0.5, 1.5, 5.5, -2.5, -3])
X_VAL_C = with_ones([[1, 1.5], [1, -1.5], [1, 1], [1.5, -1], [-1.5, -1]])
Y_VAL_C = np.array([2.5, 4.5, 1, 6, 6.5])

X_CONSTANT = with_ones([[3, 2.5], [-4, 2.5], [6, 2.5], [9, 2.5]])


def bowl(beta: Array) -> Array:
    """The gradient of (beta[0] - 3)^2 + (beta[1] + 1)^2 + beta[2]^2 + beta[0] * beta[2]."""
    a, b, c = np.ravel(beta)
    return np.reshape([2 * (a - 3) + c, 2 * (b + 1), 2 * c + a], np.shape(beta))


def valley(beta: Array) -> Array:
    """The gradient of sum(log(cosh(beta - 1)))."""
    return np.tanh(np.asarray(beta) - 1)


POWERS = [(np.array([3, -1.5, 0.5]), 4), (np.array([-2, 2.5, 4, 0.3, 5]), 3)]
COLUMNS = [(X_A,), (X_B,), (X_CONSTANT,)]
SPLITS = [(X_A, X_VAL_A), (X_B, X_VAL_B)]
LOSSES = [(BETA_A, X_A, Y_A, 0.7), (BETA_B, X_B, Y_B, 0.3), (BETA_A, X_A, Y_A, 0.0)]
RIDGE_FITS = [(X_A, Y_A, 0.7), (X_B, Y_B, 0.3)]
DESCENTS = [
    (bowl, np.array([1.5, 4, -2]), 0.15, 4),
    (valley, np.array([3, -0.5, 2.5, -2]), 0.3, 7),
]
VALIDATIONS = [
    (X_A, Y_A, X_VAL_A, Y_VAL_A, np.array([0.3, 10, 0.01, 0.1, 3, 0.03, 0.9])),
    (X_B, Y_B, X_VAL_B, Y_VAL_B, np.array([7, 0.02, 0.6, 0.2, 20, 0.06, 2.5])),
    (X_C, Y_C, X_VAL_C, Y_VAL_C, np.array([0.15, 0.005, 4, 1.5, 0.4, 0.04])),
]
THRESHOLDS = [(np.array([3, -0.4, 1.1, -2.5, 0.2]), 0.7), (np.array([-4, 0.5, 6.5, -9]), 3.0)]
LASSO_FITS = [(X_A, Y_A, 0.7, 0.27, 100), (X_B, Y_B, 0.65, 0.17, 120), (X_C, Y_C, 0.75, 0.3, 110)]
REFITS = [(X_A, Y_A, np.array([4, 0, -0.8])), (X_B, Y_B, np.array([0, 1.5, -0.7, 0]))]
