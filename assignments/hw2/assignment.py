"""Homework 2: its questions, points and checks."""

import numpy as np

from assignments.hw2 import cases, wide
from autograder import Assignment
from reference import logistic
from reference.logistic import Array, Labels

hw = Assignment("Logistic regression", forbid=["sklearn"], slip_cost=0.25)
WIDE = "large data, and very large or small values"

sigmoid = hw.question(logistic.sigmoid, points=6)
sigmoid.matches(cases.SCORE_EXAMPLES, public=True, name="examples")
sigmoid.matches(cases.vectors, points=2, name="vectors of several lengths")
sigmoid.matches(cases.grids, points=2, name="arrays with two or three axes")
sigmoid.matches(cases.extreme_scores, points=1, extreme=True, atol=1e-12, name="extreme scores")
sigmoid.matches(wide.scores, points=1, name="many scores, and tiny ones")

predict_proba = hw.question(logistic.predict_proba, points=6, builds_on=[sigmoid])
predict_proba.matches(cases.MODEL_EXAMPLES, public=True, name="examples")
predict_proba.matches(cases.models, points=3, name="data of several sizes")
predict_proba.matches(cases.models_with_few_rows, points=2, name="no more rows than columns")
predict_proba.matches(wide.models, points=1, name=WIDE)

predict = hw.question(logistic.predict, points=6, builds_on=[predict_proba, sigmoid])
predict.matches(cases.DECISION_EXAMPLES, public=True, name="examples")
predict.matches(cases.both_sides, points=1, name="data of several sizes")
predict.matches(cases.near_the_boundary, points=2, name="points near the boundary")
predict.matches(cases.on_the_boundary, points=2, name="points exactly on the boundary")
predict.matches(wide.decisions, points=1, name=WIDE)

error_rate = hw.question(logistic.error_rate, points=5)
error_rate.matches(cases.LABEL_EXAMPLES, public=True, name="examples")
error_rate.matches(cases.mixed_errors, points=2, name="errors in both classes")
error_rate.matches(cases.none_some_or_all_wrong, points=2, name="none, some or all labels wrong")
error_rate.matches(wide.predictions, points=1, name="many labels")

nll = hw.question(logistic.nll, points=12, builds_on=[predict_proba, sigmoid])
nll.matches(cases.LOSS_EXAMPLES, public=True, name="examples")
nll.matches(cases.problems, points=5, name="data of several sizes")
nll.matches(cases.few_rows_or_one_class, points=4, name="few rows, or only one class")
nll.matches(cases.extreme_problems, points=2, extreme=True, name="extreme scores")
nll.matches(wide.problems, points=1, name=WIDE)

nll_gradient = hw.question(logistic.nll_gradient, points=12, builds_on=[predict_proba, sigmoid])
nll_gradient.matches(cases.LOSS_EXAMPLES, public=True, name="examples")
nll_gradient.matches(cases.problems, points=4, name="data of several sizes")
nll_gradient.matches(cases.few_rows_or_one_class, points=3, name="few rows, or only one class")
nll_gradient.matches(wide.gradient_problems, points=1, name=WIDE)
nll_gradient.is_gradient_of(
    logistic.nll, on=cases.gradient_points, points=4, name="agrees with the slope of the loss"
)

logistic_fit = hw.question(logistic.logistic_fit, points=10, builds_on=[nll_gradient])
logistic_fit.matches(cases.FIT_EXAMPLES, public=True, name="examples")
logistic_fit.matches(cases.first_steps, points=4, name="zero, one or a few steps")
logistic_fit.matches(cases.longer_descents, points=4, name="longer runs on data of several sizes")
logistic_fit.matches(cases.tiny_steps, points=1, name="tiny steps, all of which must be taken")
logistic_fit.matches(wide.descents, points=1, name="long runs, and very large or small values")


