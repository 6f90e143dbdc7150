"""Keeps each answer, and the names that it uses, as they stood at its checkpoint.

That is its last check cell, or its definition where no check follows. A name that has no value
there takes the first that it gets. `Outline.seen_by` applies the same rule to the statements.
"""

import builtins
import contextlib
import math
from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from itertools import islice
from typing import Any

from ..source.answer import AnswerOutline
from ..source.outline import Outline, role_of
from ..source.statements import Statement
from ..values import identical, plain, snapshot, walk

ABSENT = object()
_MOST_PARTS, _MOST_NUMBERS = 1000, 100_000


class Checkpoints:
    """The values that each answer is checked with, gathered as the cells run."""

    def __init__(self, outline: Outline, namespace: dict[str, Any]) -> None:
        self._outline, self._namespace = outline, namespace
        self._questions, self._variables = outline.handout.questions, outline.handout.variables
        self.answers: dict[str, Any] = {}
        """The latest value that answers each question."""
        self.names: dict[str, dict[str, Any]] = {question: {} for question in self._questions}
        """By question, the other names that its answer uses."""
        self.missing: dict[str, set[str]] = {question: set() for question in self._questions}
        """By question, the names that its answer uses and that have no value yet."""
        self._checked_variables: dict[str, Any] = {}
        self._in_force = contextlib.ExitStack()

    def note(self, statement: Statement, bound: Collection[str], answered: Collection[str]) -> None:
        """Follows each statement that ran, with the names and the answers that it gave a value."""
        self.answers |= {question: self._namespace[question] for question in answered}
        for question in self._questions:
            if self._outline.checkpoint(question) is statement:
                self.names[question] = {}
                self._keep_names(question)
                if question in self._variables and question in statement.checked:
                    self._checked_variables[question] = self.answers[question]
                    with contextlib.suppress(Exception):
                        self._checked_variables[question] = snapshot(self.answers[question])
            elif not self.missing[question].isdisjoint(bound):
                self._keep_names(question)

    def finish(self) -> list[str]:
        """Put the answers that count in place. Returns the questions that later cells touched."""
        checked = self._checked_variables
        changed = list(filter(self._has_changed, checked))
        self._namespace.update(self.answers | checked)
        for question, kept in self.names.items():
            kept = {name: it for name, it in kept.items() if not self._still_holds(name, it)}
            self.names[question] = kept
            if kept and question not in self._variables:
                changed.append(question)
        return changed

    def go_to(self, question: str | None) -> None:
        """Give the names their values at a question's checkpoint, or with None, at the end."""
        self._in_force.close()
        names = self.names[question] if question else {}
        if question in self._variables:  # Its checks may use the other variables' objects too.
            names = {k: v for each in self._variables for k, v in self.names[each].items()} | names
        self._in_force.enter_context(swapped(self._namespace, names))

    def _has_changed(self, variable: str) -> bool:
        code = AnswerOutline.at_checkpoint(self._outline, variable)
        if role_of(self.answers[variable]) == "data":
            return _differ(self._checked_variables[variable], self.answers[variable])
        is_replaced = self._outline.binding(variable) is not self._outline.latest[variable]
        return is_replaced or variable in code.changed_after_check()

    def _keep_names(self, question: str) -> None:
        if question in self._variables and role_of(self.answers[question]) == "data":
            return  # Unlike a function or an object, it looks no name up when it is checked.
        kept, missing = self.names[question], set()
        outline = self._outline.seen_by(question)
        reach = outline.reach(question, through_answers=True, through_data=lambda _: False)
        for name in reach.names - kept.keys():
            if (value := self._value(name)) is ABSENT:
                missing.add(name)
            elif name in self._questions:
                continue  # Another question's answer is always the one that counts.
            else:
                kept[name] = value
                with contextlib.suppress(Exception):
                    kept[name] = deepcopy(value) if _is_small_data(value) else value
        self.missing[question] = missing

    def _still_holds(self, name: str, kept: Any) -> bool:
        now = self._value(name)
        return now is kept or (role_of(kept) == role_of(now) == "data" and not _differ(kept, now))

    def _value(self, name: str) -> Any:
        return self._namespace.get(name, getattr(builtins, name, ABSENT))


def _is_small_data(data: Any) -> bool:
    """Larger data is not copied, so a later cell's change to it in place cannot be undone."""
    parts = list(islice(walk(data), _MOST_PARTS + 1))
    numbers = sum(math.prod(getattr(part, "shape", ())) for part in parts)
    return role_of(data) == "data" and len(parts) <= _MOST_PARTS and numbers <= _MOST_NUMBERS


def _differ(before: Any, now: Any) -> bool:
    try:
        # An object's copy is another object, and nothing shows whether they differ.
        return not identical(plain(before, lambda _: None), plain(now, lambda _: None))
    except Exception:
        return False


@contextlib.contextmanager
def swapped(namespace: dict[str, Any], replacements: Mapping[str, Any]) -> Iterator[None]:
    before = {name: namespace.get(name, ABSENT) for name in replacements}
    namespace.update(replacements)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is ABSENT:
                namespace.pop(name, None)
            else:
                namespace[name] = value
