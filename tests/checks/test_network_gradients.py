"""`check_gradient` on several parameters, another argument, and a backward pass."""

import numpy as np
import pytest

from autograder import check_gradient


def network(seed, hidden=4):
    rng = np.random.default_rng(seed)
    params = {
        "W1": rng.normal(size=(3, hidden)),
        "b1": rng.normal(size=hidden) - 5 * (np.arange(hidden) % 2),
        "W2": rng.normal(size=hidden),
        "layers": 2,
    }
    return params, rng.normal(size=(5, 3))


def loss(params, X):
    return np.sum((np.maximum(X @ params["W1"] + params["b1"], 0) @ params["W2"] - 1) ** 2)


def gradient(params, X):
    hidden = np.maximum(X @ params["W1"] + params["b1"], 0)
    errors = 2 * (hidden @ params["W2"] - 1)
    inner = np.outer(errors, params["W2"]) * (hidden > 0)
    return {"W1": X.T @ inner, "b1": inner.sum(0), "W2": errors @ hidden}


@pytest.mark.parametrize("hidden", [4, 30])
def test_a_network_with_units_that_are_off_passes(hidden):
    verdicts = [
        check_gradient(loss, gradient, *network(seed, hidden)).verdict for seed in range(12)
    ]
    assert verdicts == ["pass"] * 12


def test_a_failure_names_the_parameter():
    def halved(params, X):
        return gradient(params, X) | {"b1": gradient(params, X)["b1"] / 2}

    result = check_gradient(loss, halved, *network(1, 30))
    assert (
        "The gradient of `b1` disagrees" in result.message
        and "right for `W1`, `W2`" in result.message
    )
    assert {index[0] for index in result.wrong} == {"b1"}
    lacking = check_gradient(
        loss, lambda *_: {"W1": np.ones((3, 4)), "db1": np.ones(4)}, *network(0)
    )
    assert lacking.verdict == "fail" and "`W2`" in lacking.message


@pytest.mark.parametrize("second", [2, 3])
def test_a_list_of_parameters(second):
    def loss(layers):
        return np.sum(layers[0] ** 2) * np.sum(layers[1])

    at = [np.array([1.0, 2.0]), np.arange(second) + 0.5]
    right = [2 * at[0] * at[1].sum(), np.full(second, 5.0)]
    assert check_gradient(loss, lambda _: right, at).verdict == "pass"
    assert (
        "`layers[1]` disagrees" in check_gradient(loss, lambda _: [right[0], -right[1]], at).message
    )


def test_a_loss_that_ignores_its_argument_is_told_so():
    params, X = network(1)
    result = check_gradient(lambda _: loss(params, X), lambda _: gradient(params, X), params)
    assert result.verdict == "fail" and "values that it is given" in result.message


def test_any_argument_by_name_or_position():
    def loss(X, w, b):
        return np.sum((X @ w + b) ** 2)

    X, w, b = np.arange(6.0).reshape(3, 2), np.array([0.5, -1]), 0.25
    dw, db = 2 * X.T @ (X @ w + b), 2 * np.sum(X @ w + b)
    for wrt, claimed in [
        ("w", dw),
        (2, db),
        (["w", "b"], (dw, db)),
        (["w", "b"], {"db": db, "dw": dw}),
    ]:
        assert check_gradient(loss, lambda *_, it=claimed: it, X, w, b, wrt=wrt).verdict == "pass"
    assert (
        "`b` disagrees" in check_gradient(loss, lambda *_: (dw, 0), X, w, b, wrt=["w", "b"]).message
    )
    with pytest.raises(ValueError, match="the arguments are"):
        check_gradient(loss, loss, X, w, b, wrt="v")


def test_a_backward_pass_with_or_without_a_cache():
    x, w, dout = np.array([[1.0, 2], [3, -1]]), np.array([[0.5], [2]]), np.array([[1.0], [-3]])

    def forward(x, w):
        return x @ w, {"x": x, "w": w}

    def backward(dout, cache, factor=1):
        return dout @ cache["w"].T, factor * cache["x"].T @ dout

    assert check_gradient(forward, backward, x, w, upstream=dout).verdict == "pass"
    assert (
        "`w` disagrees"
        in check_gradient(forward, lambda *it: backward(*it, 2), x, w, upstream=dout).message
    )
    assert check_gradient(np.exp, lambda dout, x: dout * np.exp(x), x, upstream=x).verdict == "pass"
    assert "shape (2, 1)" in check_gradient(forward, lambda *_: 0, x, w, upstream=x).message
