"""Questions, points and checks."""

from autograder import Assignment
from reference import twolayer

hw = Assignment("A two-layer network", files=["helpers.py", "net/"], slip_cost=0.25)


def small_layer(rng):
    for n, d, m in [(2, 3, 2), (3, 2, 4)]:
        yield tuple(rng.normal(size=shape).round(1) for shape in [(n, d), (d, m), m])


def layers(rng):
    for n, d, m in [(4, 3, 5), (3, 3, 3), (110, 2, 3)]:
        yield rng.normal(size=(n, d)), rng.normal(size=(d, m)), rng.normal(size=m)


def inputs(rng):
    yield from [(rng.normal(size=(3, 4)),), (rng.normal(size=(110, 2)),)]
    yield (rng.choice([-5e-4, 5e-4], (2, 3)),)


def output(forward, *arguments):
    return forward(*arguments)[0]


forward = hw.question(twolayer.affine_forward, points=2, forbid=["loops"])
forward.matches(small_layer, via=output, public=True)
forward.matches(layers, via=output)

backward = hw.question(twolayer.affine_backward, points=4)
backward.is_gradient_of(forward, on=small_layer, public=True)
backward.is_gradient_of(forward, on=layers)


@backward.mistake("`db` is a mean over the rows. It should be their sum.")
def mean_for_db(dout, cache):
    dx, dw, db = twolayer.affine_backward(dout, cache)
    return dx, dw, db / len(dout)


relu = hw.question(twolayer.relu_forward, points=2)
relu.matches(inputs, via=output)

relu_backward = hw.question(twolayer.relu_backward, points=2)
relu_backward.is_gradient_of(relu, on=inputs)
relu_backward.equivalent_mutant("cache >= 0", "At 0, either slope is valid.")


def networks(rng):
    for n, d, h, c, reg in [(5, 3, 4, 2, 0.0), (7, 2, 5, 3, 0.3), (4, 4, 3, 3, 2.0)]:
        shapes = {"W1": (d, h), "b1": h, "W2": (h, c), "b2": c}
        weights = {name: rng.normal(size=shape) for name, shape in shapes.items()}
        yield weights, reg, rng.normal(size=(n, d)), rng.integers(c, size=n)


def loss_and_gradients(TwoLayerNet, weights, reg, X, y):
    net = TwoLayerNet(1, 1, 1)
    net.reg = reg
    for name in weights:
        net.params[name] = weights[name]
    return net.loss(X, y)


net = hw.question(twolayer.TwoLayerNet, points=8)
net.matches(networks, via=loss_and_gradients)


def data_and_parameters(rng):
    for n, d, m in [(4, 3, 2), (110, 2, 3)]:
        yield rng.normal(size=(n, d)), {"W": rng.normal(size=(d, m)), "b": rng.normal(size=m)}


gradient = hw.question(twolayer.penalty_gradient, points=4)
gradient.is_gradient_of(twolayer.penalty, on=data_and_parameters, wrt="params")
