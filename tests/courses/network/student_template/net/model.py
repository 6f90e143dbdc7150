"""The network: affine, ReLU, affine, softmax."""

import numpy as np
from helpers import softmax_loss

from .layers import affine_backward, affine_forward, relu_backward, relu_forward


class TwoLayerNet:
    def __init__(self, inputs, hidden, classes, reg=0.0):
        rng = np.random.default_rng(0)
        self.reg = reg
        self.params = {
            "W1": rng.normal(0, 0.1, (inputs, hidden)),
            "b1": np.zeros(hidden),
            "W2": rng.normal(0, 0.1, (hidden, classes)),
            "b2": np.zeros(classes),
        }

    def loss(self, X, y):
        """Return the loss with its penalty, and a dict of gradients with the keys of `params`."""
        raise NotImplementedError
