"""Known mistakes in the likelihood, its gradient and gradient descent."""

import numpy as np

from assignments.hw2.assignment import logistic_fit, nll, nll_gradient
from reference import logistic
from reference.logistic import Array, Labels


@nll.mistake("This is the mean over rows; the NLL here is a sum.")
def mean_loss(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X, y) / len(y)


@nll.mistake("This is the log-likelihood. The loss is its negative.")
def log_likelihood(beta: Array, X: Array, y: Labels) -> float:
    return -logistic.nll(beta, X, y)


@nll.mistake("This is the mean log-likelihood. The loss has the opposite sign, and is a sum.")
def mean_log_likelihood(beta: Array, X: Array, y: Labels) -> float:
    return -logistic.nll(beta, X, y) / len(y)


@nll.mistake("The logarithm is to base 2. Use the natural logarithm.")
def base_two(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X, y) / np.log(2)


@nll.mistake("The logarithm is to base 10. Use the natural logarithm.")
def base_ten(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X, y) / np.log(10)


@nll.mistake("Only the rows of class 1 count. The rows of class 0 have a term too.")
def positives_only(beta: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(y * np.log(logistic.predict_proba(beta, X))))


@nll.mistake("Each row is charged for the other class: check the labels and the score's sign.")
def labels_swapped(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X, 1 - y)


@nll.mistake("The term for class 0 has the wrong sign. The minus sign covers both terms.")
def minus_on_first_term(beta: Array, X: Array, y: Labels) -> float:
    p = logistic.predict_proba(beta, X)
    return np.sum(-y * np.log(p) + (1 - y) * np.log(1 - p))


@nll.mistake("The term for class 0 subtracts after taking the logarithm. Subtract inside it.")
def one_minus_logarithm(beta: Array, X: Array, y: Labels) -> float:
    p = logistic.predict_proba(beta, X)
    return -np.sum(y * np.log(p) + (1 - y) * (1 - np.log(p)))


@nll.mistake("This form of the loss is for labels -1 and 1. The labels here are 0 and 1.")
def signed_label_loss(beta: Array, X: Array, y: Labels) -> float:
    return np.sum(np.logaddexp(0, -y * (X @ beta)))


@nll.mistake("In the simplified form, the score inside the logarithm has the wrong sign.")
def softplus_mirrored(beta: Array, X: Array, y: Labels) -> float:
    return np.sum(np.logaddexp(0, -X @ beta) - y * (X @ beta))


@nll.mistake("Only the last row counts, as when a loop overwrites its running total.")
def loss_overwritten(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X[-1:], y[-1:])


@nll.mistake("Only the first row counts, as when `return` sits inside the loop.")
def loss_of_first_row(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X[:1], y[:1])


@nll.mistake("These are the losses of the single rows. Add them up to one number.")
def loss_not_summed(beta: Array, X: Array, y: Labels) -> Array:
    return np.logaddexp(0, X @ beta) - y * (X @ beta)


@nll.mistake("Only the first two coefficients are used. There can be any number of them.")
def loss_of_two_coefficients(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta[:2], X[:, :2], y)


@nll.mistake("Every label is paired with every row, as when a column is broadcast against a row.")
def loss_of_all_pairs(beta: Array, X: Array, y: Labels) -> float:
    scores = (X @ beta).reshape(-1, 1)
    return np.sum(np.logaddexp(0, scores) - y * scores)


@nll.mistake(
    "At extreme scores a probability rounds to 0 or 1, and the logarithm of 0 is not finite. "
    "Work with the scores instead of the probabilities."
)
def logarithm_of_probability(beta: Array, X: Array, y: Labels) -> float:
    p = logistic.predict_proba(beta, X)
    return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))


@nll.mistake(
    "At scores in the hundreds the exponential leaves the range of a float before its logarithm "
    "is taken. NumPy can do both in one safe step."
)
def exponential_overflows(beta: Array, X: Array, y: Labels) -> float:
    scores = X @ beta
    return np.sum(np.log(1 + np.exp(scores)) - y * scores)


