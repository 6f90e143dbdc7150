"""Known mistakes in softmax, its loss, its gradient and the classifier."""

from typing import Any

import numpy as np

from assignments.hw3.assignment import classifier, gradient, loss, softmax
from reference import multiclass
from reference.multiclass import Array, Labels


@softmax.mistake("The whole table sums to 1. Each row should: an axis is missing.", cost=0.5)
def over_the_table(Z: Array) -> Array:
    return np.exp(Z - Z.max()) / np.exp(Z - Z.max()).sum()


@softmax.mistake(
    "Each row is shifted, but the sum runs over the whole table: an axis is missing.", cost=0.5
)
def over_the_table_after_row_shifts(Z: Array) -> Array:
    powers = np.exp(Z - Z.max(axis=1, keepdims=True))
    return powers / powers.sum()


@softmax.mistake("Each column sums to 1. Each row should.", cost=0.5)
def by_columns(Z: Array) -> Array:
    return multiclass.softmax(Z.T).T


@softmax.mistake(
    "The rows' sums are broadcast across the columns, so an entry is divided by another row's sum."
)
def sums_not_kept_as_column(Z: Array) -> Array:
    return np.exp(Z) / np.exp(Z).sum(axis=1)


@softmax.mistake(
    "Each column is shifted by its own maximum, which changes the probabilities. Shift each row.",
    cost=0.5,
)
def shift_by_columns(Z: Array) -> Array:
    return multiclass.softmax(Z - Z.max(axis=0))


@softmax.mistake("The shift is in the numerator but not in the denominator.", cost=0.5)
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


@loss.mistake("The logarithm is to base 2. Use the natural logarithm.", cost=0.15)
def base_two(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X, y) / np.log(2)


@loss.mistake("Every class's probability counts. Only that of each row's own label should.", cost=1)
def every_class(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(np.log(multiclass.softmax(X @ W))))


@loss.mistake(
    "Each row is paired with every row's label: the indexing picks whole columns.", cost=0.5
)
def every_row_with_every_label(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(np.log(multiclass.softmax(X @ W)[:, y])))


@loss.mistake("The probabilities are summed without their logarithm.", cost=1)
def no_logarithm(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum(multiclass.softmax(X @ W)[np.arange(len(y)), y]))


@loss.mistake("Each row is charged for its predicted class, not its true label.", cost=1)
def predicted_labels(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X, np.argmax(X @ W, axis=1))


@loss.mistake(
    "The rows' normalizing term is missing: only the scores of the true classes are summed.", cost=1
)
def no_normalizer(W: Array, X: Array, y: Labels) -> float:
    return -float(np.sum((X @ W)[np.arange(len(y)), y]))


@loss.mistake(
    "The wrong classes add terms of their own, as in the two-class formula. They should add none.",
    cost=0.5,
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


@gradient.mistake(
    "The labels themselves are subtracted. Each should become a row with a single 1.", cost=0.5
)
def raw_labels(W: Array, X: Array, y: Labels) -> Array:
    return X.T @ (multiclass.softmax(X @ W) - y[:, None])


@gradient.mistake(
    "1 is subtracted from whole columns. Each row has it in its own class only.", cost=0.5
)
def whole_columns(W: Array, X: Array, y: Labels) -> Array:
    errors = multiclass.softmax(X @ W)
    errors[:, y] -= 1
    return X.T @ errors


@gradient.mistake(
    "Each row moves only its own class's column. The other classes get a term too.", cost=0.5
)
def own_class_only(W: Array, X: Array, y: Labels) -> Array:
    hot = np.eye(W.shape[1])[y]
    return X.T @ ((multiclass.softmax(X @ W) - 1) * hot)


@classifier.mistake("`fit` should return self.")
class ReturnsNothing(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        super().fit(X, y)


@classifier.mistake("It takes one step too few.", cost=0.15)
class OneStepShort(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = multiclass.SoftmaxClassifier(self.step, self.n_steps - 1).fit(X, y).W
        return self


@classifier.mistake("It takes one step too many.", cost=0.15)
class OneStepOver(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = multiclass.SoftmaxClassifier(self.step, self.n_steps + 1).fit(X, y).W
        return self


@classifier.mistake("A second `fit` goes on from the first. Each should start from zeros.")
class WarmStart(multiclass.SoftmaxClassifier):
    def fit(self, X: Array, y: Labels) -> Any:
        self.W = getattr(self, "W", np.zeros((X.shape[1], y.max() + 1)))
        for _ in range(self.n_steps):
            self.W = self.W - self.step * multiclass.softmax_gradient(self.W, X, y)
        return self


@classifier.mistake("`predict` numbers the classes from 1. They start at 0 here.")
class LabelsFromOne(multiclass.SoftmaxClassifier):
    def predict(self, X: Array) -> Labels:
        return super().predict(X) + 1


@loss.mistake("The row's maximum is taken off for stability, but never added back.")
def maximum_not_restored(W: Array, X: Array, y: Labels) -> float:
    return multiclass.softmax_nll(W, X, y) - float(np.sum(np.max(X @ W, axis=1)))
