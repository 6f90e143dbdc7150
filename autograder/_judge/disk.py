"""What a student's process holds on the disk, and whether the disk has any room."""

import contextlib
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from .._folders import sizes_under
from .._settings import MEGABYTE, Limits


def has_filled(scratch: Path, pid: int, limits: Limits) -> bool:
    # What was handed in may be at the limit already, so writing gets as much again.
    largest = int(limits.unpacked_mb * MEGABYTE)
    room, entries = 2 * largest, 2 * limits.unpacked_entries
    try:
        for size in chain(sizes_under(scratch), _unnamed_sizes(scratch, pid, largest)):
            room, entries = room - size, entries - 1
            if room < 0 or entries < 0:
                return True
    except OSError:
        return True  # A folder that cannot be measured could hold anything.
    return False


def is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize < MEGABYTE or (disk.f_files > 0 and disk.f_favail < 10)


def _unnamed_sizes(scratch: Path, pid: int, largest: int) -> Iterator[int]:
    """The files that have no name, but take room for as long as they are open or mapped."""
    sizes = {}
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if (status := descriptor.stat()).st_nlink == 0:
                    sizes[status.st_ino] = status.st_size
        for line in Path(f"/proc/{pid}/maps").read_bytes().splitlines():
            if line.endswith(b" (deleted)") and bytes(scratch) in line:
                # Once it is closed, its size cannot be seen.
                sizes.setdefault(int(line.split()[4]), largest)
    yield from sizes.values()
