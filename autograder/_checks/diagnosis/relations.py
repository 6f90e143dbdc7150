"""Rules that need no declaration: simple relations between what came and what was expected."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..checks import Case
from ..compare import alike
from ..values import Array


@dataclass(frozen=True)
class Pair:
    case: Case
    got: Array
    expected: Array

    @cached_property
    def factors(self) -> dict[str, float]:
        """The factors that have a name, keyed by how a result multiplied by one is described."""
        factors = {
            "has the wrong sign": -1.0,
            "is twice too large": 2.0,
            "is half of what it should be": 0.5,
            "is in percent: 100 times too large": 100.0,
            "is 1/ln 2 times too large, as from a logarithm to base 2": 1 / np.log(2),
            "is ln 10 times too small, as from a logarithm to base 10": 1 / np.log(10),
        }
        n, d = sizes(self.case)
        if n > 1:
            rows = "n is the number of rows"
            factors |= {
                f"is n times too large, as from a sum in place of a mean ({rows})": n,
                f"is n times too small, as from an extra mean or division ({rows})": 1 / n,
                f"is n - 1 times too large ({rows})": n - 1,
                f"is n - 1 times too small ({rows})": 1 / (n - 1),
                f"is divided by n - 1 where n belongs ({rows})": n / (n - 1),
                f"is divided by n where n - 1 belongs ({rows})": (n - 1) / n,
                f"is divided by n + 1 where n belongs ({rows})": n / (n + 1),
                "is too large by the square root of n / (n - 1)": np.sqrt(n / (n - 1)),
                "is too small by the square root of n / (n - 1)": np.sqrt((n - 1) / n),
                f"is too large by the square root of n ({rows})": np.sqrt(n),
                f"is too small by the square root of n ({rows})": 1 / np.sqrt(n),
                f"is 2n times too large ({rows})": 2 * n,
                f"is 2n times too small ({rows})": 1 / (2 * n),
                f"is n/2 times too large ({rows})": n / 2,
                f"is n/2 times too small ({rows})": 2 / n,
            }
        if d:
            factors |= {
                "is too large by a factor of the number of columns": d,
                "is too small by a factor of the number of columns": 1 / d,
                "is divided by the number of columns where the number of rows belongs": n / d,
            }
        for name, value in self.case.arguments.items():
            if isinstance(value, float) and value:
                factors[f"has one factor of `{name}` too many"] = value
                factors[f"lacks a factor of `{name}`"] = 1 / value
        negated = {f"has the wrong sign, and {how}": -f for how, f in list(factors.items())[1:]}
        return factors | negated

    def fits(self, predicted: Any) -> bool:
        return alike(self.got, predicted, self.case.tolerance)

    @cached_property
    def is_right(self) -> bool:
        return self.fits(self.expected)


def sizes(case: Case) -> tuple[int, int]:
    """The data's rows and columns, or 0 where it has none."""
    arrays = {k: v for k, v in case.arguments.items() if isinstance(v, np.ndarray) and v.ndim}
    named = [array for name, array in arrays.items() if name[0] in "Xx"]
    data = next(iter(named or sorted(arrays.values(), key=lambda array: -array.ndim)), None)
    if data is None:
        return 0, 0
    return len(data), data.shape[1] if data.ndim > 1 else 0


def holds(pairs: Sequence[Pair], predict: Callable[[Pair], Any]) -> bool:
    """Whether `predict` gives the student's output on every case."""
    try:
        return all(pair.fits(predict(pair)) for pair in sorted(pairs, key=lambda p: p.is_right))
    except (IndexError, KeyError, ValueError):  # the rule makes no sense for this shape
        return False


def factor_names(pairs: Sequence[Pair]) -> list[str]:
    return list({how: None for pair in pairs if not pair.is_right for how in pair.factors})


def factor(pair: Pair, how: str) -> float:
    # A factor such as 1 / lam does not exist at lam = 0. Only a right result fits it there.
    return pair.factors.get(how, 1.0)


def _rows(array: Array) -> Array:
    return array if array.ndim > 1 else array[None]


_TRANSFORMS: dict[str, Callable[[Array], Any]] = {
    "is always zero": np.zeros_like,
    "is one minus the right one": lambda e: 1 - e,
    "is the square of the right one": np.square,
    "is the square root of the right one": np.sqrt,
    "is the reciprocal of the right one": lambda e: 1 / e,
    "is the logarithm of the right one": np.log,
    "is the exponential of the right one": np.exp,
    "is the exponential of minus the right one": lambda e: np.exp(-e),
    "has the right size but is never negative": np.abs,
    "has only the sign of the right one": np.sign,
    "has zeros in place of its negative entries": lambda e: np.maximum(e, 0),
    "uses -1 and 1 where 0 and 1 belong": lambda e: 2 * e - 1,
    "is cut to whole numbers, as when it is stored in an integer array": np.trunc,
    "is rounded to whole numbers": np.round,
    "is transposed": np.transpose,
    "is in reverse order along its last axis": lambda e: e[..., ::-1],
    "has its rows in reverse order": lambda e: e[::-1],
    "is sorted, and has lost its order": np.sort,
    "is flattened into one axis": np.ravel,
    "lacks the first of its entries or columns": lambda e: e[..., 1:],
    "lacks the last of its entries or columns": lambda e: e[..., :-1],
    "lacks its first row": lambda e: e[1:],
    "lacks its last row": lambda e: e[:-1],
    "holds only its non-zero entries, and not the zeros between them": lambda e: e[e != 0],
    "is summed into one number": np.sum,
    "is averaged into one number": np.mean,
    "is only the first entry or row of the right one": lambda e: e[0],
    "is only the last entry or row of the right one": lambda e: e[-1],
    "is summed over its rows": lambda e: _rows(e).sum(axis=0),
    "is summed over its columns": lambda e: e.sum(axis=1),
    "is divided by its own length (norm)": lambda e: e / np.linalg.norm(e),
    "is divided by its own sum": lambda e: e / e.sum(),
}

