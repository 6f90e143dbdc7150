"""Files that are never half written, and folders that students' code may have nested deeply."""

import fcntl
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ._errors import UserError

PARTIAL = ".partial"
"""Ends the name of a file that is still being written."""
DATABASE = "marking.sqlite"
"""A results folder's. Where it is closed to other users, so is all that is written beside it."""


def make_folder(path: Path) -> None:
    if not path.is_dir():
        path.mkdir(0o700 if _is_private(path.parent) else 0o777, parents=True, exist_ok=True)


def _is_private(folder: Path) -> bool:
    try:
        return not (folder / DATABASE).stat().st_mode & 0o077
    except OSError:
        return False


def located(path: Path) -> Path:
    """The absolute path, with its own name kept even where it is a link."""
    path = Path(os.path.abspath(path)) if path.name in ("", "..") else path.absolute()
    return path.parent.resolve() / path.name


def write_whole(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """Replace the file in one step, and leave it alone if it already holds this.

    `durable` is for what people typed: everything else can be made again after a power cut.
    """
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return
    with replacing(path) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` in one step once the block has ended."""
    make_folder(path.parent)
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        if _is_private(path.parent):
            partial.touch(0o600)
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise UserError(
            f"Could not write {path}: {error.strerror}. Nothing is lost; mend that and run again."
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, record: Any) -> None:
    # With an indent, `json` leaves its C encoder and takes several times as long.
    write_whole(path, json.dumps(record) + "\n")


@contextmanager
def held_alone(path: Path, command: str) -> Iterator[None]:
    """Keep a second run of this command out of the folder, in this process too."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (path / f".{command}-lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                f"Another {command} is using {path}. Wait for it to end, then run again."
            ) from None
        yield


@contextmanager
def taking_turns(lock_file: Path) -> Iterator[None]:
    """Wait until no other process or thread is in a block with this file."""
    with lock_file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def sizes_under(folder: Path) -> Iterator[int]:
    """The size of every entry. Raises OSError where a part cannot be read."""
    waiting = [str(folder)]
    while waiting:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(waiting.pop()) as scan:
            for entry in scan:
                with suppress(FileNotFoundError):
                    yield entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)


def remove_tree(folder: Path | str) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.path.exists(folder):
        # Unlike shutil, these cope with any depth, and with a folder that was made unreadable.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], capture_output=True, check=False)
