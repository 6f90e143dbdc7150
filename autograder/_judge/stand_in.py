"""The reference, standing in for a student's broken helper. Its code stays with the judge."""

import inspect
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from .._authoring.building import reference_on
from .._authoring.model import CodeQuestion
from .._authoring.runner import run_limited, run_uncharged
from .._authoring.slips.slip import is_small
from .._checks.checks import Case
from .._checks.values import copied, identical, without_labels
from .._protocol.messages import Call, Returned
from .._protocol.wire import Channel, objects_in
from .._settings import MEGABYTE

_MOST_SECONDS = 0.2


class StandIn:
    """The reference for one question, called in place of the student's wrong answer to it.

    It takes and returns columns where the student's own code works with them.
    """

    def __init__(self, question: CodeQuestion, returns_columns: bool) -> None:
        # A variable's value is handed over, so its use cannot be seen.
        self.was_called, self._returns_columns = question.is_variable, returns_columns
        self.sent = copied(question.reference()) if question.is_variable else self
        self.behaviour = question, returns_columns
        self.is_repeatable = not question.is_variable and _is_repeatable(question)
        """Whether equal calls of any two with one `behaviour` give equal results."""
        self._reference = question.reference
        self._signature = inspect.signature(question.reference)
        parameters = self._signature.parameters.values()
        self._is_positional = all(it.kind <= it.POSITIONAL_OR_KEYWORD for it in parameters)
        cases = question.direct_cases
        self._arrays = [
            name
            for name in self._signature.parameters
            if cases and all(isinstance(case.arguments.get(name), np.ndarray) for case in cases)
        ]
        self._vectors = [n for n in self._arrays if all(c.arguments[n].ndim == 1 for c in cases)]

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        self.was_called = True
        if not (keywords or self._returns_columns) and self._are_as_stated(arguments):
            return self._reference(*arguments)  # Adapting them takes longer than most calls.
        bound = self._signature.bind(*arguments, **keywords)
        given = bound.arguments
        given.update({name: without_labels(given[name]) for name in self._arrays if name in given})
        columns = [name for name in self._vectors if np.ndim(given.get(name, 0)) == 2]
        given.update({name: np.ravel(given[name]) for name in columns})
        result = self._reference(*bound.args, **bound.kwargs)
        is_column = self._returns_columns or (columns and columns[0] == self._vectors[0])
        return result[:, None] if is_column and getattr(result, "ndim", 0) == 1 else result

    def _are_as_stated(self, arguments: tuple[Any, ...]) -> bool:
        """Whether each array that the reference takes is an array, and no vector is a column."""
        if len(arguments) != len(self._signature.parameters) or not self._is_positional:
            return False
        for name, value in zip(self._signature.parameters, arguments, strict=True):
            if name in self._arrays and type(value) is not np.ndarray:
                return False
            if name in self._vectors and value.ndim == 2:
                return False
        return True


@cache
def _is_repeatable(question: CodeQuestion) -> bool:
    """Whether the reference gives each expected value again, whatever the random state."""

    def repeats(case: Case) -> bool:
        return identical(copied(reference_on(question, case)()), case.expected)

    def all_repeat() -> bool:
        return bool(cases) and all(repeats(case) and repeats(case) for case in cases)

    # A slow reference gains little, and must not run again just to find that out.
    cases = [case for case in question.direct_cases if is_small(case)]
    if sum(question.reference_seconds.get(case, 0) for case in cases) > _MOST_SECONDS:
        return False
    limits = question.settings.limits
    try:
        return run_uncharged(
            partial(run_limited, all_repeat, limits.call_seconds), limits.memory_mb
        )
    except Exception:
        return False


_LARGEST_CALL, _ROOM, _OVERHEAD = 4096, 32 * MEGABYTE, 250


class _Replies(dict[tuple[Any, bytes], tuple[int, bytes]]):
    """By the stand-ins in force and a call's bytes: which of them it calls, and the reply."""

    size = 0


_replies = _Replies()


class KnownCalls:
    """A cache of what one process's stand-ins reply, kept for the whole class.

    A student's loop may call one thousands of times, and most right loops make the very same calls.
    """

    def __init__(self, channel: Channel, stand_ins: Iterable[StandIn] = ()) -> None:
        self._stand_ins = [each for each in stand_ins if each.is_repeatable]
        self._key = tuple((channel.refer(each), each.behaviour) for each in self._stand_ins)

    def reply_to(self, data: bytes) -> bytes | None:
        if not self._key or not (known := _replies.get((self._key, data))):
            return None
        self._stand_ins[known[0]].was_called = True
        return known[1]

    def learn(self, call: Call, data: bytes, served: Any, reply: bytes) -> None:
        """Cache a stand-in's reply, unless it or the call is large or holds an object.

        An object is one process's own.
        """
        size = len(data) + len(reply)
        if size > _LARGEST_CALL or type(served) is not Returned:
            return
        index = next((i for i, each in enumerate(self._stand_ins) if each is call.target), None)
        # The one object that the call may name is the stand-in itself.
        if index is None or objects_in(data) > 1 or objects_in(reply):
            return
        if _replies.size > _ROOM:
            _replies.clear()
            _replies.size = 0
        _replies[self._key, data] = index, reply
        _replies.size += size + _OVERHEAD