# These undo a fault in the student's output, where the fault adds something of its own.
_REPAIRS: dict[str, Callable[[Array], Any]] = {
    "has an extra entry or column at the start": lambda g: g[..., 1:],
    "has an extra entry or column at the end": lambda g: g[..., :-1],
    "is a whole history, of which only the last row is wanted": lambda g: (
        g[-1] if g.ndim > 1 else ()
    ),
    "is not yet summed: its entries add up to the right result": lambda g: g.sum(axis=0),
    "is not yet summed over its columns": lambda g: g.sum(axis=1),
    "is not yet averaged: the mean of its entries is the right result": lambda g: g.mean(axis=0),
}


def relation(pairs: Sequence[Pair]) -> str | None:
    """How every output relates to the expected one, as in "is twice too large"."""
    return next(_relations(pairs), None)


def _relations(pairs: Sequence[Pair]) -> Iterator[str]:
    wrong = [pair for pair in pairs if not pair.is_right]
    numbers = sum(pair.got.size for pair in wrong)
    if numbers < 2:
        return  # one number fits too many stories
    for how in factor_names(pairs):
        if holds(pairs, lambda p: factor(p, how) * p.expected):  # noqa: B023
            yield how
    for how, transform in _TRANSFORMS.items():
        if holds(pairs, lambda p: transform(p.expected)):  # noqa: B023
            yield how
    for name in wrong[0].case.arguments:
        if holds(pairs, lambda p: p.case.arguments[name]):  # noqa: B023
            yield f"is the argument `{name}`, unchanged"
    if any(pair.got.size != pair.expected.size for pair in wrong):
        yield from _shapes(pairs, wrong)
    elif numbers >= 3 and all(pair.got.shape == pair.expected.shape for pair in pairs):
        yield from _constants(pairs, wrong)


def _shapes(pairs: Sequence[Pair], wrong: list[Pair]) -> Iterator[str]:
    for how, repair in _REPAIRS.items():
        try:
            repaired = [p if p.is_right else replace(p, got=np.array(repair(p.got))) for p in pairs]
        except (IndexError, ValueError):
            continue
        if all(pair.is_right for pair in repaired):
            yield how
    if all(p.got.ndim == 2 and p.expected.ndim < 2 and _broadcast(p) for p in wrong):
        yield "is a matrix, as when a column is broadcast against a flat vector: check the shapes"
    if all(p.got.size == 1 < p.expected.size for p in wrong):
        yield "is a single number, where there should be one for each entry: an axis is missing"
    if all(p.got.ndim == 1 and p.expected.ndim == 0 for p in wrong):
        yield "is a vector, where a single number belongs: a sum or a mean is missing"
    if all(p.expected.ndim == 1 and p.got.shape == sizes(p.case)[:1] for p in wrong):
        yield "has an entry for each row of the data: it is taken along the wrong axis"


def _broadcast(pair: Pair) -> bool:
    return set(pair.got.shape) <= {pair.expected.size, sizes(pair.case)[0]}


def _constants(pairs: Sequence[Pair], wrong: list[Pair]) -> Iterator[str]:
    got = np.concatenate([pair.got.ravel() for pair in wrong])
    expected = np.concatenate([pair.expected.ravel() for pair in wrong])
    if np.ptp(expected) > 0:
        largest, smallest = np.argmax(np.abs(expected)), np.argmin(np.abs(expected))
        ratio, offset = got[largest] / expected[largest], got[smallest] - expected[smallest]
        # The constants stay unsaid, since a student's code could spell a hidden input in them.
        if holds(pairs, lambda p: np.full_like(p.expected, got[0])):
            yield "is the same whatever the input"
        if holds(pairs, lambda p: ratio * p.expected):
            yield f"is too {'large' if abs(ratio) > 1 else 'small'} by a constant factor"
        if holds(pairs, lambda p: p.expected + offset):
            yield f"is too {'high' if offset > 0 else 'low'} by the same constant on every input"
        if holds(pairs, lambda p: p.expected + _offset_per_row(wrong[0]) * sizes(p.case)[0]):
            yield "is off by a constant for each row of the data"
    if np.unique(expected).size > 4 and all(map(_reordered, wrong)):
        yield "has the right entries, in the wrong order"
    if all(p.got.any() and np.unique(p.expected).size > 2 for p in wrong):
        if holds(wrong, lambda p: p.expected * np.vdot(p.got, p.expected) / np.sum(p.expected**2)):
            yield "has the right proportions but the wrong scale: check what it is divided by"
        if holds(wrong, lambda p: p.expected + np.mean(p.got - p.expected)):
            yield "has one number added to all of its entries"


def _offset_per_row(pair: Pair) -> float:
    return float(np.mean(pair.got - pair.expected)) / max(sizes(pair.case)[0], 1)


def _reordered(pair: Pair) -> bool:
    return alike(np.sort(pair.got, None), np.sort(pair.expected, None), pair.case.tolerance)


def imprecision(pairs: Sequence[Pair]) -> str | None:
    if any(pair.got.shape != pair.expected.shape for pair in pairs):
        return None
    for digits in range(1, 8):
        if all(np.allclose(p.got, p.expected.round(digits), rtol=1e-12, atol=0) for p in pairs):
            return "is right but rounded: return it at full precision"
    if all(np.abs(p.got - p.expected).max() <= 1e-3 * np.abs(p.expected).max() for p in pairs):
        return (
            "is nearly right but imprecise: look for rounding, float32, a large epsilon or a loop "
            "that stops early"
        )
    return None
