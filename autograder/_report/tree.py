"""The report on one answer, as a list of typed nodes.

This file decides what a student is told, and in which order. `html.py` and `text.py` decide only
how each node looks. To tell students something new, add a node here and a case in each of those.
No node may hold an answer's `repair`, `doubtful` or `evidence`, which are for staff.
"""

from typing import NamedTuple

from .._checks.findings import Finding
from .._model.results import CheckResult, QuestionResult, deductions, pattern, tips
from .listing import Listing, listing


class Marking(NamedTuple):
    """The score as it stands on a marked paper, with a reason for each lost point."""

    score: float
    max_score: float
    deductions: list[Finding]


class Diagnosis(NamedTuple):
    """Why the answer is wrong. It stands in place of a marking where nothing has a price."""

    cause: Finding


class Passed(NamedTuple):
    """Every check passed."""


class NotChecked(NamedTuple):
    """Why there are no checks to show, such as "Not answered."."""

    reason: str


class Pattern(NamedTuple):
    """Which kinds of input come out right, and which wrong."""

    finding: Finding


class FollowThrough(NamedTuple):
    """The student's earlier answers for which the reference stood in."""

    helpers: list[str]


class Checks(NamedTuple):
    """Every check, passed or failed."""

    checks: list[CheckResult]
    cause: Finding | None
    """The cause that stands above them, which a check's message may repeat."""
    is_refused: bool
    """Whether all fail for that cause whatever the answer returns, as with a forbidden import."""


class Tip(NamedTuple):
    """Advice that costs no points."""

    finding: Finding


class Code(NamedTuple):
    """The student's own code, in an answer that passed."""

    source: str
    needs_a_look: bool


class FaultyCode(NamedTuple):
    """The student's own code, in an answer that failed, with what is known of the fault's place."""

    listing: Listing
    has_spans: bool
    """Whether the marks say more than the cause does, which quotes its own line."""


Verdict = Marking | Diagnosis | Passed | NotChecked
Node = Verdict | Pattern | FollowThrough | Checks | Tip | Code | FaultyCode


def answer_report(answer: QuestionResult) -> list[Node]:
    """All that the student is told about an answer. The verdict, if there is one, comes first."""
    checks = answer["checks"] if answer["answered"] else []
    has_failed = not all(check["passed"] for check in checks)

    nodes: list[Node] = []
    if lost := deductions(answer):
        nodes.append(Marking(answer["score"], answer["max_score"], lost))
    elif answer["cause"]:
        nodes.append(Diagnosis(answer["cause"]))
    elif not answer["answered"]:
        nodes.append(NotChecked(answer["message"]))
    elif not has_failed:
        nodes.append(Passed())

    has_spans = has_failed and bool(answer.get("spans"))
    if has_spans:
        nodes.append(FaultyCode(listing(answer), has_spans))
    if found := pattern(answer):
        nodes.append(Pattern(found))
    if answer["follow_through"]:
        nodes.append(FollowThrough(answer["follow_through"]))
    if checks:
        # Only a refused answer fails with no outputs.
        is_refused = has_failed and answer["outputs"] is None
        nodes.append(Checks(checks, answer["cause"], is_refused))
    advice = [Tip(finding) for finding in tips(answer)]
    nodes += advice
    if answer["answered"] and answer["code"] and not has_spans:
        if has_failed:
            nodes.append(FaultyCode(listing(answer), has_spans))
        else:
            nodes.append(Code(answer["code"], needs_a_look=bool(advice)))
    return nodes
