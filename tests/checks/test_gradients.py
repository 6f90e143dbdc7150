import matplotlib.pyplot as plt
import numpy as np
import pytest
from gradient_cases import CASES, SEEDS

from autograder import assert_gradient, check_gradient


@pytest.mark.parametrize("name", CASES)
def test_the_table_holds_on_every_seed(name):
    case, allowed = CASES[name]
    assert {check_gradient(*case(seed)).verdict for seed in SEEDS} <= allowed


def cubic(W):
    return np.sum(W**3) + np.sum(np.sin(W))


def cubic_gradient(W):
    return 3 * W**2 + np.cos(W)


@pytest.mark.parametrize("shape", [(), (4,), (4, 3), (60, 40)])
def test_a_failure_names_the_coordinate_and_the_amount(shape):
    at = np.random.default_rng(0).normal(size=shape)
    index = tuple(length // 2 for length in shape)
    error = np.zeros(shape)
    error[index] = 0.25
    assert check_gradient(cubic, cubic_gradient, at).verdict == "pass"
    result = check_gradient(cubic, lambda W: cubic_gradient(W) + error, at)
    assert result.verdict == "fail"
    assert result.wrong == {index: pytest.approx(0.25)}


def test_many_parameters_take_random_directions():
    calls = []
    result = check_gradient(
        lambda W: calls.append(0) or cubic(W), cubic_gradient, np.ones((80, 50))
    )
    assert "random directions" in result.message
    assert len(calls) < 4000


def test_one_invalid_entry_among_many_kinks_fails():
    claimed = np.zeros(150)
    claimed[70] = 1.5
    result = check_gradient(lambda v: np.abs(v).sum(), lambda v: claimed, np.zeros(150))
    assert result.wrong == {(70,): pytest.approx(0.5)}


AWKWARD_BUT_RIGHT = {
    "at a minimum": (lambda v: v @ v, lambda v: 2 * v, np.zeros(3)),
    "at a minimum of height 5": (lambda v: 5 + (v - 1) @ (v - 1), lambda v: 2 * v - 2, np.ones(3)),
    "linear": (np.sum, np.ones_like, np.arange(3.0)),
    "an unused parameter": (lambda v: v[0] ** 2, lambda v: [2 * v[0], 0], np.array([1.5, 2])),
    "near the domain's edge": (lambda v: np.log(v).sum(), lambda v: 1 / v, np.array([1e-3, 2])),
    "steep": (lambda v: np.exp(30 * v).sum(), lambda v: 30 * np.exp(30 * v), np.array([0.5, 0.4])),
    "far out": (lambda v: v @ v, lambda v: 2 * v, np.array([1e9, -3e9])),
    "wavy": (lambda v: np.sin(1e3 * v).sum(), lambda v: 1e3 * np.cos(1e3 * v), np.array([0.3, 2])),
}


@pytest.mark.parametrize("name", AWKWARD_BUT_RIGHT)
def test_awkward_right_gradients_pass(name):
    assert check_gradient(*AWKWARD_BUT_RIGHT[name]).verdict == "pass"


SPOILED = {
    "four decimals": lambda value, beta: round(value, 4),
    "a constant added and taken off": lambda value, beta: (value + 1e9) - 1e9,
    "float32, then scaled": lambda value, beta: float(np.float32(value / 3)) * 3,
    "noise": lambda value, beta: value + 1e-6 * np.random.default_rng(beta.view("u8")).normal(),
}


@pytest.mark.parametrize("name", SPOILED)
def test_a_rounded_loss_never_fails_a_right_gradient(name):
    for seed in SEEDS:
        loss, gradient, at = CASES["right"][0](seed)
        assert check_gradient(lambda b: SPOILED[name](loss(b), b), gradient, at).verdict != "fail"  # noqa: B023


def test_a_float32_term_beside_an_exact_one_never_fails_a_right_gradient():
    for seed in SEEDS:
        loss, gradient, at = CASES["right"][0](seed)
        mixed = (lambda b: float(np.float32(loss(b))) + b @ b, lambda b: gradient(b) + 2 * b)  # noqa: B023
        assert check_gradient(*mixed, at).verdict != "fail"


def test_a_loss_too_coarse_to_tell_never_passes_a_wrong_gradient():
    result = check_gradient(lambda v: 1e15 + v @ v, lambda v: 2.1 * v, np.ones(2))
    assert result.verdict == "inconclusive"
    assert "rounding" in result.message


@pytest.mark.parametrize("returned", [None, np.zeros((2, 2)), [np.nan, 0], "2"])
def test_what_is_no_gradient_fails(returned):
    assert check_gradient(lambda v: v @ v, lambda v: returned, np.zeros(2)).verdict == "fail"


def test_the_assertion_takes_further_arguments_and_refuses_the_inconclusive():
    assert_gradient(lambda v, k: k * v @ v, lambda v, k: 2 * k * v, [1, 2], 3.0)
    with pytest.raises(AssertionError, match=r"entry \[1\] is 6; the loss's slope is 12"):
        assert_gradient(lambda v, k: k * v @ v, lambda v, k: k * v, [1, 2], 3.0)
    with pytest.raises(AssertionError, match="inconclusive"):
        assert_gradient(lambda v: np.nan, lambda v: v, [1.0])


@pytest.mark.parametrize(("factor", "dips"), [(1, True), (1.0001, False), (2, False), (1e9, False)])
def test_the_plot_has_one_scale_and_only_a_right_gradient_dips_below_the_tolerance(
    factor, dips, monkeypatch
):
    plt.switch_backend("Agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    check_gradient(lambda v: np.exp(v).sum(), lambda v: factor * np.exp(v), np.ones(2)).plot()
    axes = plt.gca()
    plt.close()
    gaps, tolerance = (line.get_ydata() for line in axes.lines)
    assert axes.get_ylim() == (1e-17, 1e3)
    assert 1e-17 < min(gaps) <= max(gaps) < 1e3
    assert (min(gaps) < tolerance[0]) == dips
