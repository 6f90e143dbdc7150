"""Known mistakes in the penalized loss, its gradient and weight decay."""

import numpy as np

from assignments.hw2.assignment import regularized_gradient, regularized_nll, weight_decay_step
from reference import logistic
from reference.logistic import Array, Labels


@regularized_nll.mistake("This is ridge's scaling. Here the NLL is a sum and the penalty halved.")
def ridge_scaling(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y) / len(y) + alpha * np.sum(beta[1:] ** 2)


@regularized_gradient.mistake(
    "The data term is computed with the intercept at zero. If you zero it for the penalty, "
    "do that in a copy of beta."
)
def intercept_zeroed_in_place(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    weights = beta
    weights[0] = 0
    return logistic.nll_gradient(beta, X, y) + alpha * weights


@regularized_gradient.mistake(
    "The weights are summed into one number. Each entry needs its own.", cost=0.5
)
def pull_summed(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha * np.sum(beta[1:])


@regularized_gradient.mistake(
    "The penalty itself is added to each entry, not its derivative.", cost=0.5
)
def penalty_not_differentiated(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha / 2 * np.sum(beta[1:] ** 2)


@regularized_gradient.mistake("The penalty skips beta[1] too. Only beta[0] is exempt.")
def first_weight_not_pulled(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha * np.r_[0, 0, beta[2:]]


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


@weight_decay_step.mistake("The decay comes after the gradient step, so it shrinks that step too.")
def decay_after_step(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    moved = beta - step * grad
    moved[1:] *= 1 - step * alpha
    return moved


@regularized_gradient.mistake(
    "The penalty's part is shifted by one: its zero belongs at the start."
)
def zero_at_the_end(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y) + alpha * np.r_[beta[1:], 0]
