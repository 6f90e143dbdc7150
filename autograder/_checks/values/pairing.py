"""Pairs the items of an answer with the expected ones, where their order is free.

Sorting alone is not enough: two rows that are within the tolerance of each other in one column may
sort either way. So sorting gives a first pairing, and augmenting paths mend the rest.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .table import Array

_MOST_MISSES = 10
"""One item with no partner fails the answer. Going on only makes the failure easier to read."""
_HUGE = 1e150


class ItemNumbers(NamedTuple):
    """Numbers that describe the items, with one row for each."""

    got: Array
    expected: Array
    allowed: Array
    """How far each number may be from the expected one."""
    may_negate: bool = False


def pairing(blocks: Sequence[ItemNumbers]) -> Array:
    """For each expected item, the position of its partner in the answer.

    If some order puts every item within the tolerance, this is one.
    """
    return _Pairing(blocks).order()


def _finite(numbers: Array) -> Array:
    return np.nan_to_num(numbers, nan=_HUGE, posinf=_HUGE, neginf=-_HUGE)


class _Pairing:
    def __init__(self, blocks: Sequence[ItemNumbers]) -> None:
        self._blocks = [
            ItemNumbers(_finite(got), _finite(wanted), np.nan_to_num(allowed, posinf=0), may_negate)
            for got, wanted, allowed, may_negate in blocks
        ]
        count = len(blocks[0].got)
        # Each item gets one number, its key. Partners' keys are within `slack` of each other.
        got_keys, keys, slack = np.zeros((3, count))
        rng = np.random.default_rng(0)
        for block in self._blocks:
            weights = rng.uniform(1, 2, size=block.got.shape[1:])
            fold = np.abs if block.may_negate else np.positive
            got_keys += fold(block.got @ weights)
            keys += fold(block.expected @ weights)
            slack += (block.allowed + 1e-12 * np.abs(block.expected)) @ weights
        self._by_key = np.argsort(got_keys, kind="stable")
        self._expected_by_key = np.argsort(keys, kind="stable")
        self._starts = np.searchsorted(got_keys[self._by_key], keys - slack, "left")
        self._ends = np.searchsorted(got_keys[self._by_key], keys + slack, "right")
        self._partner, self._owner = np.full((2, count), -1)
        """By expected item, and by the answer's. Each holds the other's position, or -1."""

    def order(self) -> Array:
        expected, got = self._expected_by_key, self._by_key
        fit = self._fit(expected, got)
        self._partner[expected[fit]], self._owner[got[fit]] = got[fit], expected[fit]
        misses = 0
        for item in expected[~fit].tolist():
            if not self._find_partner(item):
                misses += 1
            if misses > _MOST_MISSES:
                break
        self._partner[expected[self._partner[expected] < 0]] = got[self._owner[got] < 0]
        return self._partner

    def _fit(self, items: Array | int, candidates: Array) -> Array:
        fit = np.ones(len(candidates), bool)
        for block in self._blocks:
            got, expected = block.got[candidates], block.expected[items]
            is_near = (np.abs(got - expected) <= block.allowed[items]).all(axis=1)
            if block.may_negate:
                is_near |= (np.abs(got + expected) <= block.allowed[items]).all(axis=1)
            fit &= is_near
        return fit

    def _find_partner(self, start: int) -> bool:
        """Give an item a partner, if need be by moving other items on to other partners."""
        reached_from: dict[int, int] = {}
        pending, tried = deque([start]), set[bytes]()
        while pending:
            item = pending.popleft()
            numbers = b"".join(block.expected[item].tobytes() for block in self._blocks)
            if numbers in tried:
                continue
            tried.add(numbers)
            near = self._by_key[self._starts[item] : self._ends[item]]
            for candidate in near[self._fit(item, near)].tolist():
                if candidate in reached_from:
                    continue
                reached_from[candidate] = item
                if self._owner[candidate] < 0:
                    self._move_along(candidate, reached_from)
                    return True
                pending.append(int(self._owner[candidate]))
        return False

    def _move_along(self, free: int, reached_from: dict[int, int]) -> None:
        while free >= 0:
            item = reached_from[free]
            left = int(self._partner[item])
            self._partner[item], self._owner[free] = free, item
            free = left
