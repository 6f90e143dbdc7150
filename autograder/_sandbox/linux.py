"""Confinement on Linux: Landlock or another user for the files, and seccomp for the rest."""

import contextlib
import os
import pwd
import resource
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from .readable import library_folders, secrets_in
from .syscalls import SyscallPolicy

_OWN_MAP = "/proc/self/maps"
_SYSTEM_FILES = (
    "/dev/urandom",
    "/dev/zero",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/proc/cpuinfo",
    "/sys/devices/system/cpu",
    "/usr/share/fonts",
    "/usr/share/zoneinfo",
)


class LinuxSandbox:
    """Landlock allows only what all of a process's rulesets allow.

    Cutting secrets out of a library folder takes hundreds of rules, so one ruleset does that for
    every process. A second, of a few rules, keeps each process to its own part of `root`.
    The probe refuses a `root` that lies among the libraries.
    """

    def __init__(self, hidden: Sequence[Path], root: Path) -> None:
        import landlockpy

        self._has_landlock = landlockpy.supported()
        self._syscalls = SyscallPolicy()
        libraries = library_folders([*_shared_library_folders(), *map(Path, _SYSTEM_FILES)])
        self._readable = [str(path) for path in libraries]
        self._listable = [str(path) for path in libraries if path.is_dir()]
        self._shared: Any = None
        if self._has_landlock and (secrets := secrets_in(libraries, hidden)):
            reading = landlockpy.AccessFS.READ_FILE
            # Any ruleset denies REFER unless it is named.
            moving = reading | landlockpy.AccessFS.REFER
            self._shared = landlockpy.Ruleset(
                handled_fs=moving, handled_net=landlockpy.AccessNet(0)
            )
            for path in (path for each in libraries for path in _without(each, secrets)):
                with contextlib.suppress(OSError):
                    self._shared.allow_path(path, reading)
            for name in ("/proc", os.devnull):
                self._shared.allow_path(name, reading)
            self._shared.allow_path(root, moving)

    def begin(self) -> None:
        """Comes before the fork closes its descriptors, since the shared ruleset is one."""
        if self._shared is not None:
            self._shared.restrict()
            self._shared.close()

    def enter(self, scratch: str) -> None:
        if self._has_landlock:
            self._restrict_files(scratch)
        elif os.geteuid() == 0:
            with contextlib.suppress(OSError):
                _become_nobody(scratch)
        self._syscalls.apply()

    def _restrict_files(self, scratch: str) -> None:
        from landlockpy import AccessFS, Ruleset, Scope

        read_write = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
        manage = AccessFS.MAKE_DIR | AccessFS.MAKE_REG | AccessFS.REMOVE_DIR | AccessFS.REMOVE_FILE
        with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
            with contextlib.suppress(OSError):
                # scikit-learn finds its thread pools here. A rule in /proc needs it kept open.
                os.open(_OWN_MAP, os.O_RDONLY)
            for path in (*self._readable, _OWN_MAP):
                with contextlib.suppress(OSError):
                    rules.allow_path(path, AccessFS.READ_FILE)
            for folder in self._listable:
                rules.allow_path(folder, AccessFS.READ_DIR)
            rules.allow_path(os.devnull, read_write)
            rules.allow_path(scratch, read_write | manage | AccessFS.READ_DIR | AccessFS.REFER)
            rules.restrict()


def _shared_library_folders() -> set[Path]:
    mapped = psutil.Process().memory_maps()  # type: ignore[attr-defined]
    return {path.parent for path in (Path(each.path) for each in mapped) if ".so" in path.suffixes}


def _without(root: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds a secret is allowed piece by piece."""
    inside = [path for path in hidden if path.is_relative_to(root)]
    if not inside:
        yield root
    elif root not in inside:
        for child in root.iterdir():
            # A rule on a link would allow whatever it points to.
            if not child.is_symlink():
                yield from _without(child, inside)


def _become_nobody(scratch: str) -> None:
    """A user id of its own, so that two students at once share nothing."""
    user = 20_000 + os.getpid() % 40_000
    with contextlib.suppress(KeyError):
        while pwd.getpwuid(user):
            user += 1
    for path in [Path(scratch), *Path(scratch).rglob("*")]:
        os.chown(path, user, user, follow_symlinks=False)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    resource.setrlimit(resource.RLIMIT_NPROC, (64, 64))