@nll.mistake(
    "Keeping probabilities 1e-15 away from 0 caps the loss of a confidently wrong row, which "
    "should grow with its score. Work with the scores instead of the probabilities."
)
def probabilities_clipped(beta: Array, X: Array, y: Labels) -> float:
    p = np.clip(logistic.predict_proba(beta, X), 1e-15, 1 - 1e-15)
    return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))


@nll.mistake(
    "An epsilon of 1e-7 caps the loss of a confidently wrong row, which should grow with its "
    "score. Work with the scores instead of the probabilities."
)
def epsilon_in_logarithm(beta: Array, X: Array, y: Labels) -> float:
    p = logistic.predict_proba(beta, X)
    return -np.sum(y * np.log(p + 1e-7) + (1 - y) * np.log(1 - p + 1e-7))


@nll_gradient.mistake("This is the mean over rows; the NLL here is a sum.")
def mean_gradient(beta: Array, X: Array, y: Labels) -> Array:
    return logistic.nll_gradient(beta, X, y) / len(y)


@nll_gradient.mistake("The sign is reversed: this is the gradient of the log-likelihood.")
def uphill_gradient(beta: Array, X: Array, y: Labels) -> Array:
    return X.T @ (y - logistic.predict_proba(beta, X))


@nll_gradient.mistake("The sign is reversed, and this is a mean over rows where the NLL is a sum.")
def mean_uphill_gradient(beta: Array, X: Array, y: Labels) -> Array:
    return -logistic.nll_gradient(beta, X, y) / len(y)


@nll_gradient.mistake("This is twice the gradient. That factor belongs to squared error.")
def doubled_gradient(beta: Array, X: Array, y: Labels) -> Array:
    return 2 * logistic.nll_gradient(beta, X, y)


@nll_gradient.mistake("The labels are compared with raw scores, where probabilities are needed.")
def no_sigmoid(beta: Array, X: Array, y: Labels) -> Array:
    return X.T @ (X @ beta - y)


@nll_gradient.mistake("The labels are compared with predicted labels, not with probabilities.")
def hard_predictions(beta: Array, X: Array, y: Labels) -> Array:
    return X.T @ (logistic.predict(beta, X) - y)


@nll_gradient.mistake("The labels are subtracted inside the sigmoid. Check your brackets.")
def labels_inside_sigmoid(beta: Array, X: Array, y: Labels) -> Array:
    return X.T @ logistic.sigmoid(X @ beta - y)


@nll_gradient.mistake("The probabilities used are those of class 0. Check the sign of the score.")
def gradient_of_other_class(beta: Array, X: Array, y: Labels) -> Array:
    return X.T @ (logistic.sigmoid(-X @ beta) - y)


@nll_gradient.mistake("The sigmoid's derivative is still a factor. It cancels against the log's.")
def extra_chain_factor(beta: Array, X: Array, y: Labels) -> Array:
    p = logistic.predict_proba(beta, X)
    return X.T @ ((p - y) * p * (1 - p))


@nll_gradient.mistake("All entries are summed into one number. Sum over rows only: mind the axis.")
def gradient_without_axis(beta: Array, X: Array, y: Labels) -> float:
    return np.sum(X.T * (logistic.predict_proba(beta, X) - y))


@nll_gradient.mistake("These are the rows' residuals. They have yet to be combined with X.")
def residuals(beta: Array, X: Array, y: Labels) -> Array:
    return logistic.predict_proba(beta, X) - y


@nll_gradient.mistake("Only the last row counts, as when a loop overwrites its running total.")
def gradient_overwritten(beta: Array, X: Array, y: Labels) -> Array:
    return logistic.nll_gradient(beta, X[-1:], y[-1:])


@nll_gradient.mistake("The intercept's entry is zero. The loss depends on the intercept too.")
def intercept_entry_zero(beta: Array, X: Array, y: Labels) -> Array:
    return np.r_[0, logistic.nll_gradient(beta, X, y)[1:]]


