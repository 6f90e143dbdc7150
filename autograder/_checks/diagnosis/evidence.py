"""What the rules look at: an answer's outputs, beside those of known wrong answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..checks import Case, Observation
from ..findings import Finding
from ..outcomes import Outcome
from ..source.answer import AnswerOutline
from ..values import Array, Tolerance, aligned, alike, as_numbers, kind_of
from .factors import named_factors

NO_RESULT = "(no result)"
"""A known wrong answer's output on a case where it raises an exception or does not end."""

Terms = Mapping[str, Mapping[Case, Any]]
"""Where the result is a sum: each term's value on each case."""


@dataclass(frozen=True)
class WrongAnswer:
    """A known way of being wrong, by its outputs alone."""

    finding: Finding
    outputs: Mapping[Case, Any]

    def explains(self, seen: Sequence[Observation]) -> bool:
        failed_first = sorted(seen, key=lambda each: each.passed)
        return all(gives(each, self.outputs[each.case]) for each in failed_first)


def gives(seen: Observation, output: Any) -> bool:
    """Whether an answer did on a case what a known wrong answer does."""
    got = seen.outcome.value if seen.outcome.has_returned else NO_RESULT
    return got is output or alike(got, output, seen.case.tolerance)


@dataclass(frozen=True)
class KnownOutputs:
    """What the course knows of a question, besides the expected values."""

    mistakes: Sequence[WrongAnswer] = ()
    slips: Callable[[Sequence[Observation]], Finding | None] = lambda seen: None
    """Finds the slips with which the reference gives these outcomes."""
    terms: Terms = field(default_factory=dict)
    bare_calls: Sequence[WrongAnswer] = ()
    """Each earlier question's reference, called on this one's arguments."""
    iterates: Callable[[], bool] = lambda: False
    """Whether the reference moves step by step from a start, as descent does."""
    is_needed: Callable[[str], bool] = lambda argument: True
    """Whether every right answer must use an argument."""
    may_name: Callable[[Any], bool] = lambda label: True
    """Whether a key or a column can be named without giving a hidden input away."""


@dataclass(frozen=True)
class Trait:
    """Something that an argument may be, such as zero. Its finding takes an `argument`."""

    finding: Finding
    holds: Callable[[Any], Any]
    is_zero: bool = False


@dataclass(frozen=True)
class RuleSet:
    """What one subject adds to the general rules. It applies where the inputs look like its own."""

    applies: Callable[[Sequence[Case]], bool]
    data: Callable[[Case], Array | None]
    """The argument whose rows and columns factors such as n refer to."""
    first_entry: Callable[[Sequence["Pair"]], Finding | None] = lambda pairs: None
    """What entry 0 of the result means, where it means something."""
    array_traits: Sequence[Trait] = ()

    def sizes(self, case: Case) -> tuple[int, int]:
        """The data's rows and columns, or 0 where it has none."""
        data = self.data(case)
        return (0, 0) if data is None else (len(data), data.shape[1] if data.ndim > 1 else 0)


@dataclass(frozen=True)
class Pair:
    """A numeric output beside the expected one."""

    case: Case
    got: Array
    expected: Array
    tolerance: Tolerance
    rule_set: RuleSet

    def fits(self, predicted: Any) -> bool:
        return alike(self.got, predicted, self.tolerance)

    @cached_property
    def is_right(self) -> bool:
        return self.fits(self.expected)

    @cached_property
    def sizes(self) -> tuple[int, int]:
        return self.rule_set.sizes(self.case)

    @cached_property
    def factors(self) -> dict[Finding, float]:
        return named_factors(self.case.arguments, *self.sizes)


def holds(pairs: Sequence[Pair], predict: Callable[[Pair], Any]) -> bool:
    """Whether `predict` gives the student's output on every case."""
    try:
        return all(pair.fits(predict(pair)) for pair in sorted(pairs, key=lambda p: p.is_right))
    except (IndexError, KeyError, ValueError):  # the rule makes no sense for this shape
        return False


@dataclass(frozen=True)
class Evidence:
    """All that a rule is given. At least one of the observations has failed."""

    seen: Sequence[Observation]
    known: KnownOutputs
    rule_set: RuleSet
    code: AnswerOutline | None = None

    @cached_property
    def failures(self) -> list[Outcome]:
        return [each.outcome for each in self.seen if not each.passed]

    @cached_property
    def always_returns(self) -> bool:
        return all(outcome.has_returned for outcome in self.failures)

    @cached_property
    def expects_tuples(self) -> bool:
        return all(isinstance(each.case.expected, tuple) for each in self.seen)

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each result beside the expected one. Empty unless all are numeric, and some are wrong."""
        pairs = self.pairs_of(lambda value: value) if not self.expects_tuples else []
        return [] if all(pair.is_right for pair in pairs) else pairs

    def pairs_of(self, part: Callable[[Any], Any]) -> list[Pair]:
        """The pairs of one part of each result. Empty unless all of those are numbers."""
        pairs = []
        for each in self.seen if self.always_returns else []:
            wanted = part(each.case.expected)
            value = aligned(each.outcome.value, each.case.expected, each.case.tolerance)
            got, expected = as_numbers(part(value)), as_numbers(wanted)
            if got is None or expected is None or not got.size or not expected.size:
                return []
            if got.squeeze().shape == expected.squeeze().shape:
                got = got.reshape(expected.shape)
            tolerance = kind_of(wanted).suited(replace(each.case.tolerance, up_to=None), wanted)
            pairs.append(Pair(each.case, got, expected, tolerance, self.rule_set))
        return pairs
