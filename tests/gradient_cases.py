"""The table of docs/accuracy.md: logistic NLL on 200 x 5 data, with right and wrong gradients."""

import numpy as np
from scipy.special import expit

SEEDS = range(20)


def _problem(seed, x_scale=1.0, beta_scale=1.0):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(200, 5)) * x_scale, rng.integers(2, size=200)

    def loss(beta):
        return np.sum(np.logaddexp(0, X @ beta) - y * (X @ beta))

    def gradient(beta):
        return X.T @ (expit(X @ beta) - y)

    return loss, gradient, rng.normal(size=5) * beta_scale


def _changed(new_loss=lambda value, beta: value, new_gradient=lambda value: value, **scales):
    def case(seed):
        loss, gradient, beta = _problem(seed, **scales)
        return lambda b: new_loss(loss(b), b), lambda b: new_gradient(gradient(b)), beta

    return case


def _at_a_kink(choose):
    def case(seed):
        loss, gradient, beta = _problem(seed)
        beta[[1, 3]] = 0
        signs = np.sign(beta)
        signs[[1, 3]] = choose(np.random.default_rng(seed))
        return lambda b: loss(b) + 2 * np.abs(b).sum(), lambda b: gradient(b) + 2 * signs, beta

    return case


PASS, FAIL, NEVER_FAIL = {"pass"}, {"fail"}, {"pass", "inconclusive"}
CASES = {
    "right": (_problem, PASS),
    "right, X times 1e4 and beta times 1e-4": (_changed(x_scale=1e4, beta_scale=1e-4), PASS),
    "a mean divided by n - 1": (_changed(lambda v, b: v / 200, lambda g: g / 199), FAIL),
    "an L2 term with lambda 1e-4 left out": (_changed(lambda v, b: v + 1e-4 * b @ b), FAIL),
    "zeros, X times 1e-6": (_changed(new_gradient=np.zeros_like, x_scale=1e-6), FAIL),
    "a valid subgradient at an L1 kink": (
        _at_a_kink(lambda rng: [rng.uniform(-1, 1), rng.choice([-1, 0, 1])]),
        PASS,
    ),
    "an invalid subgradient": (_at_a_kink(lambda rng: [0, rng.choice([-1.01, 1.01])]), FAIL),
    "right, 1e8 added to the loss": (_changed(lambda v, b: v + 1e8), NEVER_FAIL),
    "right, the loss rounded to float32": (_changed(lambda v, b: np.float32(v)), NEVER_FAIL),
}
