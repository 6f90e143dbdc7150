"""The bytes that cross the trust boundary, and the `Channel` at each end of it.

A message is JSON for the structure, and raw bytes for bulk. Each kind of value packs and unpacks
itself. Decoding builds nothing else, checks the message's types, and raises `BadMessage`.
"""

import hashlib
import json
import math
import struct
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from .._checks.values import kind_of
from .._checks.values.table import KIND_OF_CLASS, KINDS, OBJECTS
from .messages import Call, Returned

PREFIX = struct.Struct("<II")
"""The lengths of the JSON and of the raw bytes."""
LARGEST_MESSAGE = 32 * 2**20
_DEEPEST = 24
_HEAVIEST_BYTE = 65
_OBJECT_TAG = "object"
_AS_THEY_ARE = {str, int, float, bool, type(None)}

Reference = tuple[bool, int]
"""An object that stays where it is: whether the sender holds it, and its number."""

_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class BadMessage(Exception):
    """The bytes are not a message that this side accepts."""

    pass


class _Writer(list[bytes]):
    def __init__(self, refer: Callable[[Any], Reference]) -> None:
        self._refer = refer

    def pack(self, value: Any) -> Any:
        if type(value) in _AS_THEY_ARE:
            return value
        kind = KIND_OF_CLASS[type(value)]
        if kind is OBJECTS:
            return {_OBJECT_TAG: self._refer(value)}
        return {kind.tag: kind.pack(value, self)} if kind.tag else kind.pack(value, self)


def encode(value: Any, refer: Callable[[Any], Reference]) -> bytes:
    """The bytes of a plain value. `refer` numbers each object in it."""
    chunks = _Writer(refer)
    header = _dump(chunks.pack(value)).encode()
    return b"".join([PREFIX.pack(len(header), sum(map(len, chunks))), header, *chunks])


def weight(header: bytes, body_length: int) -> int:
    """About the memory that a message takes once decoded, since `[],` grows twentyfold."""
    containers = header.count(b"[") + header.count(b"{")
    return body_length + len(header) + 64 * containers + 32 * header.count(b",")


def is_too_heavy(data: bytes) -> bool:
    """Whether the judge would refuse this encoded message."""
    if len(data) * _HEAVIEST_BYTE <= LARGEST_MESSAGE:
        return False
    length, body = PREFIX.unpack_from(data)
    return weight(data[PREFIX.size : PREFIX.size + length], body) > LARGEST_MESSAGE


def parts_of(data: bytes) -> tuple[bytes, bytes]:
    """An encoded message's JSON, and its raw bytes."""
    end = PREFIX.size + PREFIX.unpack_from(data)[0]
    return data[PREFIX.size : end], data[end:]


def objects_in(data: bytes) -> int:
    """No fewer than the references to objects in a message, whoever encoded it.

    A text may be counted too. So is each escape, since JSON could spell the tag with one.
    """
    header = parts_of(data)[0]
    return header.count(_OBJECT_TAG.encode()) + header.count(b"\\u")


class Decoder:
    """Builds a value from a message's JSON and raw bytes, either of which may be hostile."""

    def __init__(self, resolve: Callable[[Reference], Any]) -> None:
        self._resolve, self._parse = resolve, json.JSONDecoder(object_hook=self._unpack).raw_decode
        self._kinds = {kind.tag: kind for kind in KINDS if kind.tag}
        self._rest = memoryview(b"")

    def decode(self, header: bytes, body: bytes) -> Any:
        self._rest = memoryview(body)
        try:
            value, end = self._parse(header.decode("ascii"))
        except Exception as error:  # Each library refuses a hostile value with errors of its own.
            raise BadMessage(type(error).__name__) from None
        if self._rest or end < len(header):
            raise BadMessage("bytes are left over")
        if header.count(b"[") > _DEEPEST:
            _check_depth(value)
        return value

    def _unpack(self, tagged: dict[str, Any]) -> Any:
        ((tag, content),) = tagged.items()
        if type(content) is not list:
            raise BadMessage("a tag holds no list")
        if tag == _OBJECT_TAG and [type(part) for part in content] == [bool, int]:
            return self._resolve((content[0], content[1]))
        return self._kinds[tag].unpack(content, self._take)

    def _take(self, length: int) -> memoryview:
        if not 0 <= length <= len(self._rest):
            raise BadMessage("bytes are missing")
        taken, self._rest = self._rest[:length], self._rest[length:]
        return taken


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(_DEEPEST):
        if not (level := [part for each in level for part in kind_of(each).parts(each)]):
            return
    raise BadMessage("nested too deeply")


_MOST_HANDLES = 100_000
_LARGEST_SHARED = 2**15
_MOST_REMEMBERED = 100

_Reader = Callable[[Any], Any]


