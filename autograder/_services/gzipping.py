"""Writes a gzip file on every core. It is a series of members, which gzip and tar read as one."""

import gzip
import os
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

_MEMBER_BYTES, _SAMPLE_BYTES = 2**21, 2**12


class ParallelGzip:
    """A stream that compresses into `file`. Close it to write the rest."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._buffer, self._written = file, bytearray(), 0
        self._threads = min(os.cpu_count() or 1, 8)
        self._pool = ThreadPoolExecutor(self._threads)
        self._members: deque[Future[bytes]] = deque()

    def write(self, data: bytes) -> None:
        self._buffer += data
        self._written += len(data)
        if len(self._buffer) >= _MEMBER_BYTES:
            self._hand_over(most_waiting=2 * self._threads)

    def tell(self) -> int:
        return self._written

    def close(self) -> None:
        with self._pool:
            self._hand_over(most_waiting=0)

    def _hand_over(self, most_waiting: int) -> None:
        self._members.append(self._pool.submit(_member, bytes(self._buffer)))
        self._buffer.clear()
        while len(self._members) > most_waiting:
            self._file.write(self._members.popleft().result())


def _member(data: bytes) -> bytes:
    """Figures and zips are stored as they are, since compressing them again gains nothing."""
    starts = range(0, len(data), _MEMBER_BYTES // 8)
    sample = b"".join(data[start : start + _SAMPLE_BYTES] for start in starts)
    is_worth_it = len(zlib.compress(sample, 1)) < 0.95 * len(sample)
    return gzip.compress(data, compresslevel=int(is_worth_it), mtime=0)
