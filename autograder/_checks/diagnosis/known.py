"""Rules that match an answer's outputs with those of a known wrong answer."""

from collections.abc import Sequence

import numpy as np

from ..checks import Case, Observation
from ..findings import Finding
from ..values import numbers_in
from .evidence import Evidence, WrongAnswer
from .failures import has_finite_part

PROOF_NEEDED = (3, 10, 16, 24)
"""For one slip, two, and so on. With less, one of the many candidates would fit by chance."""


def declared_mistake(evidence: Evidence) -> Finding | None:
    returned = [each.value for each in evidence.failures if each.has_returned]
    # Exceptions and NaN look the same whatever caused them, so they alone match no mistake.
    if not any(map(has_finite_part, returned)):
        if not (returned and any(each.passed for each in evidence.seen)):
            return None
    findings = {each.finding for each in evidence.known.mistakes if each.explains(evidence.seen)}
    return findings.pop() if len(findings) == 1 else None


def reference_with_slips(evidence: Evidence) -> Finding | None:
    return evidence.known.slips(evidence.seen)


def first_that_explains(
    known: Sequence[WrongAnswer], seen: Sequence[Observation]
) -> Finding | None:
    """How a notebook finds slips: among those whose outputs came with its checks."""
    if weight_of_proof(seen) < PROOF_NEEDED[0]:
        return None
    return next((each.finding for each in known if each.explains(seen)), None)


def weight_of_proof(seen: Sequence[Observation], fractions_only: bool = False) -> int:
    """How much it shows that some code has these wrong outputs.

    Each wrong number counts once where results take only a few values, as labels do, and else
    twice. A fraction that is no argument counts twice more. One number alone shows nothing.
    """
    items = fractions = 0
    for each in seen:
        if not each.passed and each.outcome.has_returned and each.outcome.value is not None:
            numbers = numbers_in(each.outcome.value)[:100]
            items += int(np.isfinite(numbers).sum()) if numbers.size else 1
            fractions += computed_fractions(numbers, each.case)
    if items < 2:
        return 0
    values = np.unique(np.concatenate([numbers_in(each.case.expected)[:100] for each in seen]))
    return int(fractions if fractions_only else items * (1 + (values.size > 4)) + 2 * fractions)


def computed_fractions(value: object, case: Case) -> int:
    """How many of a value's numbers are neither whole, nor picked from the arguments."""
    numbers = numbers_in(value)
    fractions = numbers[np.isfinite(numbers) & (numbers != np.round(numbers))]
    return int(np.isin(fractions, numbers_in(case.arguments), invert=True).sum())
