"""All that staff have done, in order. What holds now, the history and undo all come from it."""

from collections import defaultdict
from typing import TypeVar, cast

from .decisions import Action, BaseDecision, Decision, Key, Withdrawal

_Kind = TypeVar("_Kind", bound=BaseDecision)


class DecisionLog:
    """Actions are only ever added. On each key, the last decision that is not undone holds.

    >>> log.get(Mark, "nll", "4217")  # The override that holds for this student, or None.
    """

    def __init__(self) -> None:
        self.actions: dict[int, Action] = {}
        self._made: dict[Key, list[tuple[Action, Decision]]] = {}
        self._holding: dict[str, dict[Key, Decision]] = defaultdict(dict)
        self._last_touch: dict[Key, list[Action]] = defaultdict(list)

    @property
    def last_id(self) -> int:
        return next(reversed(self.actions), 0)

    def add(self, action: Action) -> None:
        self.actions[action.id] = action
        for decision in action.decisions:
            self._made.setdefault(decision.key, []).append((action, decision))
        self._toggle_undone(action)
        for key in self.keys_of(action):
            self._last_touch[key].append(action)
            self._settle(key)

    def remove_last(self) -> None:
        """Forget an action that was only tried, to see whose grade it would move."""
        _, action = self.actions.popitem()
        for decision in action.decisions:
            self._made[decision.key].pop()
        self._toggle_undone(action)
        for key in self.keys_of(action):
            self._last_touch[key].pop()
            self._settle(key)

    def original(self, action: Action) -> Action:
        """The action itself, or the one that it undoes or redoes."""
        while action.undoes:
            action = self.actions[action.undoes]
        return action

    def keys_of(self, action: Action) -> list[Key]:
        return [decision.key for decision in self.original(action).decisions]

    def get(
        self, kind: type[_Kind], question: str = "", student: str = "", topic: str = ""
    ) -> _Kind | None:
        """The decision of this kind that holds, if there is one."""
        found = self._holding[kind.kind].get((kind.kind, question, student, topic))  # type: ignore[call-overload]
        return cast(_Kind | None, found)

    def holding(self, key: Key) -> Decision | None:
        return self._holding[key.kind].get(key)

    def all(self, kind: type[_Kind]) -> list[_Kind]:
        return cast(list[_Kind], list(self._holding[kind.kind].values()))

    def standing(self, key: Key) -> list[tuple[Action, Decision]]:
        """The decisions on a key that are not undone, the latest last."""
        return [made for made in self._made.get(key, ()) if not made[0].is_undone]

    def source(self, key: Key) -> Action | None:
        """The action that last decided this key, and is not undone."""
        standing = self.standing(key)
        return standing[-1][0] if standing else None

    def first_id(self, key: Key) -> int:
        """The id of the action that first decided this key."""
        return self._made[key][0][0].id

    def last_touch(self, key: Key) -> Action | None:
        """Like `source`, but an undo or a redo counts too."""
        touches = self._last_touch.get(key)
        return touches[-1] if touches else None

    def _toggle_undone(self, action: Action) -> None:
        """An undo turns one action off. A redo turns the undo off, and so that action on again."""
        while action.undoes:
            action = self.actions[action.undoes]
            action.is_undone = not action.is_undone

    def _settle(self, key: Key) -> None:
        last = next((it for by, it in reversed(self._made[key]) if not by.is_undone), None)
        if last is None or isinstance(last, Withdrawal):
            self._holding[key.kind].pop(key, None)
        else:
            self._holding[key.kind][key] = last
