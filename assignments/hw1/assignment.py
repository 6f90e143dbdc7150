"""Homework 1: its questions, points and checks."""

import numpy as np

from assignments.hw1 import cases, examples, wide
from autograder import Assignment
from reference import linear
from reference.linear import Array

hw = Assignment("Regularized linear regression", forbid=["sklearn"], slip_cost=0.25)
WIDE = "large data, and very large or small values"

polynomial_features = hw.question(linear.polynomial_features, points=5)
polynomial_features.matches(examples.POWERS, public=True, name="examples")
polynomial_features.matches(cases.several_degrees, points=2)
polynomial_features.matches(cases.the_lowest_degrees, points=1)
polynomial_features.matches(cases.a_zero_or_a_single_point, points=1)
polynomial_features.matches(wide.powers, points=1, name=WIDE)

column_stats = hw.question(linear.column_stats, points=7)
column_stats.matches(examples.COLUMNS, public=True, name="examples")
column_stats.matches(cases.columns_of_several_sizes, points=3, name="several sizes")
column_stats.matches(cases.columns_in_very_different_units, points=1)
column_stats.matches(cases.constant_columns, points=2)
column_stats.matches(wide.columns, points=1, name=WIDE)

standardize = hw.question(linear.standardize, points=6, builds_on=[column_stats])
standardize.matches(examples.SPLITS, public=True, name="examples")
standardize.matches(cases.splits_of_several_sizes, points=3, name="several sizes")
standardize.matches(cases.a_single_test_row, points=1)
standardize.matches(cases.a_column_that_is_constant_in_training, points=1)
standardize.matches(wide.splits, points=1, name=WIDE)

ridge_loss = hw.question(linear.ridge_loss, points=7)
ridge_loss.matches(examples.LOSSES, public=True, name="examples")
ridge_loss.matches(cases.losses_of_several_sizes, points=2, name="several sizes")
ridge_loss.matches(cases.one_problem_at_several_strengths, points=2)
ridge_loss.matches(cases.a_large_intercept_and_a_zero_weight, points=1)
ridge_loss.matches(cases.no_penalty, points=1)
ridge_loss.matches(wide.losses, points=1, name=WIDE)
ridge_loss.terms(
    data_term=lambda beta, X, y, lam: linear.ridge_loss(beta, X, y, 0),
    penalty=lambda beta, X, y, lam: lam * np.sum(beta[1:] ** 2),
)

ridge_gradient = hw.question(linear.ridge_gradient, points=10)
ridge_gradient.matches(examples.LOSSES, public=True, name="examples")
ridge_gradient.matches(cases.losses_of_several_sizes, points=2, name="several sizes")
ridge_gradient.matches(cases.one_problem_at_several_strengths, points=2)
ridge_gradient.matches(cases.no_penalty, points=2)
ridge_gradient.matches(wide.losses, points=1, name=WIDE)
ridge_gradient.is_gradient_of(
    linear.ridge_loss,
    on=cases.a_large_intercept_and_a_zero_weight,
    points=3,
    name="agreement with the slope of the loss",
)
ridge_gradient.terms(
    data_term=lambda beta, X, y, lam: linear.ridge_gradient(beta, X, y, 0),
    penalty=lambda beta, X, y, lam: 2 * lam * np.r_[0, beta[1:]],
)

ridge_fit = hw.question(linear.ridge_fit, points=10)
ridge_fit.matches(examples.RIDGE_FITS, public=True, name="examples")
ridge_fit.matches(cases.fits_of_several_sizes, points=5, name="several sizes and strengths")
ridge_fit.matches(cases.least_squares_when_lam_is_0, points=2)
ridge_fit.matches(cases.more_columns_than_rows, points=2)
ridge_fit.matches(wide.fits, points=1, name=WIDE)

gradient_descent = hw.question(linear.gradient_descent, points=8)
gradient_descent.matches(examples.DESCENTS, public=True, name="examples")
gradient_descent.matches(cases.descents_of_several_lengths, points=3)
gradient_descent.matches(cases.tiny_gradients_and_tiny_steps, points=1)
gradient_descent.matches(cases.zero_one_and_two_steps, points=2, name="0, 1 and 2 steps")
gradient_descent.matches(cases.steps_that_overshoot_the_minimum, points=1)
gradient_descent.matches(wide.descents, points=1, name="long runs, and very large or small values")

choose_lambda = hw.question(linear.choose_lambda, points=7, builds_on=[ridge_fit])
choose_lambda.matches(examples.VALIDATIONS, public=True, name="examples")
choose_lambda.matches(cases.candidates_in_rising_order, points=2)
choose_lambda.matches(cases.candidates_in_no_order, points=3)
choose_lambda.matches(cases.the_best_candidate_first_or_last, points=1)
choose_lambda.matches(wide.validations, points=1, name=WIDE)
choose_lambda.equivalent_mutant(
    "np.sum((y_val - X_val @ beta) ** 2)", "The sum ranks the candidates as the mean does."
)

