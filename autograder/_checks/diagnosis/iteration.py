"""Rules for an iteration, such as descent, whose results no slip explains."""

import numpy as np

from ..checks import Observation
from ..findings import Finding
from ..values import numbers_in
from .evidence import Evidence

_DIVERGES = Finding(
    "diverges",
    "The iteration diverges: its values blow up. The steps are too long, or go the wrong way. "
    "Check the sign and the scale of each step.",
)
_RANDOM = Finding(
    "random_start",
    "It draws random numbers, as for a random start or a random batch, so its result depends on "
    "chance. The right result does not.",
)
_BLOWN_UP = 1e4


def random_start(evidence: Evidence) -> Finding | None:
    if not (evidence.code and evidence.code.draws_random_numbers and evidence.always_returns):
        return None
    # Chance that mattered would spoil nearly every case.
    is_widespread = len(evidence.failures) > 0.75 * len(evidence.seen)
    return _RANDOM if is_widespread and evidence.known.iterates() else None


def diverges(evidence: Evidence) -> Finding | None:
    # A short run has not had the time to blow up, so a few long ones are enough.
    count = sum(map(_has_blown_up, evidence.seen))
    is_widespread = count >= max(2, len(evidence.failures) / 4)
    has_finite = any(np.isfinite(numbers_in(each.value)).any() for each in evidence.failures)
    return _DIVERGES if is_widespread and has_finite and evidence.known.iterates() else None


def _has_blown_up(seen: Observation) -> bool:
    if seen.passed or not seen.outcome.has_returned:
        return False
    got, expected = (
        np.abs(numbers_in(value)).max(initial=0)
        for value in (seen.outcome.value, seen.case.expected)
    )
    return not got <= _BLOWN_UP * max(expected, 1)
