"""Known mistakes in the likelihood, its gradient and gradient descent."""

import numpy as np

from assignments.hw2.assignment import logistic_fit, nll, nll_gradient
from reference import logistic
from reference.logistic import Array, Labels


@nll.mistake("This is the mean over rows; the NLL here is a sum.")
def mean_loss(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X, y) / len(y)


@nll.mistake("The logarithm is to base 2. Use the natural logarithm.", cost=0.15)
def base_two(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X, y) / np.log(2)


@nll.mistake("The logarithm is to base 10. Use the natural logarithm.", cost=0.15)
def base_ten(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X, y) / np.log(10)


@nll.mistake("Only the rows of class 1 count. The rows of class 0 have a term too.", cost=0.5)
def positives_only(beta: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(y * np.log(logistic.predict_proba(beta, X))))


@nll.mistake("Each row is charged for the other class: check the labels and the score's sign.")
def labels_swapped(beta: Array, X: Array, y: Labels) -> float:
    return logistic.nll(beta, X, 1 - y)


@nll.mistake("The term for class 0 has the wrong sign. The minus sign covers both terms.")
def minus_on_first_term(beta: Array, X: Array, y: Labels) -> float:
    p = logistic.predict_proba(beta, X)
    return np.sum(-y * np.log(p) + (1 - y) * np.log(1 - p))


@nll.mistake(
    "The term for class 0 subtracts after taking the logarithm. Subtract inside it.", cost=0.5
)
def one_minus_logarithm(beta: Array, X: Array, y: Labels) -> float:
    p = logistic.predict_proba(beta, X)
    return -np.sum(y * np.log(p) + (1 - y) * (1 - np.log(p)))


@nll.mistake("In the simplified form, the score inside the logarithm has the wrong sign.")
def softplus_mirrored(beta: Array, X: Array, y: Labels) -> float:
    return np.sum(np.logaddexp(0, -X @ beta) - y * (X @ beta))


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


@nll_gradient.mistake(
    "The labels are subtracted inside the sigmoid. Check your brackets.", cost=0.5
)
def labels_inside_sigmoid(beta: Array, X: Array, y: Labels) -> Array:
    return X.T @ logistic.sigmoid(X @ beta - y)


@nll_gradient.mistake("The probabilities used are those of class 0. Check the sign of the score.")
def gradient_of_other_class(beta: Array, X: Array, y: Labels) -> Array:
    return X.T @ (logistic.sigmoid(-X @ beta) - y)


@nll_gradient.mistake(
    "The sigmoid's derivative is still a factor. It cancels against the log's.", cost=0.5
)
def extra_chain_factor(beta: Array, X: Array, y: Labels) -> Array:
    p = logistic.predict_proba(beta, X)
    return X.T @ ((p - y) * p * (1 - p))


@nll_gradient.mistake("These are the rows' residuals. They have yet to be combined with X.", cost=1)
def residuals(beta: Array, X: Array, y: Labels) -> Array:
    return logistic.predict_proba(beta, X) - y


@logistic_fit.mistake("The result is one step short of `n_steps`.", cost=0.15)
def one_step_short(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X, y, step, n_steps - 1)


@logistic_fit.mistake("The result is one step past `n_steps`.", cost=0.15)
def one_step_over(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    return logistic.logistic_fit(X, y, step, n_steps + 1)


@logistic_fit.mistake(
    "beta is updated after each row. One step uses the gradient of all rows.", cost=0.5
)
def row_by_row(X: Array, y: Labels, step: float, n_steps: int) -> Array:
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        for i in range(len(y)):
            beta -= step * logistic.nll_gradient(beta, X[i : i + 1], y[i : i + 1])
    return beta


@nll.mistake("This adds e where 1 belongs: `logaddexp` exponentiates both of its arguments.")
def logaddexp_of_one(beta: Array, X: Array, y: Labels) -> float:
    return float(np.sum(np.logaddexp(1, X @ beta) - y * (X @ beta)))


@nll.mistake("Probabilities go into the form of the loss that is meant for scores.", cost=1)
def probabilities_as_scores(beta: Array, X: Array, y: Labels) -> float:
    p = logistic.predict_proba(beta, X)
    return float(np.sum(np.logaddexp(0, p) - y * p))


@nll.mistake(
    "A stable form with |z| also needs the part that it factors out of positive scores.", cost=0.5
)
def softplus_without_its_maximum(beta: Array, X: Array, y: Labels) -> float:
    return float(np.sum(np.logaddexp(0, -np.abs(X @ beta)) - y * (X @ beta)))
