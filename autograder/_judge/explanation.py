"""Finds out why a checked answer is wrong, and what it is worth. This may call the answer again."""

from dataclasses import dataclass

from .._authoring.slips.search import finding_of
from .._authoring.slips.slip import Slips
from .._checks.diagnosis.rules import to_explain
from .._checks.findings import Finding
from .credit import Credit, credit, slips_of
from .layouts import other_layout
from .other_start import other_start
from .question_run import CheckedAnswer
from .remote import RemoteAnswer


@dataclass(frozen=True, eq=False)
class ExplainedAnswer(CheckedAnswer):
    """All that is known of an answer. Reading it runs no student's code."""

    cause: Finding | None
    slips: Slips
    """Those that explain the answer fully, if any do."""
    credit: Credit
    """The points that count."""
    cannot_use: tuple[str, ...] = ()
    """Earlier wrong answers whose results it takes, where it fails on the reference's results."""


def explain(checked: CheckedAnswer) -> ExplainedAnswer:
    """Add the cause and the credit to an answer on which every check has run."""
    cause, slips = _find_cause(checked)
    worth = credit(checked.question, checked.score, slips)
    return ExplainedAnswer(**vars(checked), cause=cause, slips=slips, credit=worth)


def _find_cause(checked: CheckedAnswer) -> tuple[Finding | None, Slips]:
    """The cause, and the slips that it names if it explains the answer fully."""
    if not any(verdict.failure for verdict in checked.score.verdicts):
        return None, ()
    question, cause, seen = checked.question, checked.diagnose(), to_explain(checked.observations)
    if checked.refusal or checked.halt:
        return cause, ()
    slips = slips_of(question, cause, seen)
    is_mostly_right = 2 * sum(each.passed for each in seen) >= len(seen)
    if slips or is_mostly_right:
        return cause, slips
    # Other calls may show more. They go to an answer of their own, since they may hang it.
    answer = RemoteAnswer(checked.session, question, checked.stand_ins)
    if slips := other_start(question, answer, seen, checked.code.draws_random_numbers):
        return finding_of(slips), slips
    return other_layout(question, answer, seen) or cause, ()
