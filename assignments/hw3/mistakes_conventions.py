"""Known mistakes in the cost, Newton's step, the Gaussian likelihood and naive Bayes."""

import numpy as np

from assignments.hw3.assignment import (
    DEGREES,
    bayes,
    best_degree,
    cost,
    gaussian,
    newton,
)
from reference import conventions
from reference.conventions import Array, Field


@cost.mistake("This is homework 1's ridge loss. Here both terms are divided by 2m.")
def cost_as_in_ridge(theta: Array, X: Array, y: Array, reg: float) -> float:
    return float(np.mean((X @ theta - y) ** 2) + reg * np.sum(theta[1:] ** 2))


@cost.mistake(
    "The penalty is multiplied by the number of rows, not divided: check the brackets around 2m."
)
def cost_penalty_times_m(theta: Array, X: Array, y: Array, reg: float) -> float:
    return conventions.half_mse_cost(theta, X, y, len(y) ** 2 * reg)


@newton.mistake("The step is added. It should be subtracted.")
def newton_uphill(gradient: Field, hessian: Field, beta: Array) -> Array:
    return beta + np.linalg.solve(hessian(beta), gradient(beta))


@newton.mistake("This is the amount to subtract, not the new beta.", cost=0.5)
def newton_direction(gradient: Field, hessian: Field, beta: Array) -> Array:
    return np.linalg.solve(hessian(beta), gradient(beta)).astype(float)


@newton.mistake("This is the change in beta, not the new beta.")
def newton_change(gradient: Field, hessian: Field, beta: Array) -> Array:
    return -np.linalg.solve(hessian(beta), gradient(beta)).astype(float)


@newton.mistake("The Hessian is not used: this is a plain gradient step.", cost=1)
def newton_without_hessian(gradient: Field, hessian: Field, beta: Array) -> Array:
    return beta - gradient(beta)


@newton.mistake("This goes on to the minimum. Take exactly one step.", cost=0.5)
def newton_to_the_end(gradient: Field, hessian: Field, beta: Array) -> Array:
    for _ in range(20):
        beta = conventions.newton_step(gradient, hessian, beta)
    return beta


@gaussian.mistake("The constant term is missing. It counts here.", cost=0.5)
def without_constants(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2)


@gaussian.mistake("The constant term lacks its 2 pi.")
def without_two_pi(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2) + len(y) * np.log(sigma)


@gaussian.mistake("sigma is used as the variance, but it is the standard deviation.")
def sigma_as_variance(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return conventions.gaussian_nll(beta, X, y, sigma**0.5)


@gaussian.mistake("In the constant term, sigma is not squared.")
def constant_unsquared(beta: Array, X: Array, y: Array, sigma: float) -> float:
    return float(np.sum((y - X @ beta) ** 2)) / (2 * sigma**2) + len(y) / 2 * np.log(
        2 * np.pi * sigma
    )


@bayes.mistake("The prior is missing from the intercept.", cost=0.5)
def prior_ignored(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, sigma, 0.5)


@bayes.mistake("The prior odds are upside down: `prior` is class 1's probability.")
def prior_of_class_zero(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, sigma, 1 - prior)


@bayes.mistake("sigma is used as the variance, but it is the standard deviation.")
def deviation_unsquared(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, np.sqrt(sigma), prior)


@bayes.mistake(
    "The intercept has the prior of class 1 alone, not the odds of the two classes.", cost=0.5
)
def log_prior_alone(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return conventions.naive_bayes_weights(mu0, mu1, sigma, prior / (1 + prior))


@bayes.mistake("The intercept lacks its term from the classes' means.", cost=0.5)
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
    "The intercept squares the difference of the means. It needs the difference of their squares.",
    cost=0.5,
)
def intercept_square_of_difference(mu0: Array, mu1: Array, sigma: Array, prior: float) -> Array:
    return np.r_[
        conventions.naive_bayes_weights(mu0 - mu1, 0 * mu1, sigma, prior)[0],
        conventions.naive_bayes_weights(mu0, mu1, sigma, prior)[1:],
    ]


@best_degree.mistake(
    "That degree has the lowest training cost, not the lowest validation cost.", cost=1
)
def highest_degree() -> int:
    return DEGREES[-1]
