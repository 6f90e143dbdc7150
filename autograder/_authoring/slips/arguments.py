"""Slips that amount to right code run on a wrong argument.

Some come from other courses' conventions for regression.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from ..._checks.checks import Case
from ..._checks.diagnosis.evidence import RuleSet
from ..._checks.diagnosis.factors import BY_ROWS, COMMON_FACTORS, FACTORS, Factor
from ..._checks.diagnosis.regression import data_name, starts_with_ones
from ..._checks.diagnosis.rules import rule_set_for
from ..._checks.findings import Finding
from .slip import COMMON, HALF_THE_IDEA, RARE, SLIP, THE_IDEA, UNCOMMON, Slip

_AS_IF = Finding("altered_argument", "It behaves as if `{argument}` {change}.")
_EXCHANGED = Finding(
    "exchanged_arguments", "It behaves as if `{first}` and `{second}` were swapped."
)
_OTHER_SET = Finding("other_set", "It uses `{used}` where `{right}` belong.")
_IGNORES_START = Finding("ignores_start", "It starts from zeros, and ignores `{argument}`.")


class _Change(NamedTuple):
    name: str
    said: str
    value: Callable[[Any, int], Any]
    """The new value, from the old one and the number of the data's rows."""
    gravity: float = SLIP
    rarity: int = RARE
    needs_rows: bool = False


def _scaled(factor: Factor, rarity: int | None = None) -> _Change:
    rarity = rarity or (COMMON if factor.name in COMMON_FACTORS else RARE)
    change = _Change(factor.name, factor.argument, lambda v, n: v * factor.of(n, 0), SLIP, rarity)
    return change._replace(needs_rows=factor in BY_ROWS)


_POWERS = [
    _Change("squared", "were squared", lambda v, n: v**2, HALF_THE_IDEA),
    _Change("root", "were replaced by its square root", lambda v, n: v**0.5, HALF_THE_IDEA),
]
_REAL_CHANGES = [
    _Change("zero", "were always 0", lambda v, n: 0.0, THE_IDEA, UNCOMMON),
    _Change("one", "were always 1", lambda v, n: 1.0, HALF_THE_IDEA),
    *(_scaled(factor) for factor in FACTORS if factor.argument),
    _Change("over_n_squared", "were divided by the number of rows squared", lambda v, n: v / n**2),
    _Change("over_100", "were divided by 100, as a percentage is", lambda v, n: v / 100),
    *_POWERS,
    _Change("reciprocal", "were replaced by its reciprocal", lambda v, n: 1 / v),
    _Change("one_minus", "were replaced by one minus itself", lambda v, n: 1 - v),
]
_WHOLE_CHANGES = [
    _Change(
        "one_less", "were one smaller: a count is off by one", lambda v, n: v - 1, SLIP, COMMON
    ),
    _Change("one_more", "were one larger: a count is off by one", lambda v, n: v + 1, SLIP, COMMON),
    _Change(
        "once",
        "were 1: something that should repeat happens once",
        lambda v, n: min(v, 1),
        THE_IDEA,
        UNCOMMON,
    ),
    _Change("two", "were always 2", lambda v, n: 2, THE_IDEA),
    _Change("times_2", "were doubled", lambda v, n: 2 * v),
]
_ARRAY_CHANGES = [
    _Change("zero", "were all zeros", lambda v, n: np.zeros_like(v), THE_IDEA),
    _Change("one", "were all ones", lambda v, n: np.ones_like(v), THE_IDEA),
    *(_scaled(factor, UNCOMMON) for factor in FACTORS if factor.name == "sign"),
    _Change("absolute", "were replaced by its absolute value", lambda v, n: abs(v), HALF_THE_IDEA),
    _Change("no_first", "lacked its first entry or column", lambda v, n: _zeroed(v, 0)),
    _Change("no_last", "lacked its last entry or column", lambda v, n: _zeroed(v, -1)),
    _Change(
        "only_two",
        "had only two entries or columns",
        lambda v, n: _zeroed(v, np.s_[2:]),
        HALF_THE_IDEA,
        UNCOMMON,
    ),
    _Change(
        "only_last",
        "had its last entry or column alone",
        lambda v, n: _zeroed(v, np.s_[:-1]),
        THE_IDEA,
    ),
    _Change("one_minus", "had its 0s and 1s swapped", lambda v, n: 1 - _labels(v)),
    _Change(
        "signed_labels",
        "held -1 and 1 instead of 0 and 1",
        lambda v, n: 2 * _labels(v) - 1,
        SLIP,
        UNCOMMON,
    ),
    _Change("centred", "had its mean subtracted", lambda v, n: v - v.mean(axis=0), HALF_THE_IDEA),
    *(_scaled(each, RARE) for each in FACTORS if each.name in ("times_2", "over_2", "over_n")),
    *_POWERS,
    _Change("reversed", "were in reverse order", lambda v, n: v[..., ::-1]),
    _Change("transposed", "were transposed", lambda v, n: v.T),
    _Change(
        "one_less",
        "were one smaller throughout, as when labels are counted from 1",
        lambda v, n: _whole(v) - 1,
    ),
    _Change(
        "column",
        "were a column, so that it is broadcast against a flat vector: check the shapes",
        lambda v, n: v.reshape(len(v), 1),
        HALF_THE_IDEA,
        UNCOMMON,
    ),
]
_SEQUENCE_CHANGES = [
    _Change(
        "first_item",
        "held its first item alone",
        lambda v, n: v[:1],
        THE_IDEA,
    ),
    _Change("last_item", "held its last item alone", lambda v, n: v[-1:], THE_IDEA),
    _Change("no_first_item", "lacked its first item", lambda v, n: v[1:]),
    _Change("no_last_item", "lacked its last item", lambda v, n: v[:-1]),
    _Change(
        "no_duplicates",
        "had its duplicates removed",
        lambda v, n: type(v)(dict.fromkeys(v)),
        HALF_THE_IDEA,
    ),
]
_ROW_CHANGES = [
    ("skips_last_row", "It leaves out the last row of the data.", np.s_[:-1], SLIP),
    ("skips_first_row", "It leaves out the first row of the data.", np.s_[1:], SLIP),
    (
        "last_row_alone",
        "It uses the last row alone.",
        np.s_[-1:],
        THE_IDEA,
    ),
    (
        "first_row_alone",
        "It uses the first row alone.",
        np.s_[:1],
        THE_IDEA,
    ),
]


