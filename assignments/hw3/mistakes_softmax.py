"""Known mistakes in softmax, its loss, its gradient and the classifier."""

from typing import Any

import numpy as np

from assignments.hw3.assignment import classifier, gradient, loss, softmax
from reference import multiclass
from reference.multiclass import Array, Labels


@softmax.mistake("The whole table sums to 1. Each row should: an axis is missing.")
def over_the_table(Z: Array) -> Array:
    return np.exp(Z - Z.max()) / np.exp(Z - Z.max()).sum()


@softmax.mistake("Each row is shifted, but the sum runs over the whole table: an axis is missing.")
def over_the_table_after_row_shifts(Z: Array) -> Array:
    powers = np.exp(Z - Z.max(axis=1, keepdims=True))
    return powers / powers.sum()


@softmax.mistake("Each column sums to 1. Each row should.")
def by_columns(Z: Array) -> Array:
    return multiclass.softmax(Z.T).T


@softmax.mistake(
    "The rows' sums are broadcast across the columns, so an entry is divided by another row's sum."
)
def sums_not_kept_as_column(Z: Array) -> Array:
    return np.exp(Z) / np.exp(Z).sum(axis=1)


@softmax.mistake(
    "Each column is shifted by its own maximum, which changes the probabilities. Shift each row."
)
def shift_by_columns(Z: Array) -> Array:
    return multiclass.softmax(Z - Z.max(axis=0))


@softmax.mistake("The scores are normalized without being exponentiated.")
def no_exponential(Z: Array) -> Array:
    return Z / Z.sum(axis=1, keepdims=True)


@softmax.mistake("The scores have the wrong sign: the highest should get the most probability.")
def negated_scores(Z: Array) -> Array:
    return multiclass.softmax(-Z)


@softmax.mistake("The exponentials are not divided by their sum.")
def unnormalized(Z: Array) -> Array:
    return np.exp(Z - Z.max(axis=1, keepdims=True))


@softmax.mistake("The shift is in the numerator but not in the denominator.")
def shift_above_only(Z: Array) -> Array:
    return np.exp(Z - Z.max(axis=1, keepdims=True)) / np.exp(Z).sum(axis=1, keepdims=True)


@softmax.mistake(
    "The formula is right, but large scores overflow. A shift of a row changes nothing: use one."
)
def unshifted(Z: Array) -> Array:
    return np.exp(Z) / np.exp(Z).sum(axis=1, keepdims=True)


@softmax.mistake(
    "One shift for the whole table lets a row of low scores underflow to 0/0. Shift each row."
)
def one_shift_for_all(Z: Array) -> Array:
    return np.exp(Z - Z.max()) / np.exp(Z - Z.max()).sum(axis=1, keepdims=True)


@loss.mistake("This is the mean over rows; the NLL here is a sum.")
def mean_loss(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X, y) / len(y)


@loss.mistake("This is the log-likelihood. The loss is its negative.")
def log_likelihood(W: Array, X: Array, y: Labels) -> float:
    return -multiclass.softmax_nll(W, X, y)


@loss.mistake("The logarithm is to base 2. Use the natural logarithm.")
def base_two(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X, y) / np.log(2)


@loss.mistake("Every class's probability counts. Only that of each row's own label should.")
def every_class(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(np.log(multiclass.softmax(X @ W))))


@loss.mistake("Each row is paired with every row's label: the indexing picks whole columns.")
def every_row_with_every_label(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(np.log(multiclass.softmax(X @ W)[:, y])))


@loss.mistake("The probabilities are summed without their logarithm.")
def no_logarithm(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(multiclass.softmax(X @ W)[np.arange(len(y)), y]))


@loss.mistake("The labels are shifted by one. They start at 0 here.")
def labels_from_one(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X, y - 1)


@loss.mistake("Each row is charged for its predicted class, not its true label.")
def predicted_labels(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X, np.argmax(X @ W, axis=1))


@loss.mistake(
    "The rows' normalizing term is missing: only the scores of the true classes are summed."
)
def no_normalizer(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum((X @ W)[np.arange(len(y)), y]))


@loss.mistake("Only the last row counts: each row overwrites the total.")
def last_row_only(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X[-1:], y[-1:])


@loss.mistake(
    "The wrong classes add terms of their own, as in the two-class formula. Here they add none."
)
def binary_formula(W: Array, X: Array, y: Labels) -> float:
    hot, chances = np.eye(W.shape[1])[y], multiclass.softmax(X @ W)
    return -float(np.sum(hot * np.log(chances) + (1 - hot) * np.log(1 - chances)))


@loss.mistake(
    "The formula is right, but a tiny probability rounds to 0 before its logarithm is taken. "
    "Work with the scores."
)
def log_of_zero(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(np.log(multiclass.softmax(X @ W)[np.arange(len(y)), y])))


