"""Known mistakes in the lasso and in refitting what it selects."""

import numpy as np

from assignments.hw1.assignment import lasso_fit, lasso_loss, refit_selected, soft_threshold
from reference import linear
from reference.linear import Array


@lasso_loss.mistake("The penalty includes the intercept. `beta[0]` is never penalized.")
def l1_includes_the_intercept(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.sum(np.abs(beta))


@lasso_loss.mistake("The weights keep their signs, so they cancel. Add up their absolute values.")
def no_absolute_value(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.sum(beta[1:])


@lasso_loss.mistake("The absolute value is taken of the sum. Take it of each weight first.")
def absolute_value_of_the_sum(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * abs(np.sum(beta[1:]))


@lasso_loss.mistake("This is the ridge loss. The lasso penalizes absolute values, not squares.")
def ridge_penalty_kept(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.ridge_loss(beta, X, y, lam)


@lasso_loss.mistake("The penalty uses the Euclidean norm of the weights. It needs the L1 norm.")
def euclidean_norm(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.linalg.norm(beta[1:])


@lasso_loss.mistake("The squared errors are summed. This loss takes their mean.")
def lasso_errors_summed(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.sum((y - X @ beta) ** 2) + lam * np.sum(np.abs(beta[1:]))


@lasso_loss.mistake(
    "Two things: the squared errors are summed instead of averaged, and the intercept is penalized."
)
def lasso_summed_with_the_intercept(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.sum((y - X @ beta) ** 2) + lam * np.sum(np.abs(beta))


@lasso_loss.mistake("The error term is halved. This loss divides it by n, not by 2n.")
def lasso_errors_halved(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.lasso_loss(beta, X, y, 2 * lam) / 2


@lasso_loss.mistake("The penalty is divided by n. Only the squared errors are averaged.")
def l1_divided_by_n(beta: Array, X: Array, y: Array, lam: float) -> float:
    return linear.lasso_loss(beta, X, y, lam / len(y))


@lasso_loss.mistake("The penalty averages the sizes of the weights. It should add them up.")
def l1_averaged(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * np.mean(np.abs(beta[1:]))


@lasso_loss.mistake("The errors should still be squared. Only the penalty takes absolute values.")
def absolute_errors(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean(np.abs(y - X @ beta)) + lam * np.sum(np.abs(beta[1:]))


@lasso_loss.mistake(
    "Only the last weight counts, as when a loop overwrites its total instead of adding to it."
)
def l1_overwritten(beta: Array, X: Array, y: Array, lam: float) -> float:
    return np.mean((y - X @ beta) ** 2) + lam * abs(beta[-1])


@soft_threshold.mistake(
    "Small entries become zero, but the others keep their size. The slide leaves this out: they "
    "also shrink toward zero."
)
def hard_threshold(v: Array, t: float) -> Array:
    return np.where(np.abs(v) <= t, 0, v)


@soft_threshold.mistake(
    "Two things: every negative entry becomes zero, however large, and the survivors do not shrink."
)
def slide_taken_literally(v: Array, t: float) -> Array:
    return np.where(v <= t, 0, v)


@soft_threshold.mistake("Every negative entry becomes zero. Large ones should only shrink.")
def positive_side_only(v: Array, t: float) -> Array:
    return np.maximum(v - t, 0)


@soft_threshold.mistake("The sizes are right, but negative entries have lost their sign.")
def sign_lost(v: Array, t: float) -> Array:
    return np.maximum(np.abs(v) - t, 0)


@soft_threshold.mistake("Small entries are pushed past zero. They should stop there.")
def overshoots_zero(v: Array, t: float) -> Array:
    return v - t * np.sign(v)


@soft_threshold.mistake("Large negative entries move away from zero. They should move toward it.")
def negatives_grow(v: Array, t: float) -> Array:
    return np.where(np.abs(v) <= t, 0, v - t)


@soft_threshold.mistake("Entries within `t` of zero are left as they are. They should become zero.")
def small_entries_kept(v: Array, t: float) -> Array:
    return np.where(np.abs(v) > t, v - t * np.sign(v), v)


@soft_threshold.mistake("The threshold is half of `t`. Use it as it is given.")
def half_the_threshold(v: Array, t: float) -> Array:
    return linear.soft_threshold(v, t / 2)


@soft_threshold.mistake(
    "Entry 0 is not thresholded. This function treats all entries alike; sparing the intercept is "
    "its caller's job."
)
def first_entry_spared(v: Array, t: float) -> Array:
    return np.r_[v[0], linear.soft_threshold(v[1:], t)]


@soft_threshold.mistake(
    "Every entry gets the size of the largest. You need a maximum taken entry by entry, not one "
    "over the whole array."
)
def maximum_over_the_array(v: Array, t: float) -> Array:
    return np.sign(v) * np.max(np.abs(v) - t, 0)


@soft_threshold.mistake(
    "Entries up to twice `t` become zero, as when they are shrunk first and tested afterwards. "
    "Test the original values."
)
def tested_after_shrinking(v: Array, t: float) -> Array:
    shrunk = linear.soft_threshold(v, t)
    return np.where(np.abs(shrunk) <= t, 0, shrunk)


def after_a_gradient_step(beta: Array, X: Array, y: Array, step: float) -> Array:
    return beta - step * linear.ridge_gradient(beta, X, y, 0)


@lasso_fit.mistake("The intercept is shrunk with the weights. It is never thresholded.")
def intercept_thresholded(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta = linear.soft_threshold(after_a_gradient_step(beta, X, y, step), step * lam)
    return beta


@lasso_fit.mistake(
    "The weights are thresholded at `lam` itself, as on the slide. The threshold must scale with "
    "the step size too."
)
def threshold_without_the_step(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return linear.lasso_fit(X, y, lam / step, step, n_steps)


@lasso_fit.mistake(
    "Two things: the threshold does not scale with the step size, and it hits the intercept too."
)
def everything_thresholded_at_lam(
    X: Array, y: Array, lam: float, step: float, n_steps: int
) -> Array:
    return intercept_thresholded(X, y, lam / step, step, n_steps)


@lasso_fit.mistake(
    "This is the solution for twice `lam`. Check that the squared error's gradient has its factor "
    "of 2, and that the threshold has none."
)
def lasso_for_twice_lam(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return linear.lasso_fit(X, y, 2 * lam, step / 2, n_steps)


@lasso_fit.mistake("This is the solution for half of `lam`. This penalty has no factor of 1/2.")
def lasso_for_half_of_lam(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return linear.lasso_fit(X, y, lam / 2, step, n_steps)


@lasso_fit.mistake(
    "The penalty is n times too weak. This is the solution for summed squared errors, and the "
    "loss here takes their mean."
)
def lasso_for_summed_errors(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return linear.lasso_fit(X, y, lam / len(y), step, n_steps)


@lasso_fit.mistake(
    "The steps are n times too long, so the weights blow up. The gradient is that of the mean "
    "squared error, not of the sum."
)
def steps_on_summed_errors(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return linear.lasso_fit(X, y, lam / len(y), step * len(y), n_steps)


@lasso_fit.mistake("The steps go uphill, so the weights blow up. Check the gradient's sign.")
def lasso_ascent(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return linear.lasso_fit(X, y, -lam, -step, n_steps)


@lasso_fit.mistake("This is plain least squares: no thresholding reaches the result.")
def thresholding_discarded(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    return linear.lasso_fit(X, y, 0, step, n_steps)


@lasso_fit.mistake(
    "Small weights become zero, but the others are not shrunk. Soft thresholding does both."
)
def survivors_not_shrunk(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta = after_a_gradient_step(beta, X, y, step)
        beta[1:] = hard_threshold(beta[1:], step * lam)
    return beta


@lasso_fit.mistake("The weights are thresholded once, at the end. Do it after every step.")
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
    "always fires if the old and new weights are the same array."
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
    "on it. Use soft thresholding."
)
def subgradient_descent(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta = after_a_gradient_step(beta, X, y, step) - step * lam * np.r_[0, np.sign(beta[1:])]
    return beta


@lasso_fit.mistake(
    "A ridge penalty acts as well as the lasso's. The gradient step is on the squared error alone."
)
def ridge_gradient_reused(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta -= step * linear.ridge_gradient(beta, X, y, lam)
        beta[1:] = linear.soft_threshold(beta[1:], step * lam)
    return beta


@lasso_fit.mistake("The intercept stays at zero. It is not thresholded, but it is learned.")
def intercept_never_updated(X: Array, y: Array, lam: float, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta[1:] = linear.soft_threshold(after_a_gradient_step(beta, X, y, step)[1:], step * lam)
    return beta


def least_squares_on(X: Array, y: Array, columns: Array) -> Array:
    result = np.zeros(X.shape[1])
    result[columns != 0] = np.linalg.lstsq(X[:, columns != 0], y, rcond=None)[0]
    return result


@refit_selected.mistake("Column 0 is dropped when `beta[0]` is zero. It is always kept.")
def zero_intercept_dropped(X: Array, y: Array, beta: Array) -> Array:
    return least_squares_on(X, y, beta)


@refit_selected.mistake("The refit has no intercept. Column 0 is always kept.")
def refit_without_an_intercept(X: Array, y: Array, beta: Array) -> Array:
    return least_squares_on(X, y, np.r_[0, beta[1:]])


@refit_selected.mistake("Features with negative weights are dropped. Any non-zero weight counts.")
def positive_weights_only(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, np.maximum(beta, 0))


@refit_selected.mistake("This refits the features whose weights are zero, and drops the others.")
def selection_inverted(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, np.where(beta == 0, 1.0, 0.0))


@refit_selected.mistake(
    "The selected columns are one place too far left. Positions in a slice that skips the "
    "intercept are off by one."
)
def selection_shifted(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, np.r_[beta[1:], 0])


@refit_selected.mistake(
    "Only the selected coefficients are returned. The result needs all d, with zeros for the rest."
)
def zeros_left_out(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, beta)[np.r_[True, beta[1:] != 0]]


@refit_selected.mistake(
    "The coefficients are packed at the front. Each belongs at the position of its own column."
)
def packed_at_the_front(X: Array, y: Array, beta: Array) -> Array:
    packed = zeros_left_out(X, y, beta)
    return np.r_[packed, np.zeros(len(beta) - len(packed))]


@refit_selected.mistake(
    "This fits all the columns and zeroes some weights afterwards. Drop the columns before fitting."
)
def zeroed_after_fitting(X: Array, y: Array, beta: Array) -> Array:
    return np.where(np.r_[True, beta[1:] != 0], np.linalg.lstsq(X, y, rcond=None)[0], 0)


@refit_selected.mistake("This is least squares on all the columns: the selection has no effect.")
def selection_ignored(X: Array, y: Array, beta: Array) -> Array:
    return linear.refit_selected(X, y, np.ones(len(beta)))


@refit_selected.mistake("The intercept is still the one in `beta`. Return the refitted one.")
def old_intercept_kept(X: Array, y: Array, beta: Array) -> Array:
    return np.r_[beta[0], linear.refit_selected(X, y, beta)[1:]]


@refit_selected.mistake("`beta` comes back unchanged: the refitted values never reach the result.")
def not_refitted(X: Array, y: Array, beta: Array) -> Array:
    return beta
