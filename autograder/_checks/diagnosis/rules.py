"""The diagnosis: an ordered list of rules, of which the first that fits names the cause.

A rule takes the `Evidence`, and returns a `Finding` only if that explains every case observed.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..checks import Case, Observation
from ..findings import Finding
from ..source.answer import AnswerOutline
from ..values import Array
from . import failures, known, parts, regions, regression, relations, terms, traits
from .evidence import Evidence, KnownOutputs, RuleSet

Rule = Callable[[Evidence], Finding | None]

_TWO_FAULTS = Finding("two_faults", "On some inputs it {some}. On the others: {others}")


def _two_faults(evidence: Evidence) -> Finding | None:
    """One mistake often gives no result on an edge case, and a wrong one on the rest."""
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


RULES: list[Rule] = [
    # Causes that are certain.
    failures.undefined_name,
    failures.returns_nothing,
    known.declared_mistake,
    # It gives no usable result.
    failures.unstable,
    failures.same_exception,
    failures.same_assertion,
    failures.not_finite,
    # It returns wrong values, and the rule says exactly how.
    parts.each_part_explained,
    relations.simple_relation,
    terms.scaled_terms,
    known.altered_argument,
    # The rule only says where to look.
    terms.one_wrong_term,
    regions.wrong_region,
    relations.imprecise,
    parts.wrong_part_located,
    traits.deciding_trait,
    _two_faults,
    failures.unused_argument,
]

RULE_SETS = [regression.RULE_SET]


def diagnose(
    observations: Sequence[Observation], outputs: KnownOutputs, code: AnswerOutline | None = None
) -> Finding | None:
    seen = to_explain(observations)
    if all(each.passed for each in seen):
        return None
    with np.errstate(all="ignore"):
        return _first_fit(Evidence(seen, outputs, rule_set_for([s.case for s in seen]), code))


def to_explain(observations: Sequence[Observation]) -> Sequence[Observation]:
    """Leave out extreme cases while an ordinary one fails, as most wrong formulas are unstable."""
    ordinary = [each for each in observations if not each.case.extreme]
    return observations if all(each.passed for each in ordinary) else ordinary


def rule_set_for(cases: Sequence[Case]) -> RuleSet:
    return next((each for each in RULE_SETS if each.applies(cases)), _GENERAL)


def _first_fit(evidence: Evidence) -> Finding | None:
    return next(filter(None, (rule(evidence) for rule in RULES)), None)


def _array_of_most_axes(case: Case) -> Array | None:
    arrays = [v for v in case.arguments.values() if isinstance(v, np.ndarray) and v.ndim]
    return max(arrays, key=lambda array: array.ndim, default=None)


_GENERAL = RuleSet(applies=lambda cases: True, data=_array_of_most_axes)
