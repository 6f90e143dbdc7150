"""Rules that find the wrong one among the declared terms of a sum."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from ..findings import Finding, joined
from ..values import Array, alike
from .evidence import Evidence, Pair, Terms, holds
from .regions import region_of_errors
from .relations import factor, factors_of

MISSING = Finding("missing", "is missing")
_RIGHT, _WRONG = Finding("right", "is right"), Finding("wrong", "is not")
_WRONG_IN = Finding("wrong_in", "is not: {region}")
_TERM = Finding("term", "{term} {how}")


def scaled_terms(evidence: Evidence) -> Finding | None:
    """The rule for a sum in which one or two terms are missing, or off by a known factor."""
    pairs, terms = evidence.pairs, evidence.known.terms
    if not _applies(evidence):
        return None
    probe = max(pairs, key=lambda pair: float(np.abs(pair.got - pair.expected).max()))
    entry = np.argmax(np.abs(probe.got - probe.expected))
    residual = (probe.got - probe.expected).flat[entry]
    slack = probe.tolerance.around(probe.got).flat[entry] * 2
    hows = [MISSING, *factors_of(pairs)]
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
                return term_finding(terms, faults)
    return None


def one_wrong_term(evidence: Evidence) -> Finding | None:
    """The rule for a sum in which the cases show that all the terms but one are right."""
    pairs, terms = evidence.pairs, evidence.known.terms
    if _applies(evidence):
        for name in terms:
            if _others_are_right(pairs, terms, name):
                alone = [_isolated(pair, terms, name) for pair in pairs]
                region = region_of_errors([pair for pair in alone if np.any(pair.expected)])
                return term_finding(
                    terms, {name: _WRONG_IN.having(region=region) if region else _WRONG}
                )
    return None


def _applies(evidence: Evidence) -> bool:
    return bool(evidence.pairs and evidence.known.terms) and all(
        pair.got.shape == pair.expected.shape and pair.case.via is None for pair in evidence.pairs
    )


def _value(pair: Pair, terms: Terms, name: str) -> Array:
    return np.reshape(terms[name][pair.case], pair.expected.shape)


def _shift(pair: Pair, terms: Terms, name: str, how: Finding) -> Array:
    return np.asarray((-1 if how is MISSING else factor(pair, how) - 1) * _value(pair, terms, name))


def _with_faults(pair: Pair, terms: Terms, faults: dict[str, Finding]) -> Array:
    return pair.expected + sum(_shift(pair, terms, *fault) for fault in faults.items())


def _isolated(pair: Pair, terms: Terms, name: str) -> Pair:
    term = _value(pair, terms, name)
    return replace(pair, got=pair.got - pair.expected + term, expected=term)


def _others_are_right(pairs: Sequence[Pair], terms: Terms, name: str) -> bool:
    vanishing = [pair for pair in pairs if not np.any(_value(pair, terms, name))]
    if any(pair.is_right and np.any(pair.expected) for pair in vanishing):
        # A fault in another term would show here too, unless it depends on the sizes.
        weightless = [pair for pair in vanishing if _has_zero_weight(pair)]
        if not (weightless and all(pair.is_right for pair in weightless)):
            return False
        # One that does shows on few cases, and the weightless ones may miss it by chance.
        return 2 * sum(not pair.is_right for pair in pairs) > len(pairs) - len(vanishing)
    # Otherwise the error must stay put while the other terms move.
    twins = [
        (one, two)
        for one, two in combinations(pairs, 2)
        if not one.is_right
        and np.array_equal(_value(one, terms, name), _value(two, terms, name))
        and np.any(_value(one, terms, name))
        and not alike(one.expected, two.expected, one.tolerance)
    ]
    return bool(twins) and all(
        one.fits(one.expected + two.got - two.expected) for one, two in twins
    )


def _has_zero_weight(pair: Pair) -> bool:
    return any(isinstance(v, int | float) and v == 0 for v in pair.case.arguments.values())


def term_finding(terms: Terms, faults: dict[str, Finding]) -> Finding:
    verdicts = {name: _RIGHT for name in terms if name not in faults} | faults
    said = [_TERM.having(term=name, how=how) for name, how in verdicts.items()]
    return joined("terms", said, "; the ", start="The ", end=".")
