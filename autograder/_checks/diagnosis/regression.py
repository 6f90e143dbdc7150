"""The rule set for regression: the data is called `X`, and its column 0 is the intercept's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..checks import Case
from ..findings import Finding
from ..values import Array
from .evidence import Pair, RuleSet, Trait

_INTERCEPT = Finding("intercept", "entry 0 (the intercept's)")


def data_name(case: Case) -> str | None:
    """The array called X, or else the matrix that starts with a column of ones."""
    arrays = {k: v for k, v in case.arguments.items() if isinstance(v, np.ndarray) and v.ndim}
    named = (name for name in arrays if name[0] in "Xx")
    return next(named, next((name for name in arrays if starts_with_ones(arrays[name])), None))


def _data(case: Case) -> Array | None:
    return case.arguments.get(data_name(case) or "")


def starts_with_ones(data: Any) -> bool:
    is_matrix = isinstance(data, np.ndarray) and data.ndim == 2 and data.size > 0
    return is_matrix and bool((data[:, 0] == 1).all())


def _intercept(pairs: Sequence[Pair]) -> Finding | None:
    has_weights = all(
        any(
            starts_with_ones(data) and data.shape[1:] == pair.expected.shape
            for data in pair.case.arguments.values()
        )
        for pair in pairs
    )
    return _INTERCEPT if has_weights else None


RULE_SET = RuleSet(
    applies=lambda cases: all(_data(case) is not None for case in cases),
    data=_data,
    first_entry=_intercept,
    array_traits=[
        Trait(
            Finding("centred_features", "`{argument}` has centred features"),
            lambda v: v.ndim == 2 and np.allclose(v[:, 1:].mean(axis=0), 0),
        ),
        Trait(
            Finding("constant_feature", "`{argument}` has a constant feature"),
            lambda v: v.ndim == 2 and (v == v[0]).all(axis=0)[1:].any(),
        ),
    ],
)
