"""From verdicts to points. The grader, the audit and otter's test cases all go by this."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._checks.checks import Check, Verdict
from .._checks.findings import Finding, Mismatch

_COUNTS_WITH_THE_REST = Finding(
    "counts_with_the_rest", "It passes, but counts only if the other checks pass too."
)


@dataclass(frozen=True)
class Score:
    points: float
    verdicts: list[Verdict]
    """As they count: a check earns its points unless its verdict here has a failure."""
    is_full: bool
    """On a question worth nothing, whether every check passed. Follow-through goes by it."""


def score(checks: Sequence[Check], verdicts: Sequence[Verdict]) -> Score:
    """Add up the checks that passed.

    An answer that fails only checks worth nothing is still wrong, so it loses the cheapest hidden
    check. It is a hidden one, since public verdicts are shown before any hidden check runs.
    """
    counted = list(verdicts)
    failed = [check for check, verdict in zip(checks, verdicts, strict=True) if verdict.failure]
    hidden = [index for index, check in enumerate(checks) if check.points and not check.public]
    if failed and hidden and not any(check.points for check in failed):
        cheapest = min(hidden, key=lambda index: checks[index].points)
        counted[cheapest] = Verdict(Mismatch(_COUNTS_WITH_THE_REST))
    earned = [0 if v.failure else check.points for check, v in zip(checks, counted, strict=True)]
    worth = [check.points for check in checks]
    is_full = earned == worth if any(worth) else not failed
    return Score(round(float(sum(earned)), 4), counted, is_full)
