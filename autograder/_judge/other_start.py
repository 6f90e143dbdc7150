"""Finds out whether an iteration is right but for where it starts, as after a random start."""

from collections.abc import Sequence

import numpy as np

from .._authoring.model import CodeQuestion
from .._authoring.slips.slip import Slip, Slips
from .._checks.checks import Case, CaseCheck, Observation
from .._checks.diagnosis.evidence import gives
from .._checks.findings import Finding
from .._checks.outcomes import Calls
from .._checks.values import Array, as_numbers
from .remote import RemoteAnswer

_RANDOM_START = Finding("random_start", "It has a random start. Start where the question says.")
_OTHER_START = Finding("other_start", "It starts from another point than the question says.")


def other_start(
    question: CodeQuestion, answer: RemoteAnswer, seen: Sequence[Observation], is_random: bool
) -> Slips:
    """Asked for no steps, an answer returns its start.

    Chance is seeded anew for each check, so the same calls draw the same starts again.
    """
    if not (question.slips and (loop := question.slips.iteration)):
        return ()
    starts: dict[Case, Array] = {}
    for check in question.checks:
        if isinstance(check, CaseCheck) and check.calls:
            calls = [tuple((case.arguments | {loop.steps: 0}).values()) for case in check.cases]
            for case, outcome in zip(check.cases, answer.each(Calls(calls)), strict=True):
                start, end = as_numbers(outcome.value), as_numbers(case.expected)
                if start is None or end is None or start.size != end.size:
                    return ()
                if np.isfinite(start).all():
                    starts[case] = start.reshape(end.shape)
    if any(each.case not in starts for each in seen):
        return ()
    # An answer that ignores the number of steps returns its end, from which nothing would move.
    if 2 * sum(gives(each, starts[each.case]) for each in seen) > len(seen):
        return ()
    further = question.slips.explain_from(starts, seen)
    slip = Slip(_RANDOM_START if is_random else _OTHER_START, "start")
    return () if further is None else (slip, *further)
