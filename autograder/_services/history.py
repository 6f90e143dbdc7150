"""A student's history, and undo and redo. Each of those is one more action in the log."""

from .._errors import UserError
from .._gradebook.grade import Gradebook
from .._gradebook.prices import faults
from .._model.decisions import (
    Action,
    DecisionLog,
    Key,
    Mark,
    Price,
    RubricItem,
    RubricRules,
    Ruling,
)


def history_of(student: str, book: Gradebook) -> list[Action]:
    """The latest first. It has the prices, rubric items and rulings that reach the student too."""
    log, reaching = book.records.log, _price_keys(student, book)
    actions: list[Action] = []
    for action in log.actions.values():
        for mark in action.decisions:
            if isinstance(mark, Mark) and student in (mark.student, *action.students):
                reaching.add(Key(RubricRules.kind, mark.question))
                reaching.update(Key(RubricItem.kind, mark.question, topic=id) for id in mark.items)
        is_theirs = student in log.original(action).students or any(
            key.student == student or key in reaching or key.kind == Ruling.kind
            for key in log.keys_of(action)
        )
        if is_theirs and action.summary:
            if actions and _is_typing_on(actions[-1], action):
                actions.pop()
            actions.append(action)
    return actions[::-1]


def _price_keys(student: str, book: Gradebook) -> set[Key]:
    result, keys = book.records.results.get(student), set()
    for name, answer in result["questions"].items() if result else ():
        for fault in faults(answer):
            keys.add(Key(Price.kind, name, topic=fault.id))
            keys.update(price.key for price in book.rules.prices.on_fault(name, fault.id))
    return keys


def _is_typing_on(earlier: Action, later: Action) -> bool:
    """A comment is saved at each pause, and its beginnings would only fill the history."""
    keys = [[decision.key for decision in action.decisions] for action in (earlier, later)]
    is_same = earlier.marker == later.marker and keys[0] == keys[1]
    return is_same and later.summary.startswith(earlier.summary) and not later.is_undone


def undoable(log: DecisionLog, marker: str) -> Action | None:
    """The marker's last action that still stands."""
    for action in reversed(log.actions.values()):
        if action.marker == marker and action.decisions and action.summary and not action.is_undone:
            return action
    return None


def redoable(log: DecisionLog, marker: str) -> Action | None:
    """The marker's last undo that still stands, unless what it took back was decided anew."""
    for action in reversed(log.actions.values()):
        if action.marker == marker and action.undoes and not action.is_undone:
            original = log.actions[action.undoes]
            if original.decisions and _overtaken_by(original, log) is None:
                return action
    return None


def taking_back(action: Action, log: DecisionLog) -> Action:
    """The action that undoes this one, or redoes what it undid."""
    original = log.original(action)
    word = "Redid" if action.undoes else "Undid"
    if later := _overtaken_by(original, log):
        done = "redone" if action.undoes else "undone"
        raise UserError(
            f"That cannot be {done}, since {later.marker} has changed it. {later.summary}"
        )
    return Action(action.marker, f"{word} this. {original.summary}", undoes=action.id)


def _overtaken_by(action: Action, log: DecisionLog) -> Action | None:
    for key in log.keys_of(action):
        if (source := log.source(key)) and source.id > action.id:
            return source
    return None
