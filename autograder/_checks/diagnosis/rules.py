"""The diagnosis: an ordered list of rules, of which the first that fits names the cause.

A rule takes the `Evidence`, and returns a `Finding` only if that explains every case observed.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..checks import Case, Observation
from ..findings import Finding, joined
from ..source.answer import AnswerOutline
from ..values import Array
from . import failures, known, parts, regions, regression, relations, terms, traits
from .evidence import Evidence, KnownOutputs, RuleSet
from .traits import deciding_item_trait

Rule = Callable[[Evidence], Finding | None]

_TWO_FAULTS = Finding("two_faults", "On some inputs it {some}. On the others: {others}")

_WRONG_TOO = Finding("wrong_too", "That part is wrong too.")


def _returns_more(evidence: Evidence) -> Finding | None:
    if (part := parts.wanted_part(evidence)) is None:
        return None
    rest = replace(evidence, seen=[part.of(each) for each in evidence.seen])
    if not rest.failures:
        return part.finding
    return joined("slips", [part.finding, _first_fit(rest) or _WRONG_TOO], " ")


def _two_faults(evidence: Evidence) -> Finding | None:
    """The rule for an answer that gives no result on some cases, and a wrong one on the rest."""
    rest, kinds = [], set()
    for each in evidence.seen:
        if each.passed or failures.has_result(each.outcome.value):
            rest.append(each)
        else:
            kinds.add(failures.why_no_result(each.outcome))
    if len(kinds) != 1 or (some := kinds.pop()) is None or sum(not s.passed for s in rest) < 2:
        return None
    others = _first_fit(replace(evidence, seen=rest, code=None))
    return others and _TWO_FAULTS.having(some=some, others=others).at(some.place)


def _and_when(rule: Rule) -> Rule:
    """Extend a rule, so that its finding also says which inputs go wrong, where that is plain."""

    def with_trait(evidence: Evidence) -> Finding | None:
        found = rule(evidence)
        trait = found and (deciding_item_trait(evidence) or traits.trait_of_exception(evidence))
        return joined("and_when", [found, trait], " ").at(found.place) if found and trait else found

    return with_trait


RULES: list[Rule] = [
    # Causes that are certain.
    failures.undefined_name,
    _and_when(failures.returns_nothing),
    known.declared_mistake,
    _returns_more,
    # It gives no usable result.
    failures.unstable,
    _and_when(failures.same_exception),
    failures.stopped_checks,
    failures.wrong_kind,
    # It returns wrong values, and the rule says exactly how.
    known.no_work,
    parts.wrong_form,
    known.reference_with_slips,
    parts.wrong_rows,
    failures.diverges,
    failures.not_finite,
    failures.random_start,
    parts.each_part_explained,
    _and_when(parts.wrong_items),
    _and_when(parts.off_by_one),
    _and_when(relations.simple_relation),
    terms.scaled_terms,
    # The rule only says where to look.
    failures.unused_argument,
    parts.wrong_place,
    terms.one_wrong_term,
    regions.wrong_region,
    relations.imprecise,
    parts.wrong_part_located,
    deciding_item_trait,
    traits.deciding_trait,
    _two_faults,
    failures.some_without_result,
    failures.some_stopped_checks,
]

RULE_SETS = [regression.RULE_SET]


def diagnose(
    observations: Sequence[Observation], outputs: KnownOutputs, code: AnswerOutline | None = None
) -> Finding | None:
    """Name the cause of an answer's failures, by the first of `RULES` that fits.

    None if none does.
    """
    evidence = evidence_of(observations, outputs, code)
    with np.errstate(all="ignore"):
        return _first_fit(evidence) if evidence.failures else None


def evidence_of(
    observations: Sequence[Observation], outputs: KnownOutputs, code: AnswerOutline | None = None
) -> Evidence:
    seen = to_explain(observations)
    return Evidence(seen, outputs, rule_set_for([each.case for each in seen]), code)


def to_explain(observations: Sequence[Observation]) -> Sequence[Observation]:
    """Leave out extreme cases while an ordinary one fails, as most wrong formulas are unstable."""
    ordinary = [each for each in observations if not each.case.extreme]
    return observations if all(each.passed for each in ordinary) else ordinary


def rule_set_for(cases: Sequence[Case]) -> RuleSet:
    return next((each for each in RULE_SETS if each.applies(cases)), _GENERAL)


def _first_fit(evidence: Evidence) -> Finding | None:
    return next(filter(None, (rule(evidence) for rule in RULES)), None)


def _array_of_most_axes(case: Case) -> Array | None:
    arrays = [
        v for v in case.arguments.values() if getattr(v, "ndim", 0) and not hasattr(v, "tocoo")
    ]
    return max(arrays, key=lambda array: array.ndim, default=None)


_GENERAL = RuleSet(applies=lambda cases: True, data=_array_of_most_axes)
