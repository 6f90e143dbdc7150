"""Finds the part of an array to which all the errors are confined."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..values import Array
from .relations import Pair, relation

_Region = Callable[[Pair], Any]
_LEFT_AT_ZERO = "some entries are left at zero, and the rest are right"


def confinement(pairs: Sequence[Pair]) -> str | None:
    """Such as "only the last column is wrong", with how it is wrong where that is plain."""
    if any(pair.got.shape != pair.expected.shape for pair in pairs):
        return None
    for name, region in _regions(pairs):
        try:
            masks = [_mask(pair, region) for pair in pairs]
        except (IndexError, KeyError, TypeError):
            continue
        outside = [_within(pair, ~mask) for pair, mask in zip(pairs, masks, strict=True)]
        # What is right outside must be more than zeros, and seen where something else is wrong.
        proof = sum(
            np.count_nonzero(rest.expected)
            for rest, pair in zip(outside, pairs, strict=True)
            if not pair.is_right
        )
        if proof >= 2 and all(rest.is_right for rest in outside):
            inside = [_within(pair, mask) for pair, mask in zip(pairs, masks, strict=True)]
            # A few errors that merely happen to lie in a large region say nothing about it.
            if _share_wrong(inside) >= (0.9 if name.endswith("are not") else 0.5):
                how = None if name == _LEFT_AT_ZERO else relation(inside)
                return f"{name}: that part {how}" if how else name
    return None


def _share_wrong(pairs: Sequence[Pair]) -> float:
    right = [
        np.abs(pair.got - pair.expected) <= pair.case.tolerance.around(pair.expected)
        for pair in pairs
        if not pair.is_right
    ]
    return 1 - float(np.concatenate(right).mean()) if right else 0.0


def _mask(pair: Pair, region: _Region) -> Array:
    mask = np.zeros(pair.expected.shape, dtype=bool)
    mask[region(pair)] = True
    return mask


def _within(pair: Pair, mask: Array) -> Pair:
    return replace(pair, got=pair.got[mask], expected=pair.expected[mask])


def _regions(pairs: Sequence[Pair]) -> Iterator[tuple[str, _Region]]:
    axes = {pair.expected.ndim for pair in pairs}
    if axes == {1}:
        first = "entry 0 (the intercept's)" if _has_intercept(pairs) else "the first entry"
        yield f"only {first} is wrong", lambda _: 0
        yield "only the last entry is wrong", lambda _: -1
        yield "the first two entries are right, and the later ones are not", lambda _: np.s_[2:]
        yield f"{first} is right, and the others are not", lambda _: np.s_[1:]
    if axes == {2}:
        yield "only the first column is wrong", lambda _: np.s_[:, 0]
        yield "only the last column is wrong", lambda _: np.s_[:, -1]
        yield "only the first row is wrong", lambda _: 0
        yield "only the last row is wrong", lambda _: -1
        yield "the first row is right, and the others are not", lambda _: np.s_[1:]
    for name in pairs[0].case.arguments:
        if all(np.shape(_argument(pair, name)) == pair.expected.shape != () for pair in pairs):
            for sign, word in ((0, "zero"), (-1, "negative"), (1, "positive")):
                yield f"only the entries where `{name}` is {word} are wrong", _signed(name, sign)
    yield "only the entries that should be zero are wrong", lambda p: p.expected == 0
    yield "only the entries that should be negative are wrong", lambda p: p.expected < 0
    yield "only the entries that should be positive are wrong", lambda p: p.expected > 0
    yield _LEFT_AT_ZERO, lambda p: p.got == 0


def _argument(pair: Pair, name: str) -> Any:
    value = pair.case.arguments.get(name)
    return value if isinstance(value, np.ndarray) else None


def _signed(name: str, sign: int) -> _Region:
    return lambda pair: np.sign(pair.case.arguments[name]) == sign


def _has_intercept(pairs: Sequence[Pair]) -> bool:
    return all(
        any(
            isinstance(data, np.ndarray)
            and data.shape[1:] == pair.expected.shape
            and (data[:, 0] == 1).all()
            for data in pair.case.arguments.values()
        )
        for pair in pairs
    )
