"""Given code. The grader uses the course's copy of this file."""

import numpy as np


def softmax_loss(scores, y):
    """The mean cross-entropy, and its gradient in the scores."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    loss = -np.log(shares[np.arange(len(y)), y]).mean()
    for row, label in enumerate(y):
        shares[row, label] -= 1
    return loss, shares / len(y)
