"""Rules that match an answer's outputs with those of a known wrong answer."""

from ..findings import Finding
from .evidence import Evidence
from .failures import has_finite_part


def declared_mistake(evidence: Evidence) -> Finding | None:
    returned = [each.value for each in evidence.failures if each.has_returned]
    # Exceptions and NaN look the same whatever caused them, so they alone match no mistake.
    if not any(map(has_finite_part, returned)):
        if not (returned and any(each.passed for each in evidence.seen)):
            return None
    findings = {each.finding for each in evidence.known.mistakes if each.explains(evidence.seen)}
    return findings.pop() if len(findings) == 1 else None


def altered_argument(evidence: Evidence) -> Finding | None:
    wrong_numbers = sum(pair.got.size for pair in evidence.pairs if not pair.is_right)
    # One number would match too many alterations by chance.
    if wrong_numbers < 2 and not (evidence.expects_tuples and evidence.always_returns):
        return None
    return next((a.finding for a in evidence.known.altered if a.explains(evidence.seen)), None)
