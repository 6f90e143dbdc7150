"""Strategies for the values of pandas, SciPy and PyTorch, and for sets, dates and slices."""

import datetime
from importlib.util import find_spec

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

DAYS = pd.date_range("2030-03-29", periods=3)
COLUMNS = [
    np.array([1, 2, 2**60]),
    np.array([0.5, np.nan, np.inf], "f4"),
    np.array([True, False, True]),
    pd.array([1, None, 3], "Int16"),
    pd.array([True, None, False], "boolean"),
    pd.array(["a", None, "é\n"], "string"),
    pd.Series(["a", "b", None]).array,
    np.array(["a", 1.5, None], object),
    np.array([datetime.date(2030, 1, 1), (1, "a"), 3], object),
    pd.Categorical(["low", None, "high"], ["low", "mid", "high"], ordered=True),
    pd.cut([1, 5, 9], [0, 2.5, 6]),
    DAYS,
    DAYS.insert(1, pd.NaT)[:3].tz_localize("Europe/Berlin"),
    DAYS - DAYS[1],
    DAYS.to_period("M"),
    pd.interval_range(0, 3),
]
column = st.sampled_from(COLUMNS)
index = (
    st.just(pd.RangeIndex(3))
    | st.builds(
        lambda values, name: pd.Index(values, name=name, tupleize_cols=False),
        column,
        st.sampled_from([None, "key"]),
    )
    | st.lists(st.sampled_from(COLUMNS[2:7] + COLUMNS[9:]), min_size=2, max_size=2).map(
        pd.MultiIndex.from_arrays
    )
)
headings = st.sampled_from(
    [["a", "b", "c"], ["a", "a", 1], range(3), pd.MultiIndex.from_product([["km"], list("xyz")])]
)


@st.composite
def tables(draw):
    columns = [
        pd.Series(each, dtype=each.dtype) for each in draw(st.lists(column, min_size=1, max_size=3))
    ]
    table = pd.concat(columns, axis=1).set_axis(draw(headings)[: len(columns)], axis=1)
    table = table.set_axis(draw(index))
    table = table.iloc[:, 0] if draw(st.booleans()) else table
    return table.iloc[: draw(st.sampled_from([3, 3, 1, 0]))]


matrices = arrays.arrays(
    st.sampled_from(["f8", "i4", "?"]),
    arrays.array_shapes(min_dims=2, max_dims=2),
    elements=st.sampled_from([0, 0, 1]),
)
sparse_matrices = st.builds(
    lambda made, dense: made(dense),
    st.sampled_from([sparse.csr_matrix, sparse.csc_array, sparse.coo_array]),
    matrices,
)
dates = (
    st.dates()
    | st.datetimes()
    | st.times()
    | st.timedeltas()
    | st.sampled_from([cell for each in COLUMNS[10:] for cell in each if not pd.isna(cell)])
)
members = st.integers() | st.text(max_size=2) | st.tuples(st.booleans())
others = st.sets(members, max_size=4) | st.frozensets(members, max_size=4) | st.slices(5)
KINDS = {"table": tables(), "sparse": sparse_matrices, "date": dates, "other": others}

if find_spec("torch"):
    import torch

    KINDS["tensor"] = matrices.map(torch.from_numpy) | matrices.map(
        lambda dense: torch.tensor(dense, dtype=torch.float32, requires_grad=True)
    )