@gradient.mistake("This is the mean over rows; the NLL here is a sum.")
def mean_gradient(W: Array, X: Array, y: Labels) -> Array:
    return multiclass.softmax_gradient(W, X, y) / len(y)


@gradient.mistake("The sign is flipped: this is the gradient of the log-likelihood.")
def ascent(W: Array, X: Array, y: Labels) -> Array:
    return -multiclass.softmax_gradient(W, X, y)


@gradient.mistake("The result is (c, d). It should have the shape of W.")
def transposed(W: Array, X: Array, y: Labels) -> Array:
    return multiclass.softmax_gradient(W, X, y).T


@gradient.mistake("The labels themselves are subtracted. Each should become a row with a single 1.")
def raw_labels(W: Array, X: Array, y: Labels) -> Array:
    return X.T @ (multiclass.softmax(X @ W) - y[:, None])


@gradient.mistake("The scores are used where their softmax belongs.")
def raw_scores(W: Array, X: Array, y: Labels) -> Array:
    return X.T @ (X @ W - np.eye(W.shape[1])[y])


@gradient.mistake("The labels play no part.")
def labels_unused(W: Array, X: Array, y: Labels) -> Array:
    return X.T @ multiclass.softmax(X @ W)


@gradient.mistake("1 is subtracted from whole columns. Each row has it in its own class only.")
def whole_columns(W: Array, X: Array, y: Labels) -> Array:
    errors = multiclass.softmax(X @ W)
    errors[:, y] -= 1
    return X.T @ errors


@gradient.mistake("Each row moves only its own class's column. The other classes get a term too.")
def own_class_only(W: Array, X: Array, y: Labels) -> Array:
    hot = np.eye(W.shape[1])[y]
    return X.T @ ((multiclass.softmax(X @ W) - 1) * hot)


@gradient.mistake("The intercepts' row is zero, but they have a gradient too.")
def intercept_frozen(W: Array, X: Array, y: Labels) -> Array:
    return multiclass.softmax_gradient(W, X, y) * (np.arange(len(W)) > 0)[:, None]


@gradient.mistake("Only the last row counts: each row overwrites the total.")
def last_row_gradient(W: Array, X: Array, y: Labels) -> Array:
    return multiclass.softmax_gradient(W, X[-1:], y[-1:])


@classifier.mistake("`fit` should return self.")
class ReturnsNothing(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        super().fit(X, y)


@classifier.mistake("The steps use the mean gradient. The loss here is a sum.")
class MeanGradient(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = multiclass.SoftmaxClassifier(self.step / len(y), self.n_steps).fit(X, y).W
        return self


@classifier.mistake("The steps go uphill: the gradient should be subtracted.")
class Uphill(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = multiclass.SoftmaxClassifier(-self.step, self.n_steps).fit(X, y).W
        return self


@classifier.mistake("It takes one step too few.")
class OneStepShort(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = multiclass.SoftmaxClassifier(self.step, self.n_steps - 1).fit(X, y).W
        return self


@classifier.mistake("It takes one step too many.")
class OneStepOver(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = multiclass.SoftmaxClassifier(self.step, self.n_steps + 1).fit(X, y).W
        return self


@classifier.mistake("The gradient is computed once, and not again after each step.")
class StaleGradient(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = multiclass.SoftmaxClassifier(self.step * self.n_steps, 1).fit(X, y).W
        return self


@classifier.mistake("The model stays at zeros: what `fit` works out is not kept.")
class Untrained(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = multiclass.SoftmaxClassifier(self.step, 0).fit(X, y).W
        return self


@classifier.mistake("A second `fit` goes on from the first. Each should start from zeros.")
class WarmStart(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = getattr(self, "W", np.zeros((X.shape[1], y.max() + 1)))
        for _ in range(self.n_steps):
            self.W = self.W - self.step * multiclass.softmax_gradient(self.W, X, y)
        return self


@classifier.mistake("`predict_proba` returns the scores, not their softmax.")
class ScoresAsProbabilities(multiclass.SoftmaxClassifier):
    def predict_proba(self, X: Array) -> Array:
        return X @ self.W


@classifier.mistake("`predict` picks along the wrong axis: it gives a row for each class.")
class BestRowOfEachClass(multiclass.SoftmaxClassifier):
    def predict(self, X: Array) -> Labels:
        return np.argmax(self.predict_proba(X), axis=0)


@classifier.mistake("`predict` returns the highest probability, not the class that has it.")
class HighestProbability(multiclass.SoftmaxClassifier):
    def predict(self, X: Array) -> Any:
        return np.max(self.predict_proba(X), axis=1)


@classifier.mistake("`predict` numbers the classes from 1. They start at 0 here.")
class LabelsFromOne(multiclass.SoftmaxClassifier):
    def predict(self, X: Array) -> Labels:
        return super().predict(X) + 1


@loss.mistake("The row's maximum is taken off for stability, but never added back.")
def maximum_not_restored(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X, y) - float(np.sum(np.max(X @ W, axis=1)))
