"""The bytes that cross the trust boundary: JSON for the structure, raw bytes for arrays.

Decoding builds only plain values, and raises `BadMessage` on anything else.
"""

import json
import math
import re
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from .._checks.values import Array

PREFIX = struct.Struct("<II")
"""The lengths of the JSON and of the array bytes."""
LARGEST_MESSAGE = 32 * 2**20
_DEEPEST = 24
_MOST_AXES = 8
_DTYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248]|c8|c16)")

Reference = tuple[bool, int]
"""An object that stays where it is: whether the sender holds it, and its number."""


class BadMessage(Exception):
    pass


def encode(message: Any, refer: Callable[[Any], Reference]) -> bytes:
    buffers: list[bytes] = []

    def pack(value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (float, int, str, bool):
            return value
        if kind is np.ndarray:
            buffers.append(value.tobytes())
            return {"array": [value.dtype.str, *value.shape]}
        if kind is list:
            return [pack(item) for item in value]
        if kind is tuple:
            return {"tuple": [pack(item) for item in value]}
        if kind is dict:
            return {"dict": [[pack(key), pack(item)] for key, item in value.items()]}
        return {"object": refer(value)}

    header = _dump(pack(message)).encode()
    return b"".join([PREFIX.pack(len(header), sum(map(len, buffers))), header, *buffers])


_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _weight(header: bytes, body_length: int) -> int:
    """About the memory that a message takes once decoded, since `[],` grows twentyfold."""
    containers = header.count(b"[") + header.count(b"{")
    return body_length + len(header) + 64 * containers + 32 * header.count(b",")


def is_too_heavy(data: bytes) -> bool:
    """Whether the judge would refuse this encoded message."""
    length, body = PREFIX.unpack_from(data)
    return _weight(data[PREFIX.size : PREFIX.size + length], body) > LARGEST_MESSAGE


class _Decoder:
    def __init__(self, resolve: Callable[[Reference], Any]) -> None:
        self._resolve, self._parse = resolve, json.JSONDecoder(object_hook=self._unpack).decode
        self._body, self._offset = b"", 0

    def decode(self, header: bytes, body: bytes) -> Any:
        self._body, self._offset = body, 0
        try:
            message = self._parse(header.decode("ascii"))
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
            raise BadMessage(type(error).__name__) from None
        finally:
            self._body = b""
        if self._offset != len(body):
            raise BadMessage("bytes are left over")
        if header.count(b"[") > _DEEPEST:
            _check_depth(message)
        return message

    def _unpack(self, tagged: dict[str, Any]) -> Any:
        ((tag, content),) = tagged.items()
        if type(content) is not list:
            raise BadMessage("a tag holds no list")
        if tag == "array" and len(content) <= 1 + _MOST_AXES:
            shape, dtype = _layout(*content)
            array: Array = np.ndarray(shape, dtype, self._body, self._offset).copy()
            self._offset += array.nbytes
            return array
        if tag == "tuple":
            return tuple(content)
        if tag == "dict":
            return dict(content)
        if tag == "object" and [type(part) for part in content] == [bool, int]:
            return self._resolve((content[0], content[1]))
        raise BadMessage("an unknown tag, or too many axes")


@lru_cache(maxsize=1024, typed=True)
def _layout(dtype: str, *shape: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    if not _DTYPE.fullmatch(dtype):
        raise BadMessage("not an array of numbers")
    if not all(type(length) is int and length >= 0 for length in shape):
        raise BadMessage("not a shape")
    # An empty array of shape (10**9, 0) takes no bytes, and for ever to loop over.
    if math.prod(filter(None, shape)) > LARGEST_MESSAGE:
        raise BadMessage("too large a shape")
    return shape, np.dtype(dtype)


def _check_depth(message: Any) -> None:
    level = [message]
    for _ in range(_DEEPEST):
        level = [
            item
            for value in level
            if type(value) in (list, tuple, dict)
            for item in (value.items() if type(value) is dict else value)
        ]
        if not level:
            return
    raise BadMessage("nested too deeply")


class Channel:
    """One end of the boundary. It numbers the objects that stay on this side."""

    def __init__(
        self,
        read: Callable[[], bytes],
        write: Callable[[bytes], None],
        proxy: Callable[[int], Any],
        heaviest: float = LARGEST_MESSAGE,
    ) -> None:
        self._read, self._write, self._proxy, self._heaviest = read, write, proxy, heaviest
        self._buffer, self._decoder = bytearray(), _Decoder(self._resolve)
        self._own: dict[int, Any] = {}
        self._proxies: dict[int, Any] = {}
        self._numbers: dict[int, Reference] = {}
        self.last_weight = 0

    def encode(self, *message: Any) -> bytes:
        return encode(list(message), self._refer)

    def send(self, *message: Any) -> None:
        self._write(self.encode(*message))

    def receive(self) -> list[Any]:
        header_length, body_length = PREFIX.unpack(self._take(PREFIX.size))
        if header_length + body_length > self._heaviest:
            raise BadMessage("too large")
        header = self._take(header_length)
        self.last_weight = _weight(header, body_length)
        if self.last_weight > self._heaviest:
            raise BadMessage("too large")
        message = self._decoder.decode(header, self._take(body_length))
        if type(message) is not list or not message or type(message[0]) is not str:
            raise BadMessage("not a message")
        return message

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
        if number not in self._proxies:
            if len(self._proxies) > 100_000:
                raise BadMessage("too many objects")
            self._proxies[number] = proxy = self._proxy(number)
            self._numbers[id(proxy)] = False, number
        return self._proxies[number]
