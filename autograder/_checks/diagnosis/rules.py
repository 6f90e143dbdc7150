"""Names the cause of a wrong answer, but only one that explains every case observed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from ..checks import Case, Observation
from ..compare import ORDINALS, alike
from ..values import as_numbers
from .regions import confinement
from .relations import Pair, imprecision, relation
from .terms import Terms, faulty_term, scaled_terms
from .traits import condition

RAISES = "(raises an exception)"
"""A suspect's output on a case where it has none."""


@dataclass(frozen=True)
class Suspect:
    """A known way of being wrong, by its outputs alone."""

    hint: str
    outputs: Mapping[Case, Any]

    def explains(self, seen: Sequence[Observation]) -> bool:
        return all(self._gives(each) for each in sorted(seen, key=lambda each: each.passed))

    def _gives(self, seen: Observation) -> bool:
        got = RAISES if seen.outcome.raised or seen.outcome.stopped else seen.outcome.value
        return alike(got, self.outputs[seen.case], seen.case.tolerance)


@dataclass(frozen=True)
class Clues:
    mistakes: Sequence[Suspect] = ()
    variants: Sequence[Suspect] = ()
    """The reference, called with one argument altered."""
    terms: Terms = field(default_factory=dict)


def telling(observations: Sequence[Observation]) -> Sequence[Observation]:
    """Nearly every wrong formula is unstable too, and that must not hide the formula's fault."""
    ordinary = [each for each in observations if not each.case.extreme]
    return observations if all(each.passed for each in ordinary) else ordinary


def diagnose(observations: Sequence[Observation], clues: Clues) -> str | None:
    seen = telling(observations)
    if all(each.passed for each in seen):
        return None
    with np.errstate(all="ignore"):
        return next(filter(None, _causes(seen, clues)), None)


def _causes(seen: Sequence[Observation], clues: Clues) -> Iterator[str | None]:
    failed = [each for each in seen if not each.passed]
    outcomes = [each.outcome for each in failed]
    errors = {outcome.raised.summary if outcome.raised else None for outcome in outcomes}
    returned = [o.value for o in outcomes if not (o.raised or o.stopped)]
    if len(returned) == len(failed) and all(value is None for value in returned):
        yield "It returns nothing: a `return` is missing."

    # Exceptions and NaN look the same whatever caused them, so they alone match no mistake.
    if any(map(_has_finite_part, returned)) or (returned and any(each.passed for each in seen)):
        hints = {mistake.hint for mistake in clues.mistakes if mistake.explains(seen)}
        if len(hints) == 1:
            yield hints.pop()

    overflowed = all(
        o.raised.kind == "OverflowError" if o.raised else _has_nan_or_infinity(o.value)
        for o in outcomes
    )
    if all(each.case.extreme for each in failed) and (overflowed or len(returned) == len(failed)):
        fault = (
            "overflows or underflows"
            if overflowed
            else "loses accuracy, as with clipping or an epsilon,"
        )
        yield f"The formula is right on ordinary inputs, but {fault} on extreme ones."
    if len(errors) == 1:
        yield errors.pop()
    asserted = {o.stopped.summary if o.stopped and not o.stopped.detail else None for o in outcomes}
    if len(asserted) == 1:
        yield asserted.pop()
    if overflowed:
        yield (
            "The result holds NaN or infinity: something overflows, is divided by zero, or takes "
            "the logarithm or root of a number that has none."
        )
    if len(returned) == len(failed) and not any(o.outcome.raised for o in seen):
        yield from _numerical_causes(seen, clues)
        yield condition(seen)
    yield _in_two_parts(seen, clues)


