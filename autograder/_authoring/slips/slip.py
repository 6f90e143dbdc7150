"""A slip: one small change to the reference that can be described, priced and composed.

`Variants` runs the reference with any slips, and keeps what it gives for the rest of the batch.
"""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from ..._checks.checks import Case, Observation
from ..._checks.diagnosis.evidence import NO_RESULT
from ..._checks.findings import Finding
from ..._checks.lending import fresh
from ..._checks.local import LocalAnswer
from ..._checks.objects import detached
from ..._checks.values import is_table, kind_of, walk
from ..._checks.values.kinds.numeric import Numeric
from ..._errors import UserError
from ..building import reference_on
from ..runner import TooLong, count_lines, run_limited, variant_seconds
from .program import Edit, Program

if TYPE_CHECKING:
    from ..model import CodeQuestion

# How grave a slip is, as a multiple of the course's `slip_cost`.
SLIP, HALF_THE_IDEA, THE_IDEA = 1.0, 2.0, math.inf

# How seldom students make it. Common slips are tried in more combinations.
COMMON, UNCOMMON, RARE = 1, 2, 3

Alter = Callable[[Case], dict[str, Any]]
"""Gives the arguments that differ from the case's own."""
Adjust = Callable[[Any, Case, Callable[..., Any]], Any]
"""Gives a new result from the old one. It may run the code again, with further slips."""


@dataclass(frozen=True, eq=False)
class Slip:
    """One typical mistake, as a change to the reference, with its words and its gravity.

    It has one of `mistake`, `alter`, `edit` and `adjust`, which apply in that order.
    """

    finding: Finding
    target: str
    """What it changes. Two slips with one target are never combined."""
    gravity: float = SLIP
    rarity: int = UNCOMMON
    mistake: Callable[..., Any] | None = None
    """A declared mistake, which takes the place of the reference."""
    alter: Alter | None = None
    edit: Edit | None = None
    adjust: Adjust | None = None
    cost: float | None = None
    """The share of the question that the course gave it."""
    is_factor: bool = False
    is_fixed: bool = False
    """It adds the reference's own value of a term, which is wrong once the code has changed."""
    alone: Finding | None = None
    """What is said where it is the only slip, if that is more."""
    narrow: Callable[[Observation], Observation] | None = None
    """For an answer that returns more than is wanted, this takes the part that counts."""


def set_to(argument: str, value: float) -> Slip:
    """A step of the search, which no student is told of."""
    return Slip(Finding("none", ""), "", alter=lambda case: {argument: value})


Slips = tuple[Slip, ...]
"""A combination of slips. Any that adjust the result stand last."""

_UNSUITED = (RuntimeError, ArithmeticError, LookupError, TypeError, ValueError, AttributeError)


class Variants:
    """Runs a question's reference with slips, and caches the outputs for the class."""

    def __init__(self, question: "CodeQuestion") -> None:
        self._question = question
        self._outputs: dict[tuple[Slips, Case], Any] = {}
        self._functions: dict[Slips, Callable[..., Any] | None] = {}
        self.work = cache(self._work)
        self.program: Program | None = None
        """None where the reference cannot be copied out as source."""
        with contextlib.suppress(UserError):
            self.program = Program(question.reference, question.name)

    def output(self, slips: Slips, case: Case) -> Any:
        """What the reference gives with these slips, or `NO_RESULT`."""
        count = sum(slip.adjust is None for slip in slips)
        value = self._run(slips[:count], case)
        if value is not NO_RESULT:
            for slip in slips[count:]:
                assert slip.adjust
                try:
                    value = slip.adjust(
                        value, case, lambda *more: self._run(slips[:count] + more, case)
                    )
                except _UNSUITED:
                    return NO_RESULT
        return value

    def as_answer(self, slips: Slips, like: Case) -> Callable[..., Any]:
        """A function or class with these slips, for a check that calls it as it likes."""
        if self.program:
            self.program.passes_left = math.inf
        if like.via or not any(slip.alter or slip.adjust for slip in slips):
            return self._function(slips) or self._question.reference

        def answer(*values: Any, **named: Any) -> Any:
            arguments = dict(zip(like.arguments, values, strict=False)) | named
            expected = self._question.reference(**fresh(arguments))
            return self.output(slips, replace(like, arguments=arguments, expected=expected))

        return answer

    def _work(self, case: Case) -> float:
        """How costly a run is. It counts lines and not time, so that every machine agrees."""
        calls = [reference_on(self._question, case) for _ in range(2)]
        lines = self._question.run_set_up("the reference", partial(count_lines, *calls))
        return (20 + lines) * (1 + size_of(case) / 2000)

    def _run(self, slips: Slips, case: Case) -> Any:
        if not slips and case in self._question.reference_seconds:
            return case.expected
        if (key := (slips, case)) not in self._outputs:
            self._outputs[key] = self._compute(slips, case)
        return self._outputs[key]

    def _compute(self, slips: Slips, case: Case) -> Any:
        limits = self._question.settings.limits
        seconds = variant_seconds(self._question.reference_seconds.get(case, 0), limits)
        if any(slip.mistake for slip in slips):
            seconds = limits.call_seconds
        if self.program and self.program.may_run_on:
            is_known = case in self._question.reference_seconds
            self.program.passes_left = self.work(case) if is_known else math.inf
        for slip in slips:
            # Where there is no such argument, as with 1 / lam at lam = 0, the case stays as it is.
            with contextlib.suppress(*_UNSUITED):
                if slip.alter:
                    case = replace(case, arguments=case.arguments | slip.alter(case))
        function = self._function(slips)
        return (
            output_of(self._question.as_answer(function), seconds, case) if function else NO_RESULT
        )

    def _function(self, slips: Slips) -> Callable[..., Any] | None:
        edits = tuple(slip for slip in slips if slip.edit is not None)
        if mistake := next((slip.mistake for slip in slips if slip.mistake), None):
            return mistake
        if not self.program or not (edits or self.program.may_run_on):
            return self._question.reference
        if edits not in self._functions:
            try:
                self._functions[edits] = self.program.edited([s.edit or {} for s in edits])
            except Exception:  # The edits do not go together, or the copy lacks something.
                self._functions[edits] = None
        return self._functions[edits]


def output_of(answer: LocalAnswer, seconds: float, case: Case, megabytes: float = 0) -> Any:
    try:
        outcome = run_limited(lambda: case.run(answer), seconds, megabytes)
    except TooLong:
        return NO_RESULT
    return detached(outcome.value) if outcome.has_returned else NO_RESULT


def is_small(case: Case) -> bool:
    return size_of(case) <= 500


def size_of(case: Case) -> int:
    parts = walk([case.arguments, case.expected])
    return sum(
        math.prod(p.shape)
        if (isinstance(kind_of(p), Numeric) or is_table(p)) and hasattr(p, "shape")
        else 1
        for p in parts
    )
