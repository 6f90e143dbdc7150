"""A student's history, and undo and redo. Each of those is one more action in the log."""

from collections.abc import Iterator
from itertools import takewhile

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

_TYPING = "#typing-"
"""A text is saved at each pause. The `page` of each such action ends in this, and one token."""


def history_of(student: str, book: Gradebook) -> list[Action]:
    """The actions that concern a student, latest first, the class's included."""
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
    if result:
        for name, answer in result["questions"].items():
            for fault in faults(answer):
                keys.add(Key(Price.kind, name, topic=fault.id))
                keys.update(price.key for price in book.rules.prices.on_fault(name, fault.id))
    return keys


def _is_typing_on(earlier: Action, later: Action) -> bool:
    """Whether `later` only continues the comment that `earlier` saved.

    A comment is saved at each pause, and its beginnings would only fill the history.
    """
    if _is_one_text(earlier, later):
        return True
    keys = [[decision.key for decision in action.decisions] for action in (earlier, later)]
    is_same = earlier.marker == later.marker and keys[0] == keys[1]
    return is_same and later.summary.startswith(earlier.summary) and not later.is_undone


def _is_one_text(one: Action, other: Action) -> bool:
    return _TYPING in one.page and (one.page, one.marker) == (other.page, other.marker)


def _standing(log: DecisionLog, marker: str) -> Iterator[Action]:
    """The marker's own changes that are not undone, the latest first."""
    for action in reversed(log.actions.values()):
        if action.marker == marker and action.decisions and action.summary and not action.is_undone:
            yield action


def undoable(log: DecisionLog, marker: str) -> Action | None:
    """The marker's last change that is neither undone nor overwritten."""
    return next((it for it in _standing(log, marker) if not overtaken_by(it, log)), None)


def overwritten_since(log: DecisionLog, marker: str, id: int) -> Action | None:
    """What overwrote the marker's last change, if they made that after the action with this id."""
    last = next(_standing(log, marker), None)
    return overtaken_by(last, log) if last and last.id > id else None


def redoable(log: DecisionLog, marker: str) -> Action | None:
    """The marker's last undo that still stands, unless what it took back was decided anew."""
    for action in reversed(log.actions.values()):
        if action.marker == marker and action.undoes and not action.is_undone:
            original = log.actions[action.undoes]
            if original.decisions and overtaken_by(original, log) is None:
                return action
    return None


def taking_back(action: Action, log: DecisionLog) -> list[Action]:
    """The actions that undo this one, or redo what it undid, in the order in which to store them.

    There are several for a text that was saved in parts. Only the one for the whole text has a
    summary.
    """
    original = log.original(action)
    if later := overtaken_by(original, log):
        done = "redone" if action.undoes else "undone"
        raise UserError(
            f"That cannot be {done}, since {later.marker} has changed it. {later.summary}"
        )
    parts = _parts_of(action, log)
    whole = max((log.original(part) for part in parts), key=lambda it: it.id)
    summary = f"{'Redid' if action.undoes else 'Undid'} this. {whole.summary}"
    return [
        Action(action.marker, summary if log.original(part) is whole else "", undoes=part.id)
        for part in parts
    ]


def _parts_of(action: Action, log: DecisionLog) -> list[Action]:
    """The action, and those before it that saved or undid the same text. The latest is first."""
    original = log.original(action)
    if _TYPING not in original.page:
        return [action]
    if action.undoes:
        undos = (it for it in reversed(log.actions.values()) if it.undoes and not it.is_undone)
        return [it for it in undos if _is_one_text(original, log.actions[it.undoes or 0])]
    # A part that lies beneath another's change stays.
    latest_first = (by for by, _ in reversed(log.standing(action.decisions[0].key)))
    return list(takewhile(lambda it: _is_one_text(action, it), latest_first))


def overtaken_by(action: Action, log: DecisionLog) -> Action | None:
    """A later action that has replaced one of this action's decisions, if there is one."""
    for key in log.keys_of(action):
        if (source := log.source(key)) and source.id > action.id:
            return source
    return None
