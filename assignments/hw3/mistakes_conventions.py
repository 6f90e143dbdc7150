"""Known mistakes in the cost, Newton's step, the Gaussian likelihood and naive Bayes."""

import numpy as np

from assignments.hw3.assignment import (
    DEGREES,
    bayes,
    best_degree,
    cost,
    cost_gradient,
    gaussian,
    newton,
)
from reference import conventions
from reference.conventions import Array, Field


@cost.mistake("The intercept is penalized. Leave it out of the penalty.")
def cost_with_intercept(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, reg) + reg * theta[0] ** 2 / (2 * len(y))


@cost.mistake("The cost is twice too large: both terms are divided by 2m, not by m.")
def cost_without_half(theta: Array, X: Array, y: Array, reg: float) -> float:
    return 2 * conventions.half_mse_cost(theta, X, y, reg)


@cost.mistake("The cost is not divided by the number of rows.")
def cost_as_half_sum(theta: Array, X: Array, y: Array, reg: float) -> float:
    return len(y) * conventions.half_mse_cost(theta, X, y, reg)


@cost.mistake("This is homework 1's ridge loss. Here both terms are divided by 2m.")
def cost_as_in_ridge(theta: Array, X: Array, y: Array, reg: float) -> float:
    return float(np.mean((X @ theta - y) ** 2) + reg * np.sum(theta[1:] ** 2))


@cost.mistake("The penalty stands outside the division by 2m.")
def cost_penalty_undivided(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, 2 * len(y) * reg)


@cost.mistake("The penalty is halved, as in homework 2, but not divided by the number of rows.")
def cost_penalty_as_in_logistic(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, len(y) * reg)


@cost.mistake("It is multiplied by the number of rows, not divided: check the brackets around 2m.")
def cost_times_m(theta: Array, X: Array, y: Array, reg: float) -> float:
    return len(y) ** 2 * conventions.half_mse_cost(theta, X, y, reg)


@cost.mistake(
    "The penalty is multiplied by the number of rows, not divided: check the brackets around 2m."
)
def cost_penalty_times_m(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, len(y) ** 2 * reg)


@cost.mistake("The weights in the penalty are not squared.")
def cost_penalty_unsquared(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, 0) + reg * float(np.sum(theta[1:])) / (2 * len(y))


@cost.mistake("The penalty is the weights' length, not its square.")
def cost_norm_unsquared(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, 0) + reg * float(np.linalg.norm(theta[1:])) / (
        2 * len(y)
    )


@cost.mistake("Only the first weight is penalized: the code works for two coefficients only.")
def cost_of_one_weight(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, 0) + reg * theta[1] ** 2 / (2 * len(y))


@cost.mistake("The errors are summed before they are squared.")
def cost_square_of_sum(theta: Array, X: Array, y: Array, reg: float) -> float:
    return float(np.sum(X @ theta - y) ** 2 + reg * np.sum(theta[1:] ** 2)) / (2 * len(y))


@cost.mistake("m is the number of rows, but this divides by the number of columns.")
def cost_over_columns(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, reg) * len(y) / len(theta)


