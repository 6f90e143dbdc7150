"""The rule that finds the region of an array, such as a column, in which all the errors lie."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..findings import Finding
from ..values import Array
from .evidence import Evidence, Pair
from .relations import relation

_IN_RESULT = Finding("region", "In the result, {region}.")
_AND_HOW = Finding("and_how", "{region}: that part {how}")
_ONLY = Finding("only", "only {part} is wrong")
_ONLY_ENTRIES = Finding("only_entries", "only the entries {which} are wrong")
_ALL_BUT = Finding("all_but", "{part} is right, and the others are not")
_AFTER_TWO = Finding("after_two", "the first two entries are right, and the later ones are not")
_LEFT_AT_ZERO = Finding("left_at_zero", "some entries are left at zero, and the rest are right")
_BY_ARGUMENT = Finding("where", "where `{argument}` is {sign}")
_BY_EXPECTED = Finding("should_be", "that should be {sign}")
_SIGNS = {"zero": 0, "negative": -1, "positive": 1}

_Select = Callable[[Pair], Any]


def wrong_region(evidence: Evidence) -> Finding | None:
    region = region_of_errors(evidence.pairs)
    return region and _IN_RESULT.having(region=region)


def region_of_errors(pairs: Sequence[Pair]) -> Finding | None:
    """Say where in the arrays the errors lie, as in "only the last column is wrong".

    It adds how that part is wrong, where that is plain.
    """
    if not pairs or any(pair.got.shape != pair.expected.shape for pair in pairs):
        return None
    for region, select in _regions(pairs):
        try:
            masks = [_mask(pair, select) for pair in pairs]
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
            is_large = region.name in (_ALL_BUT.name, _AFTER_TWO.name)
            if _share_wrong(inside) >= (0.9 if is_large else 0.5):
                how = None if region == _LEFT_AT_ZERO else relation(inside)
                return _AND_HOW.having(region=region, how=how) if how else region
    return None


def _share_wrong(pairs: Sequence[Pair]) -> float:
    right = [
        np.abs(pair.got - pair.expected) <= pair.tolerance.around(pair.expected)
        for pair in pairs
        if not pair.is_right
    ]
    return 1 - float(np.concatenate(right).mean()) if right else 0.0


def _mask(pair: Pair, select: _Select) -> Array:
    mask = np.zeros(pair.expected.shape, dtype=bool)
    mask[select(pair)] = True
    return mask


def _within(pair: Pair, mask: Array) -> Pair:
    return replace(pair, got=pair.got[mask], expected=pair.expected[mask])


def _regions(pairs: Sequence[Pair]) -> Iterator[tuple[Finding, _Select]]:
    axes = {pair.expected.ndim for pair in pairs}
    if axes == {1}:
        first = pairs[0].rule_set.first_entry(pairs) or Finding("first_entry", "the first entry")
        yield _ONLY.having(part=first), lambda _: 0
        yield _ONLY.having(part=Finding("last_entry", "the last entry")), lambda _: -1
        yield _AFTER_TWO, lambda _: np.s_[2:]
        yield _ALL_BUT.having(part=first), lambda _: np.s_[1:]
    if axes == {2}:
        first = Finding("first_row", "the first row")
        yield _ONLY.having(part=Finding("first_column", "the first column")), lambda _: np.s_[:, 0]
        yield _ONLY.having(part=Finding("last_column", "the last column")), lambda _: np.s_[:, -1]
        yield _ONLY.having(part=first), lambda _: 0
        yield _ONLY.having(part=Finding("last_row", "the last row")), lambda _: -1
        yield _ALL_BUT.having(part=first), lambda _: np.s_[1:]
    for name in pairs[0].case.arguments:
        shapes = (
            (getattr(p.case.arguments.get(name), "shape", ()), p.expected.shape) for p in pairs
        )
        if all(given == expected != () for given, expected in shapes):
            for sign in _SIGNS:
                which = _BY_ARGUMENT.having(argument=name, sign=sign)
                yield _ONLY_ENTRIES.having(which=which), partial(_with_sign, name, sign)
    for sign in _SIGNS:
        which = _BY_EXPECTED.having(sign=sign)
        yield _ONLY_ENTRIES.having(which=which), partial(_with_sign, None, sign)
    yield _LEFT_AT_ZERO, lambda pair: pair.got == 0


def _with_sign(argument: str | None, sign: str, pair: Pair) -> Any:
    return np.sign(pair.case.arguments[argument] if argument else pair.expected) == _SIGNS[sign]
