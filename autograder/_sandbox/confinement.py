"""Shuts a freshly forked process in: resource limits, Landlock or another user, then seccomp."""

import contextlib
import os
import pwd
import resource
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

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


class Confinement:
    """Prepared once in the warm server, and applied in each fork."""

    def __init__(self, hidden: Sequence[Path], enabled: bool) -> None:
        self._enabled = enabled and sys.platform == "linux"
        self._address_space = psutil.Process().memory_info().vms
        if self._enabled:
            import landlockpy

            self._has_landlock = landlockpy.supported()
            self._syscalls = SyscallPolicy()
            self._libraries = _library_folders()
            hidden = [path.resolve() for path in (*hidden, *_installed_copies(self._libraries))]
            self._readable = [str(p) for root in self._libraries for p in _without(root, hidden)]

    def apply(self, scratch: str, memory: int, file_size: int, seconds: int) -> None:
        for limit, value in (
            (resource.RLIMIT_AS, self._address_space + memory),
            (resource.RLIMIT_FSIZE, file_size),
            (resource.RLIMIT_CPU, seconds),
            (resource.RLIMIT_NOFILE, 128),
            (resource.RLIMIT_CORE, 0),
        ):
            # macOS refuses some. The probe reports it, and the judge watches as well.
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))
        if not self._enabled:
            return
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
            for folder in filter(Path.is_dir, self._libraries):
                rules.allow_path(folder, AccessFS.READ_DIR)
            rules.allow_path(os.devnull, read_write)
            rules.allow_path(scratch, read_write | manage | AccessFS.READ_DIR | AccessFS.REFER)
            rules.restrict()


def _python_folders() -> list[Path]:
    """Not `sys.path`, which may hold the course or a whole checkout."""
    named = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    sites = [*site.getsitepackages(), site.getusersitepackages()]
    on_path = [p for p in sys.path if p in sites or p.endswith(("-packages", "lib-dynload"))]
    return [Path(path).resolve() for path in (*named, *on_path)]


def _library_folders() -> list[Path]:
    shared = {
        Path(mapping.path).parent
        for mapping in psutil.Process().memory_maps()  # type: ignore[attr-defined]
        if ".so" in Path(mapping.path).suffixes
    }
    found = {*_python_folders(), *shared, *(Path(name).resolve() for name in _SYSTEM_FILES)}
    return sorted(path for path in found if path.exists() and found.isdisjoint(path.parents))


def _installed_copies(libraries: Sequence[Path]) -> Iterator[Path]:
    """Every installation of ours carries the example course, whichever Python it belongs to."""
    for folder in filter(Path.is_dir, libraries):
        for pattern in ("", "*-packages/", "python3*/*-packages/"):
            yield from folder.glob(f"{pattern}autograder/_example")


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
