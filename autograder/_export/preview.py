"""The plan of a push as a table, with one row for each student."""

from collections import defaultdict
from typing import Literal, NamedTuple

from .._checks.findings import Finding
from .outgoing import told
from .plan import Delivery, Plan
from .wording import Who

Outcome = Literal["replaced", "passed_on", "left_alone", "new", "current"]
_ORDER: tuple[Outcome, ...] = ("replaced", "passed_on", "left_alone", "new", "current")
"""What most needs reading comes first."""


class PreviewRow(NamedTuple):
    """One student's line in the preview of a push."""

    who: Who
    outcome: Outcome
    is_listed: bool
    """Whether the LMS lists them, so that `before` is known."""
    before: float | None
    after: float | None
    """None for a student who is left alone."""
    notes: list[Finding]


def preview_rows(plan: Plan) -> list[PreviewRow]:
    remarks, changes = defaultdict(list), plan.outgoing.changes_to_accept()
    for remark in plan.outgoing.remarks:
        remarks[remark.who].append(remark.finding)

    def row(delivery: Delivery, outcome: Outcome, notes: list[str]) -> PreviewRow:
        if change := changes.get(delivery.grade.id):
            notes = [*notes, f"Sending accepts this change: {change}"]
        findings = [*map(told, notes), *remarks.pop(delivery.who, [])]
        return PreviewRow(
            delivery.who, outcome, True, delivery.before.score, delivery.score, findings
        )

    rows = [row(it, "new" if it.is_plain else "replaced", _notes(it)) for it in plan.changes]
    rows += [row(it, "current", ["Already up to date"]) for it in plan.current]
    there = plan.scores_there
    for who, findings in remarks.items():
        outcome: Outcome = "passed_on" if who in plan.mates else "left_alone"
        rows.append(
            PreviewRow(who, outcome, who in there, there.get(who), plan.mates.get(who), findings)
        )
    return sorted(rows, key=lambda it: _ORDER.index(it.outcome))


def _notes(delivery: Delivery) -> list[str]:
    notes = []
    if delivery.is_forced:
        notes.append("In place of somebody else's marking")
    if delivery.has_score(delivery.before):
        notes.append("The same score, with a new page")
    elif delivery.before.score is None and delivery.member.attempt > 1:
        notes.append("This attempt has no grade yet")
    return notes
