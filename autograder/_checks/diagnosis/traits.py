"""Finds what in the input separates the right results from the wrong ones.

Numbers and arrays have one table of traits. Lists, tuples and strings have another, such as ties.
Where no cause fits, `what_is_known` still says which checks come out right.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from ..checks import Case, Check, Verdict
from ..findings import Finding
from ..values import digest, identical, walk
from .evidence import Evidence, RuleSet, Trait

_RIGHT_WHEN = Finding(
    "right_when", "It is right when {trait}, and wrong on the other inputs tried."
)
_WRONG_WHEN = Finding("wrong_when", "It is wrong only when {trait}, on the inputs tried.")

_EITHER = Finding("either", "{first}, or when {second}")
_EMPTY = "empty"
_MOST_CHANCE = 0.01
"""How likely it may be that all the failures have a trait by chance."""


def _trait(name: str, said: str, holds: Callable[[Any], Any], is_zero: bool = False) -> Trait:
    return Trait(Finding(name, "`{argument}` " + said), holds, is_zero)


_ZERO_TIMES = _trait("zero", "equals 0", lambda v: v == 0, is_zero=True)
_REAL_TRAITS = [_trait("zero", "is 0", lambda v: v == 0, is_zero=True)]
_WHOLE_TRAITS = [
    _ZERO_TIMES,
    _trait("at_most_1", "is at most 1", lambda v: v <= 1),
    _trait("at_most_2", "is at most 2", lambda v: v <= 2),
]
_ARRAY_TRAITS = [
    _trait("one_axis", "has one axis", lambda v: v.ndim == 1),
    _trait("one_row", "has a single row or entry", lambda v: len(v) == 1),
    _trait("wide", "has fewer rows than columns", lambda v: v.ndim == 2 and len(v) < v.shape[1]),
    _trait(
        "rising", "is in rising order", lambda v: v.ndim == 1 and len(v) > 2 and min(np.diff(v)) > 0
    ),
    _trait("starts_with_0", "has 0 as its first entry", lambda v: v.ndim == 1 and v[0] == 0),
]


def deciding_trait(evidence: Evidence) -> Finding | None:
    return _separating_trait(evidence) if evidence.always_returns else None


def trait_of_exception(evidence: Evidence) -> Finding | None:
    """Which inputs an answer raises on, to be said after the exception."""
    return None if evidence.always_returns else _separating_trait(evidence)


def _separating_trait(evidence: Evidence) -> Finding | None:
    passed = [each.passed for each in evidence.seen]
    # One case that differs from the rest has too many traits of its own, unless it has a zero.
    has_enough = min(sum(passed), len(passed) - sum(passed)) >= 2
    for name in evidence.seen[0].case.arguments:
        values = [each.case.arguments.get(name) for each in evidence.seen]
        for trait in _traits_of(values, evidence.rule_set):
            has = [bool(trait.holds(value)) for value in values]
            # Nearly any loop is right when it runs no times, so that says nothing.
            if has == passed and has_enough and trait is not _ZERO_TIMES:
                return _RIGHT_WHEN.having(trait=trait.finding.having(argument=name))
            if has == [not each for each in passed] and (has_enough or trait.is_zero):
                return _WRONG_WHEN.having(trait=trait.finding.having(argument=name))
    return None


def _traits_of(values: list[Any], rule_set: RuleSet) -> list[Trait]:
    if all(type(value) is int for value in values):
        return _WHOLE_TRAITS
    if all(isinstance(value, int | float) for value in values):
        return _REAL_TRAITS
    if all(isinstance(value, np.ndarray) and value.ndim and value.size for value in values):
        return [*_ARRAY_TRAITS, *rule_set.array_traits]
    return []


def _has_duplicates(items: Any) -> bool:
    return len({*map(digest, items)}) < len(items)


def _has_ties(items: Any) -> bool:
    rows = [item for item in items if isinstance(item, tuple | list)]
    columns = zip(*rows, strict=False)
    return any(_has_duplicates(each) for each in columns if isinstance(each[0], int | float))


def _count(value: Any, items: Any) -> int:
    if isinstance(items, str):
        return items.count(value)
    return sum(identical(part, value) for part in walk(items))


# Each row is a name, its wording and a test: of a sequence, and of a value beside a sequence.
_OF_ONE: list[tuple[str, str, Callable[[Any], bool]]] = [
    (_EMPTY, "`{argument}` is empty", lambda items: not items),
    ("one_item", "`{argument}` has a single item", lambda items: len(items) == 1),
    ("duplicates", "`{argument}` holds duplicates", _has_duplicates),
    ("ties", "items of `{argument}` tie on a number", _has_ties),
    ("negative", "`{argument}` holds a negative number", lambda items: min(items) < 0),
    ("all_negative", "`{argument}` is all negative", lambda items: max(items) < 0),
    ("holds_zero", "`{argument}` holds a zero", lambda items: 0 in items),
    ("even_length", "`{argument}` has an even length", lambda items: len(items) % 2 == 0),
    ("odd_length", "`{argument}` has an odd length", lambda items: len(items) % 2 == 1),
    ("is_list", "`{argument}` is a list", lambda items: type(items) is list),
    ("is_tuple", "`{argument}` is a tuple", lambda items: type(items) is tuple),
]
_OF_TWO: list[tuple[str, str, Callable[[Any, Any], bool]]] = [
    ("is_last", "`{value}` equals the last item of `{argument}`", lambda v, s: v == s[-1]),
    ("is_first", "`{value}` equals the first item of `{argument}`", lambda v, s: v == s[0]),
    ("occurs", "`{value}` occurs in `{argument}`", lambda v, s: _count(v, s) > 0),
    ("absent", "`{value}` does not occur in `{argument}`", lambda v, s: not _count(v, s)),
    ("recurs", "`{value}` occurs more than once in `{argument}`", lambda v, s: _count(v, s) > 1),
    ("above", "`{value}` is above every item of `{argument}`", lambda v, s: all(v > i for i in s)),
    ("below", "`{value}` is below every item of `{argument}`", lambda v, s: all(v < i for i in s)),
    ("is_length", "`{value}` equals the length of `{argument}`", lambda v, s: v == len(s)),
    ("is_0", "`{value}` is 0", lambda v, s: v == 0),
    ("is_1", "`{value}` is 1", lambda v, s: v == 1),
]

_Cases = frozenset[int]


def deciding_item_trait(evidence: Evidence) -> Finding | None:
    """The trait that all failures share, and that is least likely to be shared by chance."""
    failed = frozenset(index for index, each in enumerate(evidence.seen) if not each.passed)
    traits = {cases: trait for trait, cases in reversed(list(_traits(evidence))) if cases & failed}
    # Short inputs have few traits and are easy to get right, so their passing shows nothing.
    lengths = [sum(map(len, _sequences(each.case).values())) for each in evidence.seen]
    shortest = min(lengths[index] for index in failed)
    rivals = frozenset(index for index, length in enumerate(lengths) if length >= shortest)

    def chance(cases: _Cases) -> float:
        return comb(len(cases & rivals), len(failed)) / comb(len(rivals), len(failed))

    # The empty input is so well known a trap that one case of it is enough.
    if failed in traits and traits[failed].name == _EMPTY and len(failed) < len(evidence.seen):
        return _WRONG_WHEN.having(trait=traits[failed])
    fitting = {cases: trait for cases, trait in traits.items() if failed <= cases}
    # The empty input may share the failures with another trait that always fails.
    always = [(cases, trait) for cases, trait in reversed(traits.items()) if cases <= failed]
    for (one, first), (two, second) in combinations(always, 2):
        if one | two == failed and _EMPTY in (first.name, second.name):
            fitting.setdefault(failed, _EITHER.having(first=first, second=second))
    best = min(fitting, key=len, default=None)
    if best is None or chance(best) > _MOST_CHANCE:
        return None
    return _WRONG_WHEN.having(trait=fitting[best])


def _sequences(case: Case) -> dict[str, Any]:
    """A case's list and tuple arguments, or its strings if it has none.

    Beside a list, a string is one item, and its letters show nothing.
    """
    given = case.arguments.items()
    lists = {name: value for name, value in given if isinstance(value, list | tuple)}
    return lists or {name: value for name, value in given if isinstance(value, str)}


def _traits(evidence: Evidence) -> Iterator[tuple[Finding, _Cases]]:
    names = evidence.seen[0].case.arguments
    columns = {name: [each.case.arguments.get(name) for each in evidence.seen] for name in names}
    for name, sequences in columns.items():
        if all(name in _sequences(each.case) for each in evidence.seen):
            for trait, said, holds in _OF_ONE:
                yield Finding(trait, said, argument=name), _where(holds, sequences)
            for other, values in columns.items():
                if other != name and all(isinstance(v, int | float | str) for v in values):
                    for trait, said, relates in _OF_TWO:
                        finding = Finding(trait, said, value=other, argument=name)
                        yield finding, _where(relates, values, sequences)


def _where(holds: Callable[..., bool], *columns: Sequence[Any]) -> _Cases:
    found = set()
    for index, values in enumerate(zip(*columns, strict=True)):
        # A trait that makes no sense for these values, such as a negative word, does not hold.
        with suppress(TypeError, ValueError, IndexError, RuntimeError):
            if holds(*values):
                found.add(index)
    return frozenset(found)


def what_is_known(checks: Sequence[Check], verdicts: Sequence[Verdict]) -> str:
    """Say which checks an answer gets right and wrong, for when no cause was found.

    A check's name says what kind of input it holds.
    """
    kinds: dict[str, list[str]] = {"right on": [], "partly right on": [], "wrong on": []}
    for check, verdict in zip(checks, verdicts, strict=True):
        passed = [each.passed for each in verdict.observations] or [verdict.failure is None]
        kind = "right on" if all(passed) else "partly right on" if any(passed) else "wrong on"
        kinds[kind].append(f"'{check.name}'")
    if not kinds["right on"] and not kinds["partly right on"]:
        return "It is wrong on every kind of input that was tried."
    said = [
        f"It is {kind} the check{'s' * (len(set(names)) > 1)} {', '.join(dict.fromkeys(names))}."
        for kind, names in kinds.items()
        if names
    ]
    return " ".join([*said, *_one_sided(verdicts)])


def _one_sided(verdicts: Sequence[Verdict]) -> list[str]:
    wrong = [each for verdict in verdicts for each in verdict.observations if not each.passed]
    for truth in (True, False):
        if len(wrong) > 1 and all(
            each.outcome.value is truth and each.case.expected is (not truth) for each in wrong
        ):
            return [f"It says {truth} too often: each {not truth} that it gives is right."]
    return []
