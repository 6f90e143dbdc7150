"""Each forward pass returns `(out, cache)`. Keep whatever you like in the cache."""

import numpy as np


def affine_forward(x, w, b):
    """`x` is (n, d), `w` is (d, m) and `b` is (m,)."""
    raise NotImplementedError


def affine_backward(dout, cache):
    """Return `(dx, dw, db)`."""
    raise NotImplementedError


def relu_forward(x):
    raise NotImplementedError


def relu_backward(dout, cache):
    """Return `dx`."""
    raise NotImplementedError
