"""The outputs of known wrong answers, each computed when it is first asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from .._checks.checks import Case
from .._checks.diagnosis.relations import sizes
from .._checks.diagnosis.rules import RAISES, Suspect
from .._checks.outcomes import LocalAnswer

_Change = Callable[[Any, int], Any]
"""From an argument and the number of rows, to the altered argument."""

_ROWS = "the number of rows"
_REAL_CHANGES: dict[str, _Change] = {
    "`{}` = 0: it has no effect": lambda v, n: 0.0,
    "`{}` = 1: its value is never used": lambda v, n: 1.0,
    "`{}` with the opposite sign": lambda v, n: -v,
    "`{}` twice as large": lambda v, n: 2 * v,
    "`{}` half as large": lambda v, n: v / 2,
    f"`{{}}` divided by {_ROWS}: a sum and a mean are mixed up": lambda v, n: v / n,
    f"`{{}}` times {_ROWS}: a sum and a mean are mixed up": lambda v, n: v * n,
    f"`{{}}` divided by twice {_ROWS}": lambda v, n: v / (2 * n),
    f"`{{}}` times twice {_ROWS}": lambda v, n: v * 2 * n,
    f"`{{}}` divided by half {_ROWS}": lambda v, n: v * 2 / n,
    f"`{{}}` times half {_ROWS}": lambda v, n: v * n / 2,
    "`{}` scaled by (n - 1) / n: n - 1 stands where n belongs": lambda v, n: v * (n - 1) / n,
    "`{}` scaled by n / (n - 1): n - 1 stands where n belongs": lambda v, n: v * n / (n - 1),
    "the square of `{}`": lambda v, n: v**2,
    "the square root of `{}`": lambda v, n: v**0.5,
    "the reciprocal of `{}`": lambda v, n: 1 / v,
    "one minus `{}`": lambda v, n: 1 - v,
}
_WHOLE_CHANGES: dict[str, _Change] = {
    "`{}` one smaller: a count is off by one": lambda v, n: v - 1,
    "`{}` one larger: a count is off by one": lambda v, n: v + 1,
    "`{}` = 1: something that should repeat happens once": lambda v, n: min(v, 1),
    "`{}` = 2, whatever it is given": lambda v, n: 2,
    "`{}` twice as large": lambda v, n: 2 * v,
}
_ARRAY_CHANGES: dict[str, _Change] = {
    "`{}` all zeros: it has no effect": lambda v, n: np.zeros_like(v),
    "`{}` all ones: it has no effect": lambda v, n: np.ones_like(v),
    "`{}` with the opposite sign": lambda v, n: -v,
    "the absolute value of `{}`": lambda v, n: abs(v),
    "`{}` with its first entry or column left out": lambda v, n: _zeroed(v, 0),
    "`{}` with its last entry or column left out": lambda v, n: _zeroed(v, -1),
    "`{}` cut to two entries or columns": lambda v, n: _zeroed(v, np.s_[2:]),
    "`{}` with 0 and 1 exchanged": lambda v, n: 1 - v,
    "`{}` coded as -1 and 1 in place of 0 and 1": lambda v, n: 2 * v - 1,
    "`{}` with its mean taken off": lambda v, n: v - v.mean(axis=0),
    "`{}` twice as large": lambda v, n: 2 * v,
    "`{}` half as large": lambda v, n: v / 2,
    f"`{{}}` divided by {_ROWS}": lambda v, n: v / n,
    "the square of `{}`": lambda v, n: v**2,
    "the square root of `{}`": lambda v, n: v**0.5,
    "`{}` in reverse order": lambda v, n: v[..., ::-1],
    "`{}` transposed": lambda v, n: v.T,
}
_ROW_CHANGES = {
    "the data without its last row": np.s_[:-1],
    "the data without its first row": np.s_[1:],
    "the last row alone: each row overwrites the one before": np.s_[-1:],
    "the first row alone: it returns before the loop has ended": np.s_[:1],
}


class Outputs(dict[Case, Any]):
    def __init__(self, compute: Callable[[Case], Any]) -> None:
        super().__init__()
        self._compute = compute

    def __missing__(self, case: Case) -> Any:
        self[case] = self._compute(case)
        return self[case]


def outputs_of(
    function: Callable[..., Any], alter: Callable[[Case], dict[str, Any]] = lambda case: {}
) -> Outputs:
    def compute(case: Case) -> Any:
        try:
            altered = replace(case, arguments=case.arguments | alter(case))
        except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
            altered = case  # such as 1 / lam at lam = 0
        outcome = altered.run(LocalAnswer(function))
        return RAISES if outcome.raised or outcome.stopped else outcome.value

    return Outputs(compute)


def argument_variants(reference: Callable[..., Any], cases: Sequence[Case]) -> list[Suspect]:
    """Many mistakes amount to the right code run on a wrong argument."""
    return [
        Suspect(f"The result is the one that belongs to {how}.", outputs_of(reference, alter))
        for how, alter in _alterations(cases)
    ]


def _alterations(cases: Sequence[Case]) -> Iterator[tuple[str, Callable[[Case], dict[str, Any]]]]:
    samples: dict[str, list[Any]] = {}
    for case in cases:
        for name, value in case.arguments.items():
            samples.setdefault(name, []).append(value)
    for kind, changes in ((float, _REAL_CHANGES), (int, _WHOLE_CHANGES)):
        for name, values in samples.items():
            if any(type(value) is kind for value in values):
                for how, change in changes.items():
                    yield how.format(name), partial(_changed, name, change)
    for first, second in combinations(samples, 2):
        if type(samples[first][0]) is type(samples[second][0]):
            yield f"`{first}` and `{second}` exchanged", partial(_exchanged, first, second)
    # Over all the cases, since in a square one the weights are as many as the rows.
    by_row = [name for name in samples if all(_has_rows(case, name) for case in cases)]
    for how, rows in _ROW_CHANGES.items():
        yield how, partial(_with_rows, by_row, rows)
    for name, values in samples.items():
        if isinstance(values[0], np.ndarray):
            for how, change in _ARRAY_CHANGES.items():
                yield how.format(name), partial(_changed, name, change)


def _changed(name: str, change: _Change, case: Case) -> dict[str, Any]:
    with np.errstate(all="raise"):
        return {name: change(case.arguments[name], sizes(case)[0])}


def _exchanged(first: str, second: str, case: Case) -> dict[str, Any]:
    return {first: case.arguments[second], second: case.arguments[first]}


def _has_rows(case: Case, name: str) -> bool:
    return getattr(case.arguments.get(name), "shape", ())[:1] == sizes(case)[:1]


def _with_rows(names: list[str], rows: slice, case: Case) -> dict[str, Any]:
    return {name: case.arguments[name][rows] for name in names}


def _zeroed(array: Any, where: int | slice) -> Any:
    array = array.copy()
    array[..., where] = 0
    return array
