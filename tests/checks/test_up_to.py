"""`up_to`, through `assert_close`."""

import time
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from autograder import assert_close

rng = np.random.default_rng(0)
X = rng.normal(size=(7, 3))
U, S, VT = np.linalg.svd(X, full_matrices=False)
FULL = np.linalg.svd(X)[0]
W, V = np.linalg.eigh(X.T @ X)
FLIP, MOVE = np.array([1, -1, -1]), np.array([2, 0, 1])
CENTRES, LABELS = rng.normal(size=(3, 2)), np.array([0, 1, 1, 2, 0, 2, 2])
RENAMED = np.argsort(MOVE)[LABELS]
BOTH = ["sign", "order"]
NAMED = pd.Series(LABELS, list("abcdefg"))

RIGHT = [
    ("sign", VT[:2] * [[1], [-1]], VT[:2]),
    ("sign", U * FLIP, U),
    ("sign", (-S).tolist(), S),
    ("sign", -2.5, 2.5),
    ("sign", (W, V * FLIP), (W, V)),
    ("sign", (W[0], -V[0]), (W[0], V[0])),
    ("sign", (U * FLIP, S, VT * FLIP[:, None]), (U, S, VT)),
    ("sign", (FULL * [*FLIP, 1, -1, 1, 1], S, VT * FLIP[:, None]), (FULL, S, VT)),
    ("sign", {"axes": -VT, "mean": S}, {"mean": S, "axes": VT}),
    ("sign", pd.DataFrame(U * FLIP, NAMED.index)[::-1], pd.DataFrame(U, NAMED.index)),
    ((None, "sign"), (X.T @ X, V * FLIP), (X.T @ X, V)),
    ({"w": "sign"}, {"w": -S, "b": W}, {"w": S, "b": W}),
    ("order", CENTRES[MOVE], CENTRES),
    ("order", X[:, MOVE], X),
    ("order", (2.0, 1.0), (1.0, 2.0)),
    ("order", ["b", "a", "b"], ["b", "b", "a"]),
    ("order", [("b", 0.3), ("a", 0.1 + 0.2)], [("a", 0.3), ("b", 0.3)]),
    ("order", [[3], [1, 2]], [[1, 2], [3]]),
    ("order", [{"c"}, {"b", "a"}], [{"a", "b"}, {"c"}]),
    ("order", [2**60 + 1, 2**60], [2**60, 2**60 + 1]),
    ("order", pd.Series([3, 1, 2]), pd.Series([1, 2, 3])),
    ("order", (["b", "a"], [3, 2, 1]), (["a", "b"], [1, 2, 3])),
    ("order", (X[::-1], LABELS[::-1]), (X, LABELS)),
    ("order", (CENTRES[MOVE], RENAMED, 1.5), (CENTRES, LABELS, 1.5)),
    (BOTH, (W[MOVE], (V * FLIP)[:, MOVE]), (W, V)),
    (BOTH, [[-1, 1], [-1, -1]], [[1, 1], [1, -1]]),
    (BOTH, -S[MOVE], S),
    ("relabelling", RENAMED + 5, LABELS),
    ("relabeling", ["x", "y", "x"], ["a", "b", "a"]),
    ("relabelling", pd.Series(RENAMED, NAMED.index)[::-1], NAMED),
    ("relabelling", (RENAMED, CENTRES[MOVE]), (LABELS, CENTRES)),
    ("relabelling", (RENAMED, RENAMED[:4]), (LABELS, LABELS[:4])),
    ("relabelling", (RENAMED, np.bincount(RENAMED)), (LABELS, np.bincount(LABELS))),
    (("order", "relabelling"), (CENTRES[MOVE], RENAMED), (CENTRES, LABELS)),
]
WRONG = [
    ("sign", S * FLIP, S),
    ("sign", (S * FLIP)[:, None], S[:, None]),
    ("sign", np.abs(U), U),
    ("sign", U[:, MOVE], U),
    ("sign", (-W, V), (W, V)),
    ("sign", (-W[0], V[0]), (W[0], V[0])),
    ("sign", (U * FLIP, S, VT), (U, S, VT)),
    ("sign", (U, -S, -VT), (U, S, VT)),
    ("sign", "text", U),
    ("sign", None, (W, V)),
    ("sign", U * np.nan, U),
    ("order", np.sort(X, axis=0), X),
    ("order", ["a", "a", "b"], ["b", "b", "a"]),
    ("order", [(2, 1), (4, 3)], [(1, 2), (3, 4)]),
    ("order", [2**60, 2**60], [2**60, 2**60 + 1]),
    ("order", pd.Series({"a": 1, "b": 2}), pd.Series({"a": 2, "b": 1})),
    ("order", (CENTRES[MOVE], LABELS), (CENTRES, LABELS)),
    ("order", (CENTRES, LABELS[::-1]), (CENTRES, LABELS)),
    ("order", (X[::-1], LABELS), (X, LABELS)),
    (BOTH, (W[MOVE], V), (W, V)),
    (BOTH, (-W, V), (W, V)),
    ("relabelling", np.minimum(LABELS, 1), LABELS),
    ("relabelling", np.arange(7), LABELS),
    ("relabelling", LABELS + 0.5, LABELS),
    ("relabelling", [["x"], "y", "x"], ["a", "b", "a"]),
    ("relabelling", (RENAMED, CENTRES), (LABELS, CENTRES)),
    ("relabelling", (RENAMED, LABELS[:4]), (LABELS, LABELS[:4])),
    (("order", "relabelling"), (CENTRES, RENAMED), (CENTRES, LABELS)),
]


@pytest.mark.parametrize(("up_to", "got", "expected"), RIGHT)
def test_what_differs_only_so_passes(up_to, got, expected):
    assert_close(got, expected, up_to=up_to)
    with pytest.raises(AssertionError):
        assert_close(got, expected)


@pytest.mark.parametrize(("up_to", "got", "expected"), WRONG)
def test_what_differs_otherwise_fails(up_to, got, expected):
    with pytest.raises(AssertionError):
        assert_close(got, expected, up_to=up_to)


@pytest.mark.parametrize("up_to", ["signs", True, ["sign", None], ("sign", "order"), {"a": "sign"}])
def test_a_bad_setting_is_refused(up_to):
    with pytest.raises(ValueError, match="`up_to`"):
        assert_close(X, X, up_to=up_to)


def test_near_the_tolerance_it_agrees_with_trying_every_order():
    rng = np.random.default_rng(1)
    for _ in range(300):
        got, expected = rng.uniform(0, 2, (2, 5, 2))
        is_right = any((abs(got[[*p]] - expected) <= 0.8).all() for p in permutations(range(5)))
        try:
            assert_close(got.tolist(), expected.tolist(), rtol=0, atol=0.8, up_to="order")
        except AssertionError:
            assert not is_right
        else:
            assert is_right


def test_large_arrays_are_quick():
    rows, labels = rng.normal(size=(100_000, 3)), rng.integers(50, size=100_000)
    order, began = rng.permutation(len(rows)), time.process_time()
    assert_close(-rows[order] * (1 + 1e-9), rows, up_to=BOTH)
    assert_close(49 - labels, labels, up_to="relabelling")
    for got, expected in [(rows[order] + 1e-4, rows), (rows[order] > 0.001, rows > 0)]:
        with pytest.raises(AssertionError):
            assert_close(got, expected, up_to="order")
    assert time.process_time() - began < 10
