"""What an adopted answer's results show of its fault, and whether they bear out a repair."""

from collections import Counter
from collections.abc import Sequence

from ..._checks.diagnosis.evidence import KnownOutputs
from ..._checks.diagnosis.known import computed_fractions
from ..._checks.diagnosis.rules import diagnose
from ..._checks.findings import Finding
from ..._checks.values import numbers_in, walk
from ..._explain.code import tokens
from ..._explain.faults import BRACKETS, CALL, FAULTS, NOT_KEPT, NOT_RETURNED, ORDER, SHARED, SWAPS
from ..._explain.findings import Searched
from ..._explain.reference import Reference
from ..own_code import OwnCode
from .observations import Compared
from .solution import Solved

_ABOUT = Finding("about", "`{name}`: {what}")
_NO_FUDGE = (*SWAPS, ORDER, CALL, NOT_RETURNED, NOT_KEPT, SHARED, BRACKETS)


def diagnosed(results: Sequence[Compared], solved: Solved) -> Finding | None:
    """Diagnose the first variable or function whose results are wrong."""
    counting = [it for it in results if it.expected.is_binding or it.observation.outcome.raised]
    wrong = [each for each in counting if not each.agrees]
    wrong = wrong or [each for each in counting if not each.observation.passed]
    if not wrong:
        return None
    name = wrong[0].expected.name
    parameters = list(wrong[0].expected.case.arguments)
    # Two calls with the same arguments would seem to show that the result ignores them.
    by_mark = {it.expected.mark: it for it in [*counting, wrong[0]] if it.expected.name == name}
    seen = [each.observation for each in by_mark.values()]
    seen = [each for each in seen if list(each.case.arguments) == parameters]
    # A hidden test's arguments may be among the keys of a function's result.
    known = KnownOutputs(solved.mistakes.get(name, []), may_name=lambda label: not parameters)
    cause = diagnose(seen, known)
    if cause is None or cause.name == "mistake":
        return cause
    return _ABOUT.having(name=name, what=cause).at(cause.place)


def is_believable(
    searched: Searched, code: OwnCode, reference: Reference, results: Sequence[Compared]
) -> bool:
    """Whether a repair is likely to be the true fault, and no lucky hit.

    Some edit would hit a small count or a word by chance, or get past a lax test. So with no better
    proof, a repair must be a plain swap, or take the code no further from the solution's.
    """
    wrong = [
        it.expected.case for it in results if it.differs and it.observation.outcome.has_returned
    ]
    for case in wrong:
        items = max(numbers_in(case.expected).size, len(list(walk(case.expected))))
        if items > 4 or computed_fractions(case.expected, case):
            return True
    is_plain = [FAULTS[change.fault] in _NO_FUDGE for change in searched.changes] == [True]
    theirs = tokens(" ".join(source.text for source in reference.sources))
    before, after = (_distance(texts, theirs) for texts in (code.texts, searched.repaired))
    return len(wrong) > 2 or is_plain or after <= before


def _distance(texts: Sequence[str], theirs: Counter[str]) -> int:
    ours = tokens(" ".join(texts))
    return (ours - theirs).total() + (theirs - ours).total()