def _in_two_parts(seen: Sequence[Observation], clues: Clues) -> str | None:
    """One fault often gives no result on an edge case, and a wrong one on the rest."""
    blank = [not (each.passed or _has_result(each.outcome.value)) for each in seen]
    outcomes = [each.outcome for each in compress(seen, blank)]
    rest = [each for each, is_blank in zip(seen, blank, strict=True) if not is_blank]
    if not outcomes or any(outcome.stopped for outcome in outcomes):
        return None
    how = {
        f"raises {o.raised.summary}"
        if o.raised
        else f"returns {'nothing' if o.value is None else 'NaN or infinity'}"
        for o in outcomes
    }
    if len(how) > 1 or sum(not each.passed for each in rest) < 2:
        return None
    cause = next(filter(None, _causes(rest, clues)), None)
    return cause and f"On some inputs it {how.pop()}. On the others: {cause}"


def _numerical_causes(seen: Sequence[Observation], clues: Clues) -> Iterator[str | None]:
    variant = (each.hint for each in clues.variants if each.explains(seen))
    if all(isinstance(each.case.expected, tuple) for each in seen):
        yield _by_parts(seen, located_only=False)
        yield next(variant, None)
        yield _by_parts(seen, located_only=True)
        return
    pairs = _pairs([(each.case, each.outcome.value, each.case.expected) for each in seen])
    if not pairs or all(pair.is_right for pair in pairs):
        return
    by_terms = bool(clues.terms) and all(
        pair.got.shape == pair.expected.shape and pair.case.via is None for pair in pairs
    )
    if how := relation(pairs):
        yield f"The result {how}."
    if by_terms:
        yield scaled_terms(pairs, clues.terms)
    if sum(pair.got.size for pair in pairs if not pair.is_right) > 1:
        yield next(variant, None)
    if by_terms:
        yield faulty_term(pairs, clues.terms)
    if where := confinement(pairs):
        yield f"In the result, {where}."
    if how := imprecision(pairs):
        yield f"The result {how}."


def _by_parts(seen: Sequence[Observation], located_only: bool) -> str | None:
    """`located_only` settles for saying which of the values is wrong, where another is right."""
    count = len(seen[0].case.expected)
    values = [each.outcome.value for each in seen]
    if not all(isinstance(value, tuple | list) and len(value) == count for value in values):
        return None
    if all(alike(s.outcome.value[::-1], s.case.expected, s.case.tolerance) for s in seen):
        return "The returned values are right, but in the wrong order."
    findings = []
    for index, which in enumerate(ORDINALS[:count]):
        pairs = _pairs([(s.case, s.outcome.value[index], s.case.expected[index]) for s in seen])
        if not pairs:
            return None
        if all(pair.is_right for pair in pairs):
            findings.append(f"The {which} returned value is right.")
        elif how := relation(pairs) or imprecision(pairs):
            findings.append(f"The {which} returned value {how}.")
        elif where := confinement(pairs):
            findings.append(f"In the {which} returned value, {where}.")
        elif located_only:
            findings.append(f"The {which} returned value is wrong.")
        else:
            return None
    if all(finding.endswith(" value is wrong.") for finding in findings):
        return None
    return " ".join(findings)


def _pairs(triples: Sequence[tuple[Case, Any, Any]]) -> list[Pair]:
    pairs = []
    for case, value, wanted in triples:
        got, expected = as_numbers(value), as_numbers(wanted)
        if got is None or expected is None or not got.size or not expected.size:
            return []
        fits = got.squeeze().shape == expected.squeeze().shape
        pairs.append(Pair(case, got.reshape(expected.shape) if fits else got, expected))
    return pairs


def _parts(value: Any) -> list[Any]:
    parts = value if isinstance(value, tuple) else [value]
    return [array for array in map(as_numbers, parts) if array is not None]


def _has_result(value: Any) -> bool:
    return value is not None and _has_finite_part(value)


def _has_finite_part(value: Any) -> bool:
    return not _parts(value) or any(np.isfinite(part).any() for part in _parts(value))


def _has_nan_or_infinity(value: Any) -> bool:
    return any(not np.isfinite(part).all() for part in _parts(value))