@nll_gradient.mistake("Only the first two entries are computed. Every coefficient needs one.")
def gradient_of_two_coefficients(beta: Array, X: Array, y: Labels) -> Array:
    return logistic.nll_gradient(beta, X, y)[:2]


@logistic_fit.mistake("The steps go uphill. Descent moves against the gradient of the loss.")
def ascent(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X, y, -step, n_steps)


@logistic_fit.mistake("The result is one step short of `n_steps`.")
def one_step_short(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X, y, step, n_steps - 1)


@logistic_fit.mistake("The result is one step past `n_steps`.")
def one_step_over(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X, y, step, n_steps + 1)


@logistic_fit.mistake("Each step is divided by the number of rows. The NLL here is a sum.")
def descent_on_mean(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X, y, step / len(y), n_steps)


@logistic_fit.mistake("The gradient is not scaled by `step`.")
def step_ignored(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X, y, 1, n_steps)


@logistic_fit.mistake(
    "Only one step takes effect, as when `return` sits inside the loop or each pass starts afresh."
)
def single_step(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X, y, step, min(n_steps, 1))


@logistic_fit.mistake("Every step uses the gradient at the start. It changes as beta moves.")
def stale_gradient(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return -n_steps * step * logistic.nll_gradient(np.zeros(X.shape[1]), X, y)


@logistic_fit.mistake("The descent starts from ones. The starting point should be all zeros.")
def starts_from_ones(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    beta = np.ones(X.shape[1])
    for _ in range(n_steps):
        beta -= step * logistic.nll_gradient(beta, X, y)
    return beta


@logistic_fit.mistake("Each step replaces beta, where it should adjust the previous value.")
def beta_overwritten(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    beta: Array = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta = -step * logistic.nll_gradient(beta, X, y)
    return beta


@logistic_fit.mistake(
    "The coefficients move one at a time, each seeing the others' new values. "
    "One step moves them all by the same gradient."
)
def coordinate_by_coordinate(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        for j in range(len(beta)):
            beta[j] -= step * logistic.nll_gradient(beta, X, y)[j]
    return beta


@logistic_fit.mistake("beta is updated after each row. One step uses the gradient of all rows.")
def row_by_row(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        for i in range(len(y)):
            beta -= step * logistic.nll_gradient(beta, X[i : i + 1], y[i : i + 1])
    return beta


@logistic_fit.mistake("The intercept never moves. It is learned like the other coefficients.")
def intercept_frozen(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return np.r_[0, logistic.logistic_fit(X[:, 1:], y, step, n_steps)]


@logistic_fit.mistake("A second column of ones is added. X already has one.")
def ones_added_again(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(np.column_stack([np.ones(len(y)), X]), y, step, n_steps)


@logistic_fit.mistake("Only the first two coefficients are fitted. X can have any width.")
def fits_two_coefficients(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X[:, :2], y, step, n_steps)


@nll.mistake("This adds e where 1 belongs: `logaddexp` exponentiates both of its arguments.")
def logaddexp_of_one(beta: Array, X: Array, y: Labels) -> float:
    return float(np.sum(np.logaddexp(1, X @ beta) - y * (X @ beta)))


@nll.mistake("Probabilities go into the form of the loss that is meant for scores.")
def probabilities_as_scores(beta: Array, X: Array, y: Labels) -> float:
    p = logistic.predict_proba(beta, X)
    return float(np.sum(np.logaddexp(0, p) - y * p))


@nll.mistake("A stable form with |z| also needs the part that it factors out of positive scores.")
def softplus_without_its_maximum(beta: Array, X: Array, y: Labels) -> float:
    return float(np.sum(np.logaddexp(0, -np.abs(X @ beta)) - y * (X @ beta)))


@nll_gradient.mistake("`X` is reshaped where it should be transposed, which scrambles its entries.")
def reshaped_data(beta: Array, X: Array, y: Labels) -> Array:
    return X.reshape(X.shape[::-1]) @ (logistic.predict_proba(beta, X) - y)