def loss_data_term(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return logistic.nll(beta, X, y)


def loss_penalty(beta: Array, X: Array, y: Labels, alpha: float) -> float:
    return alpha / 2 * float(beta[1:] @ beta[1:])


regularized_nll = hw.question(logistic.regularized_nll, points=8, builds_on=[nll])
regularized_nll.terms(data_term=loss_data_term, penalty=loss_penalty)
regularized_nll.matches(cases.PENALTY_EXAMPLES, public=True, name="examples")
regularized_nll.matches(cases.penalized_problems, points=3, name="data of several sizes")
regularized_nll.matches(cases.penalty_sweep, points=2, name="penalties from none to strong")
regularized_nll.matches(cases.zero_intercept, points=2, name="a model whose intercept is zero")
regularized_nll.matches(wide.penalized_problems, points=1, name=WIDE)


def gradient_data_term(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return logistic.nll_gradient(beta, X, y)


def gradient_penalty(beta: Array, X: Array, y: Labels, alpha: float) -> Array:
    return alpha * np.r_[0, beta[1:]]


regularized_gradient = hw.question(
    logistic.regularized_gradient, points=9, builds_on=[nll_gradient]
)
regularized_gradient.terms(data_term=gradient_data_term, penalty=gradient_penalty)
regularized_gradient.matches(cases.PENALTY_EXAMPLES, public=True, name="examples")
regularized_gradient.matches(cases.penalized_problems, points=2, name="data of several sizes")
regularized_gradient.matches(cases.penalty_sweep, points=2, name="penalties from none to strong")
regularized_gradient.matches(cases.zero_intercept, points=2, name="a model whose intercept is zero")
regularized_gradient.matches(wide.penalized_problems, points=1, name=WIDE)
regularized_gradient.is_gradient_of(
    logistic.regularized_nll,
    on=cases.penalized_gradient_points,
    points=2,
    name="agrees with the slope of the loss",
)


def plain_step(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return beta - step * grad


def decay(beta: Array, grad: Array, step: float, alpha: float) -> Array:
    return -step * alpha * np.r_[0, beta[1:]]


weight_decay_step = hw.question(logistic.weight_decay_step, points=8)
weight_decay_step.terms(gradient_step=plain_step, decay=decay)
weight_decay_step.matches(cases.DECAY_EXAMPLES, public=True, name="examples")
weight_decay_step.matches(cases.decay_steps, points=3, name="models of several sizes")
weight_decay_step.matches(wide.decay_steps, points=1, name=WIDE)
weight_decay_step.matches(
    cases.one_force_at_a_time, points=2, name="decay and gradient, apart and together"
)
weight_decay_step.matches(
    cases.decay_with_zero_intercept, points=2, name="a model whose intercept is zero"
)

expand_features = hw.question(logistic.expand_features, points=8)
expand_features.matches(cases.EXPANSION_EXAMPLES, public=True, name="examples")
expand_features.matches(cases.low_degrees, points=2, name="degrees 0, 1 and 2")
expand_features.matches(cases.high_degrees, points=3, name="higher degrees")
expand_features.matches(cases.zeros_or_one_row, points=2, name="zeros in the data, or a single row")
expand_features.matches(wide.expansions, points=1, name=WIDE)

hw.written(
    "written_loss",
    points=10,
    model_answer=r"""
**(a), 6 points.** The error rate counts what we care about, the wrong decisions. It is easy to
read, and comparable between models of any kind (2). As a function of $\beta$, however, it is
piecewise constant: it changes only when a point crosses the boundary. Its gradient is zero almost
everywhere and undefined at the jumps, so gradient descent has no direction to follow (3). It also
ignores confidence, counting a near miss the same as a gross one, where the NLL is smooth, convex
and rewards every move in the right direction (1).

**(b), 4 points.** The logarithm is increasing, so the best $\beta$ stays the same (1). It turns the
product over rows into a sum, whose gradient is a sum of one simple term for each row (2). And a
product of many probabilities underflows: $0.5^{1100}$ is 0 in double precision, while its
logarithm is about $-762$ (1).
""".strip(),
    rubric={
        "(a) The error rate counts what we care about, and is easy to read": 2,
        "(a) Its gradient is zero or undefined, so there is no direction to follow": 3,
        "(a) It ignores confidence": 1,
        r"(b) The logarithm is increasing, so the best $\beta$ stays the same": 1,
        "(b) It turns the product into a sum": 2,
        "(b) A long product of probabilities underflows": 1,
    },
)