def argument_slips(cases: Sequence[Case], iterates: bool) -> Iterator[Slip]:
    """The slips that suit a question's arguments, with the likeliest first."""
    rule_set = rule_set_for(cases)
    samples: dict[str, list[Any]] = {}
    for case in cases:
        for name, value in case.arguments.items():
            samples.setdefault(name, []).append(value)

    def changing(kinds: set[type], changes: list[_Change]) -> Iterator[Slip]:
        for name, values in samples.items():
            for each in changes if kinds.intersection(map(type, values)) else []:
                if each.needs_rows and not rule_set.sizes(cases[0])[0]:
                    continue
                yield Slip(
                    _AS_IF.having(argument=name, change=Finding(each.name, each.said)),
                    f"argument {name} sign" if each.name == "sign" else f"argument {name}",
                    each.gravity,
                    each.rarity,
                    alter=partial(_changed, rule_set, name, each.value),
                    is_factor=kinds == {float} and each.name in COMMON_FACTORS,
                )

    yield from changing({float}, _REAL_CHANGES)
    yield from changing({int}, _WHOLE_CHANGES)
    for first, second in combinations(samples, 2):
        if type(samples[first][0]) is type(samples[second][0]):
            finding = _EXCHANGED.having(first=first, second=second)
            alter = partial(_taken_from, {first: second, second: first})
            yield Slip(finding, "order", SLIP, RARE, alter=alter)
    yield from _sets_mixed_up(list(samples))
    # Over all the cases, since in a square one the weights are as many as the rows.
    by_row = [name for name in samples if all(_has_rows(rule_set, case, name) for case in cases)]
    for name, said, rows, gravity in _ROW_CHANGES if by_row else []:
        yield Slip(Finding(name, said), "rows", gravity, alter=partial(_with_rows, by_row, rows))
    # To ignore an array is to miss the idea, unless it is only where an iteration starts.
    if iterates:
        for name in filter(partial(_is_like_result, cases), samples):
            alter = partial(_changed, rule_set, name, lambda v, n: np.zeros_like(v))
            yield Slip(
                _IGNORES_START.having(argument=name), f"argument {name}", SLIP, COMMON, alter=alter
            )
    yield from changing({np.ndarray}, _ARRAY_CHANGES)
    yield from changing({list, tuple, str}, _SEQUENCE_CHANGES)


def _sets_mixed_up(names: list[str]) -> Iterator[Slip]:
    """Where the arguments come in sets, such as `X_train, y_train` and `X_val, y_val`."""
    sets: dict[str, list[str]] = {}
    for name in sorted(name for name in names if "_" in name):
        sets.setdefault(name.rpartition("_")[2], []).append(name)
    for right, used in permutations(sets.values(), 2):
        if len(right) == len(used) > 1:
            words = {"used": "` and `".join(used), "right": "` and `".join(right)}
            swapped = _EXCHANGED.having(first=", ".join(right), second=", ".join(used))
            for finding, taken in [
                (_OTHER_SET.having(**words), dict(zip(right, used, strict=True))),
                (swapped, dict(zip(right + used, used + right, strict=True))),
            ]:
                yield Slip(finding, "order", HALF_THE_IDEA, alter=partial(_taken_from, taken))


def _changed(
    rule_set: RuleSet, name: str, change: Callable[[Any, int], Any], case: Case
) -> dict[str, Any]:
    with np.errstate(all="raise"):
        return {name: change(case.arguments[name], rule_set.sizes(case)[0])}


def _taken_from(sources: dict[str, str], case: Case) -> dict[str, Any]:
    return {name: case.arguments[source] for name, source in sources.items()}


def _is_like_result(cases: Sequence[Case], name: str) -> bool:
    shapes = ((c.arguments.get(name), getattr(c.expected, "shape", None)) for c in cases)
    return all(isinstance(value, np.ndarray) and value.shape == shape for value, shape in shapes)


def _has_rows(rule_set: RuleSet, case: Case, name: str) -> bool:
    return getattr(case.arguments.get(name), "shape", ())[:1] == rule_set.sizes(case)[:1]


def _with_rows(names: list[str], rows: slice, case: Case) -> dict[str, Any]:
    return {name: case.arguments[name][rows] for name in names}


def _zeroed(array: Any, where: int | slice) -> Any:
    array = array.copy()
    array[..., where] = 0
    return array


def _labels(array: Any) -> Any:
    if not np.isin(array, (0, 1)).all():
        raise ValueError("The array holds more than 0s and 1s.")
    return array


def _whole(array: Any) -> Any:
    if array.dtype.kind != "i":
        raise ValueError("The array does not hold integers.")
    return array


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
