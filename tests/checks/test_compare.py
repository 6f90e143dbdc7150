from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder import assert_close

EXPECTED = np.array([1.0, 0.0, 1.0])


class Agreeable:
    def __eq__(self, other):
        return True

    def __array__(self, *_, **__):
        return EXPECTED


class AgreeableArray(np.ndarray):
    def __eq__(self, other):
        return True

    def __sub__(self, other):
        return 0


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_every_fair_form_passes():
    forms = [
        [1, 0, 1],
        (1.0, 0.0, 1.0),
        np.matrix(EXPECTED),
        pd.Series(EXPECTED),
        pd.DataFrame(EXPECTED),
        EXPECTED.astype(bool),
        EXPECTED.astype(np.float32),
        EXPECTED.astype(object),
        EXPECTED[:, None],
        [np.array([1.0]), 0, np.float64(1)],
        [Fraction(1), False, True],
    ]
    for form in forms:
        assert assert_close(form, EXPECTED) is None
    assert_close(np.array([[2.0]]), 2.0)
    assert_close([[1, 2], [3, 4]], (np.array([1.0, 2.0]), np.array([3.0, 4.0])))


@pytest.mark.parametrize(
    ("got", "says"),
    [
        (None, "returned None"),
        (Agreeable(), "neither a number nor an array"),
        (["1", "0", "1"], "a list of strings"),
        (EXPECTED + 0j, "complex"),
        ([[1], [0, 1]], "ragged"),
        (np.tile(EXPECTED, (3, 1)), "a matrix, not a vector"),
        (np.full(2, np.nan), r"expected shape \(3,\), got \(2,\)"),
        ([1, np.nan, 9], "NaN or infinity"),
        (np.ma.array(EXPECTED, mask=[0, 1, 0]), "NaN or infinity"),
        (np.zeros(3).view(AgreeableArray), "values are wrong"),
        ([1, 0.5, 1.1], r"worst entry \[1\]: expected 0, got 0.5 \(tolerance 1e-08\)"),
    ],
)
def test_failures_go_through_missing_type_shape_finiteness_and_values(got, says):
    with pytest.raises(AssertionError, match=says):
        assert_close(got, EXPECTED)


def test_a_scalar_does_not_broadcast():
    with pytest.raises(AssertionError, match="a single number, not a vector"):
        assert_close(1.0, np.ones(3))


@settings(derandomize=True, max_examples=50, database=None)
@given(st.floats(-1e12, 1e12), st.sampled_from([-1, 1]))
def test_the_tolerance_follows_the_expected_value_alone(expected, side):
    allowed = 1e-3 + 0.5 * abs(expected)
    assert_close(expected + side * 0.99 * allowed, expected, rtol=0.5, atol=1e-3)
    with pytest.raises(AssertionError):
        assert_close(expected + side * 1.01 * allowed, expected, rtol=0.5, atol=1e-3)


@pytest.mark.parametrize(
    ("right", "wrong", "expected"),
    [
        (500500.0, 500501, 500500),
        (500500 + 1e-9, 500500.3, np.int64(500500)),
        ([500500.0, 1], [500501, 1], np.array([500500, 1])),
        (np.array([500500.0, 1]), [500501, 1], [500500, 1]),
        ([500500.0, 0.500001], [500501, 0.5], [500500, 0.5]),
        ({"n": (500500.0, 0.5)}, {"n": (500501, 0.5)}, {"n": (500500, 0.5)}),
        (float(3**40), 3**40 + 1, 3**40),
        (np.array([2**60, 1]), [2**60 + 1, 1], [2**60, 1]),
        (10**400, 10**400 + 1, 10**400),
        ([3**40, 0.5], [3**40 + 1, 0.5], [3**40, 0.5]),
    ],
)
def test_an_integer_must_be_met_however_large(right, wrong, expected):
    assert_close(right, expected)
    with pytest.raises(AssertionError, match="wrong"):
        assert_close(wrong, expected)


def test_infinity_is_no_huge_integer():
    with pytest.raises(AssertionError, match="infinity"):
        assert_close(np.inf, 10**400)


def test_a_float_or_a_given_tolerance_allows_more():
    assert assert_close(500501, 500500.0) is None
    assert assert_close(500501, 500500, rtol=1e-5) is None
    assert assert_close(500501, 500500, atol=1) is None
