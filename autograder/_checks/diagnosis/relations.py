"""Rules that find a simple relation between a numeric result and the expected one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..findings import Finding
from ..values import Array, alike
from .evidence import Evidence, Pair, holds

RESULT = Finding("result", "The result {how}.")
UNCHANGED = Finding("argument_unchanged", "is the argument `{argument}`, unchanged")
HISTORY = Finding("history", "holds every step, but only the last is wanted")
CONSTANT = Finding("constant", "is the same whatever the input")
ROUNDED = Finding("rounded", "is right but rounded: return it at full precision")
_ONE_FOR_ANOTHER = Finding("one_for_another", "gives {got} where it should give {expected}")

_Row = tuple[str, str, Callable[[Array], Any]]
"""A name, what is said of the result, and a function."""

# Each makes the student's output from the expected one.
TRANSFORMS: list[_Row] = [
    ("zero", "is always zero", np.zeros_like),
    ("one_minus", "is one minus the right one", lambda e: 1 - e),
    ("squared", "is the square of the right one", np.square),
    ("root", "is the square root of the right one", np.sqrt),
    ("reciprocal", "is the reciprocal of the right one", lambda e: 1 / e),
    ("log", "is the logarithm of the right one", np.log),
    ("exp", "is the exponential of the right one", np.exp),
    ("exp_of_minus", "is the exponential of minus the right one", lambda e: np.exp(-e)),
    ("absolute", "is the absolute value of the right one", np.abs),
    ("sign_alone", "has only the sign of the right one", np.sign),
    ("no_negatives", "has zeros in place of its negative entries", lambda e: np.maximum(e, 0)),
    ("signed_labels", "uses -1 and 1 instead of 0 and 1", lambda e: 2 * e - 1),
    ("truncated", "is cut to whole numbers, as when it is stored in an integer array", np.trunc),
    ("whole", "is rounded to whole numbers", np.round),
    ("transposed", "is transposed", np.transpose),
    ("reversed", "is in reverse order along its last axis", lambda e: e[..., ::-1]),
    ("rows_reversed", "has its rows in reverse order", lambda e: e[::-1]),
    ("sorted", "is sorted, but should keep its order", np.sort),
    ("flattened", "is flattened into one axis", np.ravel),
    ("no_first", "lacks the first of its entries or columns", lambda e: e[..., 1:]),
    ("no_last", "lacks the last of its entries or columns", lambda e: e[..., :-1]),
    ("no_first_row", "lacks its first row", lambda e: e[1:]),
    ("no_last_row", "lacks its last row", lambda e: e[:-1]),
    ("no_zeros", "lacks the entries that should be zero", lambda e: e[e != 0]),
    ("summed", "is summed into one number", np.sum),
    ("averaged", "is averaged into one number", np.mean),
    ("first_alone", "is only the first entry or row of the right one", lambda e: e[0]),
    ("last_alone", "is only the last entry or row of the right one", lambda e: e[-1]),
    ("rows_summed", "is summed over its rows", lambda e: np.atleast_2d(e).sum(axis=0)),
    ("columns_summed", "is summed over its columns", lambda e: e.sum(axis=1)),
    ("over_norm", "is divided by its own length (norm)", lambda e: e / np.linalg.norm(e)),
    ("over_sum", "is divided by its own sum", lambda e: e / e.sum()),
]

# Each makes the expected output from the student's, where that holds something extra.
_REPAIRS: list[_Row] = [
    ("extra_first", "has an extra entry or column at the start", lambda g: g[..., 1:]),
    ("extra_last", "has an extra entry or column at the end", lambda g: g[..., :-1]),
    (HISTORY.name, HISTORY.sentence(), lambda g: g[-1] if g.ndim > 1 else ()),
    ("not_summed", "is not yet summed: its entries add up to the right one", lambda g: g.sum(0)),
    ("columns_not_summed", "is not yet summed over its columns", lambda g: g.sum(1)),
    ("not_averaged", "is not yet averaged: its mean is the right result", lambda g: g.mean(0)),
]


def simple_relation(evidence: Evidence) -> Finding | None:
    how = relation(evidence.pairs)
    return how and RESULT.having(how=how)


def imprecise(evidence: Evidence) -> Finding | None:
    how = imprecision(evidence.pairs) if evidence.pairs else None
    return how and RESULT.having(how=how)


def relation(pairs: Sequence[Pair]) -> Finding | None:
    """How every output relates to the expected one, as in "has the wrong sign"."""
    return next(_relations(pairs), None)


def factors_of(pairs: Sequence[Pair]) -> list[Finding]:
    return list({how: None for pair in pairs if not pair.is_right for how in pair.factors})


def factor(pair: Pair, how: Finding) -> float:
    # A factor such as 1 / lam does not exist at lam = 0. Only a right result fits it there.
    return pair.factors.get(how, 1.0)


def _relations(pairs: Sequence[Pair]) -> Iterator[Finding]:
    wrong = [pair for pair in pairs if not pair.is_right]
    count = sum(pair.got.size for pair in wrong)
    if count < 2:
        return  # One number would fit too many relations by chance.
    if (pinned := _one_for_another(wrong)) is not None:
        # From one pair of values, many relations would follow: 1 for 0 is no "one minus".
        yield from pinned
        return
    # Zeros are within the tolerance of any tiny multiple of the right result.
    if any(pair.got.any() for pair in wrong):
        for how in factors_of(pairs):
            if holds(pairs, lambda p: factor(p, how) * p.expected):  # noqa: B023
                yield how
    for name, said, transform in TRANSFORMS:
        if holds(pairs, lambda p: transform(p.expected)):  # noqa: B023
            yield Finding(name, said)
    for name in wrong[0].case.arguments:
        if holds(pairs, lambda p: p.case.arguments[name]):  # noqa: B023
            yield UNCHANGED.having(argument=name)
    if any(pair.got.size != pair.expected.size for pair in wrong):
        yield from _shapes(wrong)
    elif count >= 3 and all(pair.got.shape == pair.expected.shape for pair in pairs):
        yield from _constants(pairs, wrong)


def _one_for_another(wrong: list[Pair]) -> list[Finding] | None:
    """Findings for wrong numbers that all stand in place of one and the same expected number.

    None where several numbers were expected. Empty where the numbers may not be told.
    """
    if any(pair.got.shape != pair.expected.shape for pair in wrong):
        return None
    got = {*np.concatenate([pair.got.ravel() for pair in wrong])}
    expected = {*np.concatenate([pair.expected.ravel() for pair in wrong])}
    if len(expected) > 1:
        return None
    # Other numbers stay unsaid, since they could spell a hidden input.
    if len(got) > 1 or not got | expected <= {-1, 0, 1}:
        return []
    kind = bool if all(type(pair.case.expected) is bool for pair in wrong) else int
    return [_ONE_FOR_ANOTHER.having(got=kind(got.pop()), expected=kind(expected.pop()))]


def _shapes(wrong: list[Pair]) -> Iterator[Finding]:
    for name, said, repair in _REPAIRS:
        try:
            repaired = [replace(pair, got=np.array(repair(pair.got))) for pair in wrong]
        except (IndexError, ValueError):
            continue
        if all(pair.is_right for pair in repaired):
            yield Finding(name, said)
    if all(p.got.ndim == 2 and p.expected.ndim < 2 and _is_broadcast(p) for p in wrong):
        yield Finding(
            "broadcast",
            "is a matrix, as when a column is broadcast against a flat vector: check the shapes",
        )
    if all(p.got.size == 1 < p.expected.size for p in wrong):
        yield Finding("one_number", "is a single number, but should be an array: check the axis")
    if all(p.got.ndim == 1 and p.expected.ndim == 0 for p in wrong):
        is_by_row = all(p.got.size == p.sizes[0] for p in wrong)
        guess = ", as when a sum or mean is missing" if is_by_row else ""
        yield Finding("vector", f"is a vector, but should be one number{guess}")
    if all(p.expected.ndim == 1 and p.sizes[1] and p.got.shape == p.sizes[:1] for p in wrong):
        yield Finding(
            "wrong_axis", "has an entry for each row of the data: it is taken along the wrong axis"
        )


def _is_broadcast(pair: Pair) -> bool:
    return set(pair.got.shape) <= {pair.expected.size, pair.sizes[0]}


def _constants(pairs: Sequence[Pair], wrong: list[Pair]) -> Iterator[Finding]:
    got = np.concatenate([pair.got.ravel() for pair in wrong])
    expected = np.concatenate([pair.expected.ravel() for pair in wrong])
    if np.ptp(expected) > 0:
        largest, smallest = np.argmax(np.abs(expected)), np.argmin(np.abs(expected))
        ratio, offset = got[largest] / expected[largest], got[smallest] - expected[smallest]
        per_row = np.mean(wrong[0].got - wrong[0].expected) / max(wrong[0].sizes[0], 1)
        # The constants stay unsaid, since a student's code could spell a hidden input in them.
        if holds(pairs, lambda p: np.full_like(p.expected, got[0])):
            yield CONSTANT
        if holds(pairs, lambda p: ratio * p.expected):
            side = "large" if abs(ratio) > 1 else "small"
            yield Finding("constant_factor", "is too {side} by a constant factor", side=side)
        if holds(pairs, lambda p: p.expected + offset):
            side = "high" if offset > 0 else "low"
            yield Finding("offset", "is too {side} by the same constant on every input", side=side)
        if holds(pairs, lambda p: p.expected + per_row * p.sizes[0]):
            yield Finding("offset_per_row", "is off by a constant times the number of rows")
    if np.unique(expected).size > 4 and all(map(_is_reordered, wrong)):
        yield Finding("reordered", "has the right entries, in the wrong order")
    # Each case gets a number of its own here, so a few cases would fit by chance.
    is_widespread = 2 * len(wrong) > len(pairs)
    if is_widespread and all(p.got.any() and np.unique(p.expected).size > 2 for p in wrong):
        if holds(wrong, lambda p: p.expected * np.vdot(p.got, p.expected) / np.sum(p.expected**2)):
            yield Finding(
                "scale",
                "has the right proportions but the wrong scale: check what it is divided by",
            )
        if holds(wrong, lambda p: p.expected + np.mean(p.got - p.expected)):
            yield Finding("shifted", "has one number added to all of its entries")


def _is_reordered(pair: Pair) -> bool:
    return alike(np.sort(pair.got, None), np.sort(pair.expected, None), pair.tolerance)


def imprecision(pairs: Sequence[Pair]) -> Finding | None:
    # A count that is off by one is not imprecise.
    if any(p.got.shape != p.expected.shape or p.tolerance.is_for_whole_numbers for p in pairs):
        return None
    for digits in range(1, 8):
        if all(np.allclose(p.got, p.expected.round(digits), rtol=1e-12, atol=0) for p in pairs):
            return ROUNDED
    if all(np.abs(p.got - p.expected).max() <= 1e-3 * np.abs(p.expected).max() for p in pairs):
        return Finding(
            "imprecise",
            "is nearly right but imprecise: look for rounding, float32, a large epsilon or a loop "
            "that stops early",
        )
    return None
