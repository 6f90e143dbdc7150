"""Slips that change the result, or one term of it, after the code has run."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from ..._checks.checks import Case
from ..._checks.diagnosis.evidence import Terms
from ..._checks.diagnosis.factors import COMMON_FACTORS, FACTORS, single_factors
from ..._checks.diagnosis.parts import PARTS_REVERSED
from ..._checks.diagnosis.relations import RESULT, ROUNDED, TRANSFORMS
from ..._checks.diagnosis.rules import rule_set_for
from ..._checks.diagnosis.terms import MISSING, term_finding
from ..._checks.findings import Finding
from ..._checks.values import alike, as_numbers
from .slip import COMMON, HALF_THE_IDEA, RARE, SLIP, THE_IDEA, UNCOMMON, Slip, set_to

_Run = Callable[..., Any]
_Term = Callable[[Case, _Run], Any]

_ONE_TERM = Finding("one_term", "The {term} {how}.")
_INVERTED = Finding("inverted", "is True where it should be False, and the other way round")
_ITEMS_REVERSED = Finding("items_reversed", "has the right items, in reverse order")
_OFF_BY_ONE = Finding("off_by_one", "is too {side} by one")
_EACH_PART = Finding("each_part", "Each returned value {how}.")


def _scaled_entries(entries: slice, factor: float, array: Any) -> Any:
    array = array.copy()
    array[entries] *= factor
    return array


_FORMS: list[tuple[str, str, Callable[[Any], Any]]] = [
    ("first_twice", "has its first entry or column twice", lambda e: np.insert(e, 0, e.T[0], -1)),
    ("first_zero", "leaves its first entry or row at zero", lambda e: np.r_[0 * e[:1], e[1:]]),
    ("both_classes", "holds both p and 1 - p, where one is wanted", lambda e: np.c_[1 - e, e]),
    *((ROUNDED.name, ROUNDED.sentence(), partial(np.round, decimals=k)) for k in range(1, 6)),
    ("first_two", "has only the first two entries of the right one", lambda e: e[:2]),
]
_PART_FORMS: list[tuple[str, str, Callable[[Any], Any]]] = [
    (f"{part}_{f.name}", f"{f.result} in {where}", partial(_scaled_entries, entries, f.of(0, 0)))
    for part, where, entries in [
        ("first", "its first entry or row alone", np.s_[:1]),
        ("rest", "all but its first entry or row", np.s_[1:]),
    ]
    for f in FACTORS
    if f.name in ("sign", "times_2", "over_2")
]

# A transform that is not listed here misses the idea.
_TRANSFORM_GRAVITY = {
    **dict.fromkeys(
        ["one_minus", "signed_labels", "transposed", "flattened", "both_classes", "rounded"], SLIP
    ),
    **dict.fromkeys(["reversed", "rows_reversed", "no_first", "no_last", "first_twice"], SLIP),
    **{name: SLIP for name, _, _ in _PART_FORMS},
    **dict.fromkeys(["squared", "root", "truncated", "whole", "no_zeros"], HALF_THE_IDEA),
    **dict.fromkeys(["absolute", "no_negatives", "no_first_row", "no_last_row"], HALF_THE_IDEA),
    **dict.fromkeys(["summed", "averaged", "first_zero", "first_two"], HALF_THE_IDEA),
}
_FACTOR_TARGETS = {"sign": "result sign", "log_2": "result base", "log_10": "result base"}
_COMMON_TRANSFORMS = ("one_minus", "signed_labels", "transposed", "no_first", "first_twice")


class _Factors:
    """The named factors that suit a question, each with its value on any case."""

    def __init__(self, cases: Sequence[Case]) -> None:
        sizes = rule_set_for(cases).sizes
        self.named = list({how: 0 for c in cases for how in single_factors(c.arguments, *sizes(c))})

        @cache
        def on(case: Case) -> dict[str, float]:
            return {k.id: v for k, v in single_factors(case.arguments, *sizes(case)).items()}

        self._on = on

    def value(self, how: str, case: Case) -> float:
        # A factor such as 1 / lam does not exist at lam = 0, and changes nothing there.
        return 0.0 if how == MISSING.id else self._on(case).get(how, 1.0)


def result_slips(cases: Sequence[Case]) -> Iterator[Slip]:
    results = [case.expected for case in cases]
    if all(type(result) is bool for result in results):
        yield _whole_result(RESULT.having(how=_INVERTED), lambda value: not value)
    elif all(isinstance(r, tuple) and len(r) == len(results[0]) for r in results):
        yield _whole_result(PARTS_REVERSED, lambda value: value[::-1])
        for name, said, transform in TRANSFORMS:
            if name in ("transposed", "no_first"):
                finding = _EACH_PART.having(how=Finding(name, said))
                yield _whole_result(finding, partial(_each_part, transform))
        for factor in (each for each in FACTORS if each.name in ("percent", "sign")):
            finding = _EACH_PART.having(how=Finding(factor.name, factor.result))
            yield _whole_result(finding, partial(_each_part, partial(np.multiply, factor.of(0, 0))))
    elif all(isinstance(result, list | tuple | str) for result in results):
        yield _whole_result(RESULT.having(how=_ITEMS_REVERSED), lambda value: value[::-1])
    if any(type(r) in (bool, tuple) or as_numbers(r) is None for r in results):
        return
    if all(type(result) is int or np.asarray(result).dtype.kind == "i" for result in results):
        for side, shift in ("high", 1), ("low", -1):
            finding = RESULT.having(how=_OFF_BY_ONE.having(side=side))
            yield _whole_result(finding, partial(np.add, shift))
    factors = _Factors(cases)
    for how in factors.named:
        adjust = partial(_scaled_result, factors, how.id)
        target = _FACTOR_TARGETS.get(how.name, "result")
        yield Slip(
            RESULT.having(how=how), target, SLIP, _rarity(how), adjust=adjust, is_factor=True
        )
    for name, said, transform in [*TRANSFORMS, *_FORMS, *_PART_FORMS]:
        yield Slip(
            RESULT.having(how=Finding(name, said)),
            "form",
            _TRANSFORM_GRAVITY.get(name, THE_IDEA),
            UNCOMMON if name in _COMMON_TRANSFORMS else RARE,
            adjust=partial(_transformed, transform),
        )


def term_slips(cases: Sequence[Case], declared: Terms, run: _Run) -> Iterator[Slip]:
    """`run(case, *slips)` gives the reference's result."""
    if any(case.via or type(case.expected) is tuple for case in cases):
        return
    terms: dict[str, _Term] = {name: partial(_declared, declared[name]) for name in declared}
    fixed = set(declared)
    # Unlike a declared term, one that comes from running the code again follows any edit of it.
    for weight in _weights(cases, run):
        without = set_to(weight, 0.0)
        rest, weighted = partial(_rest, without), partial(_weighted, without)
        for name in declared:
            for term in rest, weighted:
                values = ((c, term(c, partial(run, c))) for c in cases[:3])
                if all(alike(value, declared[name][c], c.tolerance) for c, value in values):
                    terms[name] = term
                    fixed.discard(name)
        if not declared:
            terms[f"part that does not depend on `{weight}`"] = rest
    factors = _Factors(cases)
    for name in terms:
        for how in [MISSING, *factors.named]:
            yield Slip(
                _ONE_TERM.having(term=name, how=how),
                f"term {name}",
                THE_IDEA if how is MISSING else SLIP,
                UNCOMMON if how is MISSING else _rarity(how),
                adjust=partial(_scaled_term, terms[name], factors, how.id),
                is_factor=how is not MISSING,
                is_fixed=name in fixed,
                alone=term_finding(declared, {name: how}) if declared else None,
            )


