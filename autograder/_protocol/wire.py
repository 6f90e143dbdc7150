"""The bytes that cross the trust boundary: JSON for the structure, and raw bytes for bulk.

Each kind of value packs and unpacks itself. Decoding builds nothing else, and raises `BadMessage`.
"""

import json
import struct
from collections.abc import Callable
from typing import Any

from .._checks.values import kind_of
from .._checks.values.table import KIND_OF_CLASS, KINDS, OBJECTS

PREFIX = struct.Struct("<II")
"""The lengths of the JSON and of the raw bytes."""
LARGEST_MESSAGE = 32 * 2**20
_DEEPEST = 24
_HEAVIEST_BYTE = 65
_OBJECT_TAG = "object"

Reference = tuple[bool, int]
"""An object that stays where it is: whether the sender holds it, and its number."""

_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class BadMessage(Exception):
    pass


class _Writer(list[bytes]):
    def __init__(self, refer: Callable[[Any], Reference]) -> None:
        self._refer = refer

    def pack(self, value: Any) -> Any:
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


class Decoder:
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
