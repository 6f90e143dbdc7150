"""Recognises a loop that ends before it has taken all of its steps."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

import numpy as np

from ..._checks.checks import Observation
from ..._checks.findings import Finding
from ..._checks.values import alike, as_numbers
from .slip import SLIP, THE_IDEA, Slip
from .variants import Slips, Variants

_STOPS_EARLY = Finding(
    "stops_early",
    "It stops early on some inputs: the result is the right one for fewer than `{steps}` steps. "
    "Look for a stopping test or a cap.",
)
_FEW_STEPS = 50


def early_stop(
    variants: Variants, steps: str, slips: Slips, seen: Sequence[Observation]
) -> Slip | None:
    """The slip, if on each case the answer gives what `slips` give after some of the steps."""
    most = 0
    for each in seen:
        if (taken := _steps_taken(variants, steps, slips, each)) is None:
            return None
        most = max(most, taken)
    # A loop that never gets past its first step is no loop.
    return Slip(_STOPS_EARLY.having(steps=steps), "steps", SLIP if most > 1 else THE_IDEA)


def _steps_taken(variants: Variants, steps: str, slips: Slips, seen: Observation) -> int | None:
    case, got = seen.case, seen.outcome.value

    def after(count: int) -> object:
        place = sum(not slip.adjust for slip in slips)
        return variants.output((*slips[:place], _set_to(steps, count), *slips[place:]), case)

    total, end = case.arguments.get(steps), variants.output(slips, case)
    if not seen.outcome.has_returned or type(total) is not int:
        return None
    if alike(got, end, case.tolerance):
        return total

    def distance(value: object) -> float:
        first, second = as_numbers(value), as_numbers(end)
        if first is None or second is None or first.size != second.size:
            return np.inf
        return float(np.linalg.norm(first.ravel() - second.ravel()))

    counts: Sequence[int] = range(total)
    if total > _FEW_STEPS:
        # A long run draws steadily nearer to its end, so the place is found by halving.
        near = bisect_left(counts, -distance(got), key=lambda count: -distance(after(count)))
        counts = [*range(3), *counts[max(near - 2, 0) : near + 2]]
    return next((count for count in counts if alike(got, after(count), case.tolerance)), None)


@cache
def _set_to(steps: str, count: int) -> Slip:
    return Slip(_STOPS_EARLY, "steps", alter=lambda case: {steps: count})
