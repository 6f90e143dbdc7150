"""Undo and redo. Each is one more action in the log, so the history stays whole."""

from .._errors import UserError
from .._model.decisions import Action
from .._model.log import DecisionLog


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
