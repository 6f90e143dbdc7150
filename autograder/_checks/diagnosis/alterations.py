"""Ways to alter a case's arguments. Many mistakes amount to right code run on a wrong argument."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from ..checks import Case
from ..findings import Finding
from .evidence import RuleSet
from .factors import FACTORS, Factor
from .rules import rule_set_for

Alter = Callable[[Case], dict[str, Any]]
"""Gives the arguments that differ from the case's own."""
_Change = tuple[str, str, Callable[[Any, int], Any]]
"""A name, what is said of the argument, and its new value from the old one and the data's rows."""

_AS_IF = Finding("altered_argument", "It behaves as if `{argument}` {change}.")
_EXCHANGED = Finding(
    "exchanged_arguments", "It behaves as if `{first}` and `{second}` were swapped."
)


def _scaled(factor: Factor) -> _Change:
    return factor.name, factor.argument, lambda v, n: v * factor.of(n, 0)


_POWERS: list[_Change] = [
    ("squared", "were squared", lambda v, n: v**2),
    ("root", "were replaced by its square root", lambda v, n: v**0.5),
]
_REAL_CHANGES: list[_Change] = [
    ("zero", "were always 0", lambda v, n: 0.0),
    ("one", "were always 1", lambda v, n: 1.0),
    *(_scaled(factor) for factor in FACTORS if factor.argument),
    *_POWERS,
    ("reciprocal", "were replaced by its reciprocal", lambda v, n: 1 / v),
    ("one_minus", "were replaced by one minus itself", lambda v, n: 1 - v),
]
_WHOLE_CHANGES: list[_Change] = [
    ("one_less", "were one smaller: a count is off by one", lambda v, n: v - 1),
    ("one_more", "were one larger: a count is off by one", lambda v, n: v + 1),
    ("once", "were 1: something that should repeat happens once", lambda v, n: min(v, 1)),
    ("two", "were always 2", lambda v, n: 2),
    ("times_2", "were doubled", lambda v, n: 2 * v),
]
_ARRAY_CHANGES: list[_Change] = [
    ("zero", "were all zeros", lambda v, n: np.zeros_like(v)),
    ("one", "were all ones", lambda v, n: np.ones_like(v)),
    *(_scaled(factor) for factor in FACTORS if factor.name == "sign"),
    ("absolute", "were replaced by its absolute value", lambda v, n: abs(v)),
    ("no_first", "lacked its first entry or column", lambda v, n: _zeroed(v, 0)),
    ("no_last", "lacked its last entry or column", lambda v, n: _zeroed(v, -1)),
    ("only_two", "had only two entries or columns", lambda v, n: _zeroed(v, np.s_[2:])),
    ("one_minus", "had its 0s and 1s swapped", lambda v, n: 1 - v),
    ("signed_labels", "held -1 and 1 instead of 0 and 1", lambda v, n: 2 * v - 1),
    ("centred", "had its mean subtracted", lambda v, n: v - v.mean(axis=0)),
    *(_scaled(factor) for factor in FACTORS if factor.name in ("times_2", "over_2", "over_n")),
    *_POWERS,
    ("reversed", "were in reverse order", lambda v, n: v[..., ::-1]),
    ("transposed", "were transposed", lambda v, n: v.T),
]
_ROW_CHANGES = {
    Finding("skips_last_row", "It leaves out the last row of the data."): np.s_[:-1],
    Finding("skips_first_row", "It leaves out the first row of the data."): np.s_[1:],
    Finding(
        "last_row_alone", "It uses the last row alone, as when each row overwrites the one before."
    ): np.s_[-1:],
    Finding(
        "first_row_alone", "It uses the first row alone, as when it returns from inside the loop."
    ): np.s_[:1],
}


def alterations(cases: Sequence[Case]) -> Iterator[tuple[Finding, Alter]]:
    """Those that suit a question's arguments, with the likeliest first."""
    rule_set = rule_set_for(cases)
    samples: dict[str, list[Any]] = {}
    for case in cases:
        for name, value in case.arguments.items():
            samples.setdefault(name, []).append(value)

    def changing(kind: type, changes: list[_Change]) -> Iterator[tuple[Finding, Alter]]:
        for name, values in samples.items():
            for key, said, change in changes if kind in map(type, values) else []:
                finding = _AS_IF.having(argument=name, change=Finding(key, said))
                yield finding, partial(_changed, rule_set, name, change)

    yield from changing(float, _REAL_CHANGES)
    yield from changing(int, _WHOLE_CHANGES)
    for first, second in combinations(samples, 2):
        if type(samples[first][0]) is type(samples[second][0]):
            yield _EXCHANGED.having(first=first, second=second), partial(_exchanged, first, second)
    # Over all the cases, since in a square one the weights are as many as the rows.
    by_row = [name for name in samples if all(_has_rows(rule_set, case, name) for case in cases)]
    for finding, rows in _ROW_CHANGES.items() if by_row else []:
        yield finding, partial(_with_rows, by_row, rows)
    yield from changing(np.ndarray, _ARRAY_CHANGES)


def _changed(
    rule_set: RuleSet, name: str, change: Callable[[Any, int], Any], case: Case
) -> dict[str, Any]:
    with np.errstate(all="raise"):
        return {name: change(case.arguments[name], rule_set.sizes(case)[0])}


def _exchanged(first: str, second: str, case: Case) -> dict[str, Any]:
    return {first: case.arguments[second], second: case.arguments[first]}


def _has_rows(rule_set: RuleSet, case: Case, name: str) -> bool:
    return getattr(case.arguments.get(name), "shape", ())[:1] == rule_set.sizes(case)[:1]


def _with_rows(names: list[str], rows: slice, case: Case) -> dict[str, Any]:
    return {name: case.arguments[name][rows] for name in names}


def _zeroed(array: Any, where: int | slice) -> Any:
    array = array.copy()
    array[..., where] = 0
    return array
