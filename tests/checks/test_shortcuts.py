"""Each quick way of digesting or comparing a value gives what the general way gives.

Prices are stored under digests, so not one byte of a digest may change.
"""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from value_samples import tables

from autograder._checks.values import Tolerance, alike, copied, digest, kind_of

fuzz = settings(derandomize=True, max_examples=500, database=None, deadline=None)


@fuzz
@given(st.floats() | st.floats(-2e7, 2e7) | st.floats(-1e-7, 1e-7) | st.integers(-(2**60), 2**60))
def test_a_number_has_the_digest_of_an_array_that_holds_it(number):
    assert digest(number) == digest(np.array([float(number)]))


@fuzz
@given(arrays.arrays(st.sampled_from(["i1", "i4", "i8"]), arrays.array_shapes(min_side=0)))
def test_whole_numbers_have_the_digest_of_their_floats(array):
    assert digest(array) == digest(array.astype(float))


def test_the_digest_of_labels_is_that_of_their_codes_in_pandas():
    labels = pd.Series(["b", None, "a", "b", 2.5, np.nan, (1, "x"), 2.5], dtype=object)
    codes, distinct = labels.factorize()
    assert digest((codes, *distinct)) in digest(labels)


@settings(fuzz, max_examples=60)
@given(tables(), st.booleans())
def test_tables_are_alike_where_a_check_would_pass_them(table, ordered):
    table, tolerance = copied(table), Tolerance(ordered=ordered)
    for got in table, table[::-1], table[::-1].reset_index(drop=True), table.iloc[1:], None:
        assert alike(got, table, tolerance) == kind_of(table).would_pass(got, table, tolerance)
