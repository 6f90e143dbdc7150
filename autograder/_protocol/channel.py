"""One end of the trust boundary. It sends messages, and checks the types of those that come."""

from collections.abc import Callable, Sequence
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from .wire import LARGEST_MESSAGE, PREFIX, BadMessage, Decoder, Reference, encode, weight

_MOST_HANDLES = 100_000

_Reader = Callable[[Any], Any]


class Channel:
    """It numbers the objects that stay on this side, and makes a handle for each of the other's."""

    def __init__(
        self,
        read: Callable[[], bytes],
        write: Callable[[bytes], None],
        make_handle: Callable[[], Any],
        accepted: tuple[type, ...],
        heaviest: float = LARGEST_MESSAGE,
        shares_values: bool = False,
    ) -> None:
        self._read, self._write, self._make_handle = read, write, make_handle
        self._readers = readers_for(accepted)
        self._heaviest = heaviest
        self._buffer, self._decoder = bytearray(), Decoder(self._resolve, shares_values)
        self._own: dict[int, Any] = {}
        self._handles: dict[int, Any] = {}
        self._numbers: dict[int, Reference] = {}
        self.last_weight = 0

    def encode(self, message: tuple[Any, ...]) -> bytes:
        return encode_message(message, self._refer)

    def send(self, message: tuple[Any, ...]) -> None:
        self._write(self.encode(message))

    def receive(self) -> Any:
        """The next message. Raises `BadMessage` unless it is an accepted one, and well typed."""
        header_length, body_length = PREFIX.unpack(self._take(PREFIX.size))
        if header_length + body_length > self._heaviest:
            raise BadMessage("too large")
        header = self._take(header_length)
        self.last_weight = weight(header, body_length)
        if self.last_weight > self._heaviest:
            raise BadMessage("too large")
        parts = self._decoder.decode(header, self._take(body_length))
        name = parts[0] if type(parts) is list and parts else None
        if type(name) is not str or name not in self._readers:
            raise BadMessage("not a message")
        return self._readers[name](tuple(parts[1:]))

    def _take(self, length: int) -> bytes:
        while len(self._buffer) < length:
            if not (chunk := self._read()):
                raise EOFError
            self._buffer += chunk
        taken = bytes(self._buffer[:length])
        del self._buffer[:length]
        return taken

    def _refer(self, value: Any) -> Reference:
        if id(value) not in self._numbers:
            self._numbers[id(value)] = True, len(self._own)
            self._own[len(self._own)] = value
        return self._numbers[id(value)]

    def _resolve(self, reference: Reference) -> Any:
        is_theirs, number = reference
        if not is_theirs:
            return self._own[number]
        if number not in self._handles:
            if len(self._handles) > _MOST_HANDLES:
                raise BadMessage("too many objects")
            self._handles[number] = handle = self._make_handle()
            self._numbers[id(handle)] = False, number
        return self._handles[number]


def encode_message(message: tuple[Any, ...], refer: Callable[[Any], Reference]) -> bytes:
    return encode([type(message).__name__, *message], refer)


@cache
def readers_for(messages: tuple[type, ...]) -> dict[str, _Reader]:
    return {message.__name__: _reader(message) for message in messages}


def _reader(hint: Any) -> _Reader:
    """A function that holds a decoded value to a type annotation, and builds its named tuples."""
    if hint is Any:
        return lambda value: value
    origin, inner = get_origin(hint) or hint, get_args(hint)
    if origin is Literal:
        return lambda value: _required(value, type(value) is str and value in inner)
    if origin is UnionType:  # Only `T | None` is used.
        present = _reader(inner[0])
        return lambda value: None if value is None else present(value)
    if origin is list:
        item = _reader(inner[0])
        return lambda value: list(map(item, _required(value, type(value) is list)))
    if origin is dict:
        key, item = map(_reader, inner)
        return lambda value: {
            key(k): item(v) for k, v in _required(value, type(value) is dict).items()
        }
    if hasattr(hint, "_fields"):
        return _fields_reader(list(get_type_hints(hint).values()), hint._make)
    if origin is tuple and ... not in inner:
        return _fields_reader(inner, tuple)
    return lambda value: value if type(value) is origin else _required(value, False)


def _fields_reader(hints: Sequence[Any], make: _Reader) -> _Reader:
    readers = [(index, _reader(hint)) for index, hint in enumerate(hints) if hint is not Any]

    def read(value: Any) -> Any:
        fields = list(_required(value, type(value) is tuple and len(value) == len(hints)))
        for index, reader in readers:
            fields[index] = reader(fields[index])
        return make(fields)

    return read


def _required(value: Any, holds: bool) -> Any:
    if not holds:
        raise BadMessage("a field has the wrong type")
    return value
