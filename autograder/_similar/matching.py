"""Finds the pairs through indexes of who has what, so that strangers are never compared."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from math import log2
from typing import NamedTuple, TypeVar

from .work import ComparedWork

_Key = TypeVar("_Key", bound=Hashable)

_RING = 8
"""So many may share one source without making it look common."""
_FEWEST_BITS = 14
_SECOND_BITS = 2
"""One function, however long, falls short of a pair by this much."""
_UNSHARED_BITS = 2
_RUN_BITS = 0.5
_FEWEST_RUNS = 8
_IDENTICAL_BITS = 1000


class Match(NamedTuple):
    """Two students' work, what they have in common, and how unlikely that is."""

    bits: float
    first: ComparedWork
    second: ComparedWork
    is_identical: bool
    fingerprints: dict[int, int]
    """The shared fingerprints that count, each with how many submissions have it."""
    runs: set[int]


def find_matches(works: Sequence[ComparedWork]) -> list[Match]:
    """The pairs within one class. The strongest comes first."""
    everyone = range(len(works))
    return _nearest(_Index(works), everyone, everyone)


def find_matches_across(
    earlier: Sequence[ComparedWork], present: Sequence[ComparedWork]
) -> list[Match]:
    """The pairs whose `first` is earlier work and whose `second` is present work.

    What is rare is judged in the two classes together.
    """
    index = _Index([*earlier, *present])
    return _nearest(index, range(len(earlier), len(index.works)), range(len(earlier)))


def _nearest(index: "_Index", seekers: range, among: range) -> list[Match]:
    found: dict[tuple[int, int], Match] = {}
    for one in seekers:
        # A source that fifty share must not make a thousand pairs.
        nearest = sorted(index.matches(one, among), key=lambda each: (-each[1].bits, each[0]))
        for pair, match in nearest[: _RING - 1]:
            if pair not in found or found[pair].bits < match.bits:
                found[pair] = match
    return [found[pair] for pair in sorted(found, key=lambda pair: (-found[pair].bits, pair))]


class _Index:
    def __init__(self, works: Sequence[ComparedWork]) -> None:
        self.works = works
        # Each pair is one more chance of an accident.
        self.needed = max(_FEWEST_BITS, 4 + 2 * log2(len(works) or 1))
        self.fingerprints = _holders([w.fingerprints for w in works], max(50, len(works) // 20))
        self.runs = _holders([w.runs for w in works], _RING)
        self.files = _holders([[w.files] if _is_personal(w) else [] for w in works], len(works))

    def matches(self, one: int, among: range) -> Iterator[tuple[tuple[int, int], Match]]:
        work = self.works[one]
        most = self.needed - _SECOND_BITS
        fingerprints = {
            key: min(t.bits, most)
            for key, t in work.fingerprints.items()
            if key in self.fingerprints
        }
        at_most: defaultdict[int, float] = defaultdict(float)
        for key, bits in fingerprints.items():
            for other in self.fingerprints[key]:
                at_most[other] += bits
        most_of_it = max(self.needed, sum(fingerprints.values()) * 2 / 3)
        ring = {other for other, bits in at_most.items() if bits >= most_of_it}
        ring = ring if len(ring) <= _RING else set()
        runs = Counter(other for run in work.runs for other in self.runs.get(run, ()))
        prose = {other: _RUN_BITS * count for other, count in runs.items() if count >= _FEWEST_RUNS}
        identical = set(sorted(self.files.get(work.files, ()))[:_RING])

        for other in (at_most.keys() | prose.keys() | identical) - {one}:
            if other not in among:
                continue
            theirs = self.works[other]
            bits = prose.get(other, 0) + _IDENTICAL_BITS * (other in identical)
            if bits + at_most[other] < self.needed or (work.group and work.group == theirs.group):
                continue
            shared = {key: fingerprints[key] for key in fingerprints if key in theirs.fingerprints}
            bits += self._worth(shared, work, theirs, ring | {one, other})
            if bits >= self.needed:
                a, b = sorted((one, other))
                counts = {key: len(self.fingerprints[key]) for key in shared}
                words = self.runs.keys() & (work.runs & theirs.runs) if other in prose else set()
                first, second = self.works[a], self.works[b]
                yield (a, b), Match(bits, first, second, other in identical, counts, words)

    def _worth(
        self, shared: dict[int, float], one: ComparedWork, other: ComparedWork, suspects: set[int]
    ) -> float:
        bits = {"code": 0.0, "outputs": 0.0}
        for key, own in shared.items():
            theirs = other.fingerprints[key]
            bits[theirs.kind] += min(own, theirs.bits, self._rarity(key, suspects))
        # Among many answers a few agree by accident, so those that differ count against a copy.
        unshared = min(
            sum(
                fingerprint.kind == "code" and key not in b.fingerprints
                for key, fingerprint in a.fingerprints.items()
            )
            for a, b in ((one, other), (other, one))
        )
        # Wrong outputs survive a rewrite of the code, so they keep their worth.
        return max(bits["code"] - _UNSHARED_BITS * unshared, 0) + bits["outputs"]

    def _rarity(self, key: int, suspects: set[int]) -> float:
        """How rare a fingerprint is, in bits, by the share of the rest of the class that has it."""
        others = len(self.fingerprints[key]) - len(self.fingerprints[key] & suspects)
        return log2((len(self.works) - len(suspects)) / others) if others else float("inf")


def _holders(keys: Sequence[Iterable[_Key]], most: int) -> dict[_Key, set[int]]:
    """Who has each key, for those that at least two and at most `most` have."""
    counts = Counter(key for own in keys for key in own)
    holders: dict[_Key, set[int]] = {}
    for holder, own in enumerate(keys):
        for key in own:
            if 2 <= counts[key] <= most:
                holders.setdefault(key, set()).add(holder)
    return holders


def _is_personal(work: ComparedWork) -> bool:
    """Untouched handouts are identical too, and so are the shortest of answers."""
    code = sum(
        fingerprint.bits for fingerprint in work.fingerprints.values() if fingerprint.kind == "code"
    )
    return bool(work.files) and code + _RUN_BITS * len(work.runs) >= _FEWEST_BITS / 2
