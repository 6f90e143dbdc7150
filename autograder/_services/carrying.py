"""Keeps what staff decided about a missing student, who then hands in under another id."""

from collections.abc import Iterable
from dataclasses import replace

from .._model.decisions import (
    ROSTER,
    Action,
    Decision,
    DecisionLog,
    Excusal,
    Extension,
    Mark,
    withdrawal,
)
from .._model.records import Student


def personal_decisions(log: DecisionLog) -> list[Extension | Excusal | Mark]:
    """The decisions of those kinds that can be made about a student who has handed in nothing."""
    return [*log.all(Extension), *log.all(Excusal), *log.all(Mark)]


def carried_over(log: DecisionLog, old_id: str, new_id: str) -> list[Action]:
    """The actions that decide the same for the new id, where it has no such decision yet.

    Each names the old id among its `students`.
    """
    actions = []
    for decision in personal_decisions(log):
        if decision.student == old_id and (source := log.source(decision.key)):
            moved = replace(decision, student=new_id)
            if log.source(moved.key) is None:
                actions.append(
                    Action(source.marker, source.summary, [moved], [old_id], at=source.at)
                )
    return actions


def add_former_id(student: Student, id: str) -> None:
    student["former_ids"] = list(dict.fromkeys([*student.get("former_ids", []), id]))


def withdrawing(decisions: Iterable[Extension | Excusal | Mark]) -> list[Action]:
    """The action, if one is needed, that takes these from a row that turned out to be another's."""
    withdrawals: list[Decision] = [withdrawal(it.key) for it in decisions]
    summary = "Withdrew what was decided about another student."
    return [Action(ROSTER, summary, withdrawals)] if withdrawals else []
