"""Known mistakes in the penalized loss, its gradient and weight decay."""

import numpy as np

from assignments.hw2.assignment import regularized_gradient, regularized_nll, weight_decay_step
from reference import logistic
from reference.logistic import Array, Labels


@regularized_nll.mistake("The intercept is penalized. The penalty leaves beta[0] out.")
def intercept_penalized(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * np.sum(beta**2)


@regularized_nll.mistake("The penalty is twice too large: this question's formula halves it.")
def penalty_not_halved(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.regularized_nll(beta, X, y, 2 * alpha)


@regularized_nll.mistake("The penalty includes the intercept, and it is not halved.")
def intercept_penalized_not_halved(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha * np.sum(beta**2)


@regularized_nll.mistake("The penalty is divided by the number of rows, as in another lecture.")
def penalty_over_rows(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.regularized_nll(beta, X, y, alpha / len(y))


@regularized_nll.mistake("The penalty is counted once for each row. Add it once, outside the sum.")
def penalty_for_each_row(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.regularized_nll(beta, X, y, alpha * len(y))


@regularized_nll.mistake("The penalty is right, but the data term is a mean. Here it is a sum.")
def mean_data_term(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) / len(y) + alpha / 2 * np.sum(beta[1:] ** 2)


@regularized_nll.mistake("Both terms are divided by the number of rows, as in another lecture.")
def objective_over_rows(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.regularized_nll(beta, X, y, alpha) / len(y)


@regularized_nll.mistake("This is ridge's scaling. Here the NLL is a sum and the penalty halved.")
def ridge_scaling(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) / len(y) + alpha * np.sum(beta[1:] ** 2)


@regularized_nll.mistake("The penalty uses the length of the weights, not the squared length.")
def norm_not_squared(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * float(np.linalg.norm(beta[1:]))


@regularized_nll.mistake("The weights in the penalty are not squared.")
def weights_not_squared(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * np.sum(beta[1:])


@regularized_nll.mistake("The penalty adds up absolute values, as the lasso does. Use squares.")
def absolute_values(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * np.sum(np.abs(beta[1:]))


@regularized_nll.mistake("The weights are summed and then squared. Square each one first.")
def square_of_sum(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * np.sum(beta[1:]) ** 2


@regularized_nll.mistake("The penalty is subtracted, which rewards large weights.")
def penalty_subtracted(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.regularized_nll(beta, X, y, -alpha)


@regularized_nll.mistake("The penalty is missing: this is the plain NLL.")
def penalty_missing(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y)


@regularized_nll.mistake("The penalty skips beta[1] too. Only the intercept, beta[0], is exempt.")
def first_weight_exempt(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * np.sum(beta[2:] ** 2)


@regularized_nll.mistake("Only beta[1] is penalized. There can be any number of weights.")
def first_weight_only(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * beta[1] ** 2


@regularized_nll.mistake("Only the last weight is penalized, as when a loop overwrites its total.")
def penalty_overwritten(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * beta[-1] ** 2


@regularized_nll.mistake("The intercept is missing from the data term. Only the penalty omits it.")
def intercept_dropped_from_loss(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.regularized_nll(np.r_[0, beta[1:]], X, y, alpha)


@regularized_gradient.mistake("The intercept is penalized. The penalty adds nothing to entry 0.")
def intercept_pulled(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha * beta


@regularized_gradient.mistake("The penalty's part is twice too large: the 2 cancels the half.")
def pull_doubled(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.regularized_gradient(beta, X, y, 2 * alpha)


@regularized_gradient.mistake("The penalty's part is half its size: a square's derivative has a 2.")
def pull_halved(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.regularized_gradient(beta, X, y, alpha / 2)


@regularized_gradient.mistake("The penalty's part is twice too large, and reaches the intercept.")
def intercept_pulled_and_doubled(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + 2 * alpha * beta


@regularized_gradient.mistake("The penalty's part is missing, as in the slide's update rule.")
def pull_missing(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y)


@regularized_gradient.mistake("The penalty's part has the wrong sign, so weights would grow.")
def pull_reversed(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.regularized_gradient(beta, X, y, -alpha)


@regularized_gradient.mistake("The penalty's part is divided by the number of rows. Here it isn't.")
def pull_over_rows(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.regularized_gradient(beta, X, y, alpha / len(y))


@regularized_gradient.mistake("The penalty's part is counted once for each row. Add it only once.")
def pull_for_each_row(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.regularized_gradient(beta, X, y, alpha * len(y))


@regularized_gradient.mistake("The penalty's part is right, but the data term is a mean over rows.")
def mean_data_gradient(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) / len(y) + alpha * np.r_[0, beta[1:]]


@regularized_gradient.mistake("Both terms are divided by the number of rows. Here neither is.")
def gradient_over_rows(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.regularized_gradient(beta, X, y, alpha) / len(y)


@regularized_gradient.mistake("Entry 0 is zero. The intercept is not penalized, but it is learned.")
def intercept_gradient_erased(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return np.r_[0, logistic.regularized_gradient(beta, X, y, alpha)[1:]]


@regularized_gradient.mistake(
    "The data term is computed with the intercept at zero. If you zero it for the penalty, "
    "do that in a copy of beta."
)
def intercept_zeroed_in_place(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    weights = beta
    weights[0] = 0
    return logistic.nll_gradient(beta, X, y) + alpha * weights


@regularized_gradient.mistake("The weights are summed into one number. Each entry needs its own.")
def pull_summed(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha * np.sum(beta[1:])


@regularized_gradient.mistake("The penalty itself is added to each entry, not its derivative.")
def penalty_not_differentiated(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha / 2 * np.sum(beta[1:] ** 2)


@regularized_gradient.mistake("The penalty's part uses only the weights' signs, as for the lasso.")
def lasso_pull(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha * np.sign(np.r_[0, beta[1:]])


@regularized_gradient.mistake("The penalty skips beta[1] too. Only beta[0] is exempt.")
def first_weight_not_pulled(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha * np.r_[0, 0, beta[2:]]


@weight_decay_step.mistake("The intercept is decayed. It should take a plain gradient step.")
def intercept_decayed(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return (1 - step * alpha) * beta - step * grad


@weight_decay_step.mistake("The intercept does not move. It skips the decay, but not the gradient.")
def intercept_kept(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return np.r_[beta[0], logistic.weight_decay_step(beta, grad, step, alpha)[1:]]


@weight_decay_step.mistake("The intercept's old value is lost: its factor should be 1, not 0.")
def intercept_erased(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return logistic.weight_decay_step(np.r_[0, beta[1:]], grad, step, alpha)


@weight_decay_step.mistake(
    "The intercept is decayed and takes the gradient step twice, as when it is corrected after "
    "beta has been overwritten."
)
def intercept_stepped_twice(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    beta = (1 - step * alpha) * beta - step * grad
    beta[0] = beta[0] - step * grad[0]
    return beta


@weight_decay_step.mistake("Nothing decays: this is a plain gradient step, as on the slide.")
def no_decay(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return beta - step * grad


@weight_decay_step.mistake("The decay is not scaled by the step size.")
def decay_without_step(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return logistic.weight_decay_step(beta, grad, step, alpha / step)


@weight_decay_step.mistake("The decay is twice too strong for this question's penalty.")
def decay_doubled(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return logistic.weight_decay_step(beta, grad, step, 2 * alpha)


@weight_decay_step.mistake("The decay is half as strong as it should be.")
def decay_halved(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return logistic.weight_decay_step(beta, grad, step, alpha / 2)


@weight_decay_step.mistake("The decay has the wrong sign, so it makes the weights grow.")
def weights_grow(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return logistic.weight_decay_step(beta, grad, step, -alpha)


@weight_decay_step.mistake("The step goes along the gradient. Descent moves against it.")
def decay_with_ascent(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return logistic.weight_decay_step(beta, -grad, step, alpha)


@weight_decay_step.mistake("The gradient is not scaled by the step size.")
def gradient_without_step(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return logistic.weight_decay_step(beta, grad / step, step, alpha)


@weight_decay_step.mistake("The decay comes after the gradient step, so it shrinks that step too.")
def decay_after_step(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    moved = beta - step * grad
    moved[1:] *= 1 - step * alpha
    return moved


@weight_decay_step.mistake("The intercept's entry is missing. Return all of beta.")
def weights_only(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return logistic.weight_decay_step(beta, grad, step, alpha)[1:]


@regularized_nll.mistake("The weights are doubled and not squared: `*` stands where `**` belongs.")
def doubled_not_squared(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) + alpha / 2 * np.sum(beta[1:] * 2)


@regularized_gradient.mistake(
    "The penalty's part is shifted by one: its zero belongs at the start."
)
def zero_at_the_end(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha * np.r_[beta[1:], 0]
