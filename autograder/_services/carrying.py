"""Keeps what staff decided about a missing student, who then hands in under another id."""

from dataclasses import replace

from .._model.decisions import Action, DecisionLog, Excusal, Extension, Mark


def personal_decisions(log: DecisionLog) -> list[Extension | Excusal | Mark]:
    """Those of the kinds that staff can make about a student who has handed in nothing."""
    return [*log.all(Extension), *log.all(Excusal), *log.all(Mark)]


def carried_over(log: DecisionLog, old_id: str, new_id: str) -> list[Action]:
    """The actions that decide the same for the new id, where it has no such decision yet."""
    actions = []
    for decision in personal_decisions(log):
        if decision.student == old_id and (source := log.source(decision.key)):
            moved = replace(decision, student=new_id)
            if log.source(moved.key) is None:
                actions.append(Action(source.marker, source.summary, [moved], at=source.at))
    return actions
