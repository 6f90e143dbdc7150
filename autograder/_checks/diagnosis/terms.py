"""Where a result is a sum of terms, says which are right and which is not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np

from ..checks import Case
from ..compare import alike
from ..values import Array
from .regions import confinement
from .relations import Pair, factor, factor_names, holds

Terms = Mapping[str, Mapping[Case, Any]]
"""Each term's value on each case."""

_MISSING = "is missing"


def scaled_terms(pairs: Sequence[Pair], terms: Terms) -> str | None:
    """One or two terms are multiplied by a factor that has a name."""
    probe = max(pairs, key=lambda pair: float(np.abs(pair.got - pair.expected).max()))
    entry = np.argmax(np.abs(probe.got - probe.expected))
    residual = (probe.got - probe.expected).flat[entry]
    slack = probe.case.tolerance.around(probe.got).flat[entry] * 2
    hows = [_MISSING, *factor_names(pairs)]
    shifts = {
        name: {how: _shift(probe, terms, name, how).flat[entry] for how in hows} for name in terms
    }
    for names in [*combinations(terms, 1), *combinations(terms, 2)]:
        # One number rules out nearly every combination before any whole case is tried.
        for choice in product(*(shifts[name].items() for name in names)):
            if abs(sum(shift for _, shift in choice) - residual) > slack:
                continue
            faults = {name: how for name, (how, _) in zip(names, choice, strict=True)}
            if holds(pairs, lambda p: _with_faults(p, terms, faults)):  # noqa: B023
                return _sentence(terms, faults)
    return None


def faulty_term(pairs: Sequence[Pair], terms: Terms) -> str | None:
    """The cases show that all the terms but one are right."""
    for name in terms:
        if _others_are_right(pairs, terms, name):
            alone = [_isolated(pair, terms, name) for pair in pairs]
            where = confinement([pair for pair in alone if np.any(pair.expected)])
            return _sentence(terms, {name: f"is not: {where}" if where else "is not"})
    return None


def _value(pair: Pair, terms: Terms, name: str) -> Array:
    return np.reshape(terms[name][pair.case], pair.expected.shape)


def _shift(pair: Pair, terms: Terms, name: str, how: str) -> Array:
    return np.asarray(
        (-1 if how == _MISSING else factor(pair, how) - 1) * _value(pair, terms, name)
    )


def _with_faults(pair: Pair, terms: Terms, faults: dict[str, str]) -> Array:
    return pair.expected + sum(_shift(pair, terms, *fault) for fault in faults.items())


def _isolated(pair: Pair, terms: Terms, name: str) -> Pair:
    term = _value(pair, terms, name)
    return replace(pair, got=pair.got - pair.expected + term, expected=term)


def _others_are_right(pairs: Sequence[Pair], terms: Terms, name: str) -> bool:
    vanishing = [pair for pair in pairs if not np.any(_value(pair, terms, name))]
    if any(pair.is_right and np.any(pair.expected) for pair in vanishing):
        # A fault in another term would show here too, unless it depends on the sizes.
        weightless = [pair for pair in vanishing if _has_zero_weight(pair)]
        return bool(weightless) and all(pair.is_right for pair in weightless)
    # Otherwise the error must stay put while the other terms move.
    twins = [
        (one, two)
        for one, two in combinations(pairs, 2)
        if not one.is_right
        and np.array_equal(_value(one, terms, name), _value(two, terms, name))
        and np.any(_value(one, terms, name))
        and not alike(one.expected, two.expected, one.case.tolerance)
    ]
    return bool(twins) and all(
        one.fits(one.expected + two.got - two.expected) for one, two in twins
    )


def _has_zero_weight(pair: Pair) -> bool:
    return any(isinstance(v, int | float) and v == 0 for v in pair.case.arguments.values())


def _sentence(terms: Terms, faults: dict[str, str]) -> str:
    right = [f"the {name} is right" for name in terms if name not in faults]
    text = "; ".join([*right, *(f"the {name} {how}" for name, how in faults.items())])
    return f"T{text[1:]}."
