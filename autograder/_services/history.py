"""One student's history: all that was done to their grade."""

from .._gradebook.gradebook import Gradebook
from .._gradebook.prices import faults
from .._model.decisions import Action, Key, Mark, Price, RubricItem, RubricRules, Ruling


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
