"""The solutions."""

import numpy as np
from student_template.helpers import softmax_loss


def affine_forward(x, w, b):
    return x @ w + b, (x, w)


def affine_backward(dout, cache):
    x, w = cache
    return dout @ w.T, x.T @ dout, dout.sum(axis=0)


def relu_forward(x):
    return np.maximum(x, 0), x


def relu_backward(dout, cache):
    return np.where(cache > 0, dout, 0)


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
        params, grads = self.params, {}
        summed, first = affine_forward(X, params["W1"], params["b1"])
        hidden, kinks = relu_forward(summed)
        scores, second = affine_forward(hidden, params["W2"], params["b2"])
        loss, upstream = softmax_loss(scores, y)
        upstream, grads["W2"], grads["b2"] = affine_backward(upstream, second)
        _, grads["W1"], grads["b1"] = affine_backward(relu_backward(upstream, kinks), first)
        for name in ("W1", "W2"):
            loss += 0.5 * self.reg * np.sum(params[name] ** 2)
            grads[name] += self.reg * params[name]
        return loss, grads


def penalty(X, params):
    """A loss in a dict of parameters, of which `penalty_gradient` is the gradient."""
    return np.sum(np.tanh(X @ params["W"] + params["b"]) ** 2)


def penalty_gradient(X, params):
    hidden = np.tanh(X @ params["W"] + params["b"])
    upstream = 2 * hidden * (1 - hidden**2)
    return {"W": X.T @ upstream, "b": upstream.sum(axis=0)}
