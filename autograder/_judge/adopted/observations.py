"""Compares the values that the tests saw of a student's answer with those of the solution."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._checks.checks import CaseCheck, Observation
from ..._checks.outcomes import Outcome
from ..._checks.values import digest
from ..._protocol.messages import Seen
from ..._protocol.wire import unpacked
from ..cell_report import Sources
from .agreement import Freedom, agrees
from .session import TestRun
from .solution import Expected, Solved


@dataclass(frozen=True, eq=False)
class Compared:
    """One value that a test saw of the answer, beside the solution's."""

    expected: Expected
    observation: Observation
    """It has passed only within the usual, narrow tolerance."""
    agrees: bool

    @property
    def differs(self) -> bool:
        """Whether it shows the answer to be wrong."""
        return self.expected.is_binding and not self.agrees

    @cached_property
    def digest(self) -> bytes:
        outcome = self.observation.outcome
        return outcome.raised.kind.encode() if outcome.raised else digest(outcome.value)


def compared(expected: Expected, seen: Seen, freedom: Freedom, sources: Sources) -> Compared:
    if seen.failed:
        outcome = Outcome(raised=sources.raised(seen.failed))
        return Compared(expected, _observed(expected, outcome), False)
    is_bytes = type(seen.value) is np.ndarray and seen.value.dtype == np.uint8
    data = seen.value.tobytes() if is_bytes else b""
    if data and data == expected.data:
        same = Observation(expected.case, Outcome(expected.case.expected), passed=True)
        return Compared(expected, same, True)
    value: Any = unpacked(data)
    observed = _observed(expected, Outcome(value))
    if observed.passed or expected.is_strict:
        return Compared(expected, observed, observed.passed)
    return Compared(expected, observed, agrees(value, expected.case.expected, freedom))


def _observed(expected: Expected, outcome: Outcome) -> Observation:
    with np.errstate(all="ignore"):
        return CaseCheck("", 0, False, [expected.case]).verdict_on([outcome]).observations[0]


def of_case(
    solved: Solved, index: int, seen: Sequence[Seen], sources: Sources
) -> Iterator[Compared]:
    """Compare the variables and calls that one test case saw.

    It stops at the first call whose arguments differ from those that the solution got.
    """
    by_key = {each.key: each for each in seen}
    for expected in solved.variables:
        if expected.key in by_key:
            yield compared(expected, by_key[expected.key], solved.freedom, sources)
    for expected in solved.calls[index]:
        if call := by_key.get(expected.key):
            if call.mark != expected.mark:
                return
            yield compared(expected, call, solved.freedom, sources)


def of_run(solved: Solved, run: TestRun, sources: Sources) -> list[Compared]:
    cases = run.cases.items()
    return [each for index, case in cases for each in of_case(solved, index, case.seen, sources)]


def outputs_of(every: Sequence[Compared], start: str = "") -> str:
    """A digest that answers with the same wrong results share."""
    whole = hashlib.sha256(start.encode())
    for each in every:
        whole.update(b"-" if each.observation.passed else each.digest)
    return whole.hexdigest()[:12]