class Channel:
    """One end of the connection between the judge and a student's process.

    It numbers the objects that stay on this side, and makes a handle for each of the other's.
    """

    def __init__(
        self,
        read: Callable[[], bytes],
        write: Callable[[bytes], None],
        make_handle: Callable[[], Any],
        accepted: tuple[type, ...],
        heaviest: float = LARGEST_MESSAGE,
        shares_values: bool = False,
    ) -> None:
        """Make a channel that receives only the `accepted` types of message.

        With `shares_values`, equal replies may give one value, which no code may change.
        """
        self._read, self._write, self._make_handle = read, write, make_handle
        self._readers = readers_for(accepted)
        self._heaviest, self._shares_values = heaviest, shares_values
        self._buffer, self._decoder = bytearray(), Decoder(self._resolve)
        self._own: dict[int, Any] = {}
        self._handles: dict[int, Any] = {}
        self._numbers: dict[int, Reference] = {}
        self._starts: dict[tuple[Any, ...], bytes] = {}
        self.last_weight = 0
        self.last_digest = b""
        """A digest of the last message, if its value is shared."""

    def encode(self, message: tuple[Any, ...]) -> bytes:
        return encode_message(message, self.refer)

    def send(self, message: tuple[Any, ...]) -> None:
        self._write(self.encode(message))

    def send_call(self, call: Call, copy: Callable[[Any], Any]) -> None:
        """A loop makes one call on other numbers, so the JSON for plain arrays is remembered."""
        target, arguments, keywords = call
        form: list[Any] = [id(target)]
        for each in arguments:
            if type(each) is np.ndarray and each.dtype.char in "dl":
                form += each.dtype, each.shape
        is_plain = not keywords and len(form) == 1 + 2 * len(arguments)
        if is_plain and (start := self._starts.get(tuple(form))):
            return self._write(b"".join([start, *[each.tobytes() for each in arguments]]))
        data = self.encode(Call(target, *copy((arguments, keywords))))
        if is_plain and len(self._starts) < _MOST_REMEMBERED:
            self._starts[tuple(form)] = data[: PREFIX.size + PREFIX.unpack_from(data)[0]]
        self._write(data)

    def receive(self) -> Any:
        """The next message. Raises `BadMessage` unless it is an accepted one, and well typed."""
        return self.decode(self.receive_bytes())

    def receive_bytes(self) -> bytes:
        buffer = self._buffer
        while len(buffer) < PREFIX.size:
            self._read_more()
        if (length := sum(PREFIX.unpack_from(buffer))) > self._heaviest:
            raise BadMessage("too large")
        length += PREFIX.size
        while len(buffer) < length:
            self._read_more()
        data = bytes(buffer[:length])
        del buffer[:length]
        return data

    def decode(self, data: bytes) -> Any:
        header, body = parts_of(data)
        if self._shares_values and len(data) <= _LARGEST_SHARED:
            if header.startswith(b'["Returned"') and b'{"object"' not in header:
                message, self.last_weight, self.last_digest = _decoded_once(data)
                return message
        if self._heaviest < math.inf:
            self.last_weight, self.last_digest = weight(header, len(body)), b""
            if self.last_weight > self._heaviest:
                raise BadMessage("too large")
        return _message(self._decoder.decode(header, body), self._readers)

    def _read_more(self) -> None:
        if not (chunk := self._read()):
            raise EOFError
        self._buffer += chunk

    def refer(self, value: Any) -> Reference:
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


def _message(parts: Any, readers: dict[str, _Reader]) -> Any:
    name = parts[0] if type(parts) is list and parts else None
    if type(name) is not str or name not in readers:
        raise BadMessage("not a message")
    return readers[name](tuple(parts[1:]))


@lru_cache(maxsize=2048)
def _decoded_once(data: bytes) -> tuple[Any, int, bytes]:
    """A reply, its weight and its digest. Most of a class gives the very same ones."""
    header, body = parts_of(data)
    message = _message(Decoder(_no_object).decode(header, body), readers_for((Returned,)))
    return message, weight(header, len(body)), hashlib.sha256(data).digest()


def packed(value: Any) -> Any:
    """A plain value as an array of bytes, with no object in it. It is empty for a heavy one."""
    try:
        data = encode_message(Returned(value), lambda _: (True, 0))
    except (RecursionError, ValueError, TypeError):
        data = b""
    return np.frombuffer(b"" if is_too_heavy(data) else data, np.uint8)


AN_OBJECT = object()
"""Stands for each object in a value that was `packed`, and for a value that cannot be read."""


def unpacked(data: bytes) -> Any:
    """Undo `packed`. The bytes may be hostile."""
    try:
        if len(data) < PREFIX.size or weight(parts_of(data)[0], len(data)) > LARGEST_MESSAGE:
            return AN_OBJECT
        parts = Decoder(lambda _: AN_OBJECT).decode(*parts_of(data))
        return _message(parts, readers_for((Returned,))).value
    except (BadMessage, RecursionError):
        return AN_OBJECT


def _no_object(reference: Reference) -> Any:
    raise BadMessage("an object is spelled oddly")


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
