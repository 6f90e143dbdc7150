"""What stand-ins have replied, kept for the class.

A student's loop may call one thousands of times, and most right loops make the very same calls.
"""

from collections.abc import Iterable
from typing import Any

from .._checks.values import kind_of, walk
from .._checks.values.table import OBJECTS
from .._protocol.channel import Channel
from .._protocol.messages import Call, Returned
from .._settings import MEGABYTE
from .stand_in import StandIn

_LARGEST_CALL, _ROOM, _OVERHEAD = 4096, 32 * MEGABYTE, 250


class _Replies(dict[tuple[Any, bytes], tuple[int, bytes]]):
    """By the stand-ins in force and a call's bytes: which of them it calls, and the reply."""

    size = 0


_replies = _Replies()


class KnownCalls:
    """The calls of these stand-ins, as one process numbers them."""

    def __init__(self, channel: Channel, stand_ins: Iterable[StandIn] = ()) -> None:
        self._stand_ins = [each for each in stand_ins if each.is_repeatable]
        self._key = tuple((channel.refer(each), each.behaviour) for each in self._stand_ins)

    def reply_to(self, data: bytes) -> bytes | None:
        if not self._key or not (known := _replies.get((self._key, data))):
            return None
        self._stand_ins[known[0]].was_called = True
        return known[1]

    def learn(self, call: Call, data: bytes, served: Any, reply: bytes) -> None:
        """An object in a call or a reply is one process's own, so such a call is not kept."""
        size = len(data) + len(reply)
        if size > _LARGEST_CALL or type(served) is not Returned:
            return
        index = next((i for i, each in enumerate(self._stand_ins) if each is call.target), None)
        parts = walk((call.arguments, call.keywords, served.value))
        if index is None or any(kind_of(part) is OBJECTS for part in parts):
            return
        if _replies.size > _ROOM:
            _replies.clear()
            _replies.size = 0
        _replies[self._key, data] = index, reply
        _replies.size += size + _OVERHEAD