hw.written(
    "written_scaling",
    points=5,
    model_answer=r"""
Multiply feature $j$ by $c \neq 0$. Dividing $\beta_j$ by $c$ then restores every prediction, so the
model can make exactly the predictions that it could before. Least squares judges a fit by its
predictions alone, so it picks the same ones.

Ridge also charges for the weights. The same predictions now cost $\lambda \beta_j^2 / c^2$ in place
of $\lambda \beta_j^2$: in effect, that one feature has its own strength $\lambda / c^2$. With
$|c| > 1$ it is shrunk less and with $|c| < 1$ more, so the minimizer and its predictions change.
Standardizing first stops the choice of units from deciding which features are shrunk.
""",
    rubric={
        "Least squares can undo the scale in the weight, so its predictions stay": 2,
        "Ridge charges for the weight's size, which the scale changes": 2,
        "A feature with larger values is shrunk less": 1,
    },
)

lasso_loss = hw.question(linear.lasso_loss, points=5)
lasso_loss.matches(examples.LOSSES, public=True, name="examples")
lasso_loss.matches(cases.losses_of_several_sizes, points=1, name="several sizes")
lasso_loss.matches(cases.one_problem_at_several_strengths, points=1)
lasso_loss.matches(cases.a_large_intercept_and_a_zero_weight, points=1)
lasso_loss.matches(cases.no_penalty, points=1)
lasso_loss.matches(wide.losses, points=1, name=WIDE)
lasso_loss.terms(
    data_term=lambda beta, X, y, lam: linear.lasso_loss(beta, X, y, 0),
    penalty=lambda beta, X, y, lam: lam * np.sum(np.abs(beta[1:])),
)

soft_threshold = hw.question(linear.soft_threshold, points=6)
soft_threshold.matches(examples.THRESHOLDS, public=True, name="examples")
soft_threshold.matches(cases.entries_on_both_sides_of_the_threshold, points=3)
soft_threshold.matches(cases.entries_at_the_threshold_or_at_zero, points=1)
soft_threshold.matches(cases.a_zero_threshold_or_a_single_entry, points=1)
soft_threshold.matches(wide.thresholds, points=1, name=WIDE)

# Loose enough for any solver that stops once its weights or its loss settle.
SETTLED = 0.01

lasso_fit = hw.question(linear.lasso_fit, points=12, builds_on=[soft_threshold])
lasso_fit.matches(examples.LASSO_FITS, public=True, name="examples", atol=SETTLED)
lasso_fit.matches(cases.centred_and_uncentred_features, points=3, atol=SETTLED)
lasso_fit.matches(cases.no_penalty_and_an_overwhelming_one, points=2, atol=SETTLED)
lasso_fit.matches(
    wide.lassos, points=1, name="small steps, centred targets or many rows", atol=0.1, rtol=0.005
)
lasso_fit.minimizes(
    lambda beta, X, y, lam, step, n_steps: linear.lasso_loss(beta, X, y, lam),
    on=cases.sparse_solutions,
    rtol=SETTLED**2,
    points=2,
    name="reaching the lowest loss",
)
lasso_fit.equivalent_mutant("np.ones(d)", "The loss is convex, so every start reaches its minimum.")
lasso_fit.equivalent_mutant("min(n_steps, 1000)", "Every problem here converges in fewer steps.")
lasso_fit.equivalent_mutant("np.max(np.abs(beta - before))", "Stopping once all settle is right.")


@lasso_fit.satisfies(on=cases.sparse_solutions, points=4)
def exact_zeros_and_optimality(
    beta: Array, X: Array, y: Array, lam: float, step: float, n_steps: int
) -> None:
    slope = linear.ridge_gradient(beta, X, y, 0)
    strength = np.r_[0, np.full(len(beta) - 1, lam)]
    # At a weight of zero, the penalty can balance any slope up to lam.
    balance = np.where(beta == 0, np.clip(slope, -strength, strength), -strength * np.sign(beta))
    assert np.any(beta[1:] == 0), "Some weights should be exactly zero, and none is."
    assert np.all(np.abs(slope - balance) < 3 * SETTLED), (
        "The result is not the minimizer: moving one of its entries would lower the loss."
    )


refit_selected = hw.question(linear.refit_selected, points=7)
refit_selected.matches(examples.REFITS, public=True, name="examples")
refit_selected.matches(cases.selections_of_several_sizes, points=3, name="several sizes")
refit_selected.matches(cases.an_intercept_of_zero, points=2)
refit_selected.matches(cases.no_feature_selected_or_all_of_them, points=1)
refit_selected.matches(wide.selections, points=1, name=WIDE)

hw.written(
    "written_sparsity",
    points=5,
    model_answer=r"""
The L0 penalty counts the non-zero weights. It is not convex, and it is flat except for a jump at
zero, so gradients say nothing about it: minimizing it means searching the $2^{d-1}$ subsets of
features, which is NP-hard in general.

The L1 penalty is convex, so every local minimum is global and simple iterations find one. It is the
tightest convex lower bound on L0 for weights in $[-1, 1]$, and it still gives exact zeros. Its
slope keeps the size $\lambda$ all the way to a kink at zero, so a weight stays there unless the
error's slope exceeds $\lambda$. Ridge's slope $2 \lambda \beta_j$ fades near zero, so it only makes
weights small. The price is that L1 also shrinks the weights that it keeps, which refitting undoes.
""",
    rubric={
        "L0 is not convex, or needs a search over subsets": 2,
        "L1 is convex, so it can be minimized": 1,
        "L1's slope stays the same down to zero, where ridge's fades": 2,
    },
)