def _weights(cases: Sequence[Case], run: _Run) -> Iterator[str]:
    """The arguments that weigh one part of the result, such as a penalty's strength."""
    tolerance = cases[0].tolerance
    for name in cases[0].arguments:
        if all(type(case.arguments.get(name)) is float for case in cases):
            zero, one, three = (as_numbers(run(cases[0], set_to(name, v))) for v in (0.0, 1.0, 3.0))
            if zero is None or one is None or three is None or not zero.any():
                continue
            if zero.shape == one.shape and alike(zero + 3 * (one - zero), three, tolerance):
                yield name


def _declared(values: Any, case: Case, run: _Run) -> Any:
    return np.reshape(values[case], np.shape(case.expected))


def _rest(without: Slip, case: Case, run: _Run) -> Any:
    return run(without)


def _weighted(without: Slip, case: Case, run: _Run) -> Any:
    return np.subtract(run(), run(without))


def _rarity(how: Finding) -> int:
    return COMMON if how.name in COMMON_FACTORS else RARE


def _whole_result(finding: Finding, change: Callable[[Any], Any]) -> Slip:
    return Slip(finding, "form", adjust=lambda value, case, run: change(value))


def _each_part(transform: Callable[[Any], Any], parts: Any) -> Any:
    return tuple(transform(np.asarray(part)) for part in parts)


def _scaled_result(factors: _Factors, how: str, value: Any, case: Case, run: _Run) -> Any:
    return np.multiply(value, factors.value(how, case))


def _transformed(transform: Callable[[Any], Any], value: Any, case: Case, run: _Run) -> Any:
    return transform(np.asarray(value, dtype=float))


def _scaled_term(
    term: _Term, factors: _Factors, how: str, value: Any, case: Case, run: _Run
) -> Any:
    return value + np.multiply(term(case, run), factors.value(how, case) - 1)