@cost_gradient.mistake("The intercept is penalized. Its entry has no penalty term.")
def gradient_with_intercept(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return (X.T @ (X @ theta - y) + reg * theta) / len(y)


@cost_gradient.mistake("The penalty's gradient is missing.")
def gradient_without_penalty(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return conventions.half_mse_gradient(theta, X, y, 0)


@cost_gradient.mistake(
    "The gradient is half of what it should be: differentiating a square cancels the 2 in 2m."
)
def gradient_still_halved(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return conventions.half_mse_gradient(theta, X, y, reg) / 2


@cost_gradient.mistake(
    "The gradient is twice too large: the 2 from each square cancels against 2m."
)
def gradient_doubled(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return 2 * conventions.half_mse_gradient(theta, X, y, reg)


@cost_gradient.mistake("The gradient is not divided by the number of rows.")
def gradient_as_sum(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return len(y) * conventions.half_mse_gradient(theta, X, y, reg)


@cost_gradient.mistake("The penalty's gradient is not divided by the number of rows.")
def gradient_penalty_undivided(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return conventions.half_mse_gradient(theta, X, y, len(y) * reg)


@cost_gradient.mistake("The penalty's gradient is twice too large.")
def gradient_penalty_doubled(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return conventions.half_mse_gradient(theta, X, y, 2 * reg)


@cost_gradient.mistake("The data term has the wrong sign: check the order of the subtraction.")
def gradient_residual_flipped(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return -conventions.half_mse_gradient(theta, X, y, -reg)


@cost_gradient.mistake("The penalty's gradient is subtracted, not added.")
def gradient_penalty_subtracted(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return conventions.half_mse_gradient(theta, X, y, -reg)


@cost_gradient.mistake(
    "The intercept's entry is zero. It has no penalty, but it does have a data term."
)
def gradient_intercept_zeroed(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return np.r_[0, conventions.half_mse_gradient(theta, X, y, reg)[1:]]


@cost_gradient.mistake("Every weight gets the sum of all the penalty terms, not just its own.")
def gradient_penalty_summed(theta: Array, X: Array, y: Array, reg: float) -> Array:
    return conventions.half_mse_gradient(theta, X, y, 0) + reg * np.sum(theta[1:]) * (
        np.arange(len(theta)) > 0
    ) / len(y)


@newton.mistake("The step is added. It should be subtracted.")
def newton_uphill(gradient: Field, hessian: Field, beta: Array) -> Array:
    return beta + np.linalg.solve(hessian(beta), gradient(beta))


@newton.mistake("The gradient is multiplied by the Hessian, not by its inverse.")
def newton_uninverted(gradient: Field, hessian: Field, beta: Array) -> Array:
    return beta - hessian(beta) @ gradient(beta)


@newton.mistake("One over each entry of the Hessian is not its inverse.")
def newton_reciprocals(gradient: Field, hessian: Field, beta: Array) -> Array:
    return beta - (1 / hessian(beta)) @ gradient(beta)


@newton.mistake("Only the Hessian's diagonal is used.")
def newton_diagonal(gradient: Field, hessian: Field, beta: Array) -> Array:
    return beta - gradient(beta) / np.diag(hessian(beta))


@newton.mistake("This is the amount to subtract, not the new beta.")
def newton_direction(gradient: Field, hessian: Field, beta: Array) -> Array:
    return np.linalg.solve(hessian(beta), gradient(beta)).astype(float)


@newton.mistake("This is the change in beta, not the new beta.")
def newton_change(gradient: Field, hessian: Field, beta: Array) -> Array:
    return -np.linalg.solve(hessian(beta), gradient(beta)).astype(float)


@newton.mistake("The starting point is ignored: the step is taken from zeros.")
def newton_from_zero(gradient: Field, hessian: Field, beta: Array) -> Array:
    return conventions.newton_step(gradient, hessian, np.zeros_like(beta))


@newton.mistake("The Hessian is not used: this is a plain gradient step.")
def newton_without_hessian(gradient: Field, hessian: Field, beta: Array) -> Array:
    return beta - gradient(beta)


@newton.mistake(
    "The inverse and the gradient are multiplied entry by entry, not as a matrix and a vector."
)
def newton_elementwise(gradient: Field, hessian: Field, beta: Array) -> Array:
    return beta - np.linalg.inv(hessian(beta)) * gradient(beta)


@newton.mistake("This goes on to the minimum. Take exactly one step.")
def newton_to_the_end(gradient: Field, hessian: Field, beta: Array) -> Array:
    for _ in range(20):
        beta = conventions.newton_step(gradient, hessian, beta)
    return beta


@gaussian.mistake("The constant term is missing. It counts here.")
def without_constants(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2)


@gaussian.mistake("The constant term is counted once, but every row has one.")
def constant_once(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2) + np.log(2 * np.pi * sigma**2) / 2


@gaussian.mistake("The constant term lacks its 2 pi.")
def without_two_pi(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2) + len(y) * np.log(sigma)


@gaussian.mistake("The constant term is twice too large: the density has a square root.")
def constant_unhalved(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2) + len(y) * np.log(
        2 * np.pi * sigma**2
    )


@gaussian.mistake("sigma is used as the variance, but it is the standard deviation.")
def sigma_as_variance(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return conventions.gaussian_nll(beta, X, y, sigma**0.5)


@gaussian.mistake("In the constant term, sigma is not squared.")
def constant_unsquared(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2) + len(y) / 2 * np.log(
        2 * np.pi * sigma
    )


@gaussian.mistake(
    "The squared errors are multiplied by the variance, not divided: check the brackets."
)
def times_variance(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / 2 * sigma**2 + len(y) / 2 * np.log(
        2 * np.pi * sigma**2
    )


@gaussian.mistake("The term of squared errors is twice too large.")
def errors_unhalved(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / sigma**2 + len(y) / 2 * np.log(2 * np.pi * sigma**2)


@gaussian.mistake("This is the log-likelihood. The loss is its negative.")
def gaussian_log_likelihood(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return -conventions.gaussian_nll(beta, X, y, sigma)


@gaussian.mistake("This is the mean over rows; the NLL here is a sum.")
def gaussian_mean(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return conventions.gaussian_nll(beta, X, y, sigma) / len(y)


@gaussian.mistake("The constant term has the wrong sign.")
def constant_subtracted(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2) - len(y) / 2 * np.log(
        2 * np.pi * sigma**2
    )


@bayes.mistake("Every sign is flipped: these are the log-odds of class 0.")
def classes_exchanged(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return -conventions.naive_bayes_weights(mu0, mu1, sigma, prior)


@bayes.mistake("The prior is missing from the intercept.")
def prior_ignored(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, sigma, 0.5)


@bayes.mistake("The prior odds are upside down: `prior` is class 1's probability.")
def prior_of_class_zero(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, sigma, 1 - prior)


@bayes.mistake("The two classes' means are exchanged.")
def means_exchanged(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu1, mu0, sigma, prior)


@bayes.mistake("sigma is used as the variance, but it is the standard deviation.")
def deviation_unsquared(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, np.sqrt(sigma), prior)


@bayes.mistake("The intercept has the prior of class 1 alone, not the odds of the two classes.")
def log_prior_alone(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, sigma, prior / (1 + prior))


@bayes.mistake("The prior odds enter the intercept without their logarithm.")
def odds_unlogged(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, sigma, 1 / (1 + np.exp(-prior / (1 - prior))))


@bayes.mistake("The intercept stands last. It belongs in entry 0.")
def intercept_last(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return np.roll(conventions.naive_bayes_weights(mu0, mu1, sigma, prior), -1)


@bayes.mistake("Only the weights are returned. The intercept belongs before them.")
def intercept_missing(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, sigma, prior)[1:]


@bayes.mistake("The intercept lacks its term from the classes' means.")
def intercept_without_means(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return np.r_[
        np.log(prior / (1 - prior)), conventions.naive_bayes_weights(mu0, mu1, sigma, prior)[1:]
    ]


@bayes.mistake("In the intercept, the term from the means has the wrong sign.")
def intercept_means_flipped(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return np.r_[
        conventions.naive_bayes_weights(mu1, mu0, sigma, prior)[0],
        conventions.naive_bayes_weights(mu0, mu1, sigma, prior)[1:],
    ]


@bayes.mistake("In the intercept, the term from the means is twice too large.")
def intercept_unhalved(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return np.r_[
        conventions.naive_bayes_weights(mu0, mu1, sigma / 2**0.5, prior)[0],
        conventions.naive_bayes_weights(mu0, mu1, sigma, prior)[1:],
    ]


@bayes.mistake(
    "The intercept squares the difference of the means. It needs the difference of their squares."
)
def intercept_square_of_difference(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return np.r_[
        conventions.naive_bayes_weights(mu0 - mu1, 0 * mu1, sigma, prior)[0],
        conventions.naive_bayes_weights(mu0, mu1, sigma, prior)[1:],
    ]


@best_degree.mistake("That degree has the lowest training cost, not the lowest validation cost.")
def highest_degree() -> int:
    return DEGREES[-1]
