"""Rules for an answer that gives no usable result, or diverges, or whose code shows the fault."""

from collections import Counter
from typing import Any

import numpy as np

from ..checks import Observation
from ..findings import Finding, joined
from ..outcomes import Outcome
from ..values import Array, as_numbers, is_table, kind_of, numbers_in
from ..values.table import OBJECTS, WRONG_TYPE, wrong_type
from .evidence import Evidence

_NOTHING = Finding("returns_nothing", "It returns nothing: a `return` is missing.")
_NONE = Finding(
    "returns_none", "It returns nothing: it reaches no `return`, or the value there is None."
)
_IS_NONE = Finding("is_none", "Its value is None.")
_NONE_IN_CHECK = Finding(
    "none_in_check", "When the check uses it, None comes out where a value is wanted."
)
_SOMETIMES_NOTHING = Finding(
    "sometimes_returns_nothing",
    "It returns None on some inputs. Check that every branch returns a result.",
)
_OVERFLOWS = Finding(
    "overflows",
    "The formula is right on ordinary inputs, but overflows or underflows on extreme ones.",
)
_LOSES_ACCURACY = Finding(
    "loses_accuracy",
    "The formula is right on ordinary inputs, but loses accuracy on extreme ones, as happens with "
    "clipping or an epsilon.",
)
_NOT_FINITE = Finding(
    "nan_or_infinity",
    "The result holds NaN or infinity. Look for an overflow, a division by zero, or the logarithm "
    "or square root of a number that is not positive.",
)
_UNDEFINED = Finding(
    "undefined_name", "It needs `{name}`, which was never defined because of {fault}."
)
_SOME_WITHOUT = Finding("some_without_result", "On some inputs it {how}.")
_SOME_WRONG_TOO = Finding(
    "some_without_result_and_wrong", "On some inputs it {how}. Other results are wrong too."
)
_ONE_NUMBER_ONLY = Finding(
    "one_number_only", "It treats a whole array as if it were one number. {raises}"
)
# NumPy marks this in no other way.
_ARRAY_FOR_NUMBER = ("truth value of an array", "arrays can be converted to Python scalars")
_MOST_STOPS = 3
_UNUSED = Finding("unused_argument", "It never uses the value of its argument `{argument}`.")


def undefined_name(evidence: Evidence) -> Finding | None:
    kinds = {outcome.raised.kind for outcome in evidence.failures if outcome.raised}
    if kinds == {"NameError"} and evidence.code:
        for name, fault in evidence.code.undefined.items():
            return _UNDEFINED.having(name=name, fault=fault).at(fault.place)
    return None


def returns_nothing(evidence: Evidence) -> Finding | None:
    if not evidence.always_returns or any(each.value is not None for each in evidence.failures):
        return None
    # What a `via` function gives need not be what the answer returned.
    if any(each.case.via for each in evidence.seen if not each.passed):
        return _NONE_IN_CHECK
    if any(each.passed for each in evidence.seen):
        return _SOMETIMES_NOTHING
    code = evidence.code
    if code and code.name in code.outline.handout.variables:
        return _IS_NONE
    return _NOTHING if code and code.lacks_a_return else _NONE


def unstable(evidence: Evidence) -> Finding | None:
    if not all(each.passed or each.case.extreme for each in evidence.seen):
        return None
    if _overflows(evidence):
        return _OVERFLOWS
    return _LOSES_ACCURACY if evidence.always_returns else None


def same_exception(evidence: Evidence) -> Finding | None:
    raised = [each.raised for each in evidence.failures if each.raised]
    if len(raised) < len(evidence.failures):
        return None
    finding = raised[0].finding
    if all(any(words in each.message for words in _ARRAY_FOR_NUMBER) for each in raised):
        return _ONE_NUMBER_ONLY.having(raises=finding).at(finding.place)
    return finding if all(each.finding == finding for each in raised) else None


def stopped_checks(evidence: Evidence) -> Finding | None:
    """The rule for failures that all stop the instructor's code, as an assertion does."""
    stops = _stops(evidence)
    if stops.total() < len(evidence.failures) or len(stops) > _MOST_STOPS:
        return None
    return next(iter(stops)) if len(stops) == 1 else joined("stops", list(stops), " ")


def some_stopped_checks(evidence: Evidence) -> Finding | None:
    stops = [stop for stop, _ in _stops(evidence).most_common(_MOST_STOPS)]
    return joined("some_stops", stops, " ", end=" Other results are wrong too.") if stops else None


def _stops(evidence: Evidence) -> Counter[Finding]:
    """Count why the instructor's code stopped. Reasons that need their detail are left out."""
    stops = (each.stopped for each in evidence.failures)
    return Counter(stop.finding for stop in stops if stop and not stop.detail)


def wrong_kind(evidence: Evidence) -> Finding | None:
    """The rule for results that are all of a wrong kind, such as text in place of numbers."""
    found = {
        wrong_type(each.outcome.value, each.case.expected).finding
        if kind_of(each.outcome.value) is OBJECTS
        or (isinstance(each.outcome.value, str) and not isinstance(each.case.expected, str))
        or (
            is_table(each.case.expected)
            and each.fault
            and each.fault.finding.name == WRONG_TYPE.name
        )
        else None
        for each in evidence.seen
    }
    return found.pop() if len(found) == 1 else None


def not_finite(evidence: Evidence) -> Finding | None:
    return _NOT_FINITE if _overflows(evidence) else None


def unused_argument(evidence: Evidence) -> Finding | None:
    unused = evidence.code.unused_parameters if evidence.code else []
    names = (name for name in evidence.seen[0].case.arguments if name in unused)
    # A method that reaches the optimum in its own way may ignore the number of steps.
    name = next(filter(evidence.known.is_needed, names), None)
    return _UNUSED.having(argument=name) if name else None


def some_without_result(evidence: Evidence) -> Finding | None:
    """The rule that reports an exception or a missing result, where no one cause explains all."""
    without = [e for e in evidence.failures if e.raised or (e.has_returned and e.value is None)]
    if not (kinds := Counter(filter(None, map(why_no_result, without)))):
        return None
    how = joined("and", [kind for kind, _ in kinds.most_common(2)], ". On some it ")
    finding = _SOME_WITHOUT if len(without) == len(evidence.failures) else _SOME_WRONG_TOO
    return finding.having(how=how).at(next((kind.place for kind in kinds if kind.place), None))


def has_result(value: Any) -> bool:
    return value is not None and has_finite_part(value)


def has_finite_part(value: Any) -> bool:
    """Whether a value holds a finite number, or no numbers at all."""
    return not (arrays := _arrays(value)) or any(
        np.isfinite(array).any() or not array.size for array in arrays
    )


def why_no_result(outcome: Outcome) -> Finding | None:
    if outcome.stopped:
        return None
    if outcome.raised:
        return Finding(
            "raises", "raises {error}{place}", outcome.raised.place, error=outcome.raised.kind
        )
    if outcome.value is None:
        return Finding("returns_nothing", "returns nothing")
    return Finding("nan_or_infinity", "returns NaN or infinity")


def _overflows(evidence: Evidence) -> bool:
    return all(
        each.raised.kind == "OverflowError"
        if each.raised
        else any(not np.isfinite(array).all() for array in _arrays(each.value))
        for each in evidence.failures
    )


def _arrays(value: Any) -> list[Array]:
    """The numeric arrays in a result, but for tables, in which NaN is a missing value."""
    values = [
        each for each in (value if isinstance(value, tuple) else [value]) if not is_table(each)
    ]
    return [array for array in map(as_numbers, values) if array is not None]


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
