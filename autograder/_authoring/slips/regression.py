"""The slips that come from other courses' conventions for regression."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._checks.checks import Case
from ..._checks.diagnosis.regression import data_name, starts_with_ones
from ..._checks.findings import Finding
from .slip import COMMON, HALF_THE_IDEA, RARE, SLIP, UNCOMMON, Slip

WEIGHT_NAMES = ("beta", "theta", "w", "weights", "coef")

_INTERCEPT_PENALIZED = Finding(
    "intercept_penalized", "The intercept (entry 0) is penalized. Only the other weights should be."
)
_FIRST_LIKE_THE_REST = Finding(
    "first_like_the_rest", "Entry 0 is treated like the others, but it has a rule of its own."
)
_SIGNED_FORMULA = Finding(
    "formula_for_signed_labels",
    "It uses the formula for labels of -1 and 1, but the labels that it is given are 0 and 1.",
)
_CONVERTED = Finding(
    "converts_signed_labels",
    "It converts the labels as if they were -1 and 1, but they are already 0 and 1.",
)
_ONE_CLASS = Finding("one_class_alone", "Only the rows whose label is {label} count.")
_ONES_AGAIN = Finding("ones_again", "It adds a column of ones to `{data}`, which has one already.")
_NO_INTERCEPT = Finding("no_intercept", "It leaves out the intercept, which is column 0's weight.")
_INTERCEPT_TWICE = Finding(
    "intercept_twice", "The intercept is counted twice: the data already has its column of ones."
)
_TWO_COLUMNS = Finding("two_columns", "It uses only the first two columns of `{data}`.")


def first_entry_finding(cases: Sequence[Case]) -> Finding:
    """What to say where code that should spare entry 0 does not."""
    case = cases[0]
    has_weights = any(name in WEIGHT_NAMES for name in case.arguments) or any(
        map(starts_with_ones, case.arguments.values())
    )
    has_penalty = any(
        type(value) is float or name.startswith("lam") for name, value in case.arguments.items()
    )
    return _INTERCEPT_PENALIZED if has_weights and has_penalty else _FIRST_LIKE_THE_REST


def regression_slips(cases: Sequence[Case]) -> Iterator[Slip]:
    data = data_name(cases[0])
    if data is None or any(np.ndim(case.arguments.get(data, 0)) != 2 for case in cases):
        return

    if all(starts_with_ones(case.arguments[data]) for case in cases):
        slip = partial(_slip, [data])
        yield slip(_ONES_AGAIN.having(data=data), SLIP, COMMON, lambda X: [np.c_[X[:, 0], X]])
        yield slip(_NO_INTERCEPT, SLIP, RARE, lambda X: [np.c_[0 * X[:, 0], X[:, 1:]]])
        yield slip(_INTERCEPT_TWICE, SLIP, RARE, lambda X: [np.c_[2 * X[:, 0], X[:, 1:]]])
        yield slip(_TWO_COLUMNS.having(data=data), HALF_THE_IDEA, RARE, lambda X: [X[:, :2]])
    for labels in filter(partial(_holds_labels, cases, data), cases[0].arguments):
        slip = partial(_slip, [data, labels])
        # A loss of the margin y * score is the usual one for rows y * x that all have label 1.
        yield slip(_SIGNED_FORMULA, SLIP, COMMON, lambda X, y: [X * y[:, None], np.ones_like(y)])
        yield slip(_CONVERTED, SLIP, UNCOMMON, lambda X, y: [X, (y + 1) / 2])
        for label in (1, 0):
            finding = _ONE_CLASS.having(label=label)
            yield slip(finding, HALF_THE_IDEA, UNCOMMON, partial(_rows_of, label))


def _slip(
    names: list[str], finding: Finding, gravity: float, rarity: int, change: Callable[..., Any]
) -> Slip:
    """`change` takes the named arguments, and gives their new values."""

    def alter(case: Case) -> dict[str, Any]:
        return dict(zip(names, change(*(case.arguments[name] for name in names)), strict=True))

    return Slip(finding, f"argument {names[-1]}", gravity, rarity, alter=alter)


def _holds_labels(cases: Sequence[Case], data: str, name: str) -> bool:
    return all(
        getattr(case.arguments.get(name), "shape", ()) == case.arguments[data].shape[:1]
        and np.isin(case.arguments[name], (0, 1)).all()
        for case in cases
    )


def _rows_of(label: int, X: Any, y: Any) -> list[Any]:
    return [X[y == label], y[y == label]]
