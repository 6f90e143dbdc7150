"""Finds the wanted result in an answer that returns more, such as a loss with its gradient."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from operator import itemgetter
from typing import Any

import numpy as np

from ..checks import Observation
from ..findings import Finding, Mismatch, joined, ordinal
from ..values import alike, as_numbers, conform
from .evidence import Evidence
from .relations import HISTORY, RESULT

_EXTRA = Finding("extra_values", "It returns more values than are wanted. Keep only the {which}.")
_MOST_VALUES = 4
"""With more, an answer could hand in every guess at once."""


@dataclass(frozen=True)
class WantedPart:
    finding: Finding
    take: Callable[[Observation], Any]

    def of(self, seen: Observation) -> Observation:
        """What would have been seen, had the answer returned this part alone."""
        try:
            value = self.take(seen)
        except (LookupError, TypeError):
            return seen
        passed = alike(value, seen.case.expected, seen.case.tolerance)
        return Observation(seen.case, replace(seen.outcome, value=value), passed)


def wanted_part(evidence: Evidence) -> WantedPart | None:
    """Of the parts that have the right shape on every case, the one that is most often right."""
    seen = evidence.seen
    fitting = [p for p in _parts(evidence) if all(_has_right_shape(p.of(each)) for each in seen)]
    return max(fitting, key=lambda part: sum(part.of(each).passed for each in seen), default=None)


def _parts(evidence: Evidence) -> Iterator[WantedPart]:
    seen = evidence.seen
    if all(map(_has_right_shape, seen)):
        return
    if all(map(_has_an_item_for_each_step, seen)) and evidence.known.iterates():
        yield WantedPart(RESULT.having(how=HISTORY), _last_step)
    count = _common_count([each.outcome.value for each in seen])
    wanted = _common_count([each.case.expected for each in seen]) if evidence.expects_tuples else 1
    if 0 < wanted < count <= _MOST_VALUES:
        for kept in combinations(range(count), wanted):
            which = joined("and", list(map(ordinal, kept)), " and ")
            yield WantedPart(_EXTRA.having(which=which), partial(_kept_values, kept))


def _last_step(seen: Observation) -> Any:
    """A history that leaves out the start is empty after no steps, which is no further fault."""
    return seen.outcome.value[-1] if len(seen.outcome.value) else seen.case.expected


def _kept_values(kept: Sequence[int], seen: Observation) -> Any:
    value = seen.outcome.value
    return itemgetter(*kept)(list(value.values()) if isinstance(value, dict) else value)


def _common_count(results: Sequence[Any]) -> int:
    """How many values each result holds, or 0. A list that could be one array is one value."""
    counts = {
        len(each)
        if isinstance(each, tuple | dict) or (isinstance(each, list) and as_numbers(each) is None)
        else 0
        for each in results
    }
    return counts.pop() if len(counts) == 1 else 0


def _has_an_item_for_each_step(seen: Observation) -> bool:
    value = seen.outcome.value
    counts = [each for each in seen.case.arguments.values() if type(each) is int]
    is_table = isinstance(value, np.ndarray) and (value.ndim > 1 or not value.size)
    is_sequence = is_table or isinstance(value, list)
    return is_sequence and any(len(value) - count in (0, 1) for count in counts)


def _has_right_shape(seen: Observation) -> bool:
    try:
        conform(seen.outcome.value, seen.case.expected)
    except Mismatch:
        return False
    return True
