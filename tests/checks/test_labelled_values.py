"""`assert_close` on tables, sets, dates, sparse matrices and tensors."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from value_samples import tables

from autograder import assert_close

MEANS = pd.Series([1.5, 2.5, np.nan], pd.Index(["a", "b", "c"], name="kind"))
TABLE = pd.DataFrame({"id": [3, 1, 2], "name": ["x", None, "z"], "km": [0.1, 0.2, 0.2]})
GROUPS = pd.Series(
    [1, 2, 3], pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["k", "n"])
)
RANKS = pd.Series(pd.Categorical(["low", "high"], ["low", "high"], ordered=True))
DAYS = pd.Series(pd.to_datetime(["2030-01-01", None]))


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (MEANS[::-1].rename("other").rename_axis(None), MEANS),
        (MEANS.astype("Float64") * (1 + 1e-7), MEANS),
        (MEANS.astype(object) * (1 + 1e-7), MEANS),
        (MEANS.to_frame(), MEANS),
        (MEANS.to_dict(), MEANS),
        (MEANS[:2], {"b": 2.5, "a": 1.5}),
        (GROUPS.swaplevel().sort_index(), GROUPS),
        (TABLE[::-1][["km", "name", "id"]], TABLE),
        (TABLE[::-1].reset_index(drop=True).astype({"id": float, "name": "category"}), TABLE),
        (pd.concat([TABLE[::-1], TABLE]), pd.concat([TABLE, TABLE])),
        (RANKS.astype(str), RANKS),
        (DAYS.dt.date, DAYS),
        ([4, 5], pd.Series([4, 5])),
        (TABLE.columns, ["id", "name", "km"]),
        (pd.Series(["a", "b"], [7, 3]), ["a", "b"]),
        (TABLE.id.unique(), {1, 2, 3}),
        ({0.1 + 0.2}, {0.3}),
        (datetime.date(2030, 1, 1), DAYS[0]),
        (np.datetime64("2030-01-01"), DAYS[0]),
        (
            sparse.coo_matrix(([1, 1, 0], ([0, 0, 1], [1, 1, 1]))),
            sparse.csr_array([[0, 2], [0, 0]]),
        ),
        (np.eye(2), sparse.identity(2)),
        (sparse.dok_matrix(np.eye(2)), sparse.identity(2)),
        (sparse.identity(2), np.eye(2)),
        ((1, {"t": TABLE[::-1]}), (1, {"t": TABLE})),
    ],
)
def test_another_form_of_the_right_value_passes(got, expected):
    assert_close(got, expected)


@pytest.mark.parametrize(
    ("got", "expected", "words"),
    [
        (MEANS.set_axis(["b", "a", "c"]), MEANS, "wrong row labels"),
        (pd.Series([2, 1]), pd.Series([1, 2]), "wrong row labels"),
        (MEANS.values, MEANS, "not a Series"),
        (MEANS.reset_index(drop=True), MEANS, "row labels are lost"),
        (MEANS.reset_index(), MEANS, "should be the index"),
        (MEANS.fillna(0), MEANS, "should be missing"),
        (MEANS * np.nan, MEANS, "are missing"),
        (MEANS.rename(str.upper), MEANS, "wrong row labels"),
        (TABLE.drop(columns="km"), TABLE, "A column is missing"),
        (TABLE.assign(more=1), TABLE, "not wanted"),
        (TABLE.set_index("id"), TABLE, "still in the index"),
        (TABLE.merge(TABLE[["id", "km"]], on="id"), TABLE, "_x and _y"),
        (TABLE.set_axis([4, 7, 9]), TABLE, "not reset"),
        (TABLE[:2], TABLE, "Rows are missing"),
        (TABLE[:0], TABLE, "Rows are missing"),
        (TABLE.loc[[0, 1, 1, 2]], TABLE, "doubled"),
        (TABLE.loc[[0, 0, 2]].reset_index(drop=True), TABLE, "row 1"),
        (TABLE.assign(km=[0.2, 0.1, 0.2]), TABLE, "column '"),
        (
            TABLE.assign(km=[0.1, 0.2, 0.3])[::-1].reset_index(drop=True),
            TABLE,
            "column 'km', row 2",
        ),
        (TABLE.astype({"id": str}), TABLE, "holds text"),
        (pd.Series([2**60 + 1]), pd.Series([2**60]), "wrong"),
        (pd.Series([500_501]), pd.Series([500_500]), "wrong"),
        (RANKS.cat.reorder_categories(["high", "low"]), RANKS, "ranked in another order"),
        (DAYS.dt.strftime("%Y-%m-%d"), DAYS, "holds text"),
        ({"a", "b"}, ["a", "b"], "a set"),
        (["a", "a", "b"], {"a", "b"}, "repeats"),
        ("ab", {"a", "b"}, "text"),
        ("2030-01-01", DAYS[0], "not a date"),
        (sparse.csr_array([[0, 1], [1, 0]]), sparse.identity(2), "worst entry"),
        (sparse.identity(2) * np.nan, sparse.identity(2), "NaN"),
    ],
)
def test_a_wrong_value_fails_and_the_message_says_how(got, expected, words):
    with pytest.raises(AssertionError, match=words):
        assert_close(got, expected)


def test_order_counts_where_the_check_says_so_and_ties_are_free():
    tied = TABLE.loc[[0, 2, 1]].reset_index(drop=True)
    assert_close(tied, TABLE, ordered="km")
    for got, expected, ordered in [
        (tied, TABLE, True),
        (tied, TABLE, ["km", "id"]),
        (MEANS[::-1], MEANS, "values"),
    ]:
        with pytest.raises(AssertionError, match="sorted in another order"):
            assert_close(got, expected, ordered=ordered)


@settings(derandomize=True, max_examples=150, database=None, deadline=None)
@given(tables(), st.permutations(range(3)))
def test_any_order_of_the_rows_passes_and_no_dropped_row_does(table, order):
    shuffled = table.iloc[[row for row in order if row < len(table)]]
    assert_close(shuffled, table)
    if len(table):
        with pytest.raises(AssertionError):
            assert_close(shuffled.iloc[1:], table)


def test_float32_gets_room_for_its_rounding_and_no_more():
    torch = pytest.importorskip("torch", reason="PyTorch is not installed.")
    torch.manual_seed(0)
    x, w = torch.randn(50, 300), torch.randn(300, 40)
    assert_close(x.double() @ w.double(), x @ w)
    for wrong, right in [
        (1.001 * x @ w, x @ w),
        (torch.tensor([1.5]), torch.tensor([1])),
        ((x @ w).double(), x.double() @ w.double()),
    ]:
        with pytest.raises(AssertionError):
            assert_close(wrong, right)
