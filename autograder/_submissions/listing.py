"""The names in a folder or an archive. A folder's name ends in a slash."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from .storage import open_archive
from .submission import SubmittedFile, decode_name

_LITTER = {
    "__macosx",
    "__pycache__",
    ".ds_store",
    ".git",
    ".ipynb_checkpoints",
    ".otter_log",
    ".venv",
    "desktop.ini",
    "thumbs.db",
}
_UTF8_FLAG = 0x800


def is_litter(name: str) -> bool:
    return any(part in _LITTER or part.startswith("._") for part in name.lower().split("/"))


def printable(name: str) -> str:
    """The name with escapes for stray bytes and control characters, so that it can be shown."""
    return "".join(
        ascii(char)[1:-1] if char < " " or "\x7f" <= char < "\xa0" or _is_stray(char) else char
        for char in name
    )


def _is_stray(char: str) -> bool:
    return "\ud800" <= char <= "\udfff"


def entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        raw = entry.orig_filename.encode("cp437")
        # macOS and Canvas write UTF-8 without saying so. Windows writes its old DOS code page.
        name = decode_name(_unicode_path(entry.extra, raw) or raw, "cp850")
    return printable(name.replace("\\", "/"))


def _unicode_path(extra: bytes, raw_name: bytes) -> bytes:
    """The name in UTF-8 that 7-Zip and WinRAR add, after a version and the plain name's CRC."""
    before, mark, after = extra.partition(b"\1" + zlib.crc32(raw_name).to_bytes(4, "little"))
    if not mark or before[-4:-2] != b"up":
        return b""
    return after[: int.from_bytes(before[-2:], "little") - len(mark)]


def confined(name: str) -> str:
    """The name without the parts that could lead out of a folder."""
    return "/".join(part for part in name.split("/") if part not in ("", ".", ".."))


def some(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def list_archive(path: Path, notes: list[str]) -> list[SubmittedFile]:
    entries = open_archive(path).infolist()
    files = []
    for member, entry in {entry.filename: entry for entry in entries}.items():
        name = entry_name(entry)
        if inside := confined(name):
            files.append(SubmittedFile(inside + "/" * name.endswith("/"), path, member))
    counts = Counter(entry_name(entry) for entry in entries if not entry.is_dir())
    if repeated := [name for name, count in counts.items() if count > 1]:
        notes.append(f"The zip repeats these names, and the last of each counts: {some(repeated)}.")
    return sorted(files, key=lambda file: file.name)


def list_folder(path: Path, skip: Path, notes: list[str]) -> list[SubmittedFile]:
    """A link is listed as a file, and is refused when it is opened."""

    def walk() -> Iterator[SubmittedFile]:
        waiting = [(path, "")]
        while waiting:
            folder, prefix = waiting.pop()
            try:
                with os.scandir(folder) as scan:
                    entries = list(scan)
            except OSError as error:
                notes.append(f"Could not read the folder {prefix or '.'}: {error.strerror}.")
                continue
            for entry in entries:
                name, child = prefix + printable(entry.name), Path(entry.path)
                if not entry.is_dir(follow_symlinks=False):
                    yield SubmittedFile(name, child)
                elif child != skip:
                    # A folder on the way to the output is nobody's unless it holds more.
                    if not skip.is_relative_to(child):
                        yield SubmittedFile(f"{name}/", child)
                    if not is_litter(name):
                        waiting.append((child, f"{name}/"))

    return sorted(walk(), key=lambda file: file.name)
