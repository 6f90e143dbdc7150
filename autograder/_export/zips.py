"""Keeps a large zip up to date, one file at a time, compressing only the files that changed."""

import struct
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from .._folders import replacing

_MOSTLY_PICTURES = 300_000
"""A page of more bytes is mostly base64, in which a search for repeats is slow and finds none."""

_Key = tuple[str, int, int]
"""A file's name, size and checksum."""


def update_zip(path: Path, files: Callable[[], Iterable[tuple[str, bytes]]]) -> None:
    """Make the zip hold these files, and leave it alone if it does. Equal files zip alike.

    `files` gives each name with its content. It may be called twice.
    """
    with ExitStack() as stack:
        held: dict[_Key, ZipInfo] = {}
        with suppress(OSError, BadZipFile, ValueError, NotImplementedError):
            old = stack.enter_context(path.open("rb"))
            held = {(it.filename, it.file_size, it.CRC): it for it in ZipFile(old).infolist()}
        if held and list(held) == [_key(*each) for each in files()]:
            return
        with replacing(path) as file, ZipFile(file, "w") as archive:
            for name, content in files():
                key = _key(name, content)
                packed = _packed_in(old, held[key]) if key in held else None
                _add(archive, file, key, packed or _deflated(content))


def _key(name: str, content: bytes) -> _Key:
    return name, len(content), zlib.crc32(content)


def _deflated(content: bytes) -> bytes:
    strategy = zlib.Z_HUFFMAN_ONLY if len(content) > _MOSTLY_PICTURES else zlib.Z_DEFAULT_STRATEGY
    packer = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=strategy)
    return packer.compress(content) + packer.flush()


def _packed_in(archive: BinaryIO, entry: ZipInfo) -> bytes | None:
    """An entry's compressed bytes. None unless it lies there as `_add` would have put it."""
    with suppress(OSError, struct.error):
        archive.seek(entry.header_offset)
        header = entry.FileHeader()
        if entry.compress_type == ZIP_DEFLATED and archive.read(len(header)) == header:
            return archive.read(entry.compress_size)
    return None


def _add(archive: ZipFile, file: BinaryIO, key: _Key, packed: bytes) -> None:
    """Write an entry that is compressed already, for which `ZipFile` has no method."""
    entry = ZipInfo(key[0])  # It is dated 1980.
    entry.file_size, entry.CRC = key[1:]
    entry.compress_type, entry.compress_size = ZIP_DEFLATED, len(packed)
    entry.external_attr, entry.header_offset = 0o100644 << 16, file.tell()
    file.write(entry.FileHeader())
    file.write(packed)
    archive.filelist.append(entry)
    archive.start_dir = file.tell()
