"""Known mistakes in the lasso and in refitting what it selects."""

import numpy as np

from assignments.hw1.assignment import lasso_fit, refit_selected, soft_threshold
from reference import linear
from reference.linear import Array


@soft_threshold.mistake(
    "Small entries become zero, but the others keep their size. They should also shrink toward "
    "zero.",
    cost=0.5,
)
def hard_threshold(v: Array, t: float) -> Array:
    return np.where(np.abs(v) <= t, 0, v)


@soft_threshold.mistake(
    "Two things: every negative entry becomes zero, however "
    "large, and the survivors do not shrink.",
    cost=0.5,
)
def slide_taken_literally(v: Array, t: float) -> Array:
    return np.where(v <= t, 0, v)


@soft_threshold.mistake(
    "Every negative entry becomes zero. Large ones should only shrink.", cost=0.5
)
def positive_side_only(v: Array, t: float) -> Array:
    return np.maximum(v - t, 0)


@soft_threshold.mistake(
    "Large negative entries move away from zero. They should move toward it.", cost=0.5
)
def negatives_grow(v: Array, t: float) -> Array:
    return np.where(np.abs(v) <= t, 0, v - t)


@soft_threshold.mistake(
    "Entries within `t` of zero are left as they are. They should become zero.", cost=0.5
)
def small_entries_kept(v: Array, t: float) -> Array:
    return np.where(np.abs(v) > t, v - t * np.sign(v), v)


@soft_threshold.mistake(
    "Entry 0 is not thresholded. This function treats all entries alike; sparing the intercept is "
    "its caller's job."
)
def first_entry_spared(v: Array, t: float) -> Array:
    return np.r_[v[0], linear.soft_threshold(v[1:], t)]


@soft_threshold.mistake(
    "Every entry gets the size of the largest. You need a maximum taken entry by entry, not one "
    "over the whole array.",
    cost=1,
)
def maximum_over_the_array(v: Array, t: float) -> Array:
    return np.sign(v) * np.max(np.abs(v) - t, 0)


@soft_threshold.mistake(
    "Entries up to twice `t` become zero, as when they are shrunk first and tested afterwards. "
    "Test the original values.",
    cost=0.5,
)
def tested_after_shrinking(v: Array, t: float) -> Array:
    shrunk = linear.soft_threshold(v, t)
    return np.where(np.abs(shrunk) <= t, 0, shrunk)


def after_a_gradient_step(beta: Array, X: Array, y: Array, step: float) -> Array:
    return beta - step * linear.ridge_gradient(beta, X, y, 0)


@lasso_fit.mistake(
    "The weights are thresholded at `lam` itself. The threshold must scale with the step size too."
)
def threshold_without_the_step(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return linear.lasso_fit(X, y, lam / step, step, n_steps)


@lasso_fit.mistake(
    "The weights are thresholded once, at the end. Do it after every step.", cost=0.5
)
def thresholded_once(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = linear.lasso_fit(X, y, 0, step, n_steps)
    return np.r_[beta[0], linear.soft_threshold(beta[1:], step * lam)]


@lasso_fit.mistake(
    "The result is one gradient step past the solution, which spoils its zeros. Thresholding "
    "comes last in each round."
)
def thresholded_before_the_step(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return after_a_gradient_step(linear.lasso_fit(X, y, lam, step, n_steps - 1), X, y, step)


@lasso_fit.mistake(
    "This is the result of a single round. Check that nothing ends the loop early: a stopping test "
    "always fires if the old and new weights are the same array.",
    cost=0.5,
)
def old_and_new_weights_aliased(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        old = beta
        beta -= step * linear.ridge_gradient(beta, X, y, 0)
        beta[1:] = linear.soft_threshold(beta[1:], step * lam)
        if np.allclose(beta, old):
            break
    return beta


@lasso_fit.mistake(
    "The penalty is handled by stepping along its sign, so weights hop around zero and never land "
    "on it. Use soft thresholding.",
    cost=0.5,
)
def subgradient_descent(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta = after_a_gradient_step(beta, X, y, step) - step * lam * np.r_[0, np.sign(beta[1:])]
    return beta


@lasso_fit.mistake(
    "A ridge penalty acts as well as the lasso's. The gradient step is on the squared error alone.",
    cost=0.5,
)
def ridge_gradient_reused(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta -= step * linear.ridge_gradient(beta, X, y, lam)
        beta[1:] = linear.soft_threshold(beta[1:], step * lam)
    return beta


@refit_selected.mistake(
    "Features with negative weights are dropped. Any non-zero weight counts.", cost=0.5
)
def positive_weights_only(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, np.maximum(beta, 0))


@refit_selected.mistake(
    "The selected columns are one place too far left. Positions in a slice that skips the "
    "intercept are off by one."
)
def selection_shifted(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, np.r_[beta[1:], 0])


def zeros_left_out(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, beta)[np.r_[True, beta[1:] != 0]]


@refit_selected.mistake(
    "The coefficients are packed at the front. Each belongs at the position of its own column."
)
def packed_at_the_front(X: Array, y: Array, beta: Array) -> Array:
    packed = zeros_left_out(X, y, beta)
    return np.r_[packed, np.zeros(len(beta) - len(packed))]


@refit_selected.mistake(
    "This fits all the columns and zeroes some weights "
    "afterwards. Drop the columns before fitting.",
    cost=0.5,
)
def zeroed_after_fitting(X: Array, y: Array, beta: Array) -> Array:
    return np.where(np.r_[True, beta[1:] != 0], np.linalg.lstsq(X, y, rcond=None)[0], 0)


@refit_selected.mistake(
    "This is least squares on all the columns: the selection has no effect.", cost=1
)
def selection_ignored(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, np.ones(len(beta)))


@refit_selected.mistake(
    "The intercept is still the one in `beta`. Return the refitted one.", cost=0.5
)
def old_intercept_kept(X: Array, y: Array, beta: Array) -> Array:
    return np.r_[beta[0], linear.refit_selected(X, y, beta)[1:]]
